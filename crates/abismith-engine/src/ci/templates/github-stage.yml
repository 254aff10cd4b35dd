
  stage-@STAGE@:
    name: ${{ matrix.name || 'stage @STAGE@' }}
    needs: [@NEEDS@]
    if: ${{ !cancelled() && needs.matrix.outputs.stage-@STAGE@ }}
    runs-on: ubuntu-24.04
    strategy:
      fail-fast: false
      matrix:
        name: ${{ fromJSON(needs.matrix.outputs.stage-@STAGE@) }}
    steps:
      - uses: actions/checkout@v5
        with: { submodules: recursive, persist-credentials: false }
      - uses: actions/download-artifact@v5
        with: { name: abismith, path: "${{ runner.temp }}/abismith" }
      - name: Allow the sandbox, and install what runs tests
        run: |
          sudo sysctl -w kernel.apparmor_restrict_unprivileged_userns=0
          sudo apt-get update -qq
          sudo apt-get install -y -qq --no-install-recommends qemu-user wine wine64
      - name: Build
        env:
          NAME: ${{ matrix.name }}
          AWS_ACCESS_KEY_ID: ${{ secrets.AWS_ACCESS_KEY_ID }}
          AWS_SECRET_ACCESS_KEY: ${{ secrets.AWS_SECRET_ACCESS_KEY }}
          SIGN_KEY: ${{ github.event_name != 'pull_request' && secrets.ABISMITH_SIGN_KEY || '' }}
          ABISMITH_SIGN_KEY_PASSWORD: ${{ github.event_name != 'pull_request' && secrets.ABISMITH_SIGN_KEY_PASSWORD || '' }}
        run: |
          if [[ ${SIGN_KEY:-} ]]; then
            export ABISMITH_SHARED_CACHE_SIGN_KEY=$RUNNER_TEMP/sign.key
            printenv SIGN_KEY > "$ABISMITH_SHARED_CACHE_SIGN_KEY"
          fi
          chmod +x "$RUNNER_TEMP/abismith/abismith"
          command=$(jq -er '.stages[].include[] | select(.name == env.NAME).command' "$RUNNER_TEMP/abismith/matrix.json")
          PATH=$RUNNER_TEMP/abismith:$PATH sh -c "$command"
      - uses: actions/upload-artifact@v5
        if: ${{ !cancelled() }}
        with: { name: "built-@STAGE@-${{ strategy.job-index }}", path: "dist\nresults", overwrite: true }

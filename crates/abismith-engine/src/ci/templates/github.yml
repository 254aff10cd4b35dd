# Written by `abismith ci init`. A pull request builds what it changes, and a push all that the shared cache lacks.
name: abismith

on:
  pull_request:
  push:
    branches: [main, master]
  workflow_dispatch:

permissions:
  contents: read

concurrency:
  group: abismith-${{ github.ref }}
  cancel-in-progress: ${{ github.event_name == 'pull_request' }}

env:
@VARIABLES@
  ABISMITH_SHARED_CACHE_READ_ONLY: ${{ github.event_name == 'pull_request' }}

jobs:
  matrix:
    runs-on: ubuntu-24.04
    outputs:
@OUTPUTS@
    steps:
      - uses: actions/checkout@v5
        with: { fetch-depth: 2, submodules: recursive, persist-credentials: false }
      - name: Install abismith
        env:
          ABISMITH_GIT: ${{ vars.ABISMITH_GIT }}
        run: @INSTALL@
      - id: matrix
        name: List the jobs
        env:
          AWS_ACCESS_KEY_ID: ${{ secrets.AWS_ACCESS_KEY_ID }}
          AWS_SECRET_ACCESS_KEY: ${{ secrets.AWS_SECRET_ACCESS_KEY }}
        run: |
          mkdir "$RUNNER_TEMP/abismith"
          cp "$(command -v abismith)" "$RUNNER_TEMP/abismith"
          flags=(--format github --stages @STAGES@)
          if [[ $GITHUB_EVENT_NAME == pull_request ]]; then flags+=(--changed-since 'HEAD^1'); fi
          if [[ $ABISMITH_SHARED_CACHE ]]; then flags+=(--skip-cached); fi
          abismith matrix "${flags[@]}" > "$RUNNER_TEMP/abismith/matrix.json"
          # A job's outputs have room for the names alone.
          jq -r '.stages | to_entries[] | "stage-\(.key + 1)=\([.value.include[].name] | tojson)"' \
            "$RUNNER_TEMP/abismith/matrix.json" >> "$GITHUB_OUTPUT"
      - uses: actions/upload-artifact@v5
        with: { name: abismith, path: "${{ runner.temp }}/abismith", overwrite: true }

# Written by `abismith ci init`. A pull request builds what it changes, and a push all that the shared cache lacks.
# The agents need abismith on their path, and the shared cache's variables in their environment.
@ENV@
steps:
  - label: List the jobs
    command: |
      set -- --format buildkite
      if [ -n "$${ABISMITH_SHARED_CACHE:-}" ]; then set -- "$$@" --skip-cached; fi
      if [ "$$BUILDKITE_PULL_REQUEST" != false ]; then
        git fetch origin -- "$$BUILDKITE_PULL_REQUEST_BASE_BRANCH"
        set -- "$$@" --shared-cache-read-only --changed-since "$$(git merge-base FETCH_HEAD HEAD)"
      fi
      abismith matrix "$$@" > abismith-jobs.yml
      buildkite-agent pipeline upload abismith-jobs.yml

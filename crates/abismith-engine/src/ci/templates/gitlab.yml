# Written by `abismith ci init`. A merge request builds what it changes, and a push all that the shared cache lacks.
include:
  - local: .gitlab/abismith.yml

workflow:
  rules:
    - if: $CI_PIPELINE_SOURCE == "merge_request_event"
    - if: $CI_COMMIT_BRANCH == $CI_DEFAULT_BRANCH

matrix:
  stage: build
  variables:
    GIT_DEPTH: "0"
  # Only this job installs abismith. The others get its binary.
  before_script:
    - @INSTALL@
  script:
    - >-
      abismith matrix --format gitlab --binary-from matrix ${ABISMITH_SHARED_CACHE:+--skip-cached}
      ${CI_MERGE_REQUEST_DIFF_BASE_SHA:+--changed-since=$CI_MERGE_REQUEST_DIFF_BASE_SHA} > abismith-jobs.yml
    - install -D "$(command -v abismith)" .abismith/bin/abismith
  artifacts:
    paths: [abismith-jobs.yml, .abismith/bin]

build:
  stage: test
  needs: [matrix]
  variables:
    PARENT_PIPELINE_ID: $CI_PIPELINE_ID
  trigger:
    include:
      - local: .gitlab/abismith.yml
      - artifact: abismith-jobs.yml
        job: matrix
    strategy: depend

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
  script:
    - >-
      abismith matrix --format gitlab ${ABISMITH_SHARED_CACHE:+--skip-cached}
      ${CI_MERGE_REQUEST_DIFF_BASE_SHA:+--changed-since=$CI_MERGE_REQUEST_DIFF_BASE_SHA} > abismith-jobs.yml
  artifacts:
    paths: [abismith-jobs.yml]

build:
  stage: test
  needs: [matrix]
  trigger:
    include:
      - local: .gitlab/abismith.yml
      - artifact: abismith-jobs.yml
        job: matrix
    strategy: depend

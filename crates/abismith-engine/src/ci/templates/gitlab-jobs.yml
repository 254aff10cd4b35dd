# Written by `abismith ci init`. What every job starts with. The runner must allow user namespaces.
variables:
  GIT_SUBMODULE_STRATEGY: recursive
  CARGO_INSTALL_ROOT: $CI_PROJECT_DIR/.abismith

default:
  image: rust:1
  cache:
    key: abismith-$CI_COMMIT_SHA
    paths: [.abismith]
  before_script:
    - export PATH="$CARGO_INSTALL_ROOT/bin:$PATH"
    - if [ -n "${CI_MERGE_REQUEST_IID:-}" ]; then export ABISMITH_SHARED_CACHE_READ_ONLY=true; fi
    - apt-get update -qq && apt-get install -y -qq --no-install-recommends qemu-user wine wine64
    - @INSTALL@

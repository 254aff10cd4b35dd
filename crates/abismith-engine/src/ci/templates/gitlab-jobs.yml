# Written by `abismith ci init`. What every job starts with. The runner must allow user namespaces.
variables:
  GIT_SUBMODULE_STRATEGY: recursive
@VARIABLES@

default:
  image: rust:1
  before_script:
    - export PATH="$CI_PROJECT_DIR/.abismith/bin:$PATH"
    - if [ -n "${CI_MERGE_REQUEST_IID:-}" ]; then export ABISMITH_SHARED_CACHE_READ_ONLY=true; fi
    - apt-get update -qq && apt-get install -y -qq --no-install-recommends qemu-user wine wine64

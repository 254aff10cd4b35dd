#!/bin/bash
# Runs Make, Ninja or Cargo with as many jobs as the build has at each moment. Usage: in-parallel COMMAND...
case $(type -P "$1") in
    /opt/tools/bin/* | /opt/system/bin/cargo) MAKEFLAGS="${MAKEFLAGS:-} -j$JOBS --jobserver-auth=fifo:/opt/jobserver" exec "$@" ;;
    # A recipe's own copy may be too old for a named pipe.
    *) exec "$@" -j "$JOBS" ;;
esac

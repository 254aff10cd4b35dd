# shellcheck shell=bash
# Read by a compiler's wrapper, whose $command is about to get the arguments. Hands a plain compile to ccache.
declare -a command
compiles='' has_source='' kind=gcc
for argument; do
    case $argument in
        # Probes are too small to gain from it. The others read or write files that ccache does not know of.
        *conftest* | @* | -fmodule* | -fprebuilt* | -fdump-* | -Wa,-a* | -[EPS] | /[EP] | /EP) return ;;
        -c | /c) compiles=1 ;;
        *.c | *.cc | *.cpp | *.cxx | *.C | *.m | *.mm) has_source=1 ;;
    esac
done
case "$PWD/" in */CMakeScratch/* | */CMakeTmp/* | */CompilerId* | */meson-private/*) return ;; esac
[[ $compiles && $has_source && ${command[0]} != *gfortran* ]] || return 0
[[ ${command[0]} == *clang-cl* ]] && kind=clang-cl

ABISMITH_COMPILER=${command[*]@Q} ABISMITH_ARGUMENTS=${*@Q}
# One variable can hold no more than 128 KiB.
((${#ABISMITH_COMPILER} + ${#ABISMITH_ARGUMENTS} < 100000)) || return 0
export ABISMITH_COMPILER ABISMITH_ARGUMENTS
# ccache's direct mode is off, as it would miss a new header that hides an old one.
CCACHE_DIR=/opt/compiler-cache CCACHE_CONFIGPATH=/dev/null CCACHE_TEMPDIR=/tmp/.ccache CCACHE_MAXSIZE=1G CCACHE_NODIRECT=1 \
    CCACHE_COMPILERTYPE=$kind CCACHE_COMPILERCHECK="string:$ABISMITH_TOOLCHAIN_KEY $PWD $ABISMITH_COMPILER $ABISMITH_ARGUMENTS" \
    exec /opt/ccache/bin/ccache /opt/toolchain/for-ccache "$@"

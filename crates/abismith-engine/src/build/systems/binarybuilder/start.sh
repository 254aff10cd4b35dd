# shellcheck shell=bash
# Sourced before a BinaryBuilder script. Usage: source start.sh OWN-FOLDER TOOLCHAIN-BIN
# shellcheck disable=SC2154 # The build sets the variables in lower case.
PATH=$1/bin:$PATH
cd "$WORKSPACE/srcdir" || exit

files=${CMAKE_TARGET_TOOLCHAIN%/*}
mv "$MESON_TARGET_TOOLCHAIN" "$files/target.meson"
MESON_TARGET_TOOLCHAIN=$files/target.meson
sed -i -E "s#(/opt/system/overrides|$2)/(cc|c\+\+)([]'])#$1/bin/\2\3#" "$CMAKE_TARGET_TOOLCHAIN" "$MESON_TARGET_TOOLCHAIN"
# Scripts add flags by editing these lines.
printf '%s = []\n' c_args cpp_args c_link_args cpp_link_args >>"$MESON_TARGET_TOOLCHAIN"
echo "set(CMAKE_INSTALL_PREFIX $prefix CACHE PATH \"\")" >>"$CMAKE_TARGET_TOOLCHAIN"
[[ $target != *-mingw32 ]] || echo "list(APPEND CMAKE_FIND_ROOT_PATH /opt/$target/$target/sys-root)" >>"$CMAKE_TARGET_TOOLCHAIN"

export CMAKE_HOST_TOOLCHAIN=$files/host.cmake MESON_HOST_TOOLCHAIN=$files/host.meson
printf 'set(CMAKE_%s %s CACHE STRING "")\n' C_COMPILER "$HOSTCC" CXX_COMPILER "$HOSTCXX" AR "$AR_FOR_BUILD" >"$CMAKE_HOST_TOOLCHAIN"
printf "[binaries]\nc = '%s'\ncpp = '%s'\nar = '%s'\n" "$HOSTCC" "$HOSTCXX" "$AR_FOR_BUILD" >"$MESON_HOST_TOOLCHAIN"
for file in "$files"/*; do
    cp "$file" "${file%.*}_gcc.${file##*.}"
    cp "$file" "${file%.*}_clang.${file##*.}"
done
export CC_BUILD=$HOSTCC BUILD_CC=$HOSTCC CXX_BUILD=$HOSTCXX BUILD_CXX=$HOSTCXX
export HOSTAR=$AR_FOR_BUILD AR_BUILD=$AR_FOR_BUILD BUILD_AR=$AR_FOR_BUILD

# Scripts look in this prefix for the tools of the build machine. The first folder on the path is linked last.
export host_prefix=$WORKSPACE/host
export host_bindir=$host_prefix/bin host_libdir=$host_prefix/lib host_includedir=$host_prefix/include
mkdir -p "$host_bindir" "$host_libdir" "$host_includedir"
[[ ! -d ${HOST_PREFIX:-} ]] || cp -rs "$HOST_PREFIX"/. "$host_prefix"
while read -r folder; do
    [[ $folder == "$1/bin" || $folder == "$2" || ! -d $folder ]] || ln -sf "$folder"/* "$host_bindir"
done < <(tr : '\n' <<<"$PATH" | tac)
for name in gcc:"$HOSTCC" cc:"$HOSTCC" g++:"$HOSTCXX" ar:"$AR_FOR_BUILD"; do
    ln -s "${name#*:}" "$host_bindir/$MACHTYPE-${name%%:*}"
done
PATH=$PATH:$host_bindir:$bindir
# Some projects take AS for their own choice of assembler, and BinaryBuilder leaves it unset.
unset AS files file folder name
set --

finish_binarybuilder_build() {
    [[ ! -e $WORKSPACE/.ran-apk ]] || { echo "abismith: the script ran apk, and went on without it" >&2 && exit 1; }
    cd "$WORKSPACE/srcdir" || exit
    local folder found=() script

    # With no licence installed, the usual files of the sources, or of the one project among them, are taken.
    if [[ ! -d $prefix/share/licenses/$SRC_NAME ]]; then
        mapfile -t found < <(find . -mindepth 1 -maxdepth 1 -type d ! -name patches ! -name 'build*')
        ((${#found[@]} == 1)) && folder=${found[0]} || folder=.
        find "$folder" -maxdepth 1 -xtype f -regextype posix-extended -iregex '.*/(licen[cs]e|copying|copyright)([-._][^/]*)?' \
            -exec install_license {} +
    fi

    # A script such as foo-config gives the prefix, so it is made to find that from its own place.
    for script in "$prefix"/bin/*[-_]config "$prefix"/bin/*[-_]config[-.0-9]*; do
        if [[ -f $script && ! -L $script ]] && head -n 1 "$script" | grep -q '^#!.*sh' && grep -qF "$prefix" "$script"; then
            # shellcheck disable=SC2016 # The script expands these when it runs.
            sed -i -e '1a own_prefix=$(cd "$(dirname "$0")/.." \&\& pwd)' \
                -e "s#^\([A-Za-z_]*\)='\([^'\"\$\`]*${prefix}[^'\"\$\`]*\)'\$#\1=\"\2\"#" -e "/'/!s#$prefix#\${own_prefix}#g" "$script"
        fi
    done
}

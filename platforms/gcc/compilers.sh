# shellcheck shell=bash
# GCC finds its parts relative to its own name, so a tree of links is an installation that can differ from Debian's.

# Links the drivers into $OUT/usr/bin, and writes the scripts in $OUT/bin that run them.
# Usage: install_compilers SUFFIX MACHINE FLAG...
install_compilers() {
    local name driver package
    mkdir -p "$OUT/bin" "$OUT/usr/bin"
    for name in cc:gcc:gcc c++:g++:gcc gfortran:gfortran:gfortran; do
        IFS=: read -r name driver package <<<"$name"
        ln -s "/opt/debian-$package/usr/bin/$TRIPLE-$driver-$1" "$OUT/usr/bin/$TRIPLE-$driver"
        cat >"$OUT/bin/$name" <<END
#!/bin/bash
[[ " \$* " != *' -dumpmachine '* ]] || exec /bin/echo $2
exec $OUT/usr/bin/$TRIPLE-$driver -no-canonical-prefixes ${*:3} "\$@"
END
        chmod +x "$OUT/bin/$name"
    done
}

# Links the compilers proper, and their headers, into the same folder of $OUT. gfortran's lead nowhere until a build
# asks for Fortran. Usage: link_compiler_folder FOLDER
link_compiler_folder() {
    mkdir -p "$OUT/$1/include"
    find "/opt/debian-gcc/$1" -mindepth 1 -maxdepth 1 -not -name include -exec ln -s -t "$OUT/$1" {} +
    ln -s "/opt/debian-gcc/$1"/include/* "$OUT/$1/include"
    ln -sf "/opt/debian-gfortran/$1"/{f951,finclude,libcaf_single.a,libgfortran.a,libgfortran.spec} "$OUT/$1"
    ln -sf "/opt/debian-gfortran/$1/include/ISO_Fortran_binding.h" "$OUT/$1/include"
    ln -s "$1" "$OUT/compiler"
}

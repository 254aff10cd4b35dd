#!/bin/bash
# On i686, Julia's libstdc++ and libgcc throw by setjmp and longjmp, and Debian's GCC can only use DWARF's tables.
# So Clang compiles C++, against Debian's headers and import libraries that have the names of Julia's DLLs.
set -euo pipefail
compiler=$OUT/compiler binutils=/opt/debian-gcc/usr/bin/$TRIPLE

# Adds the imports of some functions to an archive. Usage: add_imports LIBRARY DLL FUNCTION...
add_imports() {
    printf '%s\n' "LIBRARY $2" EXPORTS "${@:3}" >exports.def
    "$binutils-dlltool" --deterministic-libraries -S "$binutils-as" -d exports.def -l "$2.a"
    mkdir "$2"
    (cd "$2" && "$binutils-ar" x "../$2.a" && "$binutils-ar" qcsD "$compiler/$1" ./*.o)
}

cp --remove-destination "$(realpath "$compiler/libstdc++.dll.a")" "$compiler"
dwarf_personality=$("$binutils-nm" -A "$compiler/libstdc++.dll.a" | awk -F : '/ T ___gxx_personality_v0$/ { print $2 }')
"$binutils-ar" dD "$compiler/libstdc++.dll.a" "$dwarf_personality"
add_imports libstdc++.dll.a libstdc++-6.dll __gxx_personality_sj0
# The rest of libgcc is linked statically.
rm "$compiler/libgcc_s.a"
add_imports libgcc_s.a libgcc_s_sjlj-1.dll _Unwind_SjLj_{Register,Unregister,RaiseException,ForcedUnwind,Resume,Resume_or_Rethrow} \
    _Unwind_{Backtrace,DeleteException,GetIP,GetIPInfo} __emutls_{get_address,register_common}
# These are for DWARF's tables too.
rm "$compiler"/{lib{stdc++,stdc++fs,supc++}.a,crt{begin,end}.o}
"$OUT/bin/cc" -c -xc /dev/null -o "$compiler/crtbegin.o"
# GNU ld 2.40 starts the list of constructors wherever the code ends, and reads garbage unless that is aligned. Clang
# does not pad its code as GCC does, so this section, which comes last, does.
printf '%s\n' '.section .glue_7, "x"' '.balign 4' '.globl ___end_of_code' '___end_of_code: .long 0xcccccccc' |
    "$OUT/bin/cc" -c -x assembler - -o "$compiler/crtend.o"

cat >"$OUT/bin/c++" <<END
#!/bin/bash
exec /opt/clang/bin/clang++-20 --target=$TRIPLE --sysroot=$OUT/usr -B/opt/debian-gcc/usr/$TRIPLE/bin -stdlib=libstdc++ \\
    -fsjlj-exceptions -femulated-tls -pthread -Qunused-arguments "\$@"
END

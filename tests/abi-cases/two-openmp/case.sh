# shellcheck shell=sh
# Two modules each bring a copy of LLVM's OpenMP runtime.
# check: one.so two.so
# hazard: duplicate-runtime
# names: libomp-b.so

build() {
    for copy in libomp-a.so libomp-b.so; do cp -L /usr/lib/llvm-19/lib/libomp.so.5 $copy && patchelf --set-soname $copy $copy; done
    put module.c 'int start(void) { int sum = 0;' '#pragma omp parallel reduction(+ : sum)' 'sum++; return !sum; }'
    clang-19 -fopenmp -fPIC -c module.c
    shared module.o libomp-a.so -Wl,-rpath,"\$ORIGIN" -o one.so
    shared module.o "libomp-$(pick b a).so" -Wl,-rpath,"\$ORIGIN" -o two.so
    opener gcc
}

oracle() {
    ./opener ./one.so ./two.so
}

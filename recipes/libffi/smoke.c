/* Calls a function through a description of its type, and is called back through a closure. */
#include <ffi.h>
#include <stdio.h>

static double scale(int count, double size) { return count * size; }

static void add(ffi_cif *type, void *result, void **arguments, void *extra) {
    (void)type;
    *(double *)result = *(int *)arguments[0] + *(double *)arguments[1] + *(double *)extra;
}

int main(void) {
    ffi_cif type;
    ffi_type *parameters[] = {&ffi_type_sint, &ffi_type_double};
    int count = 6;
    double size = 1.5, extra = 100, product = 0;
    void *arguments[] = {&count, &size}, *code;
    if (ffi_prep_cif(&type, FFI_DEFAULT_ABI, 2, &ffi_type_double, parameters) != FFI_OK) return 1;
    ffi_call(&type, FFI_FN(scale), &product, arguments);

    ffi_closure *closure = ffi_closure_alloc(sizeof *closure, &code);
    if (!closure || ffi_prep_closure_loc(closure, &type, add, &extra, code) != FFI_OK) return 2;
    double sum = ((double (*)(int, double))code)(count, size);
    printf("the product is %g and the sum is %g\n", product, sum);
    return product == 9 && sum == 107.5 ? 0 : 3;
}

/* Multiplies two matrices, and takes a vector's length. */
#include <math.h>
#include <stddef.h>
#include <stdio.h>

/* gfortran passes the length of each string after the other arguments. */
void dgemm_(const char *, const char *, const int *, const int *, const int *, const double *, const double *,
            const int *, const double *, const int *, const double *, double *, const int *, size_t, size_t);
double dnrm2_(const int *, const double *, const int *);

int main(void) {
    const int two = 2, step = 1;
    const double one = 1, zero = 0, a[] = {1, 3, 2, 4}, b[] = {5, 7, 6, 8}, vector[] = {3, 4};
    double c[4];
    dgemm_("N", "N", &two, &two, &two, &one, a, &two, b, &two, &zero, c, &two, 1, 1);
    double length = dnrm2_(&two, vector, &step);
    printf("[%g %g; %g %g], and %g\n", c[0], c[2], c[1], c[3], length);
    return c[0] == 19 && c[2] == 22 && c[1] == 43 && c[3] == 50 && fabs(length - 5) < 1e-12 ? 0 : 1;
}

/* Transforms two tones on two threads, and compares the result with their known spectrum. */
#include <fftw3.h>
#include <math.h>
#include <stdio.h>

enum { SIZE = 7 * 9 * 256 };

int main(void) {
    if (!fftw_init_threads()) return 1;
    fftw_plan_with_nthreads(2);
    double *signal = fftw_alloc_real(SIZE), error = 0;
    fftw_complex *spectrum = fftw_alloc_complex(SIZE / 2 + 1);
    fftw_plan plan = fftw_plan_dft_r2c_1d(SIZE, signal, spectrum, FFTW_ESTIMATE);
    if (!plan) return 2;
    for (int i = 0; i < SIZE; i++) {
        double angle = 6.283185307179586 * i / SIZE;
        signal[i] = 3 * cos(5 * angle) + 2 * sin(440 * angle);
    }
    fftw_execute(plan);
    for (int i = 0; i <= SIZE / 2; i++)
        error += hypot(spectrum[i][0] * 2 / SIZE - (i == 5 ? 3 : 0), spectrum[i][1] * 2 / SIZE - (i == 440 ? -2 : 0));
    printf("off by %g in all\n", error);
    fftw_cleanup_threads();
    return error < 1e-9 ? 0 : 3;
}

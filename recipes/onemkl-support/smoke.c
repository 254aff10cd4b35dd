/* Compares gemm, gemv, axpy and dot, in all four types, with plain loops, on Intel's OpenCL CPU device. */
#include <onemkl_support.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static void require(int holds, const char *what) {
  if (!holds) {
    printf("failed: %s (%s)\n", what, syclLastError());
    exit(1);
  }
}
#define OK(call) require((call) == 0, #call)
#define REFUSED(call, reason) require((call) == -1 && strstr(syclLastError(), reason), #call)

/* No two are the same, so that one taken for another shows. */
enum { M = 5, N = 4, K = 7, LDA = 8, LDB = 9, LDC = 6, INCX = 2, INCY = 3, SIZE = 64 };

typedef double _Complex number;
static syclQueue_t queue;
static number a[SIZE], b[SIZE], c[SIZE], wanted[SIZE], alpha, beta;

static number make(double real, double imaginary) {
  const double parts[] = {real, imaginary};
  number made;
  memcpy(&made, parts, sizeof made);
  return made;
}

static number conjugate(number z) { return make(__real__ z, -__imag__ z); }

/* Small whole numbers, so that every sum is exact in any order and precision. */
static void fill(int is_complex) {
  for (int i = 0; i < SIZE; i++) {
    a[i] = make(i * 7 % 11 - 5, is_complex * (i * 3 % 7 - 3));
    b[i] = make(i * 5 % 13 - 6, is_complex * (i * 2 % 5 - 2));
    wanted[i] = c[i] = make(i * 4 % 9 - 4, is_complex * (i % 3 - 1));
  }
  alpha = make(2, is_complex);
  beta = make(-3, 2 * is_complex);
}

static number a_at(onemklTranspose trans, int row, int column) {
  number value = trans == ONEMKL_TRANSPOSE_NONTRANS ? a[row + column * LDA] : a[column + row * LDA];
  return trans == ONEMKL_TRANSPOSE_CONJTRANS ? conjugate(value) : value;
}

/* Element (i, j) of b is at i * b_step + j * LDB, and of c at i * c_step + j * LDC. */
static void want_product(onemklTranspose trans, int rows, int columns, int depth, int b_step, int c_step) {
  for (int i = 0; i < rows; i++)
    for (int j = 0; j < columns; j++) {
      number sum = 0;
      for (int l = 0; l < depth; l++)
        sum += a_at(trans, i, l) * b[l * b_step + j * LDB];
      wanted[i * c_step + j * LDC] = alpha * sum + beta * c[i * c_step + j * LDC];
    }
}

static void want_axpy(void) {
  for (int i = 0; i < K; i++)
    wanted[i * INCY] += alpha * a[i * INCX];
}

static void want_dot(int conjugated) {
  wanted[0] = 0;
  for (int i = 0; i < K; i++)
    wanted[0] += (conjugated ? conjugate(a[i * INCX]) : a[i * INCX]) * b[i * INCY];
}

/* Runs `call` on copies in device memory, and compares all of c. */
#define COMPARE(T, want, call)                                                                                         \
  do {                                                                                                                 \
    T host[3][SIZE], *A, *B, *C;                                                                                       \
    fill((T)make(0, 1) != 0);                                                                                          \
    want;                                                                                                              \
    const T scalars[] = {(T)alpha, (T)beta}, *ALPHA = scalars, *BETA = scalars + 1;                                    \
    for (int i = 0; i < SIZE; i++)                                                                                     \
      host[0][i] = (T)a[i], host[1][i] = (T)b[i], host[2][i] = (T)c[i];                                                \
    OK(syclMallocDevice((void **)&A, queue, sizeof host));                                                             \
    OK(syclMemcpy(queue, A, host, sizeof host));                                                                       \
    B = A + SIZE, C = B + SIZE;                                                                                        \
    OK(call);                                                                                                          \
    OK(syclMemcpy(queue, host[2], C, sizeof host[2]));                                                                 \
    OK(syclFree(queue, A));                                                                                            \
    for (int i = 0; i < SIZE; i++)                                                                                     \
      require(host[2][i] == wanted[i], "the result of " #call);                                                        \
  } while (0)

#define COMPARE_ALL(T, letter, dot, dotc)                                                                              \
  for (int t = 0; t < 3; t++) {                                                                                        \
    const onemklTranspose trans = (onemklTranspose)t, plain = ONEMKL_TRANSPOSE_NONTRANS;                               \
    COMPARE(T, want_product(trans, M, N, K, 1, 1),                                                                     \
            onemkl##letter##gemm(queue, trans, plain, M, N, K, ALPHA, A, LDA, B, LDB, BETA, C, LDC));                  \
    COMPARE(T, want_product(trans, t ? K : M, 1, t ? M : K, INCX, INCY),                                               \
            onemkl##letter##gemv(queue, trans, M, K, ALPHA, A, LDA, B, INCX, BETA, C, INCY));                          \
  }                                                                                                                    \
  COMPARE(T, want_axpy(), onemkl##letter##axpy(queue, K, ALPHA, A, INCX, C, INCY));                                    \
  COMPARE(T, want_dot(0), onemkl##letter##dot(queue, K, A, INCX, B, INCY, C));                                         \
  COMPARE(T, want_dot(1), onemkl##letter##dotc(queue, K, A, INCX, B, INCY, C));                                        \
  puts(#letter ": gemm, gemv, axpy and dot match")

static void check_errors(void) {
  const onemklTranspose plain = ONEMKL_TRANSPOSE_NONTRANS;
  const float one = 1;
  float *x;
  OK(syclMallocShared((void **)&x, queue, SIZE * sizeof *x));
  REFUSED(onemklSgemm(queue, plain, plain, M, N, K, &one, x, M - 1, x, K, &one, x, M), "oneapi::mkl");
  printf("caught from oneMKL: %s\n", syclLastError());
  REFUSED(onemklSgemv(queue, (onemklTranspose)3, M, N, &one, x, M, x, 1, &one, x, 1), "trans cannot be 3");
  REFUSED(onemklSscal(queue, 1, NULL, x, 1), "alpha is NULL");
  REFUSED(onemklSscal(NULL, 1, &one, x, 1), "queue is NULL");

  OK(onemklSscal(queue, 0, &one, NULL, 1));
  require(!*syclLastError(), "a success clears the error");
  /* A scalar in shared memory, and a result that is there on return. */
  x[0] = 3, x[1] = 5;
  OK(onemklSscal(queue, 1, x, x + 1, 1));
  require(x[1] == 15, "3 * 5");
  OK(syclFree(queue, x));
}

int main(void) {
  syclPlatform_t platform;
  syclDevice_t device;
  setvbuf(stdout, NULL, _IONBF, 0);
  OK(syclPlatformGet(&platform, 0));
  OK(syclDeviceGet(&device, platform, 0));
  OK(syclQueueCreateOnDevice(&queue, device));

  COMPARE_ALL(float, S, dot, dot);
  COMPARE_ALL(double, D, dot, dot);
  COMPARE_ALL(onemklComplexFloat, C, dotu, dotc);
  COMPARE_ALL(onemklComplexDouble, Z, dotu, dotc);
  check_errors();
  return syclQueueDestroy(queue) || syclDeviceDestroy(device) || syclPlatformDestroy(platform);
}

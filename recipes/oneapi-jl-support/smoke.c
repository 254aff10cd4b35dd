/* Runs a sample of each domain on Intel's OpenCL CPU device. Every expected value was worked out by hand. */
#include <onemkl_support.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static syclQueue_t queue;

static void expect(int holds, const char *what, int line) {
  if (!holds) {
    printf("smoke.c:%d: %s\n  last error: %s\n", line, what, syclLastError());
    exit(1);
  }
}
#define EXPECT(condition) expect(condition, #condition, __LINE__)
#define OK(call) EXPECT((call) == 0)

static void *shared(const void *values, size_t bytes) {
  void *memory;
  OK(syclMallocShared(&memory, queue, bytes));
  return values ? memcpy(memory, values, bytes) : memory;
}
#define SHARED(T, ...) ((T *)shared((T[]){__VA_ARGS__}, sizeof((T[]){__VA_ARGS__})))

static int are_near(const double *found, const double *wanted, size_t count) {
  for (size_t i = 0; i < count; i++)
    if (!(found[i] - wanted[i] < 1e-12 && wanted[i] - found[i] < 1e-12))
      return 0;
  return 1;
}
#define HOLDS(found, ...) EXPECT(are_near(found, (double[]){__VA_ARGS__}, sizeof((double[]){__VA_ARGS__}) / sizeof(double)))

static void blas(void) {
  double *a = SHARED(double, 1, 2, 3, 4), *b = SHARED(double, 0, 1, 1, 1), *c = SHARED(double, 0, 0, 0, 0);
  int64_t *two = SHARED(int64_t, 2);
  OK(onemklDgemm_batch(queue, ONEMKL_TRANSPOSE_TRANS, ONEMKL_TRANSPOSE_NONTRANS, two, two, two, SHARED(double, 1),
                       SHARED(double *, a), two, SHARED(double *, b), two, SHARED(double, 0), SHARED(double *, c), two, 1,
                       SHARED(int64_t, 1)));
  HOLDS(c, 2, 4, 3, 7);

  const onemklHalf one = 0x3c00, three = 0x4200, four = 0x4400;
  onemklHalf *y = SHARED(onemklHalf, one);
  OK(onemklHaxpy(queue, 1, &three, SHARED(onemklHalf, one), 1, y, 1));
  EXPECT(*y == four);
}

static void lapack(void) {
  double *a = SHARED(double, 1, 2, 3, 4);
  int64_t *pivots = SHARED(int64_t, 0, 0), size = onemklDgetrf_scratchpad_size(queue, 2, 2, 2);
  EXPECT(size >= 0);
  OK(onemklDgetrf(queue, 2, 2, a, 2, pivots, shared(NULL, (size + 1) * sizeof *a), size));
  HOLDS(a, 2, 0.5, 4, 1);
  EXPECT(pivots[0] == 2 && pivots[1] == 2);

  /* Its second leading minor is negative. */
  size = onemklDpotrf_scratchpad_size(queue, ONEMKL_UPLO_LOWER, 2, 2);
  double *scratchpad = shared(NULL, (size + 1) * sizeof *a);
  EXPECT(onemklDpotrf(queue, ONEMKL_UPLO_LOWER, 2, SHARED(double, 1, 2, 2, 1), 2, scratchpad, size) == 2);
  printf("caught from oneMKL: %s\n", syclLastError());
  EXPECT(onemklDpotrf(queue, ONEMKL_UPLO_LOWER, 2, a, 1, scratchpad, size) == -1);
  EXPECT(onemklDpotrf_scratchpad_size(queue, (onemklUplo)7, 2, 2) == -1 && strstr(syclLastError(), "uplo cannot be 7"));
}

/* A complex scalar goes to oneMKL by value. */
static void sparse(void) {
  typedef onemklComplexDouble Z;
  const double i[] = {0, 1}, zero[] = {0, 0};
  double *values = SHARED(double, 1, 0, 2, 0, 0, 3), *x = SHARED(double, 1, 0, 1, 1), *y = SHARED(double, 0, 0, 0, 0);
  matrix_handle_t a;
  OK(onemklXsparse_init_matrix_handle(&a));
  OK(onemklZsparse_set_csr_data(queue, a, 2, 2, 3, ONEMKL_INDEX_ONE, SHARED(int32_t, 1, 3, 4), SHARED(int32_t, 1, 2, 2),
                                (Z *)values));
  OK(onemklZsparse_gemv(queue, ONEMKL_TRANSPOSE_NONTRANS, (const Z *)i, a, (Z *)x, (const Z *)zero, (Z *)y));
  HOLDS(y, -2, 3, -3, -3);
  OK(onemklXsparse_release_matrix_handle(queue, &a));
}

static void dft(void) {
  double *data = SHARED(double, 1, 0, 2, 0, 3, 0, 4, 0);
  onemklDftDescriptor_t transform;
  OK(onemklDftCreate1D(&transform, ONEMKL_DFT_PRECISION_DOUBLE, ONEMKL_DFT_DOMAIN_COMPLEX, 4));
  OK(onemklDftCommit(transform, queue));
  OK(onemklDftComputeForward(transform, data));
  OK(syclQueueWait(queue));
  HOLDS(data, 10, 0, -2, 2, -2, 0, -2, -2);
  OK(onemklDftDestroy(transform));
}

int main(void) {
  syclPlatform_t platform;
  syclDevice_t device;
  int64_t major, minor, patch;
  setvbuf(stdout, NULL, _IONBF, 0);
  OK(syclPlatformGet(&platform, 0));
  OK(syclDeviceGet(&device, platform, 0));
  OK(syclQueueCreateOnDevice(&queue, device));
  onemkl_version(&major, &minor, &patch);
  EXPECT(major == 2025 && minor == 3);

  blas();
  lapack();
  OK(onemklDestroy());
  sparse();
  dft();
  puts("BLAS, LAPACK, sparse BLAS and a DFT gave the right values");
  return 0;
}

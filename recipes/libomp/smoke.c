#include <omp.h>

int main(void) {
  int seen = 0;
  long sum = 0;
#pragma omp parallel num_threads(4) reduction(| : seen)
  {
    seen |= 1 << omp_get_thread_num();
#pragma omp for reduction(+ : sum) schedule(dynamic)
    for (int number = 1; number <= 1000; number++)
      sum += number;
  }
  return seen != 15 || sum != 500500;
}

/* Checks a known factorial, a Mersenne prime, and a square root that is large enough for the fast algorithms. */
#include <gmp.h>
#include <stdio.h>
#include <string.h>

int main(void) {
    char digits[40];
    mpz_t number, square, root;
    mpz_inits(number, square, root, NULL);
    mpz_fac_ui(number, 30);
    gmp_snprintf(digits, sizeof digits, "%Zd", number);
    printf("30! is %s\n", digits);
    if (strcmp(digits, "265252859812191058636308480000000")) return 1;

    mpz_ui_pow_ui(number, 2, 521);
    mpz_sub_ui(number, number, 1);
    if (!mpz_probab_prime_p(number, 25)) return 2;

    mpz_ui_pow_ui(number, 3, 500000);
    mpz_mul(square, number, number);
    mpz_sqrt(root, square);
    return mpz_cmp(root, number) ? 3 : 0;
}

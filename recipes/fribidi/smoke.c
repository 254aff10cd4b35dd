/* Puts a line of Latin and Hebrew letters in the order that they are shown. */
#include <fribidi/fribidi.h>
#include <stdio.h>
#include <string.h>

int main(void) {
    const FriBidiChar logical[] = {'a', ' ', 0x5d0, '(', 0x5d1, ')', 0x5d2};
    const FriBidiChar expected[] = {'a', ' ', 0x5d2, '(', 0x5d1, ')', 0x5d0};
    FriBidiChar visual[8];
    FriBidiParType direction = FRIBIDI_PAR_ON;
    if (!fribidi_log2vis(logical, 7, &direction, visual, NULL, NULL, NULL)) return 1;
    for (int i = 0; i < 7; i++) printf("%x ", (unsigned)visual[i]);
    return direction == FRIBIDI_PAR_LTR && !memcmp(visual, expected, sizeof expected) ? 0 : 2;
}

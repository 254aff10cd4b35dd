/* Compresses text, gets it back, and checks that a damaged block is refused. */
#include <bzlib.h>
#include <stdio.h>
#include <string.h>

enum { LENGTH = 20000 };

int main(void) {
    static char text[LENGTH], packed[LENGTH], unpacked[LENGTH];
    unsigned size = LENGTH, restored = LENGTH;
    for (int i = 0; i < LENGTH; i++) text[i] = (char)('a' + i * i % 23);
    if (BZ2_bzBuffToBuffCompress(packed, &size, text, LENGTH, 9, 0, 0) != BZ_OK || size > LENGTH / 10) return 1;
    printf("%d bytes became %u\n", LENGTH, size);
    if (BZ2_bzBuffToBuffDecompress(unpacked, &restored, packed, size, 0, 0) != BZ_OK) return 2;
    if (restored != LENGTH || memcmp(text, unpacked, LENGTH)) return 3;
    packed[10] ^= 1; /* The first block's CRC starts here. */
    return BZ2_bzBuffToBuffDecompress(unpacked, &restored, packed, size, 0, 0) == BZ_DATA_ERROR ? 0 : 4;
}

/* Compresses text, and gets it back. */
#include <lz4.h>
#include <stdio.h>
#include <string.h>

enum { SIZE = 20000 };

int main(void) {
    static char text[SIZE], packed[LZ4_COMPRESSBOUND(SIZE)], unpacked[SIZE];
    for (int i = 0; i < SIZE; i++) text[i] = (char)('a' + i * i % 23);
    int size = LZ4_compress_default(text, packed, SIZE, sizeof packed);
    printf("%d bytes became %d\n", SIZE, size);
    if (size <= 0 || size > SIZE / 10) return 1;
    return LZ4_decompress_safe(packed, unpacked, size, SIZE) == SIZE && !memcmp(text, unpacked, SIZE) ? 0 : 2;
}

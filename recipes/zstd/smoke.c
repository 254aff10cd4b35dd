/* Compresses text on two threads, and gets it back. */
#include <stdio.h>
#include <string.h>
#include <zstd.h>

/* A smaller input would be compressed on the calling thread. */
enum { SIZE = 1 << 20 };

int main(void) {
    static char text[SIZE], packed[ZSTD_COMPRESSBOUND(SIZE)], unpacked[SIZE];
    unsigned state = 1;
    for (int i = 0; i < SIZE; i++) text[i] = (char)('a' + ((state = state * 69069 + 1) >> 28));
    ZSTD_CCtx *context = ZSTD_createCCtx();
    if (ZSTD_isError(ZSTD_CCtx_setParameter(context, ZSTD_c_nbWorkers, 2))) return 1;
    size_t size = ZSTD_compress2(context, packed, sizeof packed, text, SIZE);
    ZSTD_freeCCtx(context);
    if (ZSTD_isError(size) || size > SIZE / 3 * 2) return 2;
    printf("%d bytes became %d\n", SIZE, (int)size);
    return ZSTD_decompress(unpacked, SIZE, packed, size) == SIZE && !memcmp(text, unpacked, SIZE) ? 0 : 3;
}

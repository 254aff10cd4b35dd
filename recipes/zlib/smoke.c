/* Checks a known CRC, then writes a gzip file and reads its second half back. */
#include <stdio.h>
#include <string.h>
#include <zlib.h>

enum { SIZE = 20000 };

int main(void) {
    static char text[SIZE], unpacked[SIZE];
    if (crc32(0, (const Bytef *)"123456789", 9) != 0xCBF43926) return 1;
    for (int i = 0; i < SIZE; i++) text[i] = (char)('a' + i * i % 23);
    gzFile file = gzopen("text.gz", "wb");
    if (!file || gzwrite(file, text, SIZE) != SIZE || gzclose(file) != Z_OK) return 2;

    file = gzopen("text.gz", "rb");
    if (!file || gzseek(file, SIZE / 2, SEEK_SET) != SIZE / 2 || gzread(file, unpacked, SIZE) != SIZE / 2) return 3;
    long size = (long)gzoffset(file);
    printf("%d bytes became %ld\n", SIZE, size);
    return size > 0 && size < SIZE / 10 && !memcmp(text + SIZE / 2, unpacked, SIZE / 2) ? 0 : 4;
}

/* Checks known CRCs, then compresses text on two threads and gets it back. */
#include <lzma.h>
#include <stdio.h>
#include <string.h>

enum { SIZE = 200000 };

int main(void) {
    static uint8_t text[SIZE], packed[SIZE], unpacked[SIZE];
    const uint8_t *digits = (const uint8_t *)"123456789";
    if (lzma_crc32(digits, 9, 0) != 0xCBF43926 || lzma_crc64(digits, 9, 0) != 0x995DC9BBDF1939FA) return 1;

    for (unsigned i = 0; i < SIZE; i++) text[i] = (uint8_t)('a' + i % 23 * (i % 23) % 23);
    lzma_mt options = {.threads = 2, .block_size = SIZE / 4, .preset = 1, .check = LZMA_CHECK_CRC64};
    lzma_stream stream = {.next_in = text, .avail_in = SIZE, .next_out = packed, .avail_out = SIZE};
    lzma_ret status = lzma_stream_encoder_mt(&stream, &options);
    while (status == LZMA_OK) status = lzma_code(&stream, LZMA_FINISH);
    size_t size = (size_t)stream.total_out, taken = 0, length = 0;
    lzma_end(&stream);
    printf("%d bytes became %d\n", SIZE, (int)size);
    if (status != LZMA_STREAM_END || size > SIZE / 10) return 2;

    uint64_t limit = UINT64_MAX;
    if (lzma_stream_buffer_decode(&limit, 0, NULL, packed, &taken, size, unpacked, &length, SIZE) != LZMA_OK) return 3;
    return length == SIZE && !memcmp(text, unpacked, SIZE) ? 0 : 4;
}

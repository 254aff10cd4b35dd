/* Computes CRC-32's standard check value in two steps. */
#include <checksum.h>
#include <stdio.h>

int main(void) {
    uint32_t sum = checksum_crc32(checksum_crc32(0, "1234", 4), "56789", 5);
    printf("%08lx\n", (unsigned long)sum);
    return sum == 0xcbf43926 ? 0 : 1;
}

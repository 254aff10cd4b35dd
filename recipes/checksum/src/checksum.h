#ifndef CHECKSUM_H
#define CHECKSUM_H

#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

/* The CRC-32 of the bytes, carrying on from `previous`. Start with 0. */
uint32_t checksum_crc32(uint32_t previous, const void *data, size_t size);

#ifdef __cplusplus
}
#endif

#endif

/* Encodes an image, decodes it, and checks that a damaged one is refused, which takes a longjmp. */
#include <png.h>
#include <stdio.h>
#include <string.h>

enum { SIDE = 64, SIZE = SIDE * SIDE * 4 };

static int decode(const png_byte *packed, size_t size, png_byte *pixels) {
    png_image image = {.version = PNG_IMAGE_VERSION};
    if (!png_image_begin_read_from_memory(&image, packed, size) || PNG_IMAGE_SIZE(image) != SIZE) return 0;
    return png_image_finish_read(&image, NULL, pixels, 0, NULL);
}

int main(void) {
    static png_byte pixels[SIZE], packed[SIZE], decoded[SIZE];
    for (int i = 0; i < SIZE; i++) pixels[i] = (png_byte)(i / 4 % SIDE * (i % 4 + 1) + i / 4 / SIDE * 3);
    png_image image = {.version = PNG_IMAGE_VERSION, .width = SIDE, .height = SIDE, .format = PNG_FORMAT_RGBA};
    png_alloc_size_t size = SIZE;
    if (!png_image_write_to_memory(&image, packed, &size, 0, pixels, 0, NULL) || size > SIZE / 4) return 1;
    printf("%d bytes became %d\n", SIZE, (int)size);
    if (!decode(packed, size, decoded) || memcmp(pixels, decoded, SIZE)) return 2;
    packed[29] ^= 1; /* The header's CRC starts here. */
    return decode(packed, size, decoded) ? 3 : 0;
}

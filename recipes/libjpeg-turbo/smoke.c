/* Encodes a gradient with TurboJPEG's API, decodes it with libjpeg's, and compares the two. */
#include <stdio.h>
#include <stdlib.h>
/* jpeglib.h needs stdio.h first. */
#include <jpeglib.h>
#include <turbojpeg.h>

enum { SIDE = 64, ROW = SIDE * 3, SIZE = SIDE * ROW };

int main(void) {
    static unsigned char pixels[SIZE], decoded[SIZE];
    for (int i = 0; i < SIZE; i++) pixels[i] = (unsigned char)(i % ROW / 3 * (i % 3) + i / ROW * 2);
    unsigned char *packed = NULL;
    unsigned long size = 0;
    if (tjCompress2(tjInitCompress(), pixels, SIDE, 0, SIDE, TJPF_RGB, &packed, &size, TJSAMP_420, 95, 0)) return 1;

    struct jpeg_decompress_struct decoder;
    struct jpeg_error_mgr errors;
    decoder.err = jpeg_std_error(&errors);
    jpeg_create_decompress(&decoder);
    jpeg_mem_src(&decoder, packed, size);
    jpeg_read_header(&decoder, TRUE);
    jpeg_start_decompress(&decoder);
    if (decoder.output_width != SIDE || decoder.output_height != SIDE || decoder.output_components != 3) return 2;
    for (JSAMPROW row = decoded; row < decoded + SIZE; row += ROW) jpeg_read_scanlines(&decoder, &row, 1);
    jpeg_finish_decompress(&decoder);

    double error = 0;
    for (int i = 0; i < SIZE; i++) error += abs(decoded[i] - pixels[i]);
    printf("%d bytes became %lu, off by %f on average\n", SIZE, size, error / SIZE);
    return size < SIZE / 4 && error / SIZE < 1.5 ? 0 : 3;
}

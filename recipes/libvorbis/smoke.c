/* Encodes a second of a tone, decodes it, and compares the two. */
#include <math.h>
#include <stdio.h>
#include <vorbis/vorbisenc.h>
#include <vorbis/vorbisfile.h>

enum { RATE = 44100 };

static float tone(long sample) { return 0.5f * (float)sin(sample * 440 * 6.283185307 / RATE); }

static void write_pages(ogg_stream_state *stream, FILE *file) {
    for (ogg_page page; ogg_stream_flush(stream, &page);) {
        fwrite(page.header, 1, page.header_len, file);
        fwrite(page.body, 1, page.body_len, file);
    }
}

static int encode(FILE *file) {
    vorbis_info info;
    vorbis_comment comment;
    vorbis_dsp_state encoder;
    vorbis_block block;
    ogg_stream_state stream;
    ogg_packet headers[3], packet;
    vorbis_info_init(&info);
    vorbis_comment_init(&comment);
    if (vorbis_encode_init_vbr(&info, 1, RATE, 0.5f) || vorbis_analysis_init(&encoder, &info)) return 1;
    vorbis_block_init(&encoder, &block);
    ogg_stream_init(&stream, 1);
    vorbis_analysis_headerout(&encoder, &comment, &headers[0], &headers[1], &headers[2]);
    for (int i = 0; i < 3; i++) ogg_stream_packetin(&stream, &headers[i]);
    write_pages(&stream, file);

    float *samples = vorbis_analysis_buffer(&encoder, RATE)[0];
    for (long i = 0; i < RATE; i++) samples[i] = tone(i);
    vorbis_analysis_wrote(&encoder, RATE);
    vorbis_analysis_wrote(&encoder, 0);
    while (vorbis_analysis_blockout(&encoder, &block) == 1) {
        vorbis_analysis(&block, NULL);
        vorbis_bitrate_addblock(&block);
        while (vorbis_bitrate_flushpacket(&encoder, &packet)) ogg_stream_packetin(&stream, &packet);
        write_pages(&stream, file);
    }
    return fclose(file);
}

int main(void) {
    FILE *file = fopen("tone.ogg", "wb");
    OggVorbis_File decoder;
    if (!file || encode(file) || ov_fopen("tone.ogg", &decoder)) return 1;
    long total = 0;
    double error = 0;
    float **channels;
    for (long count; (count = ov_read_float(&decoder, &channels, 1024, NULL)) > 0;)
        for (long i = 0; i < count; i++) error += fabs(channels[0][i] - tone(total++));
    printf("%ld samples, off by %f on average\n", total, error / RATE);
    return total == RATE && error / RATE < 0.02 ? 0 : 2;
}

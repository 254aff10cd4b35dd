/* Sends a packet through a page and back, and checks that a damaged page is refused. */
#include <ogg/ogg.h>
#include <stdio.h>
#include <string.h>

static int read_page(ogg_sync_state *sync, const ogg_page *from, int damage, ogg_page *to) {
    long size = from->header_len + from->body_len;
    char *buffer = ogg_sync_buffer(sync, size);
    memcpy(buffer, from->header, from->header_len);
    memcpy(buffer + from->header_len, from->body, from->body_len);
    buffer[size - 1] ^= damage;
    ogg_sync_wrote(sync, size);
    return ogg_sync_pageout(sync, to) == 1;
}

int main(void) {
    unsigned char data[1000];
    for (int i = 0; i < 1000; i++) data[i] = (unsigned char)(i * 7);
    ogg_packet sent = {data, sizeof data, 1, 1, 0, 0}, received;
    ogg_stream_state writer, reader;
    ogg_sync_state sync;
    ogg_page written, read;
    ogg_stream_init(&writer, 42);
    ogg_stream_init(&reader, 42);
    ogg_sync_init(&sync);
    if (ogg_stream_packetin(&writer, &sent) || !ogg_stream_flush(&writer, &written)) return 1;
    if (read_page(&sync, &written, 1, &read)) return 2;
    ogg_sync_reset(&sync);
    if (!read_page(&sync, &written, 0, &read) || ogg_page_serialno(&read) != 42) return 3;
    if (ogg_stream_pagein(&reader, &read) || ogg_stream_packetout(&reader, &received) != 1) return 4;
    printf("%ld bytes came back\n", received.bytes);
    return received.bytes == sizeof data && !memcmp(received.packet, data, sizeof data) ? 0 : 5;
}

/* Draws a triangle and an arch, and compares the ink with their areas. */
#include <freetype/freetype.h>
#include <freetype/ftoutln.h>
#include <stdio.h>

/* Outlines are measured in 64ths of a pixel. */
enum { SIDE = 48, EDGE = SIDE * 64 };

static int has_area(FT_Library library, int apex_tag, double area) {
    unsigned char pixels[SIDE * SIDE] = {0};
    FT_Bitmap bitmap = {.rows = SIDE, .width = SIDE, .pitch = SIDE, .buffer = pixels, .num_grays = 256,
                        .pixel_mode = FT_PIXEL_MODE_GRAY};
    FT_Vector points[] = {{0, 0}, {EDGE / 2, EDGE}, {EDGE, 0}};
    unsigned char tags[] = {FT_CURVE_TAG_ON, (unsigned char)apex_tag, FT_CURVE_TAG_ON};
    unsigned short last = 2;
    FT_Outline outline = {.n_contours = 1, .n_points = 3, .points = points, .tags = tags, .contours = &last};
    if (FT_Outline_Get_Bitmap(library, &outline, &bitmap)) return 0;
    double ink = 0;
    for (int i = 0; i < SIDE * SIDE; i++) ink += pixels[i] / 255.0;
    printf("%.1f pixels of ink for an area of %.1f\n", ink, area);
    return ink > area * 0.99 && ink < area * 1.01;
}

int main(void) {
    FT_Library library;
    if (FT_Init_FreeType(&library)) return 1;
    if (!has_area(library, FT_CURVE_TAG_ON, SIDE * SIDE / 2.0)) return 2;
    /* A parabola covers two thirds of the triangle of its control points. */
    return has_area(library, FT_CURVE_TAG_CONIC, SIDE * SIDE / 3.0) ? 0 : 3;
}

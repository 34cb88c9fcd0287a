/* The sensor of docs/tutorial.md. It writes raw frames of 720x192 with 14 bits to stdout, with the
 * flaws of a thermal camera: striped columns, a glow from the housing, dark corners and stuck
 * pixels.
 *
 *     thermal_scene 60 | sensor scene    what samples/thermal_scene.c draws
 *     sensor shutter                     64 frames of a closed shutter
 *     sensor plate                       64 frames of an even, warm plate
 */
#include <math.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <string.h>

enum { WIDTH = 720, HEIGHT = 192, PIXELS = WIDTH * HEIGHT, EVEN_FRAMES = 64 };

/* In the scene's counts, which have 16 bits. */
enum { SHUTTER = 27000, PLATE = 34000, NOISE = 130 };

static float offsets[PIXELS], gains[PIXELS];
static uint16_t frame[PIXELS];

/* Even around 0, with a standard deviation of 1. */
static float scatter(void)
{
    static uint64_t state = 1;
    state = state * UINT64_C(6364136223846793005) + 1;
    return ((float)(state >> 40) / (1 << 24) - 0.5F) * sqrtf(12);
}

static void make_flaws(void)
{
    for (int x = 0; x < WIDTH; x++) {
        const float stripe = 90 * scatter();
        for (int y = 0; y < HEIGHT; y++) {
            const float radius = hypotf((float)(2 * x - WIDTH), (float)(2 * y - HEIGHT)) / WIDTH;
            const bool is_stuck = scatter() > 1.73F;
            const int i = y * WIDTH + x;
            offsets[i] = is_stuck ? 12000 : 7000 + stripe + 500 * radius * radius + 50 * scatter();
            gains[i] = is_stuck ? 0 : 0.25F * (1 - 0.4F * radius * radius + 0.03F * scatter());
        }
    }
}

static bool write_frame(void)
{
    for (int i = 0; i < PIXELS; i++)
        frame[i] = (uint16_t)lrintf(offsets[i] + gains[i] * (float)(frame[i] - SHUTTER));
    return fwrite(frame, sizeof frame, 1, stdout) == 1;
}

static bool film_even(float counts)
{
    for (int n = 0; n < EVEN_FRAMES; n++) {
        for (int i = 0; i < PIXELS; i++)
            frame[i] = (uint16_t)lrintf(counts + NOISE * scatter());
        if (!write_frame())
            return false;
    }
    return true;
}

/* Y4M has a line before all frames, and one before each. */
static bool film_scene(void)
{
    char line[100];
    if (!fgets(line, sizeof line, stdin))
        return false;
    while (fgets(line, sizeof line, stdin))
        if (fread(frame, sizeof frame, 1, stdin) != 1 || !write_frame())
            return false;
    return true;
}

int main(int argc, char **argv)
{
    const char *view = argc == 2 ? argv[1] : "";
    const bool is_scene = strcmp(view, "scene") == 0, is_plate = strcmp(view, "plate") == 0;
    if (!is_scene && !is_plate && strcmp(view, "shutter") != 0) {
        (void)fputs("usage: sensor scene|shutter|plate > frames.raw\n", stderr);
        return 2;
    }
    make_flaws();
    const bool is_whole = is_scene ? film_scene() : film_even(is_plate ? PLATE : SHUTTER);
    if (!is_whole || fflush(stdout) != 0) {
        (void)fputs("sensor: a frame could not be read or written\n", stderr);
        return 1;
    }
    return 0;
}

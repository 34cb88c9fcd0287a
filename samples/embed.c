/* The whole of the simple API: open, process, close. It brings out a ripple too faint to see. */
#include <pyrapipe/pyrapipe.h>

#include <stdio.h>

enum { WIDTH = 640, HEIGHT = 480 };

static uint16_t pixels[HEIGHT][WIDTH];

static int ripple(void)
{
    return pixels[HEIGHT / 2][WIDTH / 2 + 1] - pixels[HEIGHT / 2][WIDTH / 2];
}

int main(void)
{
    for (int y = 0; y < HEIGHT; y++)
        for (int x = 0; x < WIDTH; x++)
            pixels[y][x] = (uint16_t)(30000 + 100 * (x % 2));
    const int before = ripple();

    const pyra_config config = {.size = sizeof config,
                                .width = WIDTH,
                                .height = HEIGHT,
                                .format = PYRA_FORMAT_GRAY16,
                                .effects = "detail:gain=3"};
    pyra_image image;
    pyra_image_wrap(&image, sizeof image, WIDTH, HEIGHT, config.format, pixels);

    pyra_engine *engine = NULL;
    pyra_error error;
    pyra_status status = pyra_open(&config, &engine, &error);
    if (status == PYRA_OK)
        status = pyra_process(engine, &image, &image, &error);
    pyra_close(engine);

    if (status != PYRA_OK) {
        (void)fprintf(stderr, "embed: %s\n", error.message);
        return 1;
    }
    printf("a ripple of %d has become %d\n", before, ripple());
    return 0;
}

#include "sensor_reference.h"

#include "rig.h"
#include "sizes.h"

#include <math.h>

int width, height;
plane raw, dark, flat, marks, corrected, wanted[3];

static const char *const patterns[] = {"gggg", "rggb", "bggr", "grbg", "gbrg"};
static uint64_t seed = 1;

double roll(double bound)
{
    return floor((double)(next_random(&seed) >> 11) * 0x1p-53 * bound);
}

static bool ends_with(const char *text, const char *end)
{
    return strlen(text) >= strlen(end) && strcmp(text + strlen(text) - strlen(end), end) == 0;
}

/* As the specifications draw them. The row starts as zeros. */
void put_sample(const pyra_format_info *info, uint8_t *row, size_t x, double value)
{
    const unsigned code = (unsigned)fmax(value, 0), odd = x % 2;
    if (ends_with(info->name, "Packed")) {
        row[x / 2 * 3 + 2 * odd] = (uint8_t)(code >> 4);
        row[x / 2 * 3 + 1] |= (uint8_t)((code & 15) << 4 * odd);
    } else if (ends_with(info->name, "12P")) {
        row[x / 2 * 3 + odd] = (uint8_t)(code >> 4);
        row[x / 2 * 3 + 2] |= (uint8_t)((code & 15) << 4 * odd);
    } else if (ends_with(info->name, "10P")) {
        row[x / 4 * 5 + x % 4] = (uint8_t)(code >> 2);
        row[x / 4 * 5 + 4] |= (uint8_t)((code & 3) << x % 4 * 2);
    } else if (info->sample_bytes == 4) {
        memcpy(row + 4 * x, &(float){(float)value}, 4);
    } else {
        const size_t bits = ends_with(info->name, "p") ? info->bits : 8U * info->sample_bytes;
        for (size_t bit = 0; bit < bits; bit++)
            row[(x * bits + bit) / 8] |= (uint8_t)((code >> bit & 1) << (x * bits + bit) % 8);
    }
}

pyra_image image_of(plane samples, pyra_format format)
{
    const pyra_image image = allocate_image(width, height, format);
    EACH_SAMPLE (x, y)
        put_sample(pyra_format_describe(format),
                   (uint8_t *)image.data[0] + y * image.stride_bytes[0], (size_t)x, samples[y][x]);
    return image;
}

int color_at(pyra_bayer bayer, int x, int y)
{
    return (int)strcspn("rgb", (char[]){patterns[bayer][y % 2 * 2 + x % 2], 0});
}

static int mirror(int index, int count)
{
    while (index < 0 || index >= count)
        index = index < 0 ? -index : 2 * count - 2 - index;
    return index;
}

/* Figure 2 of Malvar, He and Cutler's paper, in eighths. */
void demosaic(plane mosaic, pyra_bayer bayer)
{
    /* clang-format off */
    static const double green[5][5] = {
        {0, 0, -1, 0, 0}, {0, 0, 2, 0, 0}, {-1, 2, 4, 2, -1}, {0, 0, 2, 0, 0}, {0, 0, -1, 0, 0}};
    static const double beside[5][5] = {
        {0, 0, .5, 0, 0}, {0, -1, 0, -1, 0}, {-1, 4, 5, 4, -1}, {0, -1, 0, -1, 0}, {0, 0, .5, 0, 0}};
    static const double opposite[5][5] = {
        {0, 0, -1.5, 0, 0}, {0, 2, 0, 2, 0}, {-1.5, 0, 6, 0, -1.5}, {0, 2, 0, 2, 0}, {0, 0, -1.5, 0, 0}};
    /* clang-format on */
    EACH_SAMPLE (x, y) {
        const int own = color_at(bayer, x, y);
        for (int c = 0; c < 3; c++) {
            double sum = 0;
            for (int j = 0; j < 5; j++)
                for (int i = 0; i < 5; i++)
                    sum += mosaic[mirror(y + j - 2, height)][mirror(x + i - 2, width)] *
                           (c == 1                           ? green[j][i]
                            : own != 1                       ? opposite[j][i]
                            : color_at(bayer, x + 1, y) == c ? beside[j][i]
                                                             : beside[i][j]);
            wanted[c][y][x] = c == own ? mosaic[y][x] : sum / 8;
        }
    }
}

static bool is_good(int x, int y)
{
    return x >= 0 && x < width && y >= 0 && y < height && marks[y][x] == 0 &&
           flat[y][x] > dark[y][x];
}

static double mean_around(pyra_bayer bayer, int x, int y)
{
    double sum = 0, count = 0;
    for (int reach = 1; count == 0 && reach < width; reach++) {
        for (int i = 0; i < 9; i++) {
            const int column = x + reach * (i % 3 - 1), row = y + reach * (i / 3 - 1);
            if (is_good(column, row) && color_at(bayer, column, row) == color_at(bayer, x, y)) {
                sum += corrected[row][column];
                count++;
            }
        }
    }
    return count > 0 ? sum / count : 0;
}

void make_up_sensor(pyra_format format, pyra_bayer bayer, int given)
{
    const int bits = pyra_format_describe(format)->bits;
    const double codes = 1 << SMALLER(bits, 16), unit = bits == 32 ? 1 / codes : 1;
    double sums[3] = {0}, counts[3] = {0};
    EACH_SAMPLE (x, y) {
        const bool is_in_blob = x >= 10 && x < 17 && y >= 2;
        dark[y][x] = given & DARK ? roll(codes / 16) * unit : 0;
        flat[y][x] = !(given & FLAT) ? dark[y][x] + 1
                     : roll(30) == 0
                         ? dark[y][x]
                         : (roll(codes / 4) + codes / 8 * (3 + color_at(bayer, x, y))) * unit;
        marks[y][x] = given & DEFECTS && (roll(20) == 0 || is_in_blob) ? 1 + roll(255) : 0;
        raw[y][x] = (roll(codes / 2) + (bayer ? codes / 16 : 0)) * unit;
        sums[color_at(bayer, x, y)] += is_good(x, y) ? flat[y][x] - dark[y][x] : 0;
        counts[color_at(bayer, x, y)] += is_good(x, y);
    }
    EACH_SAMPLE (x, y)
        if (is_good(x, y))
            corrected[y][x] = (raw[y][x] - dark[y][x]) * sums[color_at(bayer, x, y)] /
                              counts[color_at(bayer, x, y)] / (flat[y][x] - dark[y][x]);
    EACH_SAMPLE (x, y)
        wanted[0][y][x] = corrected[y][x] =
            is_good(x, y) ? corrected[y][x] : mean_around(bayer, x, y);
    if (bayer)
        demosaic(corrected, bayer);
}

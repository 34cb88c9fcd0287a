#include "reference.h"

#include <stdlib.h>

typedef struct block {
    struct block *older;
    double values[];
} block;

static block *newest;

plane plane_new(int width, int height)
{
    block *made = calloc(1, sizeof *made + (size_t)width * (size_t)height * sizeof(double));
    if (!made)
        abort();
    made->older = newest;
    newest = made;
    return (plane){width, height, made->values};
}

void planes_free_all(void)
{
    while (newest) {
        block *older = newest->older;
        free(newest);
        newest = older;
    }
}

static const double sixteenths[][5] = {{1, 4, 6, 4, 1}, {0, 4, 8, 4, 0}};

int reference_reflect(int index, int count)
{
    while (count > 1 && (index < 0 || index >= count))
        index = index < 0 ? -index : 2 * (count - 1) - index;
    return count > 1 ? index : 0;
}

/* Each pass works along rows and transposes, so two of them make a level. */
static plane reduce_rows(plane fine, pyra_filter filter)
{
    const plane out = plane_new(fine.height, (fine.width + 1) / 2);
    EACH_PIXEL (out, y, x)
        for (int tap = 0; tap < 5; tap++)
            AT(out, y, x) += sixteenths[filter][tap] / 16 *
                             AT(fine, reference_reflect(2 * x + tap - 2, fine.width), y);
    return out;
}

static plane expand_rows(plane coarse, int width, pyra_filter filter)
{
    const plane out = plane_new(coarse.height, width);
    EACH_PIXEL (out, y, x)
        for (int tap = x % 2; tap < 5; tap += 2) { /* the others meet inserted zeros */
            const int i = abs((x + tap - 2) / 2);
            AT(out, y, x) += sixteenths[filter][tap] / 8 *
                             AT(coarse, i < coarse.width ? i : coarse.width - 1, y);
        }
    return out;
}

plane reference_reduce(plane fine, pyra_filter filter)
{
    return reduce_rows(reduce_rows(fine, filter), filter);
}

plane reference_expand(plane coarse, int width, int height, pyra_filter filter)
{
    return expand_rows(expand_rows(coarse, width, filter), height, filter);
}

pyramid reference_gaussian(plane full, int count, pyra_filter filter)
{
    pyramid made = {count, filter, {full}};
    for (int level = 1; level < count; level++)
        made.levels[level] = reference_reduce(made.levels[level - 1], filter);
    return made;
}

static plane add_expanded(plane fine, double sign, plane coarse, pyra_filter filter)
{
    const plane sum = reference_expand(coarse, fine.width, fine.height, filter);
    EACH_PIXEL (sum, x, y)
        AT(sum, x, y) = AT(fine, x, y) + sign * AT(sum, x, y);
    return sum;
}

pyramid reference_laplacian(plane full, int count, pyra_filter filter)
{
    const plane copy = plane_new(full.width, full.height); /* callers edit the bands */
    EACH_PIXEL (copy, x, y)
        AT(copy, x, y) = AT(full, x, y);
    pyramid made = reference_gaussian(copy, count, filter);
    for (int level = 0; level < count - 1; level++)
        made.levels[level] = add_expanded(made.levels[level], -1, made.levels[level + 1], filter);
    return made;
}

plane reference_collapse(const pyramid *bands)
{
    plane sum = bands->levels[bands->count - 1];
    for (int level = bands->count - 2; level >= 0; level--)
        sum = add_expanded(bands->levels[level], 1, sum, bands->filter);
    return sum;
}

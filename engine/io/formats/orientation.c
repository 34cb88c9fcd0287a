#include "orientation.h"

#include "text.h"

#include <string.h>

enum { BAND_PIXELS = 64 }; /* as many stored rows stay in the cache while columns are read */

bool orientation_transposes(uint64_t orientation)
{
    return orientation >= 5 && orientation <= 8;
}

pyra_status orientation_admit(uint64_t orientation, uint64_t width, uint64_t height,
                              const io_size_limit *limit, pyra_error *error)
{
    const bool swaps = orientation_transposes(orientation);
    return shape_admit(swaps ? height : width, swaps ? width : height, limit, error);
}

pyra_status orientation_apply(uint64_t orientation, io_bytes *pixels, pyra_image *image,
                              pyra_error *error)
{
    if (orientation < 2 || orientation > 8)
        return PYRA_OK;
    const bool swaps = orientation_transposes(orientation);
    io_bytes turned = {0};
    pyra_image upright;
    if (!bytes_hold_image(&turned, &upright, swaps ? image->height : image->width,
                          swaps ? image->width : image->height, image->format))
        return IO_NO_MEMORY(error);
    const size_t pixel_bytes = pyra_plane_row_bytes(image->format, 0, 1);
    const uint8_t *corner = image->data[0];
    ptrdiff_t along = (ptrdiff_t)pixel_bytes, down = image->stride_bytes[0];
    if (orientation == 2 || orientation == 3 || orientation == 7 || orientation == 8) {
        corner += (image->width - 1) * along;
        along = -along;
    }
    if (orientation == 3 || orientation == 4 || orientation == 6 || orientation == 7) {
        corner += (image->height - 1) * down;
        down = -down;
    }
    const ptrdiff_t x_step = swaps ? down : along, y_step = swaps ? along : down;
    for (int left = 0; left < upright.width; left += BAND_PIXELS)
        for (int y = 0; y < upright.height; y++)
            for (int x = left; x < SMALLER(left + BAND_PIXELS, upright.width); x++)
                memcpy(image_row(&upright, 0, y) + (size_t)x * pixel_bytes,
                       corner + y * y_step + x * x_step, pixel_bytes);
    bytes_free(pixels);
    *pixels = turned;
    *image = upright;
    return PYRA_OK;
}

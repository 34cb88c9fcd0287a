#include "negotiate.h"

#include "png_codec.h"
#include "text.h"
#include "tiff_encode.h"
#include "y4m.h"

static bool holds(io_container kind, pyra_format format)
{
    if (kind == CONTAINER_TIFF)
        return tiff_holds(format);
    return kind == CONTAINER_PNG ? png_holds(format) : kind != CONTAINER_Y4M || y4m_holds(format);
}

/* And in TIFF. */
static pyra_format nearest_in_png(const pyra_format_info *info)
{
    if (info->model == PYRA_MODEL_GRAY)
        return PYRA_FORMAT_GRAY16;
    return info->sample_bytes == 1 ? PYRA_FORMAT_RGB24 : PYRA_FORMAT_RGB48;
}

static pyra_format nearest_in_y4m(const pyra_format_info *info)
{
    const bool is_deep = info->sample_bytes > 1;
    if (info->model == PYRA_MODEL_GRAY)
        return is_deep ? PYRA_FORMAT_GRAY16 : PYRA_FORMAT_GRAY;
    if (info->model == PYRA_MODEL_RGB)
        return is_deep ? PYRA_FORMAT_YUV444P16 : PYRA_FORMAT_YUV444P;
    if (info->chroma_shift_y == 0)
        return PYRA_FORMAT_YUV422P;
    return is_deep ? PYRA_FORMAT_YUV420P10 : PYRA_FORMAT_YUV420P;
}

io_container negotiate_container(const io_frame_info *info, pyra_format asked)
{
    if (info->container != CONTAINER_NONE && (!asked || holds(info->container, asked)))
        return info->container;
    if (asked)
        return y4m_holds(asked) ? CONTAINER_Y4M : png_holds(asked) ? CONTAINER_PNG : CONTAINER_RAW;
    /* Any YUV goes into Y4M with its samples unchanged. */
    const pyra_format format = info->shape.format;
    return y4m_holds(format) || pyra_format_describe(format)->model == PYRA_MODEL_YUV
               ? CONTAINER_Y4M
               : CONTAINER_PNG;
}

static pyra_status check_conversion(const io_frame_info *info, pyra_format to, pyra_error *error)
{
    const pyra_model from_model = pyra_format_describe(info->shape.format)->model;
    const pyra_model to_model = pyra_format_describe(to)->model;
    if ((from_model == PYRA_MODEL_YUV) == (to_model == PYRA_MODEL_YUV))
        return PYRA_OK;
    const bool lacks_range = !info->shape.range;
    const bool lacks_matrix =
        !info->shape.matrix && (from_model == PYRA_MODEL_RGB || to_model == PYRA_MODEL_RGB);
    if (!lacks_range && !lacks_matrix)
        return PYRA_OK;
    return IO_REFUSE(error, "%s: to write %s as %s, give%s%s%s", info->origin,
                     format_name(info->shape.format), format_name(to),
                     lacks_matrix ? " --matrix bt601|bt709|bt2020 (HD video is mostly bt709)" : "",
                     lacks_matrix && lacks_range ? " and" : "",
                     lacks_range ? " --range limited|full (video is mostly limited)" : "");
}

pyra_status negotiate_shape(const io_frame_info *info, io_container kind, pyra_format asked,
                            int asked_bits, io_shape *shape, pyra_error *error)
{
    const pyra_format_info *from = pyra_format_describe(info->shape.format);
    *shape = info->shape;
    if (asked && !holds(kind, asked))
        return IO_REFUSE(error, "%s cannot hold --output-format %s; --list-formats shows what can",
                         kind == CONTAINER_PNG    ? "PNG"
                         : kind == CONTAINER_TIFF ? "TIFF"
                                                  : "Y4M",
                         format_name(asked));
    if (asked)
        shape->format = asked;
    else if (!holds(kind, shape->format))
        shape->format = (kind == CONTAINER_Y4M ? nearest_in_y4m : nearest_in_png)(from);
    if (asked_bits || shape->format != info->shape.format)
        shape->bits = asked_bits;
    const pyra_model to_model = pyra_format_describe(shape->format)->model;
    if (to_model != PYRA_MODEL_YUV && to_model != from->model)
        shape->range = PYRA_RANGE_FULL;
    return check_conversion(info, shape->format, error);
}

#include "mapping.h"

/* gst_video_frame_map would want one format in the meta, and sources differ in which they name. */
static gboolean place_mosaic(mapped_frame *frame, const GstVideoInfo *info)
{
    const gint64 bytes = (gint64)frame->whole.size;
    const gint64 row_bytes = (gint64)pyra_plane_row_bytes(frame->image.format, 0, info->width);
    const GstVideoMeta *meta = gst_buffer_get_video_meta(frame->mosaic);
    gint64 top = 0, stride = info->stride[0];
    if (meta && meta->stride[0] != 0) {
        top = (gint64)MIN(meta->offset[0], frame->whole.size);
        stride = meta->stride[0];
    } else if (frame->whole.size < info->size) {
        /* Some sources round their rows up less, or not at all. */
        stride = bytes == row_bytes * info->height                   ? row_bytes
                 : bytes == GST_ROUND_UP_4(row_bytes) * info->height ? GST_ROUND_UP_4(row_bytes)
                                                                     : stride;
    }
    const gint64 bottom = top + stride * (info->height - 1);
    if (ABS(stride) < row_bytes || bottom < 0 || MAX(top, bottom) + row_bytes > bytes)
        return FALSE;
    frame->image.data[0] = frame->whole.data + top;
    frame->image.stride_bytes[0] = stride;
    return TRUE;
}

gboolean frame_map(mapped_frame *frame, const video_frames *frames, GstBuffer *buffer,
                   GstMapFlags access)
{
    const GstVideoInfo *info = &frames->info;
    *frame = (mapped_frame){.image = {.size = sizeof frame->image,
                                      .width = info->width,
                                      .height = info->height,
                                      .format = frames->format->engine}};
    if (format_is_mosaic(frames->format)) {
        frame->mosaic = buffer;
        if (!gst_buffer_map(buffer, &frame->whole, access))
            return FALSE;
        if (place_mosaic(frame, info))
            return TRUE;
        frame_unmap(frame);
        return FALSE;
    }
    if (!gst_video_frame_map(&frame->video, info, buffer,
                             access | (GstMapFlags)GST_VIDEO_FRAME_MAP_FLAG_NO_REF))
        return FALSE;
    for (guint plane = 0; plane < GST_VIDEO_INFO_N_PLANES(info); plane++) {
        frame->image.data[plane] = GST_VIDEO_FRAME_PLANE_DATA(&frame->video, plane);
        frame->image.stride_bytes[plane] = GST_VIDEO_FRAME_PLANE_STRIDE(&frame->video, plane);
    }
    return TRUE;
}

void frame_unmap(mapped_frame *frame)
{
    if (frame->mosaic)
        gst_buffer_unmap(frame->mosaic, &frame->whole);
    else
        gst_video_frame_unmap(&frame->video);
}

#include "lending.h"

#include "pool.h"

#define IN_PLACE_ALIGN_BYTES 64

static plane_layout layout_of(const pyra_image *image, gsize bytes)
{
    plane_layout layout = {.bytes = bytes};
    for (int plane = 0; plane < pyra_format_describe(image->format)->plane_count; plane++) {
        layout.offsets[plane] = (guintptr)image->data[plane] - (guintptr)image->data[0];
        layout.strides[plane] = (gint)image->stride_bytes[plane];
    }
    return layout;
}

static plane_layout engine_layout(pyra_engine *engine, void *data)
{
    pyra_image image;
    const gsize bytes = pyra_wrap(engine, 0, &image, sizeof image, data);
    return bytes ? layout_of(&image, bytes) : (plane_layout){0};
}

/* Pools for frames of one size share an arena, so that a repeated query costs no new loan. */
static arena *find_arena(GstPyrapipe *self, gsize frame_bytes)
{
    if (self->offered && arena_frame_bytes(self->offered) != frame_bytes)
        g_clear_pointer(&self->offered, arena_unref);
    if (!self->offered)
        self->offered = arena_new(frame_bytes);
    return self->offered;
}

void lending_propose(GstPyrapipe *self, GstQuery *query, const video_frames *frames)
{
    self->owes_pool = self->is_bypassed;
    if (self->is_bypassed || !frames_are_stored_alike(frames, &self->frames.input))
        return;
    const gsize bytes = MAX(engine_layout(self->engine, NULL).bytes, frames->info.size);
    arena *room = bytes <= G_MAXUINT ? find_arena(self, bytes) : NULL;
    if (!room)
        return;
    const plane_layout layout = engine_layout(self->engine, arena_buffer(room).data);
    g_autoptr(GstBufferPool) pool = pool_new(room, frames, &layout);

    /* The size is that of the default layout, because a tee passes it on without the pool. */
    GstCaps *caps = NULL;
    gst_query_parse_allocation(query, &caps, NULL);
    GstStructure *config = gst_buffer_pool_get_config(pool);
    gst_buffer_pool_config_set_params(config, caps, (guint)frames->info.size, 0, 0);
    if (gst_buffer_pool_set_config(pool, config))
        gst_query_add_allocation_pool(query, pool, (guint)frames->info.size, 0, 0);
}

static gboolean lies_in(const pyra_buffer *memory, pyra_engine *engine, const pyra_image *image)
{
    const gsize start = (guintptr)image->data[0] - (guintptr)memory->data;
    if (start >= memory->bytes || start % IN_PLACE_ALIGN_BYTES)
        return FALSE;
    const plane_layout wanted = engine_layout(engine, memory->data);
    const plane_layout given = layout_of(image, wanted.bytes);
    return wanted.bytes <= memory->bytes - start && memcmp(&wanted, &given, sizeof given) == 0;
}

/* A loan costs a reconfiguration and pinned memory, so it waits for a frame that has use for it. */
gboolean lending_prepare(GstPyrapipe *self, const pyra_image *input)
{
    if (self->owes_pool) {
        self->owes_pool = FALSE;
        gst_base_transform_reconfigure_sink(GST_BASE_TRANSFORM(self));
    }
    if (!self->offered)
        return FALSE;
    const pyra_buffer memory = arena_buffer(self->offered);
    if (!lies_in(&memory, self->engine, input))
        return FALSE;
    if (self->lent == self->offered || self->was_refused)
        return self->lent == self->offered;
    pyra_error error = {""};
    if (pyra_lend(self->engine, &memory, 1, &error) != PYRA_OK) {
        self->was_refused = TRUE;
        GST_ELEMENT_INFO(self, RESOURCE, FAILED, ("frames are copied into the engine"),
                         ("%s", error.message));
        return FALSE;
    }
    lending_end(self);
    self->lent = arena_ref(self->offered);
    return TRUE;
}

void lending_end(GstPyrapipe *self)
{
    g_clear_pointer(&self->lent, arena_unref);
    self->was_refused = FALSE;
}

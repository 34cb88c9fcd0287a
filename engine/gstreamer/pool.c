#include "pool.h"

typedef struct GstPyrapipePool {
    GstVideoBufferPool parent;
    arena *room;
    video_frames frames;
    plane_layout layout;

    /* From the configuration. */
    gboolean has_layout, adds_meta, is_limited;
    gsize buffer_bytes;
    GstAllocationParams params;
} GstPyrapipePool;

typedef GstVideoBufferPoolClass GstPyrapipePoolClass;
GType gst_pyrapipe_pool_get_type(void);
/* NOLINTNEXTLINE(performance-no-int-to-ptr): inside GLib's macro */
G_DEFINE_TYPE(GstPyrapipePool, gst_pyrapipe_pool, GST_TYPE_VIDEO_BUFFER_POOL)
#define PARENT GST_BUFFER_POOL_CLASS(gst_pyrapipe_pool_parent_class)

/* Marks a buffer that was made for one use. */
#define ONE_USE g_quark_from_static_string("pyrapipe-one-use")

static gboolean is_default_layout(const GstPyrapipePool *self)
{
    const GstVideoInfo *info = &self->frames.info;
    for (guint plane = 0; plane < GST_VIDEO_INFO_N_PLANES(info); plane++)
        if (self->layout.offsets[plane] != info->offset[plane] ||
            self->layout.strides[plane] != info->stride[plane])
            return FALSE;
    return TRUE;
}

static gboolean meets_alignment(const GstPyrapipePool *self, GstStructure *config)
{
    GstVideoAlignment wanted;
    if (!gst_buffer_pool_config_has_option(config, GST_BUFFER_POOL_OPTION_VIDEO_ALIGNMENT) ||
        !gst_buffer_pool_config_get_video_alignment(config, &wanted))
        return TRUE;
    guint misses =
        wanted.padding_top | wanted.padding_bottom | wanted.padding_left | wanted.padding_right;
    for (int plane = 0; plane < GST_VIDEO_MAX_PLANES; plane++)
        misses |= (guint)self->layout.strides[plane] & wanted.stride_align[plane];
    return !misses;
}

static gboolean asks_for_plain_memory(GstAllocator *allocator, const GstAllocationParams *params)
{
    return (!allocator || g_strcmp0(allocator->mem_type, GST_ALLOCATOR_SYSMEM) == 0) &&
           !params->flags && !params->prefix && !params->padding &&
           params->align < ARENA_ALIGN_BYTES;
}

static gboolean set_config(GstBufferPool *pool, GstStructure *config)
{
    GstPyrapipePool *self = (GstPyrapipePool *)pool;
    GstCaps *caps = NULL;
    GstAllocator *allocator = NULL;
    guint bytes = 0, fewest = 0, most = 0;
    if (!gst_buffer_pool_config_get_params(config, &caps, &bytes, &fewest, &most) ||
        !gst_buffer_pool_config_get_allocator(config, &allocator, &self->params))
        return FALSE;
    /* A source of mosaics may well ask for video meta and then not follow it. */
    self->adds_meta = !format_is_mosaic(self->frames.format) &&
                      gst_buffer_pool_config_has_option(config, GST_BUFFER_POOL_OPTION_VIDEO_META);
    video_frames asked;
    self->has_layout =
        frames_from_caps(&asked, caps) && frames_are_stored_alike(&asked, &self->frames) &&
        (self->adds_meta || is_default_layout(self)) && meets_alignment(self, config) &&
        asks_for_plain_memory(allocator, &self->params);
    self->is_limited = most > 0;
    self->buffer_bytes = self->has_layout ? MAX(bytes, self->layout.bytes) : bytes;
    if (self->buffer_bytes != bytes) {
        g_autoptr(GstCaps) kept = gst_caps_ref(caps);
        gst_buffer_pool_config_set_params(config, kept, (guint)self->buffer_bytes, fewest, most);
    }
    return PARENT->set_config(pool, config);
}

static const gchar **get_options(GstBufferPool *pool)
{
    static const gchar *none[] = {NULL};
    const GstPyrapipePool *self = (GstPyrapipePool *)pool;
    return format_is_mosaic(self->frames.format) ? none : PARENT->get_options(pool);
}

static GstBuffer *buffer_around(GstPyrapipePool *self, GstMemory *memory)
{
    const GstVideoInfo *info = &self->frames.info;
    GstBuffer *buffer = gst_buffer_new();
    gst_buffer_append_memory(buffer, memory);
    if (self->adds_meta)
        gst_buffer_add_video_meta_full(buffer, GST_VIDEO_FRAME_FLAG_NONE,
                                       GST_VIDEO_INFO_FORMAT(info), (guint)info->width,
                                       (guint)info->height, GST_VIDEO_INFO_N_PLANES(info),
                                       self->layout.offsets, self->layout.strides);
    return buffer;
}

/* These are the buffers that the base class counts and keeps. */
static GstFlowReturn alloc_buffer(GstBufferPool *pool, GstBuffer **buffer,
                                  GstBufferPoolAcquireParams *params)
{
    GstPyrapipePool *self = (GstPyrapipePool *)pool;
    if (!self->has_layout && !format_is_mosaic(self->frames.format))
        return PARENT->alloc_buffer(pool, buffer, params);
    GstMemory *memory =
        self->has_layout && self->is_limited ? arena_take(self->room, self->buffer_bytes) : NULL;
    if (!memory)
        memory = gst_allocator_alloc(NULL, self->buffer_bytes, &self->params);
    if (!memory)
        return GST_FLOW_ERROR;
    *buffer = buffer_around(self, memory);
    return GST_FLOW_OK;
}

/* The base class hands its buffers out in turn. With the arena's among them, one burst would leave
 * most later frames in ordinary memory. */
static GstFlowReturn acquire_buffer(GstBufferPool *pool, GstBuffer **buffer,
                                    GstBufferPoolAcquireParams *params)
{
    GstPyrapipePool *self = (GstPyrapipePool *)pool;
    GstMemory *memory = !GST_BUFFER_POOL_IS_FLUSHING(pool) && self->has_layout && !self->is_limited
                            ? arena_take(self->room, self->buffer_bytes)
                            : NULL;
    if (!memory)
        return PARENT->acquire_buffer(pool, buffer, params);
    *buffer = buffer_around(self, memory);
    gst_mini_object_set_qdata(GST_MINI_OBJECT(*buffer), ONE_USE, pool, NULL);
    return GST_FLOW_OK;
}

static void release_buffer(GstBufferPool *pool, GstBuffer *buffer)
{
    if (gst_mini_object_get_qdata(GST_MINI_OBJECT(buffer), ONE_USE))
        gst_buffer_unref(buffer);
    else
        PARENT->release_buffer(pool, buffer);
}

static void finalize(GObject *object)
{
    arena_unref(((GstPyrapipePool *)object)->room);
    G_OBJECT_CLASS(PARENT)->finalize(object);
}

static void gst_pyrapipe_pool_init(GstPyrapipePool *self)
{
    gst_allocation_params_init(&self->params);
}

static void gst_pyrapipe_pool_class_init(GstPyrapipePoolClass *video_class)
{
    GstBufferPoolClass *pool_class = GST_BUFFER_POOL_CLASS(video_class);
    G_OBJECT_CLASS(video_class)->finalize = finalize;
    pool_class->get_options = get_options;
    pool_class->set_config = set_config;
    pool_class->alloc_buffer = alloc_buffer;
    pool_class->acquire_buffer = acquire_buffer;
    pool_class->release_buffer = release_buffer;
}

GstBufferPool *pool_new(arena *room, const video_frames *frames, const plane_layout *layout)
{
    GstPyrapipePool *self = gst_object_ref_sink(g_object_new(gst_pyrapipe_pool_get_type(), NULL));
    self->room = arena_ref(room);
    self->frames = *frames;
    self->layout = *layout;
    return GST_BUFFER_POOL(self);
}

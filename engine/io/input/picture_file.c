#include "picture_file.h"

#include "foreign.h"
#include "jpeg_decode.h"
#include "jpeg_layout.h"
#include "png_codec.h"
#include "png_layout.h"
#include "survey.h"
#include "text.h"
#include "tiff_decode.h"

#include <fcntl.h>
#include <inttypes.h>
#include <sys/stat.h>
#include <unistd.h>

bool picture_open_file(codec_task *task)
{
    if (task->descriptor < 0)
        task->descriptor = open(task->path, O_RDONLY | O_NONBLOCK | O_CLOEXEC);
    return task->descriptor >= 0;
}

static pyra_status load_bytes(codec_task *task, size_t size)
{
    io_bytes *file = &task->encoded;
    if (!bytes_reserve(file, size))
        return IO_NO_MEMORY(&task->error);
    ssize_t bytes = 1;
    for (file->size = 0; file->size < size && bytes > 0; file->size += (size_t)LARGER(bytes, 0))
        bytes = read(task->descriptor, file->data + file->size, size - file->size);
    return bytes < 0 ? IO_FAIL(&task->error, "%m") : PYRA_OK;
}

static pyra_status load_jpeg(codec_task *task, const io_size_limit *limit)
{
    jpeg_walk first;
    const bool has_more = jpeg_walk_file(&first, task->descriptor, limit);
    IO_TRY(jpeg_walk_check(&first, limit, &task->error));
    if (has_more && first.state == WALK_ENDED)
        return IO_FAIL(&task->error, "holds several JPEG images; give it as the only input");
    return load_bytes(task, first.size);
}

static pyra_status find_only_page(codec_task *task)
{
    tiff_stack stack;
    tiff_page page;
    tiff_stack_open(&stack, task->descriptor);
    if (stack.frames > 1)
        return IO_FAIL(&task->error,
                       "holds a TIFF stack; give it as the only input, or name it .tif");
    IO_TRY(tiff_stack_next(&stack, &page, &task->error));
    task->page_offset = page.directory;
    return PYRA_OK;
}

/* Fills `encoded`, or for TIFF finds the page. */
static pyra_status load_file(codec_task *task, const io_size_limit *limit)
{
    pyra_error *error = &task->error;
    struct stat status;
    if (!picture_open_file(task) || fstat(task->descriptor, &status) != 0)
        return IO_FAIL(error, "%m");
    if (!S_ISREG(status.st_mode))
        return IO_FAIL(error, "not a regular file");
    uint8_t start[FOREIGN_PROBE_BYTES];
    const ssize_t bytes = pread(task->descriptor, start, sizeof start, 0);
    if (bytes < 0)
        return IO_FAIL(error, "%m");
    const file_kind kind = kind_of_start(start, (size_t)bytes);
    if (kind == KIND_TIFF)
        return find_only_page(task);
    if (kind == KIND_JPEG)
        return load_jpeg(task, limit);
    if (foreign_explain(start, (size_t)bytes, task->path, false, error))
        return PYRA_ERROR_SYSTEM;
    uint64_t most_bytes = 0;
    IO_TRY(layout_check_start(start, (size_t)bytes, limit, &most_bytes, error));
    if ((uint64_t)status.st_size > most_bytes)
        return IO_FAIL(error, "the file is past the limit of %" PRIu64 " bytes for its picture",
                       most_bytes);
    return load_bytes(task, (size_t)status.st_size);
}

static pyra_status run_decoder(codec_task *task, const io_size_limit *limit, io_picture *picture)
{
    (void)limit, (void)picture; /* where both libraries are left out */
#if HAS_LIBTIFF
    if (task->page_offset > 0)
        return decode_tiff(task->descriptor, (tiff_page){task->page_offset, task->page_shift_bytes},
                           limit, picture, &task->error);
#endif
#if HAS_LIBJPEG
    if (is_jpeg_signature(task->encoded.data, task->encoded.size))
        return decode_jpeg(&task->encoded, limit, picture, &task->error);
#endif
    IO_TRY(layout_collect_chunks(&task->encoded, &task->chunks, &task->is_animated, &task->error));
    IO_TRY(decode_png(&task->encoded, &task->pixels, &task->image, &task->error));
    task->info.declares_alpha[0] = pyra_format_describe(task->image.format)->channels[3].step > 0;
    return PYRA_OK;
}

pyra_status picture_decode(codec_task *task, const io_size_limit *limit)
{
    io_picture picture = {&task->pixels, &task->chunks, &task->image, &task->info, NULL};
    task->chunks.size = 0;
    task->is_animated = false;
    if (task->info.is_named && task->page_offset == 0)
        IO_TRY(load_file(task, limit));
    IO_TRY(run_decoder(task, limit, &picture));
    task->caveat = picture.caveat;
    task->info.shape.width = task->image.width;
    task->info.shape.height = task->image.height;
    task->info.shape.format = task->image.format;
    task->info.chunks = task->chunks.data;
    task->info.chunk_bytes = task->chunks.size;
    return PYRA_OK;
}

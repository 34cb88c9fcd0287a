#include "copies.h"

#include "resources.h"
#include "slices.h"

#include <pthread.h>
#include <string.h>

#define TASK_BYTES (SLICE_UNIT_BYTES / 8)
#define MOST_COPIERS 8 /* more find no more memory bandwidth */

int copier_count(const frame_plan *plan, int threads)
{
    const size_t useful = LARGER(plan->input_bytes, plan->output_bytes) / SLICE_UNIT_BYTES;
    if (useful < 2)
        return 1;
    const int available = threads > 0 ? threads : usable_cores();
    /* A quarter of the cores is left to the threads that feed the card. */
    return SMALLER((int)SMALLER(useful, MOST_COPIERS), available - available / 4);
}

static void run_tasks(team *threads, team_task task, void *user, size_t bytes)
{
    const int count = (int)divide_up(bytes, TASK_BYTES);
    if (threads)
        team_run(threads, task, user, count);
    for (int index = 0; !threads && index < count; index++)
        task(user, index, 0);
}

/* The samples that lie in the task's bytes of the slot, which start at `begin`. One of the two
 * pointers to the slot is NULL. */
static void copy_part(const image_layout *layout, const pyra_image *image, uint8_t *to_slot,
                      const uint8_t *from_slot, size_t begin)
{
    const size_t end = begin + TASK_BYTES;
    for (int plane = 0; plane < pyra_format_describe(layout->format)->plane_count; plane++) {
        const size_t start = layout->plane_offset_bytes[plane],
                     stride = layout->stride_bytes[plane];
        const size_t row_bytes = pyra_plane_row_bytes(layout->format, plane, layout->width);
        const size_t rows = (size_t)pyra_plane_rows(layout->format, plane, layout->height);
        for (size_t y = begin > start ? (begin - start) / stride : 0;
             y < rows && start + y * stride < end; y++) {
            const size_t row = start + y * stride;
            const size_t first = LARGER(row, begin), last = SMALLER(row + row_bytes, end);
            uint8_t *samples = (uint8_t *)image->data[plane] +
                               (ptrdiff_t)y * image->stride_bytes[plane] + (first - row);
            if (first < last && to_slot)
                memmove(to_slot + first, samples, last - first);
            else if (first < last)
                memmove(samples, from_slot + first, last - first);
        }
    }
}

typedef struct inward_copy {
    const frame_plan *plan;
    const pyra_image *const *inputs;
    uint8_t *slot;
    slice_listener listener;
    void *user;
    size_t slice_bytes;
    atomic_size_t copied_bytes[MAX_SLICES];
    pthread_mutex_t telling;
    size_t told;
} inward_copy;

static void tell_whole_slices(inward_copy *copy)
{
    pthread_mutex_lock(&copy->telling);
    const size_t before = copy->told;
    while ((copy->told + 1) * copy->slice_bytes < copy->plan->input_bytes &&
           copy->copied_bytes[copy->told] == copy->slice_bytes)
        copy->told++;
    if (copy->told > before)
        copy->listener(copy->user, copy->told * copy->slice_bytes);
    pthread_mutex_unlock(&copy->telling);
}

static void copy_part_in(void *user, int task, int thread)
{
    (void)thread;
    inward_copy *copy = user;
    const size_t begin = (size_t)task * TASK_BYTES;
    for (int i = 0; i < copy->plan->input_count; i++)
        copy_part(&copy->plan->inputs[i], copy->inputs[i], copy->slot, NULL, begin);
    if (copy->listener &&
        atomic_fetch_add(&copy->copied_bytes[begin / copy->slice_bytes], TASK_BYTES) + TASK_BYTES ==
            copy->slice_bytes)
        tell_whole_slices(copy);
}

void copy_in(team *threads, const frame_plan *plan, const pyra_image *const *inputs, void *slot,
             slice_listener listener, void *user)
{
    inward_copy copy = {.plan = plan,
                        .inputs = inputs,
                        .slot = slot,
                        .listener = listener,
                        .user = user,
                        .slice_bytes = slice_bytes(plan->input_bytes),
                        .telling = PTHREAD_MUTEX_INITIALIZER};
    run_tasks(threads, copy_part_in, &copy, plan->input_bytes);
}

typedef struct outward_copy {
    const frame_plan *plan;
    const pyra_image *output;
    size_t begin_bytes;
    slot_source source;
    void *user;
    atomic_size_t whole_bytes; /* up to the first task that has given up */
} outward_copy;

static void copy_part_out(void *user, int task, int thread)
{
    (void)thread;
    outward_copy *copy = user;
    const size_t begin = copy->begin_bytes + (size_t)task * TASK_BYTES;
    size_t whole_bytes = copy->whole_bytes;
    const size_t end = SMALLER(begin + TASK_BYTES, copy->plan->output_bytes);
    const void *slot = begin < whole_bytes ? copy->source(copy->user, end) : NULL;
    if (slot)
        copy_part(&copy->plan->output, copy->output, NULL, slot, begin);
    while (!slot && begin < whole_bytes &&
           !atomic_compare_exchange_weak(&copy->whole_bytes, &whole_bytes, begin))
        continue;
}

size_t copy_out(team *threads, const frame_plan *plan, const pyra_image *output, size_t begin_bytes,
                slot_source source, void *user)
{
    outward_copy copy = {plan, output, begin_bytes, source, user, plan->output_bytes};
    run_tasks(threads, copy_part_out, &copy, plan->output_bytes - begin_bytes);
    return copy.whole_bytes;
}

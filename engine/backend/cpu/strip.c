#include "strip.h"

#include "sizes.h"

#include <string.h>

#define MAX_RING_BLOCKS 5

/* The last few rows of something, each a block of several planes, computed when first needed. */
typedef struct row_ring {
    float *first;
    ptrdiff_t block_floats;
    int count;
    int held[MAX_RING_BLOCKS];
} row_ring;

typedef struct strip {
    const step_run *run;
    const pyra_level_map *map;
    pyra_cpu_row row;
    row_ring inputs, lifted, coarse, laplacians, terms;
    float *colors, *transformed, *alpha, *spare, *pairs;
    float *column_sums[2], *repeats;
    int coarse_planes;
    bool is_paired; /* the effect reads the frame itself, with even and odd columns apart */
    const pyra_block *repeats_of; /* the row of blocks that `repeats` shows */
    size_t used_floats;
} strip;

static float *take_rows(strip *self, float *scratch, int rows)
{
    float *first = scratch ? scratch + self->used_floats + PYRA_ROW_MARGIN : NULL;
    self->used_floats += (size_t)(rows * self->row.pitch);
    return first;
}

static row_ring take_ring(strip *self, float *scratch, int count, int planes)
{
    return (row_ring){take_rows(self, scratch, count * planes),
                      planes * self->row.pitch,
                      count,
                      {-1, -1, -1, -1, -1}};
}

/* With NULL for `scratch`, it only measures. */
static void divide_scratch(strip *self, const plan_step *step, int width, float *scratch)
{
    const int bands_3x3 = step_has(step, PYRA_TRAIT_BAND_3X3);
    const int inputs_3x3 = bands_3x3 || step_has(step, PYRA_TRAIT_INPUT_3X3);
    const int terms = (int)step->plugin->terms;
    self->row.pitch = pyra_scratch_pitch(width);
    self->spare = take_rows(self, scratch, 8);
    self->colors = take_rows(self, scratch, 3);
    self->transformed = take_rows(self, scratch, 3);
    self->alpha = take_rows(self, scratch, 1);
    self->inputs = take_ring(self, scratch,
                             terms        ? 5
                             : inputs_3x3 ? 3
                                          : 1,
                             (step->alpha_inputs ? 4 : 3) * step->setup.input_count);
    self->lifted = take_ring(self, scratch, 5, step->planes);
    self->pairs = take_rows(self, scratch, 2 * step->planes);
    self->coarse = take_ring(self, scratch, bands_3x3 || terms ? 2 : 1,
                             2 * (step->planes + step->outputs + step->handed_planes));
    self->laplacians = take_ring(self, scratch, 3, bands_3x3 ? step->planes : 0);
    self->terms = take_ring(self, scratch, 5, terms);
    for (int i = 0; i < 2; i++)
        self->row.column_sums[i] = self->column_sums[i] = take_rows(self, scratch, terms);
    self->row.repeats = self->repeats = take_rows(self, scratch, 1);
}

size_t strip_scratch_floats(const plan_step *step)
{
    strip self = {0};
    divide_scratch(&self, step, step->setup.width, NULL);
    /* A search decodes a row of blocks, with the scratch rows that this takes. */
    return LARGER(self.used_floats, (size_t)self.row.pitch * (PYRA_BLOCK_SIDE + 9));
}

static void start_strip(strip *self, const step_run *run, int level, float *scratch)
{
    const plan_step *step = run->step;
    *self = (strip){.run = run,
                    .map = &step->levels[level],
                    .row = {.constants = run->constants,
                            .levels = step->levels,
                            .input_maps = step->inputs,
                            .work = run->work,
                            .level = level,
                            .is_coarsest = level == step->setup.levels - 1,
                            .colors = step->setup.colors,
                            .planes = step->planes,
                            .taps = step->setup.taps,
                            .ahead.rows = {(const char *)scratch, (const char *)scratch},
                            .outputs = step->outputs,
                            .input_count = step->setup.input_count,
                            .summary = run->summary,
                            .output_map = &step->output},
                    .coarse_planes = step->planes + step->outputs + step->handed_planes};
    divide_scratch(self, step, self->map->width, scratch);
    self->row.opacity = step->alpha_inputs ? self->alpha : NULL;
}

/* Returns whether the block for row `y` has yet to be filled. */
static int ring_claim(row_ring *ring, int y, float **block)
{
    const int slot = y % ring->count;
    const int is_new = ring->held[slot] != y;
    ring->held[slot] = y;
    *block = ring->first + slot * ring->block_floats;
    return is_new;
}

static pyra_frame_row frame_row(const strip *self, const pyra_pixel_map *map, int y)
{
    return (pyra_frame_row){
        map, y, self->map->width, self->map->height, self->spare, self->row.pitch};
}

static bool is_dense_gray(const pyra_pixel_map *map)
{
    const pyra_channel_map *gray = &map->channels[0];
    return map->model == PYRA_MODEL_GRAY && !map->has_alpha &&
           gray->step_bytes == map->sample_bytes && !gray->shift_x && !gray->shift_y;
}

static bool can_read_pairs(const plan_step *step)
{
    return step->setup.input_count == 1 && step->setup.colors == 1 && !step->alpha_inputs &&
           is_dense_gray(step->inputs);
}

static bool can_write_pairs(const plan_step *step)
{
    return is_dense_gray(&step->output) && !step->output_transform.active && !step->state_planes;
}

static size_t row_offset_bytes(const pyra_pixel_map *map, int y)
{
    return map->channels[0].offset_bytes + (size_t)y * map->channels[0].row_bytes;
}

/* Of the first plane, which is all of most frames. */
static void look_at_frame(strip *self, int which, const pyra_pixel_map *map, const void *frame,
                          int y)
{
    self->row.ahead.rows[which] =
        (const char *)frame + row_offset_bytes(map, SMALLER(y, self->map->height - 1));
    self->row.ahead.pixel_bytes[which] = map->channels[0].step_bytes;
}

static void look_at_plane(strip *self, int which, const pyra_plane_map *map, int plane, int y)
{
    self->row.ahead.rows[which] =
        (const char *)(self->run->work +
                       pyra_row_offset(map, plane, SMALLER(y, self->map->height - 1)));
    self->row.ahead.pixel_bytes[which] = sizeof(float);
}

/* What reading row `y` of the level will need. */
static void look_at_source(strip *self, int which, int plane, int y)
{
    if (self->row.level)
        look_at_plane(self, which, &self->map->gaussian, plane, y);
    else if (!step_has(self->run->step, PYRA_TRAIT_LEVELS_IN))
        look_at_frame(self, which, self->run->step->inputs, self->run->input, y);
}

static void make_opaque(float *alpha, int width)
{
    for (int x = 0; x < width; x++)
        alpha[x] = 1;
}

static float *input_block(strip *self, int y)
{
    const plan_step *step = self->run->step;
    float *block;
    if (!ring_claim(&self->inputs, y, &block) || step_has(step, PYRA_TRAIT_LEVELS_IN))
        return block;
    for (int i = 0; i < step->setup.input_count; i++) {
        const pyra_frame_row row = frame_row(self, &step->inputs[i], y);
        const int channels = row.map->model == PYRA_MODEL_GRAY ? 1 : 3;
        float *first = block + 3 * i * row.pitch;
        self->run->tier->converters->unpack(&row, self->run->input, 0, channels - 1, first);
        for (int c = 0; c < channels && step_has(step, PYRA_TRAIT_INPUT_3X3); c++)
            pyra_add_window_halo(first + c * row.pitch, row.width);
        float *alpha = block + (3 * step->setup.input_count + i) * row.pitch;
        if (step->alpha_inputs >> i & 1)
            self->run->tier->converters->unpack(&row, self->run->input, PYRA_ALPHA, PYRA_ALPHA,
                                                alpha);
        else if (step->alpha_inputs)
            make_opaque(alpha, row.width);
    }
    return block;
}

static void mark_repeats(strip *self, int y)
{
    const plan_step *step = self->run->step;
    const pyra_block_field field = self->run->motion;
    const int shift_x = step->shift_x + self->row.level, shift_y = step->shift_y + self->row.level;
    const pyra_block *blocks = pyra_block_at(field, 0, y, shift_x, shift_y);
    if (blocks == self->repeats_of)
        return;
    const pyra_block *const shown = self->repeats_of;
    self->repeats_of = blocks;
    uint32_t changes = !shown;
    for (int i = 0; i < field.across && shown; i++)
        changes |= blocks[i].print ^ shown[i].print;
    if (changes % 2 == 0)
        return;
    /* No sample lies past the last block. What is written beyond a block, the next one mends. */
    for (int x = 0; x < self->map->width; x += LARGER(PYRA_BLOCK_SIDE >> shift_x, 1)) {
        const float is_repeat = (float)(blocks[x << shift_x >> PYRA_BLOCK_SHIFT].print & 1);
        for (int i = 0; i < PYRA_BLOCK_SIDE; i++)
            self->repeats[x + i] = is_repeat;
    }
}

static void aim_at_gaussians(strip *self, int y)
{
    pyra_cpu_row *row = &self->row;
    row->y = y;
    if (self->run->step->state_planes)
        row->state[1] = self->run->state + pyra_row_offset(&self->map->state, 0, y);
    if (self->run->motion.blocks)
        mark_repeats(self, y);
    if (row->level > 0) {
        row->gaussian = self->run->work + pyra_row_offset(&self->map->gaussian, 0, y);
        return;
    }
    if (self->is_paired) {
        row->input_samples = (const char *)self->run->input + row_offset_bytes(row->input_maps, y);
        return;
    }
    const int reach = step_has(self->run->step, PYRA_TRAIT_INPUT_3X3);
    for (int dy = -reach; dy <= reach; dy++)
        row->inputs[1 + dy] = input_block(self, pyra_reflect(y + dy, self->map->height));
}

/* Pairs are reduced along the row at once, so that their five rows fit the L1 cache. */
static const float *lifted_block(strip *self, int y)
{
    float *block;
    if (!ring_claim(&self->lifted, y, &block))
        return block;
    const ptrdiff_t pitch = self->row.pitch;
    aim_at_gaussians(self, y);
    self->row.out = self->is_paired ? self->pairs : block;
    self->row.out_pitch = pitch;
    if (!self->is_paired) {
        self->run->code->lift(&self->row);
        return block;
    }
    look_at_source(self, 0, 0, y + 2);
    self->run->code->lift_pairs(&self->row);
    for (int plane = 0; plane < self->row.planes; plane++) {
        float *even = self->pairs + 2 * plane * pitch;
        self->run->tier->filters->reduce_pairs(self->row.taps, even, even + pitch, self->map->width,
                                               block + plane * pitch);
    }
    return block;
}

void strip_reduce(const step_run *run, int level, int begin, int end, float *scratch)
{
    strip self;
    start_strip(&self, run, level - 1, scratch);
    self.is_paired = level == 1 && run->code->lift_pairs && can_read_pairs(run->step);
    const pyra_level_map *fine = self.map, *coarse = fine + 1;
    const ptrdiff_t plane_floats =
        level == 1 ? self.row.pitch : (ptrdiff_t)fine->gaussian.plane_floats;
    for (int y = begin; y < end; y++) {
        const float *first_plane[5], *rows[5];
        for (int tap = 0; tap < 5; tap++) {
            const int fine_y = pyra_reflect(2 * y - 2 + tap, fine->height);
            first_plane[tap] = level == 1 ? lifted_block(&self, fine_y)
                                          : run->work + pyra_row_offset(&fine->gaussian, 0, fine_y);
        }
        for (int plane = 0; plane < run->step->planes; plane++) {
            for (int tap = 0; tap < 5; tap++)
                rows[tap] = first_plane[tap] + plane * plane_floats;
            float *out = run->work + pyra_row_offset(&coarse->gaussian, plane, y);
            if (self.is_paired) {
                run->tier->filters->reduce_columns(self.row.taps, rows, coarse->width,
                                                   self.row.ahead, out);
                continue;
            }
            look_at_source(&self, 0, plane, 2 * y + 3);
            look_at_source(&self, 1, plane, 2 * y + 4);
            run->tier->filters->reduce(run->step->setup.taps, rows, fine->width, self.row.ahead,
                                       self.spare, out);
        }
    }
}

/* An even row and the odd one after it are made together, since they read the same rows. */
static const float *coarse_block(strip *self, int y)
{
    const step_run *run = self->run;
    const plan_step *step = run->step;
    float *block;
    const ptrdiff_t odd_offset = self->coarse.block_floats / 2;
    if (!ring_claim(&self->coarse, y / 2, &block))
        return block + y % 2 * odd_offset;
    const int width = pyra_level_side(self->map->width, 1);
    const int height = pyra_level_side(self->map->height, 1);
    const pyra_expand_rule rule = pyra_expand_at(step->setup.taps, y & -2, height);
    for (int plane = 0; plane < self->coarse_planes; plane++) {
        float *const even = block + plane * self->row.pitch;
        float *const out[2] = {even, even + odd_offset};
        if (self->row.is_coarsest) { /* nothing lies above, so its Laplacian is its Gaussian */
            for (int i = 0; i < 2; i++)
                memset(out[i] - 1, 0, (size_t)(width + 2) * sizeof *even);
            continue;
        }
        const int is_sum = plane >= step->planes;
        const pyra_plane_map *map = is_sum ? &self->map[1].collapsed : &self->map[1].gaussian;
        const float *top =
            run->work + pyra_row_offset(map, is_sum ? plane - step->planes : plane, 0);
        const ptrdiff_t stride = (ptrdiff_t)map->row_floats;
        const float *rows[3] = {top + rule.before * stride, top + rule.middle * stride,
                                top + rule.after * stride};
        const char *next = (const char *)(top + SMALLER(rule.after + 1, height - 1) * stride);
        const pyra_lookahead ahead = {{next, next}, {sizeof(float), 0}};
        run->tier->filters->expand(step->setup.taps, rows, width, ahead, out);
    }
    return block + y % 2 * odd_offset;
}

static void aim_at_laplacians(strip *self, int y)
{
    aim_at_gaussians(self, y);
    self->row.coarse = coarse_block(self, y);
}

static const float *laplacian_block(strip *self, int y)
{
    float *block;
    if (!ring_claim(&self->laplacians, y, &block))
        return block;
    aim_at_laplacians(self, y);
    self->row.out = block;
    self->row.out_pitch = self->row.pitch;
    self->run->code->laplacians(&self->row);
    for (int plane = 0; plane < self->row.planes; plane++)
        pyra_add_window_halo(block + plane * self->row.pitch, self->map->width);
    return block;
}

static const float *terms_block(strip *self, int y)
{
    float *block;
    if (ring_claim(&self->terms, y, &block)) {
        aim_at_laplacians(self, y);
        self->row.out = block;
        self->row.out_pitch = self->row.pitch;
        look_at_source(self, 0, 0, y + 1);
        self->run->code->terms(&self->row);
    }
    return block;
}

static void sum_terms(strip *self, int y)
{
    const float *rows[5];
    for (int i = 0; i < 5; i++)
        rows[i] = terms_block(self, pyra_reflect(y + i - 2, self->map->height));
    for (ptrdiff_t term = 0; term < self->run->step->plugin->terms; term++) {
        const ptrdiff_t offset = term * self->row.pitch;
        self->run->tier->filters->sum_columns(
            (const float *[]){rows[0] + offset, rows[1] + offset, rows[2] + offset,
                              rows[3] + offset, rows[4] + offset},
            self->map->width,
            (float *[]){self->column_sums[0] + offset, self->column_sums[1] + offset});
    }
}

static void aim_at_bands(strip *self, int y)
{
    const step_run *run = self->run;
    const int reach = step_has(run->step, PYRA_TRAIT_BAND_3X3);
    if (run->step->plugin->terms)
        sum_terms(self, y);
    for (int dy = -reach; dy <= reach; dy++) {
        const int neighbour = pyra_reflect(y + dy, self->map->height);
        if (reach)
            self->row.laplacians[1 + dy] = laplacian_block(self, neighbour);
        if (run->step->state_planes)
            self->row.state[1 + dy] = run->state + pyra_row_offset(&self->map->state, 0, neighbour);
    }
    if (run->step->state_planes)
        self->row.next_state = run->next_state + pyra_row_offset(&self->map->state, 0, y);
    aim_at_laplacians(self, y);
}

void strip_measure(const step_run *run, int round, int level, int begin, int end, float *scratch)
{
    const pyra_shape *shape = &run->step->shape;
    strip self;
    start_strip(&self, run, level, scratch);
    self.coarse_planes = run->step->planes; /* nothing is collapsed yet */
    const pyra_lattice lattice =
        pyra_lattice_for(self.map->width, self.map->height, shape->samples[round]);
    self.row.counters = run->counters;
    self.row.round = round;
    self.row.histograms = shape->histograms;
    self.row.bins = shape->bins;
    self.row.column_step = lattice.column_step;
    for (int index = 0; index < lattice.rows; index++) {
        const int y = index * lattice.row_step + lattice.row_step / 2;
        if (y < begin || y >= end)
            continue;
        (round < shape->early_rounds ? aim_at_gaussians : aim_at_bands)(&self, y);
        self.row.first_sample = -PYRA_STAGGER(index);
        run->code->measure(&self.row);
    }
}

/* State outlives the frame and may be its output, so nothing stray is left past the row's end. */
static void close_state_rows(const strip *self)
{
    const plan_step *step = self->run->step;
    const size_t width = (size_t)self->map->width;
    for (int plane = 0; plane < step->state_planes && !step_has(step, PYRA_TRAIT_LEVELS_IN);
         plane++) {
        float *row = self->row.next_state + (size_t)plane * self->map->state.plane_floats;
        memset(row + width, 0, (round_up(width, PYRA_ROW_ALIGN_PIXELS) - width) * sizeof *row);
        if (step_has(step, PYRA_TRAIT_BAND_3X3))
            pyra_add_window_halo(row, self->map->width);
    }
}

static void write_output_row(strip *self, int y)
{
    const plan_step *step = self->run->step;
    const pyra_convert_rows *convert = self->run->tier->converters;
    const ptrdiff_t pitch = self->row.pitch;
    float *channels[4] = {self->colors, self->colors, self->colors, self->alpha};
    for (int c = 1; c < 3 && step->inputs[0].model != PYRA_MODEL_GRAY; c++)
        channels[c] = (c < step->setup.colors ? self->colors : input_block(self, y)) + c * pitch;
    if (step->output_transform.active) {
        float *const to[3] = {self->transformed, self->transformed + pitch,
                              self->transformed + 2 * pitch};
        convert->transform(&step->output_transform, channels, self->map->width, to);
        memcpy(channels, to, sizeof to);
    }
    if (step->output.has_alpha && step->inputs[0].has_alpha && !step->alpha_inputs) {
        const pyra_frame_row source = frame_row(self, &step->inputs[0], y);
        convert->unpack(&source, self->run->input, PYRA_ALPHA, PYRA_ALPHA, self->alpha);
    }
    const pyra_frame_row target = frame_row(self, &step->output, y);
    convert->pack(&target, channels, self->run->output);
}

void strip_collapse(const step_run *run, int level, int begin, int end, float *scratch)
{
    strip self;
    start_strip(&self, run, level, scratch);
    self.is_paired = level == 0 && run->code->finish_pairs && can_read_pairs(run->step) &&
                     can_write_pairs(run->step);
    const pyra_level_map *map = self.map;
    if (level == 0 && run->step->output.has_alpha)
        make_opaque(self.alpha, map->width); /* unless the input or the effect says otherwise */

    for (int y = begin; y < end; y++) {
        aim_at_bands(&self, y);
        self.row.out = level ? run->work + pyra_row_offset(&map->collapsed, 0, y) : self.colors;
        self.row.out_pitch = level ? (ptrdiff_t)map->collapsed.plane_floats : self.row.pitch;
        look_at_source(&self, 0, 0, y + 2);
        if (level)
            look_at_plane(&self, 1, &map->collapsed, 0, y + 1);
        else if (run->step->outputs)
            look_at_frame(&self, 1, &run->step->output, run->output, y + 1);
        if (self.is_paired) {
            self.row.output_samples = (char *)run->output + row_offset_bytes(&run->step->output, y);
            run->code->finish_pairs(&self.row);
            continue;
        }
        run->code->collapse(&self.row);
        close_state_rows(&self);
        if (level == 0 && run->step->outputs)
            write_output_row(&self, y);
    }
}

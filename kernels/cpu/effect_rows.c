/* The row loops around one effect, compiled once for each tier. */
#include PYRA_EFFECT_SOURCE /* NOLINT(bugprone-suspicious-include) */

typedef enum row_job {
    PYRA_ROW_LIFT,
    PYRA_ROW_LAPLACIANS,
    PYRA_ROW_COLLAPSE,
    PYRA_ROW_TERMS,
    PYRA_ROW_MEASURE
} row_job;

/* Windows and means are read from rows of neighbours. */
#define PYRA_LIFTS_PAIRS (!PYRA_INPUT_3X3 && !PYRA_LEVELS_IN)
#define PYRA_FINISHES_PAIRS (PYRA_LIFTS_PAIRS && !PYRA_BAND_3X3 && !PYRA_TERMS && !PYRA_LEVELS_OUT)

PYRA_INLINE pyra_site pyra_with_survey(pyra_site site)
{
#if PYRA_SURVEY
    if (site.is_full_size)
        site.surveyed = survey(site.row->constants, &site);
#endif
    return site;
}

/* Gives the sums, or at full size the colours, and returns how many. */
PYRA_INLINE int pyra_collapse_values(const pyra_cpu_row *row, const pyra_site *at,
                                     pyra_value out[3])
{
    pyra_value sums[3] = {{0}};
    band(row->constants, at, sums);
#if PYRA_LEVELS_OUT
    (void)out;
    return 0;
#else
    const int outputs = PYRA_COLOR ? at->colors : 1;
    PYRA_EACH (c, 3) {
        if (c < outputs && !PYRA_KEEP_BANDS)
            sums[c] += pyra_expanded(at, row->planes + c);
        out[c] = sums[c];
    }
    if (at->is_full_size)
        finish(row->constants, at, sums, out);
    return at->is_full_size ? at->colors : outputs;
#endif
}

PYRA_INLINE void collapse_site(const pyra_cpu_row *row, const pyra_site *at)
{
    pyra_value values[3];
    const int count = pyra_collapse_values(row, at, values);
    PYRA_EACH (c, 3)
        if (c < count)
            pyra_store(row->out + c * row->out_pitch + at->x, values[c]);
#if PYRA_OPACITY
    if (at->is_full_size && row->opacity)
        pyra_store(row->opacity + at->x, opacity(row->constants, at));
#endif
}

PYRA_INLINE void run_site(const pyra_cpu_row *row, const pyra_site *at, row_job job)
{
    if (job == PYRA_ROW_COLLAPSE)
        collapse_site(row, at);
    for (int plane = 0; job <= PYRA_ROW_LAPLACIANS && plane < (PYRA_ONE_PLANE ? 1 : row->planes);
         plane++)
        pyra_store(row->out + plane * row->out_pitch + at->x,
                   job == PYRA_ROW_LIFT ? pyra_gaussian(at, plane) : pyra_laplacian(at, plane));
#if PYRA_TERMS
    if (job == PYRA_ROW_TERMS) {
        pyra_value values[PYRA_TERMS];
        terms(row->constants, at, values);
        PYRA_EACH (term, PYRA_TERMS)
            pyra_store(row->out + term * row->out_pitch + at->x, values[term]);
    }
#endif
#if PYRA_STATISTICS
    if (job == PYRA_ROW_MEASURE)
        measure(row->constants, at);
#endif
}

PYRA_INLINE void run_sites(const pyra_cpu_row *shared, row_job job, int is_full_size, int colors)
{
    /* Copies that no store can alias, so that their fields stay in registers. */
    const pyra_constants constants = *(const pyra_constants *)shared->constants;
    pyra_cpu_row row = *shared;
    row.constants = &constants;
    const int width = row.levels[row.level].width;
    for (ptrdiff_t x = 0; x < width; x += PYRA_LANES) {
        pyra_look_ahead(&row.ahead, x);
        const pyra_site site = pyra_with_survey(
            (pyra_site){.row = &row, .x = x, .is_full_size = is_full_size, .colors = colors});
        run_site(&row, &site, job);
    }
}

PYRA_INLINE pyra_site pyra_paired_site(const pyra_cpu_row *row, ptrdiff_t x, int is_odd,
                                       pyra_value sample)
{
    pyra_site site = {.sample = sample, .row = row, .x = x, .is_full_size = 1, .colors = 1};
    site.is_paired = 1, site.is_odd = is_odd;
    return pyra_with_survey(site);
}

PYRA_INLINE void pyra_run_pairs(const pyra_cpu_row *shared, row_job job)
{
    const pyra_constants constants = *(const pyra_constants *)shared->constants;
    const pyra_pixel_map input_map = *shared->input_maps, output_map = *shared->output_map;
    pyra_cpu_row row = *shared;
    row.constants = &constants;
    const int width = row.levels[0].width, stride = 2 * PYRA_LANES;
    /* Encoded a turn late, because one chain from load to store is too long for a core to overlap
     * with the next. */
    pyra_pairs finished = {{0}, {0}};
    ptrdiff_t x = 0;
    for (; x < width; x += stride) {
        for (int line = 0; line < stride; line += PYRA_ROW_ALIGN_PIXELS)
            pyra_look_ahead(&row.ahead, x + line);
        const pyra_pairs in = pyra_decode_pairs(&input_map, row.input_samples, x, width);
        const pyra_site even = pyra_paired_site(&row, x, 0, in.even),
                        odd = pyra_paired_site(&row, x, 1, in.odd);
        for (int plane = 0; job == PYRA_ROW_LIFT && plane < (PYRA_ONE_PLANE ? 1 : row.planes);
             plane++) {
            float *to = row.out + 2 * plane * row.out_pitch + (x >> 1);
            pyra_store(to, lift(&constants, &even, plane));
            pyra_store(to + row.out_pitch, lift(&constants, &odd, plane));
        }
        if (job == PYRA_ROW_COLLAPSE) {
            pyra_value colors[2][3] = {{{0}}};
            pyra_collapse_values(&row, &even, colors[0]);
            pyra_collapse_values(&row, &odd, colors[1]);
            if (x > 0)
                pyra_encode_pairs(&output_map, finished, row.output_samples, x - stride, width);
            finished = (pyra_pairs){colors[0][0], colors[1][0]};
        }
    }
    if (job == PYRA_ROW_COLLAPSE)
        pyra_encode_pairs(&output_map, finished, row.output_samples, x - stride, width);
}

PYRA_INLINE void run_row(const pyra_cpu_row *row, row_job job)
{
    const int is_full_size = job == PYRA_ROW_LIFT || row->level == 0;
    const int is_gray = PYRA_APART || row->colors == 1;
    if (is_full_size && is_gray)
        run_sites(row, job, 1, 1);
    else if (is_full_size)
        run_sites(row, job, 1, 3);
    else if (is_gray)
        run_sites(row, job, 0, 1);
    else
        run_sites(row, job, 0, 3);
}

static void lift_row(const pyra_cpu_row *row)
{
    run_row(row, PYRA_ROW_LIFT);
}

static void laplacians_row(const pyra_cpu_row *row)
{
    if (PYRA_BAND_3X3)
        run_row(row, PYRA_ROW_LAPLACIANS);
}

static void collapse_row(const pyra_cpu_row *row)
{
    run_row(row, PYRA_ROW_COLLAPSE);
}

static void terms_row(const pyra_cpu_row *row)
{
    if (PYRA_TERMS)
        run_row(row, PYRA_ROW_TERMS);
}

static void measure_row(const pyra_cpu_row *row)
{
    if (PYRA_STATISTICS)
        run_row(row, PYRA_ROW_MEASURE);
}

static void summarize_round(const void *constants, const pyra_counts *counts, void *summary)
{
#if PYRA_STATISTICS
    summarize(constants, counts, summary);
#else
    (void)constants, (void)counts, (void)summary;
#endif
}

static void pyra_lift_pairs(const pyra_cpu_row *row)
{
    pyra_run_pairs(row, PYRA_ROW_LIFT);
}

static void pyra_finish_pairs(const pyra_cpu_row *row)
{
    pyra_run_pairs(row, PYRA_ROW_COLLAPSE);
}

const pyra_cpu_code PYRA_FOR_TIER(pyra_code) = {
    lift_row,
    laplacians_row,
    collapse_row,
    terms_row,
    measure_row,
    summarize_round,
    PYRA_LIFTS_PAIRS ? pyra_lift_pairs : NULL,
    PYRA_FINISHES_PAIRS ? pyra_finish_pairs : NULL,
};

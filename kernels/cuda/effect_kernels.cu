/* The kernels around one effect, as launches.h and variants.h list them. */
#include "group_site.cuh"

namespace pyra
{

template <class pyra_site>
struct effect {
    using pyra_value = typename pyra_site::value;
    using pyra_window = window<pyra_value>;
#include PYRA_EFFECT_SOURCE
};

template <class Site>
struct traits {
    static constexpr bool has_motion = PYRA_MOTION, has_terms = PYRA_TERMS > 0;
    static constexpr bool is_large = has_terms || PYRA_BAND_3X3;
    static constexpr bool writes_chroma = PYRA_COLOR || PYRA_FINISH_COLOR;
};

template <class Site>
PYRA_DEVICE void take_survey(Site &site)
{
    if constexpr (PYRA_SURVEY && Site::is_full_size)
        site.surveyed = effect<Site>::survey(constants_for<Site>(), &site);
}

} // namespace pyra

#include "cascade.cuh"
#include "collapse.cuh"
#include "reduce.cuh"
#include "statistics.cuh"
#include "variants.h"

#define PYRA_KERNEL(name, ...)                                                                     \
    extern "C" __global__ void __launch_bounds__(__VA_ARGS__)                                      \
        name(const __grid_constant__ pyra_gpu_launch launch)
#ifdef PYRA_GPU_REGISTERS /* of which one row needs three fifths */
#define PYRA_COLLAPSE_BOUNDS(warps, rows)                                                          \
    32 * (warps), pyra::fitting_blocks(32 * (warps), PYRA_GPU_REGISTERS * (2 * (rows) + 1) / 5)
#else
#define PYRA_COLLAPSE_BOUNDS(warps, rows) 32 * (warps)
#endif
#define PYRA_MEASURE_BOUNDS 32 * PYRA_MEASURE_WARPS, 4

PYRA_KERNEL(reduce, 32 * PYRA_REDUCE_WARPS)
{
    pyra::reduce_tile<pyra::stored_level, PYRA_REDUCE_WARPS, PYRA_REDUCE_PAIRS>(launch);
}

PYRA_KERNEL(reduce_cascade, 32 * PYRA_CASCADE_WARPS)
{
    pyra::reduce_cascade::run(launch);
}

PYRA_KERNEL(collapse, PYRA_COLLAPSE_BOUNDS(PYRA_COLLAPSE_WARPS, PYRA_COLLAPSE_ROWS))
{
    pyra::collapse_tile<pyra::stored_level, 0>(launch);
}

PYRA_KERNEL(sum_cascade, (PYRA_SUMS_WIDTH * PYRA_SUMS_HEIGHT))
{
    pyra::sum_cascade::run(launch);
}

/* The chroma that no effect touches. A copy by the driver would wait for the card to drain. */
PYRA_KERNEL(copy, PYRA_COPY_THREADS)
{
    const int first =
        launch.copy_first + int(blockIdx.x * PYRA_COPY_THREADS * PYRA_COPY_ROUNDS + threadIdx.x);
    uint4 texels[PYRA_COPY_ROUNDS];
    PYRA_FOR (i, PYRA_COPY_ROUNDS)
        texels[i] = pyra::fetch(launch.input_texture,
                                min(first + i * PYRA_COPY_THREADS, launch.copy_end - 1));
    PYRA_FOR (i, PYRA_COPY_ROUNDS)
        if (first + i * PYRA_COPY_THREADS < launch.copy_end)
            __stcs(reinterpret_cast<uint4 *>(launch.output) + first + i * PYRA_COPY_THREADS,
                   texels[i]);
    if (blockIdx.x == 0) /* the frame ends when this kernel does */
        pyra::await_kernel_ahead(launch, 0);
}

#if PYRA_STATISTICS
PYRA_KERNEL(measure, PYRA_MEASURE_BOUNDS)
{
    pyra::measure_tile<pyra::stored_level>(launch);
}

PYRA_KERNEL(summarize, PYRA_SUMMARY_THREADS)
{
    pyra::summarize_round<pyra::group_site<pyra::stored_level>>(launch);
}
#endif

template <class Layout>
using reading = std::conditional_t<PYRA_APART && !Layout::channels, pyra::alone, Layout>;
constexpr uint32_t writable = PYRA_APART ? PYRA_WRITES_GRAY | PYRA_WRITES(ANY) : ~0u;

#define PYRA_DEFINE_VARIANT(name, texel_bytes, outputs)                                            \
    static_assert(4 * pyra::layout::name::texel_words == (texel_bytes));                           \
    PYRA_KERNEL(lift_##name, 32 * PYRA_LIFT_WARPS)                                                 \
    {                                                                                              \
        pyra::reduce_tile<reading<pyra::layout::name>, PYRA_LIFT_WARPS, PYRA_LIFT_PAIRS>(launch);  \
    }                                                                                              \
    PYRA_KERNEL(finish_##name, PYRA_COLLAPSE_BOUNDS(PYRA_FINISH_WARPS, 2))                         \
    {                                                                                              \
        pyra::collapse_tile<reading<pyra::layout::name>, (outputs) == ~0u ? writable : (outputs)>( \
            launch);                                                                               \
    }                                                                                              \
    PYRA_WITH(                                                                                     \
        PYRA_STATISTICS, PYRA_KERNEL(measure_##name, PYRA_MEASURE_BOUNDS) {                        \
            pyra::measure_tile<reading<pyra::layout::name>>(launch);                               \
        })
PYRA_VARIANTS(PYRA_DEFINE_VARIANT)

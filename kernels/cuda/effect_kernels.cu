/* The kernels around one effect, as launches.h lists them. */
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
PYRA_DEVICE void take_survey(Site &site)
{
    if constexpr (PYRA_SURVEY && Site::is_full_size)
        site.surveyed = effect<Site>::survey(constants_for<Site>(), &site);
}

} // namespace pyra

#include "collapse.cuh"
#include "reduce.cuh"

#define PYRA_KERNEL(name, warps)                                                                   \
    extern "C" __global__ void __launch_bounds__(32 * (warps))                                     \
        name(const __grid_constant__ pyra_gpu_launch launch)

PYRA_KERNEL(reduce, PYRA_REDUCE_WARPS)
{
    pyra::reduce_tile<pyra::stored_level>(launch);
}

PYRA_KERNEL(collapse, PYRA_COLLAPSE_WARPS)
{
    pyra::collapse_tile<pyra::stored_level, 0>(launch);
}

#if !PYRA_KEEP_BANDS
#include "tail.cuh"

PYRA_KERNEL(tail, PYRA_TAIL_WARPS)
{
    pyra::run_tail(launch);
}
#endif

#define PYRA_DEFINE_VARIANT(name, texel_bytes, outputs)                                            \
    static_assert(4 * pyra::layout::name::texel_words == (texel_bytes));                           \
    PYRA_KERNEL(lift_##name, PYRA_REDUCE_WARPS)                                                    \
    {                                                                                              \
        pyra::reduce_tile<pyra::layout::name>(launch);                                             \
    }                                                                                              \
    PYRA_KERNEL(finish_##name, PYRA_COLLAPSE_WARPS)                                                \
    {                                                                                              \
        pyra::collapse_tile<pyra::layout::name, outputs>(launch);                                  \
    }
PYRA_FULL_SIZE_VARIANTS(PYRA_DEFINE_VARIANT)

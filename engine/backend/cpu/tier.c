#include "tier.h"

#include "sizes.h"

#include <string.h>

static const cpu_tier tiers_best_first[] = {
#ifdef __x86_64__
    {"avx512", PYRA_TIER_AVX512, &pyra_filters_avx512, &pyra_converters_avx512, &pyra_motion_avx512,
     &pyra_develop_avx512},
    {"avx2", PYRA_TIER_AVX2, &pyra_filters_avx2, &pyra_converters_avx2, &pyra_motion_avx2,
     &pyra_develop_avx2},
#endif
    {"baseline", PYRA_TIER_BASELINE, &pyra_filters_baseline, &pyra_converters_baseline,
     &pyra_motion_baseline, &pyra_develop_baseline},
};

static int runs_here(pyra_cpu_tier tier)
{
#ifdef __x86_64__
    if (tier == PYRA_TIER_AVX512)
        return __builtin_cpu_supports("avx512f") && __builtin_cpu_supports("avx512bw") &&
               __builtin_cpu_supports("avx512dq") && __builtin_cpu_supports("avx512vl");
    if (tier == PYRA_TIER_AVX2)
        return __builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma");
#endif
    return tier == PYRA_TIER_BASELINE;
}

const cpu_tier *cpu_tier_find(const char *name)
{
    for (size_t i = 0; i < COUNT_OF(tiers_best_first); i++) {
        const cpu_tier *tier = &tiers_best_first[i];
        if (runs_here(tier->index) && (!name || strcmp(name, tier->name) == 0))
            return tier;
    }
    return NULL;
}

#ifndef ENGINE_CLI_UNITS_H
#define ENGINE_CLI_UNITS_H

#include <stdint.h>
#include <uv.h>

#define NS_IN_MS INT64_C(1000000)
#define NS_IN_S INT64_C(1000000000)

static inline int64_t now_ns(void)
{
    return (int64_t)uv_hrtime();
}

static inline double to_ms(int64_t ns)
{
    return (double)ns / 1e6;
}

static inline double to_seconds(int64_t ns)
{
    return (double)ns / 1e9;
}

#endif

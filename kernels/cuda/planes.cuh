/* Between the floats of a group and frames whose channels may lie in planes of different sizes:
 * YUV, and the floats between effects. Reading has no branch, across which no fetch would start
 * early.
 */
#pragma once

#include "pixels.cuh"

namespace pyra
{

/* __byte_perm would first mask a selector that is not a constant. */
PYRA_DEVICE uint32_t permute(uint32_t low, uint32_t high, uint32_t selector)
{
    asm("prmt.b32 %0, %0, %1, %2;" : "+r"(low) : "r"(high), "r"(selector));
    return low;
}

/* In every YUV format, one channel of four pixels lies within eight bytes. */
struct yuv {
    static constexpr int channels = 3, texel_words = 2;
    static constexpr bool is_yuv = true;

    static PYRA_DEVICE group channel(uint64_t texture, const pyra_pixel_map &map, int channel,
                                     int x, const int rows[2])
    {
        const pyra_channel_map &place = map.channels[channel];
        const int padding = map.low_padding_bits;
        const uint32_t significant = ((1u << 8 * map.sample_bytes) - 1) >> padding << padding;
        const float scale = without_padding(map.scale, padding);
        group values;
        PYRA_FOR (half, 2) {
            const uint32_t byte = uint32_t(place.offset_bytes) % 8 +
                                  uint32_t((x + 4 * half) >> place.shift_x) * place.step_bytes;
            PYRA_FOR (row, 2) {
                const uint4 got =
                    fetch(texture, int(place.offset_bytes / 8) + int(byte / 8) +
                                       (rows[row] >> place.shift_y) * int(place.row_bytes / 8));
                PYRA_FOR (i, 4) {
                    const uint32_t pick =
                        byte % 8 * 0x11 + ((i >> place.shift_x) * place.step_bytes * 0x11 + 0x10);
                    values.v[row * group_width + 4 * half + i] = decode(
                        permute(got.x, got.y, pick) & significant | integer_exponent_bits, scale);
                }
            }
        }
        return values;
    }

    static PYRA_DEVICE group luma(uint64_t texture, const pyra_pixel_map &map, int x,
                                  const int rows[2])
    {
        return channel(texture, map, 0, x, rows);
    }
};

template <bool IS_YUV>
struct float_planes {
    static constexpr int channels = 4, texel_words = 4;
    static constexpr bool is_yuv = IS_YUV;

    static PYRA_DEVICE group read(uint64_t texture, const pyra_channel_map &place, int shift_x,
                                  int shift_y, int x, const int rows[2])
    {
        group values;
        PYRA_FOR (row, 2) {
            const int first =
                packed<4, 1>::texel_index(place, 0, rows[row] >> shift_y) + (x >> 2 >> shift_x);
            const patch<4> quads[2] = {fetch_quad(texture, first),
                                       fetch_quad(texture, first + 1 - shift_x)};
            PYRA_FOR (i, group_width)
                values.v[row * group_width + i] =
                    finite_or_zero(shift_x ? quads[0].v[i / 2] : quads[i / 4].v[i % 4]);
        }
        return values;
    }

    static PYRA_DEVICE group channel(uint64_t texture, const pyra_pixel_map &map, int channel,
                                     int x, const int rows[2])
    {
        const pyra_channel_map &place = map.channels[channel];
        const bool is_chroma = IS_YUV && channel % PYRA_ALPHA;
        return read(texture, place, is_chroma ? place.shift_x : 0, is_chroma ? place.shift_y : 0, x,
                    rows);
    }

    static PYRA_DEVICE group luma(uint64_t texture, const pyra_pixel_map &map, int x,
                                  const int rows[2])
    {
        const auto color = [&](int c) { return channel(texture, map, c, x, rows); };
        return IS_YUV ? color(0) : PYRA_LUMA(color(0), color(1), color(2));
    }
};

/* COUNT samples, from the `first` of a row in the plane that `place` is in. Floats are left as they
 * are, for their reader to mend. */
template <int BYTES, int COUNT>
PYRA_DEVICE void store_run(char *frame, const pyra_pixel_map &map, const pyra_channel_map &place,
                           int first, int row, const float *values)
{
    constexpr int word_count = BYTES * COUNT / 4;
    uint32_t codes[COUNT], words[4];
    PYRA_FOR (i, COUNT)
        codes[i] = BYTES == 4 ? __float_as_uint(values[i]) : encode(values[i], map.max_value);
    PYRA_FOR (i, word_count)
        words[i] = packed<BYTES, 1>::join(codes + i * (4 / BYTES))
                   << (BYTES == 2 ? map.low_padding_bits : 0);
    char *const to = frame + pyra_plane_start(&place) + uint64_t(row) * place.row_bytes +
                     uint32_t(first * BYTES);
    if constexpr (word_count == 4)
        __stcs(reinterpret_cast<uint4 *>(to), make_uint4(words[0], words[1], words[2], words[3]));
    else if constexpr (word_count == 2)
        __stcs(reinterpret_cast<uint2 *>(to), make_uint2(words[0], words[1]));
    else
        __stcs(reinterpret_cast<uint32_t *>(to), words[0]);
}

/* The mean of each pair of pixels, row after row. */
PYRA_DEVICE patch<group_width> subsample(group values, const pyra_channel_map &place, int columns,
                                         int rows)
{
    repeat_edge(values, columns);
    merge_rows(values, place, rows);
    patch<group_width> means;
    PYRA_FOR (i, group_width)
        means.v[i] = 0.5f * (values.v[2 * i] + values.v[2 * i + 1]);
    return means;
}

/* Subsampled U and V, in planes of their own or in one. */
template <int BYTES>
PYRA_DEVICE void store_chroma(char *frame, const pyra_pixel_map &map, const patch<group_width> &u,
                              const patch<group_width> &v, int x, int y, int rows)
{
    const pyra_channel_map &place = map.channels[1];
    PYRA_FOR (row, 2) {
        if (row >= rows || row & place.shift_y)
            continue;
        const int line = (y >> place.shift_y) + row;
        if (BYTES == 4 || place.step_bytes == BYTES) {
            store_run<BYTES, 4>(frame, map, place, x >> 1, line, u.v + 4 * row);
            store_run<BYTES, 4>(frame, map, map.channels[2], x >> 1, line, v.v + 4 * row);
        } else if constexpr (BYTES < 4) {
            float both[group_width];
            PYRA_FOR (i, group_width)
                both[i] = (i % 2 ? v : u).v[4 * row + i / 2];
            store_run<BYTES, group_width>(frame, map, place, x, line, both);
        }
    }
}

PYRA_DEVICE void store_yuv(char *frame, const pyra_pixel_map &map, const group from[3], int x,
                           int y, int columns, int rows)
{
    const pyra_channel_map &first = map.channels[0];
    const bool is_subsampled = map.channels[1].shift_x;
    const patch<group_width> u = subsample(from[1], map.channels[1], columns, rows),
                             v = subsample(from[2], map.channels[1], columns, rows);
    const auto store_planes = [&](auto sample) {
        constexpr int bytes = sizeof sample;
        PYRA_FOR (c, 3)
            PYRA_FOR (row, 2)
                if (row < rows && (c == 0 || !is_subsampled))
                    store_run<bytes, group_width>(frame, map, map.channels[c], x, y + row,
                                                  from[c].v + row * group_width);
        if (is_subsampled)
            store_chroma<bytes>(frame, map, u, v, x, y, rows);
    };
    if (map.sample_bytes == 2)
        return store_planes(uint16_t());
    if (first.step_bytes == 1)
        return store_planes(uint8_t());
    group luma = from[0];
    repeat_edge(luma, columns);
    const bool luma_leads = first.offset_bytes % 2 == 0;
    PYRA_FOR (row, 2) {
        float woven[2 * group_width];
        PYRA_FOR (i, 2 * group_width)
            woven[i] = luma_leads == (i % 2 == 0) ? luma.v[row * group_width + i / 2]
                                                  : (i / 2 % 2 ? v : u).v[4 * row + i / 4];
        if (row < rows)
            store_run<1, 2 * group_width>(frame, map, first, 2 * x, y + row, woven);
    }
}

/* `writes` has the bit of the map's layout. */
PYRA_DEVICE void store_floats(char *frame, const pyra_pixel_map &map, const group from[4], int x,
                              int y, int columns, int rows, uint32_t writes)
{
    const bool is_subsampled = writes & PYRA_WRITES(FLOAT_SUBSAMPLED);
    PYRA_FOR (c, 4)
        if (c == PYRA_ALPHA ? writes & PYRA_WRITES(FLOAT_ALPHA) : c == 0 || !is_subsampled)
            PYRA_FOR (quarter, 4)
                if (quarter / 2 < rows)
                    store_run<4, 4>(frame, map, map.channels[c], x + quarter % 2 * 4,
                                    y + quarter / 2, from[c].v + 4 * quarter);
    if (is_subsampled)
        store_chroma<4>(frame, map, subsample(from[1], map.channels[1], columns, rows),
                        subsample(from[2], map.channels[1], columns, rows), x, y, rows);
}

namespace layout
{
using YUV = yuv;
using RGBF32 = float_planes<false>;
using YUVF32 = float_planes<true>;
} // namespace layout

} // namespace pyra

/* Between one channel among others and the floats of a group, for effects that take them apart. */
#pragma once

#include "pixels.cuh"

#include <type_traits>

namespace pyra
{

/* The compiler would make a branch of ?: here, and wait for each fetch before it starts the next.
 */
PYRA_DEVICE uint32_t choose(int condition, uint32_t then, uint32_t otherwise)
{
    asm("slct.u32.s32 %0, %1, %0, %2;" : "+r"(then) : "r"(otherwise), "r"(-condition));
    return then;
}

/* Samples of BYTES each, which lie together or take turns with those of another channel. */
template <int BYTES>
struct spaced {
    using dense = packed<BYTES, 1>;
    static constexpr int channels = 1, texel_words = dense::texel_words;
    static constexpr bool is_yuv = false;

    static PYRA_DEVICE group luma(uint64_t texture, const pyra_pixel_map &map, int x,
                                  const int rows[2])
    {
        const pyra_channel_map &place = map.channels[0];
        const int is_spaced = place.step_bytes > BYTES;
        const uint32_t pick = (BYTES == 1   ? 0x6420
                               : BYTES == 2 ? 0x5410
                                            : 0x3210) +
                              uint32_t(place.offset_bytes) % (2 * BYTES) * 0x1111;
        const int padding = BYTES == 2 ? map.low_padding_bits : 0;
        group values;
        PYRA_FOR (row, 2) {
            uint32_t words[2 * dense::row_words + 2];
            const int first = dense::texel_index(place, x << is_spaced, rows[row]);
            dense::fetch_row(texture, first, words);
            dense::fetch_row(texture, first + is_spaced * dense::row_texels,
                             words + dense::row_words);
            PYRA_FOR (i, dense::row_words)
                words[i] =
                    choose(is_spaced, __byte_perm(words[2 * i], words[2 * i + 1], pick), words[i]);
            dense::decode_row(words, 0, padding, map.scale, values.v + row * group_width);
        }
        return values;
    }

    static PYRA_DEVICE group channel(uint64_t texture, const pyra_pixel_map &map, int, int x,
                                     const int rows[2])
    {
        return luma(texture, map, x, rows);
    }

    /* For the whole warp, whose first group is at `left`. Neighbouring lanes share out the samples
     * of a word, so that a store touches fewer sectors. */
    template <int SPACING>
    static PYRA_DEVICE void store(char *frame, const pyra_pixel_map &map, const group &values,
                                  int left, int y, int width, int rows)
    {
        using sample = std::conditional_t<BYTES == 1, uint8_t, uint16_t>;
        constexpr int each = 4 / BYTES;
        const pyra_channel_map &place = map.channels[0];
        const int part = int(threadIdx.x) % each, lender = int(threadIdx.x) / each;
        const int x = left + lender * group_width + part;
        PYRA_FOR (row, 2) {
            sample *const to = reinterpret_cast<sample *>(frame + place.offset_bytes +
                                                          uint64_t(y + row) * place.row_bytes) +
                               SPACING * x;
            PYRA_FOR (word, dense::row_words) {
                uint32_t codes[each];
                PYRA_FOR (i, each)
                    codes[i] = encode(values.v[row * group_width + word * each + i], map.max_value);
                const uint32_t own = dense::join(codes) << map.low_padding_bits;
                PYRA_FOR (turn, each) {
                    const int lane = lender + turn * (32 / each);
                    const int ahead = turn * (32 / each) * group_width + word * each;
                    const uint32_t got = __shfl_sync(whole_warp, own, lane) >> 8 * BYTES * part;
                    if (row < rows && uint32_t(lane - 1) < PYRA_WARP_GROUPS && x + ahead < width)
                        to[SPACING * ahead] = sample(got);
                }
            }
        }
    }
};

/* Every fourth byte. */
struct fourth {
    using words = packed<4, 1>;
    static constexpr int channels = 1, texel_words = words::texel_words;
    static constexpr bool is_yuv = false;

    static PYRA_DEVICE group luma(uint64_t texture, const pyra_pixel_map &map, int x,
                                  const int rows[2])
    {
        const uint32_t pick = 0x7440 + uint32_t(map.channels[0].offset_bytes) % 4;
        group values;
        PYRA_FOR (row, 2) {
            uint32_t got[group_width];
            words::fetch_row(texture, words::texel_index(map.channels[0], x, rows[row]), got);
            PYRA_FOR (i, group_width)
                values.v[row * group_width + i] =
                    decode(__byte_perm(got[i], integer_exponent_bits, pick), map.scale);
        }
        return values;
    }

    static PYRA_DEVICE group channel(uint64_t texture, const pyra_pixel_map &map, int, int x,
                                     const int rows[2])
    {
        return luma(texture, map, x, rows);
    }
};

/* Any other spacing. Plain loads take any alignment. */
struct alone {
    static constexpr int channels = 1;
    static constexpr bool is_yuv = false;

    template <class Sample>
    static PYRA_DEVICE group load(const char *frame, const pyra_pixel_map &map, int x,
                                  const int rows[2])
    {
        const pyra_channel_map &place = map.channels[0];
        group values;
        PYRA_FOR (row, 2) {
            const char *first = frame + place.offset_bytes + uint64_t(rows[row]) * place.row_bytes +
                                x * place.step_bytes;
            PYRA_FOR (i, group_width)
                values.v[row * group_width + i] = decode_sample<Sample>(
                    __ldg(reinterpret_cast<const Sample *>(first + i * place.step_bytes)), map);
        }
        return values;
    }

    static PYRA_DEVICE group channel(const char *frame, const pyra_pixel_map &map, int x,
                                     const int rows[2])
    {
        return map.sample_bytes == 1   ? load<uint8_t>(frame, map, x, rows)
               : map.sample_bytes == 2 ? load<uint16_t>(frame, map, x, rows)
                                       : load<uint32_t>(frame, map, x, rows);
    }
};

namespace layout
{
using SPACED8 = spaced<1>;
using SPACED16 = spaced<2>;
using SPACEDF32 = spaced<4>;
using FOURTH8 = fourth;
} // namespace layout

} // namespace pyra

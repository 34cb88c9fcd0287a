/* Between stored samples and the floats of a group. */
#pragma once

#include "memory.cuh"
#include "samples.cuh"

namespace pyra
{

constexpr int group_width = PYRA_GROUP_WIDTH;
using group = patch<2 * group_width>;

/* Pixels whose CHANNELS samples of BYTES each lie together, with nothing between. PADDING
 * counts unused low bits. */
template <int BYTES, int CHANNELS, int PADDING = 0>
struct packed {
    static constexpr int channels = CHANNELS;
    static constexpr bool is_yuv = false;
    static constexpr int row_words = group_width * BYTES * CHANNELS / 4;
    static constexpr int texel_words = row_words % 4 ? 2 : 4;
    static constexpr int row_texels = row_words / texel_words;

    static PYRA_DEVICE bool is_bgr(const pyra_pixel_map &map)
    {
        return BYTES == 1 && CHANNELS >= 3 && map.channels[0].offset_bytes % PYRA_ROW_ALIGN_BYTES;
    }

    static PYRA_DEVICE int texel_index(const pyra_channel_map &plane, int x, int y)
    {
        return int(pyra_plane_start(&plane) / (4 * texel_words)) +
               y * int(plane.row_bytes / (4 * texel_words)) + (x >> 3) * row_texels;
    }

    static PYRA_DEVICE void fetch_row(uint64_t texture, int first, uint32_t *words)
    {
        PYRA_FOR (texel, row_texels) {
            const uint4 got = fetch(texture, first + texel);
            uint32_t *to = words + texel * texel_words;
            to[0] = got.x, to[1] = got.y, to[2] = got.z, to[3] = got.w;
        }
    }

    /* The sample at `place` in each pixel, which need not be a constant. */
    static PYRA_DEVICE void decode_row(const uint32_t *words, int place, int padding, float scale,
                                       float *values)
    {
        const uint32_t significant = (0xffffu >> padding << padding) * 0x10001u;
        scale = without_padding(scale, padding);
        PYRA_FOR (i, group_width) {
            const int start = i * CHANNELS * BYTES, byte = start % 4 + place * BYTES;
            const bool is_in_next = start % 4 + CHANNELS * BYTES > 4 && byte >= 4;
            const uint32_t word =
                (is_in_next ? words[start / 4 + 1] : words[start / 4]) & significant;
            const uint32_t pick = BYTES == 1 ? 0x7440 + (byte & 3) : 0x7410 + (byte & 3) * 0x11;
            values[i] = BYTES == 4 ? finite_or_zero(__uint_as_float(word))
                                   : decode(__byte_perm(word, integer_exponent_bits, pick), scale);
        }
    }

    static PYRA_DEVICE group load(uint64_t texture, const pyra_pixel_map &map, int place, int x,
                                  const int rows[2])
    {
        group values;
        PYRA_FOR (row, 2) {
            uint32_t words[row_words + 2];
            fetch_row(texture, texel_index(map.channels[0], x, rows[row]), words);
            decode_row(words, place, PADDING, map.scale, values.v + row * group_width);
        }
        return values;
    }

    /* As many codes as fill a word. */
    static PYRA_DEVICE uint32_t join(const uint32_t *codes)
    {
        if constexpr (BYTES == 1)
            return __byte_perm(__byte_perm(codes[0], codes[1], 0x40),
                               __byte_perm(codes[2], codes[3], 0x40), 0x5410);
        else if constexpr (BYTES == 2)
            return __byte_perm(codes[0], codes[1], 0x5410) << PADDING;
        else
            return codes[0];
    }

    static PYRA_DEVICE group channel(uint64_t texture, const pyra_pixel_map &map, int channel,
                                     int x, const int rows[2])
    {
        const int place = CHANNELS == 1                     ? 0
                          : channel % 2 == 0 && is_bgr(map) ? 2 - channel
                                                            : channel;
        return load(texture, map, place, x, rows);
    }

    static PYRA_DEVICE group luma(uint64_t texture, const pyra_pixel_map &map, int x,
                                  const int rows[2])
    {
        const auto color = [&](int c) { return channel(texture, map, c, x, rows); };
        return CHANNELS == 1 ? color(0) : PYRA_LUMA(color(0), color(1), color(2));
    }

    static PYRA_DEVICE void store(char *frame, const pyra_pixel_map &map,
                                  const pyra_channel_map &plane, const group *from, int x, int y,
                                  int rows)
    {
        const bool swaps = is_bgr(map);
        PYRA_FOR (row, 2) {
            uint32_t codes[group_width * CHANNELS], words[row_words + 2];
            PYRA_FOR (sample, group_width * CHANNELS) {
                const int i = row * group_width + sample / CHANNELS, c = sample % CHANNELS;
                const int other = CHANNELS >= 3 && c % 2 == 0 ? 2 - c : c;
                const float value = swaps ? from[other].v[i] : from[c].v[i];
                codes[sample] = BYTES == 4 ? __float_as_uint(finite_or_zero(value))
                                           : encode(value, map.max_value);
            }
            PYRA_FOR (word, row_words)
                words[word] = join(codes + word * (4 / BYTES));
            PYRA_FOR (texel, row_texels) {
                const uint32_t *w = words + texel * texel_words;
                const int index = texel_index(plane, x, y + row) + texel;
                if (row < rows && texel_words == 4)
                    __stcs(reinterpret_cast<uint4 *>(frame) + index,
                           make_uint4(w[0], w[1], w[2], w[3]));
                else if (row < rows)
                    __stcs(reinterpret_cast<uint2 *>(frame) + index, make_uint2(w[0], w[1]));
            }
        }
    }
};

/* What a pair of pixels covers past the first `columns` repeats the edge. */
PYRA_DEVICE void repeat_edge(group &values, int columns)
{
    PYRA_FOR (i, 2 * group_width)
        if (i % 2 && i % group_width == columns)
            values.v[i] = values.v[i - 1];
}

/* Into the first, where the channel has half the height. */
PYRA_DEVICE void merge_rows(group &values, const pyra_channel_map &place, int rows)
{
    PYRA_FOR (i, group_width)
        if (place.shift_y && rows == 2)
            values.v[i] = 0.5f * (values.v[i] + values.v[i + group_width]);
}

/* Any format, a word at a time. */
struct mapped {
    static constexpr int channels = 0;
    static constexpr bool is_yuv = false;
    static constexpr int texel_words = 1;

    static PYRA_DEVICE group channel(uint64_t texture, const pyra_pixel_map &map, int channel,
                                     int x, const int rows[2])
    {
        const pyra_channel_map &place = map.channels[channel];
        const uint32_t mask = (map.sample_bytes == 1 ? 0xffu : 0xffffu) >> map.low_padding_bits;
        group values;
        PYRA_FOR (row, 2) {
            const int first_word = int(place.offset_bytes / 4) +
                                   (rows[row] >> place.shift_y) * int(place.row_bytes / 4) +
                                   (x >> place.shift_x >> 2) * place.step_bytes;
            PYRA_FOR (i, group_width) {
                const uint32_t byte =
                    uint32_t(place.offset_bytes) % 4 + (i >> place.shift_x) * place.step_bytes;
                const uint32_t word = fetch(texture, first_word + byte / 4).x;
                const uint32_t code = word >> (byte % 4 * 8 + map.low_padding_bits) & mask;
                values.v[row * group_width + i] =
                    map.sample_bytes == 4 ? finite_or_zero(__uint_as_float(word))
                                          : decode(code | integer_exponent_bits, map.scale);
            }
        }
        return values;
    }

    static PYRA_DEVICE group luma(uint64_t texture, const pyra_pixel_map &map, int x,
                                  const int rows[2])
    {
        const bool is_rgb = map.model == PYRA_MODEL_RGB;
        group sum = 0;
#pragma unroll 1
        for (int c = 0; c < (is_rgb ? 3 : 1); c++)
            sum += (is_rgb ? PYRA_LUMA(c == 0, c == 1, c == 2) : 1) *
                   channel(texture, map, c, x, rows);
        return sum;
    }

    /* `columns` and `rows` say how much of the group is inside the frame. */
    static PYRA_DEVICE void store(char *frame, const pyra_pixel_map &map, int channel, group values,
                                  int x, int y, int columns, int rows)
    {
        const pyra_channel_map &place = map.channels[channel];
        repeat_edge(values, columns);
        merge_rows(values, place, rows);
        PYRA_FOR (i, 2 * group_width) {
            const int row = i / group_width, column = i % group_width;
            if (row >= rows || row & place.shift_y || column & place.shift_x)
                continue;
            const float value =
                place.shift_x ? 0.5f * (values.v[i] + values.v[i | 1]) : values.v[i];
            char *const to = frame + place.offset_bytes +
                             uint64_t((y + row) >> place.shift_y) * place.row_bytes +
                             ((x + column) >> place.shift_x) * place.step_bytes;
            const uint32_t code = encode(value, map.max_value) << map.low_padding_bits;
            if (map.sample_bytes == 1)
                *reinterpret_cast<uint8_t *>(to) = uint8_t(code);
            else if (map.sample_bytes == 2)
                *reinterpret_cast<uint16_t *>(to) = uint16_t(code);
            else
                *reinterpret_cast<float *>(to) = finite_or_zero(value);
        }
    }
};

namespace layout
{
using GRAY8 = packed<1, 1>;
using GRAY16 = packed<2, 1>;
using GRAYF32 = packed<4, 1>;
using GRAY10_HIGH = packed<2, 1, 6>;
using RGB24 = packed<1, 3>;
using RGBA = packed<1, 4>;
using RGB48 = packed<2, 3>;
using RGBA64 = packed<2, 4>;
using ANY = mapped;
} // namespace layout

} // namespace pyra

/* Developing: a sensor's samples become a picture in a format that every plugin reads. One pass
 * unpacks and calibrates, and demosaic.h has the other. For C and CUDA alike. */
#ifndef PYRAPIPE_KERNELS_DEVELOP_H
#define PYRAPIPE_KERNELS_DEVELOP_H

#include "packing.h"

/* Each call does a group of pixels, whose rows have room for it. */
#define PYRA_DEVELOP_WIDTH 8

#ifdef __CUDACC__
#define PYRA_UNROLLED _Pragma("unroll")
#define PYRA_SELDOM PYRA_INLINE
#else
#define PYRA_UNROLLED
#define PYRA_SELDOM static __attribute__((noinline, unused)) /* which keeps the build short */
#endif

/* A calibration is a table with an entry for each pixel: its dark and its gain. Reading it is most
 * of the work, so for up to 12 bits they share one word: 14 bits of dark, above a float of 18 bits.
 * A gain of 0 marks a defect, whose dark says instead how far its nearest good neighbours are, and
 * in which of the eight directions. */
typedef enum pyra_table_form {
    PYRA_TABLE_NONE,
    PYRA_TABLE_NARROW,
    PYRA_TABLE_WIDE
} pyra_table_form;

#define PYRA_NARROW_SAMPLE_BITS 12
#define PYRA_DARK_STEPS 4 /* in one code */
#define PYRA_GAIN_BITS 18
#define PYRA_GAIN_MASK ((1U << PYRA_GAIN_BITS) - 1)
#define PYRA_GAIN_SHIFT 9
#define PYRA_LEAST_GAIN 0x1p-7f
#define PYRA_MAX_REACH 63

typedef struct pyra_table_entry {
    float dark, gain;
    uint32_t is_defect, neighbours; /* the reach times 256, plus a bit for each direction */
} pyra_table_entry;

/* An entry has as many words as the number of its form. */
PYRA_INLINE pyra_table_entry pyra_entry_at(pyra_table_form form, const pyra_word *row, int x)
{
    if (form == PYRA_TABLE_WIDE) {
        const uint32_t dark = row[2 * (size_t)x], gain = row[2 * (size_t)x + 1];
        const pyra_table_entry wide = {pyra_float_of(dark), pyra_float_of(gain), !gain, dark};
        return wide;
    }
    const uint32_t dark = row[x] >> PYRA_GAIN_BITS, gain = row[x] & PYRA_GAIN_MASK;
    const pyra_table_entry narrow = {
        pyra_whole_float(dark) * (1.0f / PYRA_DARK_STEPS),
        pyra_float_of((gain << PYRA_GAIN_SHIFT) + pyra_word_of(PYRA_LEAST_GAIN)), !gain, dark};
    return narrow;
}

/* Directions are the cells of a 3x3 square, without the middle. */
PYRA_INLINE int pyra_direction_x(int direction)
{
    return (direction + direction / 4) % 3 - 1;
}

PYRA_INLINE int pyra_direction_y(int direction)
{
    return (direction + direction / 4) / 3 - 1;
}

/* One pass over one image. A plan has offsets in place of the two addresses. */
typedef struct pyra_develop {
    uint64_t from, to, table;
    uint32_t from_row_bytes, to_row_bytes, table_row_bytes;
    int32_t width, height;
    pyra_packing from_packing, to_packing;
    pyra_table_form form;
    int32_t red_x, red_y; /* the first red sample of a mosaic */
    float black, gains[3], white;
} pyra_develop;

PYRA_INLINE pyra_word *pyra_words_at(uint64_t image, uint32_t row_bytes, int y, int offset_bytes)
{
    /* NOLINTNEXTLINE(performance-no-int-to-ptr): it may be a card's */
    return (pyra_word *)(image + (uint64_t)(uint32_t)y * row_bytes + (uint32_t)offset_bytes);
}

#ifdef __CUDACC__
/* As the widest pieces that the length aligns. */
#define PYRA_IN_PIECES(MOVE, bytes)                                                                \
    if ((bytes) % 16 == 0)                                                                         \
        MOVE(uint4)                                                                                \
    else if ((bytes) % 8 == 0)                                                                     \
        MOVE(uint2)                                                                                \
    else                                                                                           \
        MOVE(unsigned)
#endif

/* A last use spares a card's cache for the result, which effects will read. */
PYRA_INLINE void pyra_load_group(pyra_word *words, const void *from, int bytes, int is_last_use)
{
#ifdef __CUDACC__
#define PYRA_LOAD_AS(type)                                                                         \
    PYRA_UNROLLED for (int i = 0; i < bytes / int(sizeof(type)); i++)                              \
    {                                                                                              \
        const type *place = static_cast<const type *>(from) + i;                                   \
        reinterpret_cast<type *>(words)[i] = is_last_use ? __ldcs(place) : __ldg(place);           \
    }
    if (bytes % 4) {
        PYRA_UNROLLED
        for (int i = 0; i < bytes / 2; i++)
            words[i / 2] = (i % 2 ? words[i / 2] : 0) |
                           uint32_t(__ldg(static_cast<const uint16_t *>(from) + i)) << i % 2 * 16;
        return;
    }
    PYRA_IN_PIECES(PYRA_LOAD_AS, bytes)
#else
    (void)is_last_use;
    words[(bytes - 1) / 4] = 0;
    __builtin_memcpy(words, from, (size_t)bytes);
#endif
}

PYRA_INLINE void pyra_store_group(void *to, const pyra_word *words, int bytes)
{
#ifdef __CUDACC__
#define PYRA_STORE_AS(type)                                                                        \
    PYRA_UNROLLED for (int i = 0; i < bytes / int(sizeof(type)); i++)                              \
    {                                                                                              \
        static_cast<type *>(to)[i] = reinterpret_cast<const type *>(words)[i];                     \
    }
    PYRA_IN_PIECES(PYRA_STORE_AS, bytes)
#else
    __builtin_memcpy(to, words, (size_t)bytes);
#endif
}

PYRA_INLINE float pyra_at_most(float value, float most)
{
#ifdef __CUDACC__
    return fminf(value, most);
#else
    return value < most ? value : most;
#endif
}

/* Its low bits are the nearest code. NaN gives 0. */
PYRA_INLINE uint32_t pyra_code_of(float value, float white)
{
#ifdef __CUDACC__
    value = fmaxf(value, 0);
#else
    value = value > 0 ? value : 0;
#endif
    return pyra_word_of(pyra_at_most(value, white) + PYRA_WHOLE_FLOATS);
}

/* As BYTES or WORDS. */
PYRA_INLINE void pyra_store_codes(void *to, const float *values, int count, pyra_packing packing,
                                  float white)
{
    __attribute__((aligned(16))) pyra_word words[3 * PYRA_DEVELOP_WIDTH / 2];
#ifdef __CUDACC__
    PYRA_UNROLLED
    for (int i = 0; i < count; i += 2) {
        const uint32_t pair =
            __byte_perm(pyra_code_of(values[i], white), pyra_code_of(values[i + 1], white), 0x5410);
        if (packing == PYRA_PACKING_WORDS)
            words[i / 2] = pair;
        else
            words[i / 4] = i % 4 ? __byte_perm(words[i / 4], pair, 0x6420) : pair;
    }
#else
    typedef uint16_t half __attribute__((may_alias));
    for (int i = 0; i < count; i++) {
        if (packing == PYRA_PACKING_WORDS)
            ((half *)words)[i] = (uint16_t)pyra_code_of(values[i], white);
        else
            ((uint8_t *)words)[i] = (uint8_t)pyra_code_of(values[i], white);
    }
#endif
    pyra_store_group(to, words, pyra_packed_bytes(packing, count));
}

PYRA_INLINE int pyra_index_within(int value, int least, int most)
{
    return value < least ? least : value > most ? most : value;
}

/* It reads all eight places without a branch, so that a GPU waits for memory once. They are clamped
 * because the host may be rewriting the table of a frame that this worker has lost. */
PYRA_SELDOM void pyra_fill_defect(const pyra_develop *how, pyra_packing packing,
                                  pyra_table_form form, int x, int y)
{
    const uint32_t neighbours =
        pyra_entry_at(form, pyra_words_at(how->table, how->table_row_bytes, y, 0), x).neighbours;
    const int reach = (int)(neighbours >> 8 & PYRA_MAX_REACH);
    float sum = 0, count = 0;
    PYRA_UNROLLED
    for (int direction = 0; direction < 8; direction++) {
        const int column =
            pyra_index_within(x + reach * pyra_direction_x(direction), 0, how->width - 1);
        const int row =
            pyra_index_within(y + reach * pyra_direction_y(direction), 0, how->height - 1);
        const pyra_table_entry entry =
            pyra_entry_at(form, pyra_words_at(how->table, how->table_row_bytes, row, 0), column);
        const float sample = pyra_unpack(
            packing, pyra_words_at(how->from, how->from_row_bytes, row, 0), (uint32_t)column);
        const uint32_t is_good = neighbours >> direction & 1;
        sum += is_good ? (sample - entry.dark) * entry.gain : 0;
        count += is_good ? 1.0f : 0;
    }
    const float value = count > 0 ? sum / count * how->gains[0] : 0;
    pyra_word *to = pyra_words_at(how->to, how->to_row_bytes, y, 0);
    if (how->to_packing == PYRA_PACKING_FLOATS)
        to[x] = pyra_word_of(value);
    else
        ((uint16_t *)to)[x] = (uint16_t)pyra_code_of(value, how->white);
}

/* To WORDS or FLOATS. `packing` and `form` are those of `how`, as constants. */
PYRA_INLINE void pyra_correct_as(const pyra_develop *how, pyra_packing packing,
                                 pyra_table_form form, int x, int y)
{
    __attribute__((aligned(16))) pyra_word samples[PYRA_DEVELOP_WIDTH],
        entries[2 * PYRA_DEVELOP_WIDTH];
    const int group = x / PYRA_DEVELOP_WIDTH,
              bytes = pyra_packed_bytes(packing, PYRA_DEVELOP_WIDTH);
    const int entry_bytes = 4 * (int)form;
    pyra_load_group(samples, pyra_words_at(how->from, how->from_row_bytes, y, group * bytes), bytes,
                    1);
    if (form)
        pyra_load_group(entries,
                        pyra_words_at(how->table, how->table_row_bytes, y, x * entry_bytes),
                        PYRA_DEVELOP_WIDTH * entry_bytes, 1);
    __attribute__((aligned(16))) float values[PYRA_DEVELOP_WIDTH];
    uint32_t defects = 0;
    PYRA_UNROLLED
    for (int i = 0; i < PYRA_DEVELOP_WIDTH; i++) {
        const pyra_table_entry plain = {how->black, 1, 0, 0};
        const pyra_table_entry entry = form ? pyra_entry_at(form, entries, i) : plain;
        values[i] =
            (pyra_unpack(packing, samples, (uint32_t)i) - entry.dark) * entry.gain * how->gains[0];
        defects |= entry.is_defect << i;
    }
    if (how->to_packing == PYRA_PACKING_FLOATS)
        pyra_store_group(pyra_words_at(how->to, how->to_row_bytes, y, 4 * x),
                         (const pyra_word *)values, sizeof values);
    else
        pyra_store_codes(pyra_words_at(how->to, how->to_row_bytes, y, 2 * x), values,
                         PYRA_DEVELOP_WIDTH, PYRA_PACKING_WORDS, how->white);
    for (; form && defects; defects &= defects - 1) {
#ifdef __CUDACC__
        const int first = __ffs(int(defects)) - 1;
#else
        const int first = __builtin_ctz(defects);
#endif
        pyra_fill_defect(how, packing, form, x + first, y);
    }
}

PYRA_INLINE void pyra_correct_group(const pyra_develop *how, int x, int y)
{
#define PYRA_CORRECT_CASE(name, bits, multiple)                                                    \
    case PYRA_PACKING_##name:                                                                      \
        if (how->form == PYRA_TABLE_NONE)                                                          \
            pyra_correct_as(how, PYRA_PACKING_##name, PYRA_TABLE_NONE, x, y);                      \
        else if ((bits) == 32 || ((bits) == 16 && how->form == PYRA_TABLE_WIDE))                   \
            pyra_correct_as(how, PYRA_PACKING_##name, PYRA_TABLE_WIDE, x, y);                      \
        else                                                                                       \
            pyra_correct_as(how, PYRA_PACKING_##name, PYRA_TABLE_NARROW, x, y);                    \
        break;
    switch (how->from_packing) {
        PYRA_PACKINGS(PYRA_CORRECT_CASE)
    }
}

#endif

#include "png_layout.h"

#include "text.h"
#include "y4m.h"

#include <endian.h>
#include <inttypes.h>
#include <png.h>
#include <string.h>
#include <zlib.h>

#define MAX_METADATA_BYTES (UINT64_C(64) << 20)

bool is_png_signature(const uint8_t *start, size_t size)
{
    return size >= PNG_SIGNATURE_BYTES && png_sig_cmp(start, 0, PNG_SIGNATURE_BYTES) == 0;
}

uint64_t chunk_total_bytes(const uint8_t *head)
{
    return (uint64_t)png_get_uint_32(head) + PNG_CHUNK_FRAME_BYTES;
}

bool chunk_is(const uint8_t *head, const char *type)
{
    return memcmp(head + 4, type, 4) == 0;
}

uint32_t chunk_checksum(const uint8_t *head)
{
    return (uint32_t)crc32_z(0, head + 4, 4 + (size_t)png_get_uint_32(head));
}

/* Twice the deepest pixels leaves room for the most wasteful encoder. */
static uint64_t most_encoded_bytes(uint64_t width, uint64_t height)
{
    return width * height * 16 + MAX_METADATA_BYTES;
}

pyra_status layout_check_bytes(uint64_t size, uint64_t width, uint64_t height, pyra_error *error)
{
    const uint64_t most = most_encoded_bytes(width, height);
    return size <= most
               ? PYRA_OK
               : IO_FAIL(error, "past the limit of %" PRIu64 " bytes for its picture", most);
}

pyra_status layout_check_start(const uint8_t *start, size_t size, const io_size_limit *limit,
                               uint64_t *most_bytes, pyra_error *error)
{
    if (size == 0)
        return IO_FAIL(error, "the file is empty");
    if (is_y4m_signature(start, size))
        return IO_FAIL(error, "a Y4M stream, not an image; give it alone, or name it .y4m");
    if (png_sig_cmp(start, 0, size) != 0)
        return IO_FAIL(error, "not a PNG, TIFF or JPEG image");
    if (size < PNG_START_BYTES)
        return IO_FAIL(error, "the PNG image is cut short after %zu bytes", size);
    const uint8_t *head = start + PNG_SIGNATURE_BYTES;
    if (chunk_is(head, "CgBI"))
        return IO_FAIL(error, "Apple's CgBI variant of PNG, made for iOS; on a Mac, xcrun -sdk "
                              "iphoneos pngcrush -revert-iphone-optimizations IN OUT converts it");
    if (!chunk_is(head, "IHDR"))
        return IO_FAIL(error, "broken PNG image: it does not start with IHDR");
    const uint64_t width = png_get_uint_32(head + 8), height = png_get_uint_32(head + 12);
    *most_bytes = most_encoded_bytes(width, height);
    return shape_admit(width, height, limit, error);
}

/* sBIT, bKGD, hIST, sPLT and tIME describe samples that are about to change. */
static bool is_carried(const uint8_t *head)
{
    static const char *const carried[] = {"iCCP", "sRGB", "gAMA", "cHRM", "cICP", "mDCV", "cLLI",
                                          "pHYs", "sCAL", "oFFs", "eXIf", "tEXt", "zTXt", "iTXt"};
    for (size_t i = 0; i < COUNT_OF(carried); i++)
        if (chunk_is(head, carried[i]))
            return true;
    return false;
}

pyra_status layout_collect_chunks(const io_bytes *encoded, io_bytes *chunks, bool *is_animated,
                                  pyra_error *error)
{
    chunks->size = 0;
    *is_animated = false;
    for (size_t offset = PNG_SIGNATURE_BYTES; offset + PNG_CHUNK_FRAME_BYTES <= encoded->size;) {
        const uint8_t *head = encoded->data + offset;
        const size_t bytes = chunk_total_bytes(head);
        offset += bytes;
        if (offset > encoded->size)
            break;
        if (chunk_is(head, "IEND"))
            return is_png_signature(encoded->data + offset, encoded->size - offset)
                       ? IO_FAIL(error, "holds several PNG images; give it as the only input")
                       : PYRA_OK;
        *is_animated |= chunk_is(head, "fdAT");
        if (is_carried(head) && chunk_checksum(head) == png_get_uint_32(head + bytes - 4) &&
            !bytes_append(chunks, head, bytes))
            return IO_NO_MEMORY(error);
    }
    return IO_FAIL(error, "the PNG image is cut short after %zu bytes", encoded->size);
}

bool chunk_append(io_bytes *chunks, const char *type, const uint8_t *data, size_t size)
{
    const size_t start = chunks->size;
    const uint32_t length = htobe32((uint32_t)size);
    if (!bytes_append(chunks, &length, 4) || !bytes_append(chunks, type, 4) ||
        !bytes_append(chunks, data, size))
        return false;
    const uint32_t checksum = htobe32(chunk_checksum(chunks->data + start));
    return bytes_append(chunks, &checksum, 4);
}

bool chunk_append_profile(io_bytes *chunks, const uint8_t *profile, size_t size)
{
    static const char start[] = "ICC profile\0"; /* its name, and the method of compression */
    if (size == 0 || size > MAX_METADATA_BYTES)
        return true;
    uLongf packed = compressBound(size);
    io_bytes body = {0};
    const bool is_whole = bytes_reserve(&body, sizeof start + packed) &&
                          bytes_append(&body, start, sizeof start) &&
                          compress2(body.data + body.size, &packed, profile, size, 1) == Z_OK &&
                          chunk_append(chunks, "iCCP", body.data, body.size + packed);
    bytes_free(&body);
    return is_whole;
}

bool chunks_extract_profile(const uint8_t *chunks, size_t size, io_bytes *profile)
{
    profile->size = 0;
    size_t at = 0;
    while (at < size && !chunk_is(chunks + at, "iCCP"))
        at += chunk_total_bytes(chunks + at);
    if (at >= size)
        return true;
    const uint8_t *body = chunks + at + PNG_CHUNK_HEAD_BYTES;
    const size_t body_bytes = png_get_uint_32(chunks + at),
                 start = strnlen((const char *)body, body_bytes) + 2;
    int result = Z_BUF_ERROR;
    for (size_t room = 1 << 16;
         start < body_bytes && result == Z_BUF_ERROR && room <= MAX_METADATA_BYTES; room *= 4) {
        uLongf length = room;
        if (!bytes_reserve(profile, room))
            return false;
        result = uncompress(profile->data, &length, body + start, body_bytes - start);
        profile->size = result == Z_OK ? length : 0;
    }
    return result != Z_MEM_ERROR;
}

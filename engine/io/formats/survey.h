/* What a file holds, by its content and without decoding it. */
#ifndef ENGINE_IO_FORMATS_SURVEY_H
#define ENGINE_IO_FORMATS_SURVEY_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* A kind whose library was left out of the build is KIND_OTHER. */
typedef enum file_kind { KIND_OTHER, KIND_Y4M, KIND_PNG, KIND_JPEG, KIND_TIFF } file_kind;

file_kind kind_of_start(const uint8_t *start, size_t size);
file_kind kind_of_file(int descriptor);

typedef struct file_survey {
    file_kind kind;
    bool is_unfinished; /* the start of an image, or nothing at all */
    bool is_stream;     /* Y4M, or images that follow each other */
    uint64_t pages;     /* the frames of a TIFF file */
} file_survey;

/* Follows the framing, for which a JPEG image is read in full. */
file_survey survey_file(int descriptor);

#endif

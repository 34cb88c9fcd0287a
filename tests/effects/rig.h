/* One chain on one back end, with frames to feed it and the reference beside it. */
#ifndef TESTS_EFFECTS_RIG_H
#define TESTS_EFFECTS_RIG_H

#include "backend.h"
#include "reference.h"

typedef struct rig {
    pyra_config config;
    effect_chain chain;
    frame_plan plan;
    _Alignas(16) char constants[PLAN_MAX_CONSTANT_BYTES];
    pyra_image inputs[PYRA_MAX_INPUTS], output;
    char *input_buffer, *output_buffer;
    job_calibration calibration; /* one that changes nothing, until its table is written */
    backend *backend;            /* NULL until the first run */
    effect_memory memories[PYRA_MAX_STEPS];
} rig;

/* Chooses "gpu" or a CPU tier for every rig. Returns whether it runs here, and says why not. */
int rig_use(const char *target, const char *plugin_folder);
int rig_is_on_gpu(void);
const pyra_catalog *rig_catalog(void);

/* These end the program on an error. The reference's planes last until the next rig_close. */
rig *rig_open(const pyra_config *config);
void rig_close(rig *self);
backend_result rig_run(rig *self, backend_job job);
void rig_require(pyra_status status, const pyra_error *error);

/* Advances the reference by the frame that the inputs hold. */
picture rig_expect(rig *self);

/* From 0 up to `bound` - 1, and from 0 to 1; the same sequence after each seeding. */
void random_seed(uint64_t seed);
int random_below(int bound);
double random_real(void);

typedef enum content {
    CONTENT_BLACK,
    CONTENT_WHITE,
    CONTENT_FLAT,
    CONTENT_NOISE,   /* over the whole range */
    CONTENT_TEXTURE, /* colourful and nowhere flat, as exposure fusion needs to be well defined */
    CONTENT_SCENE    /* waves, a step that moves with each frame, and a little noise */
} content;

void fill_image(const pyra_image *image, int bits, content kind, int frame);
void rig_fill(const rig *self, content kind, int frame);

#endif

/* The known-answer frame passes good hardware and catches bad. */
#include "known_answer.h"
#include "failure.h"
#include "rig.h"
#include "sizes.h"

static pyra_status (*real_finish)(backend *self, backend_result *result, pyra_error *error);
static pyra_status (*real_start)(backend *self, const backend_job *job, pyra_error *error);
static uint8_t *output;
static size_t spoiled_bytes;
static uint8_t spoiled_bits;
static bool is_broken;

static pyra_status note_output(backend *self, const backend_job *job, pyra_error *error)
{
    output = job->output;
    return real_start(self, job, error);
}

static pyra_status spoil_output(backend *self, backend_result *result, pyra_error *error)
{
    const pyra_status status = real_finish(self, result, error);
    for (size_t i = 0; i < spoiled_bytes; i++)
        output[i] ^= spoiled_bits;
    return is_broken ? FAIL(error, PYRA_ERROR_DEVICE, "launch failure") : status;
}

static pyra_status open_faulty(const frame_plan *plan, const backend_options *options,
                               backend **opened, pyra_error *error)
{
    require(cpu_backend_open(plan, options, opened, error), error);
    real_start = (*opened)->start;
    real_finish = (*opened)->finish;
    (*opened)->start = note_output;
    (*opened)->finish = spoil_output;
    return PYRA_OK;
}

static pyra_catalog *catalog;
static workload work;

static pyra_status open_check(const char *effects, pyra_format format, known_answer **check,
                              pyra_error *error)
{
    static effect_chain chain;
    pyra_config config = small_config(PYRA_ISOLATION_NONE, NULL);
    config.format = format;
    config.range = PYRA_RANGE_LIMITED;
    config.matrix = PYRA_MATRIX_BT709;
    require(chain_parse(&chain, catalog, effects, error), error);
    require(workload_create(&work, &config, &chain, &(workload_extras){0}, error), error);
    const pyra_status status = known_answer_open(check, &work, open_faulty, error);
    workload_free(&work);
    return status;
}

static void good_hardware_passes_with_every_effect_and_format(void **state)
{
    (void)state;
    spoiled_bytes = 0;
    for (int index = 0; pyra_catalog_effect(catalog, index); index++) {
        for (pyra_format format = 1; pyra_format_describe(format); format++) {
            const char *effect = pyra_catalog_effect(catalog, index)->name;
            known_answer *check = NULL;
            pyra_error error;
            if (open_check(effect, format, &check, &error) != PYRA_OK ||
                known_answer_check(check, &error) != PYRA_OK)
                fail_msg("%s on %s: %s", effect, pyra_format_describe(format)->name, error.message);
            known_answer_close(check);
        }
    }
}

static void a_wrong_row_fails_at_the_start_and_a_wrong_bit_later(void **state)
{
    (void)state;
    const pyra_format formats[] = {PYRA_FORMAT_GRAY, PYRA_FORMAT_P010, PYRA_FORMAT_GRAYF32};
    for (size_t i = 0; i < COUNT_OF(formats); i++) {
        known_answer *check = NULL;
        pyra_error error;
        spoiled_bytes = 128;
        spoiled_bits = 0x10;
        assert_int_equal(open_check("detail", formats[i], &check, &error), PYRA_ERROR_DEVICE);
        assert_mentions(error.message, "known-answer");
        spoiled_bytes = 0;
        assert_int_equal(open_check("detail", formats[i], &check, &error), PYRA_OK);
        spoiled_bytes = spoiled_bits = 1;
        assert_int_equal(known_answer_check(check, &error), PYRA_ERROR_DEVICE);
        known_answer_close(check);
    }
}

static void a_device_error_says_which_frame_met_it(void **state)
{
    (void)state;
    known_answer *check = NULL;
    pyra_error error;
    spoiled_bytes = 0;
    require(open_check("detail", PYRA_FORMAT_GRAY, &check, &error), &error);
    is_broken = true;
    assert_int_equal(known_answer_check(check, &error), PYRA_ERROR_DEVICE);
    is_broken = false;
    assert_string_equal(error.message, "launch failure (the known-answer frame)");
    known_answer_close(check);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(good_hardware_passes_with_every_effect_and_format),
        cmocka_unit_test(a_wrong_row_fails_at_the_start_and_a_wrong_bit_later),
        cmocka_unit_test(a_device_error_says_which_frame_met_it),
    };
    require(pyra_catalog_open(NULL, &catalog, NULL), NULL);
    const int failures = cmocka_run_group_tests(tests, NULL, NULL);
    pyra_catalog_close(catalog);
    return failures;
}

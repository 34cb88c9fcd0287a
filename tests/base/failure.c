#include "failure.h"
#include "check.h"

#include <errno.h>

static void a_message_can_extend_itself(void **state)
{
    (void)state;
    pyra_error error;
    describe_failure(&error, "frame %d", 7);
    describe_failure(&error, "while reading: %s!", error.message);
    assert_string_equal(error.message, "while reading: frame 7!");
}

static void a_long_message_is_cut(void **state)
{
    (void)state;
    pyra_error error;
    describe_failure(&error, "%5000d", 1);
    assert_int_equal(strlen(error.message), sizeof error.message - 1);
}

static void a_system_error_names_its_cause(void **state)
{
    (void)state;
    pyra_error error;
    assert_int_equal(FAIL_ERRNO(&error, ENOSPC, "cannot write %s", "100%d"), PYRA_ERROR_SYSTEM);
    assert_string_equal(error.message, "cannot write 100%d: No space left on device");
    assert_int_equal(FAIL_ERRNO(NULL, EPIPE, "unseen"), PYRA_ERROR_SYSTEM);
    assert_int_equal(errno, EPIPE);
}

static void statuses_have_names_and_texts(void **state)
{
    (void)state;
    assert_string_equal(pyra_status_name(PYRA_ERROR_MEMORY), "PYRA_ERROR_MEMORY");
    assert_string_equal(pyra_status_text(PYRA_ERROR_MEMORY), "out of memory");
    assert_string_equal(pyra_status_name((pyra_status)99), "PYRA_UNKNOWN");
    assert_string_equal(pyra_status_text((pyra_status)99), "unknown status");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_message_can_extend_itself),
        cmocka_unit_test(a_long_message_is_cut),
        cmocka_unit_test(a_system_error_names_its_cause),
        cmocka_unit_test(statuses_have_names_and_texts),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

#include <setjmp.h>
#include <stdarg.h>

#include "core/support/budget.h"

#include <cmocka.h>

/* A kernel's thread stops on a deadline, and its caller asks again for the error: it must not then hear "go on". */
static void a_deadline_is_extended_only_until_it_is_reported(UNUSED void **state) {
    double now = clock_seconds();
    Budget extended = {.deadline = now - 1e-3}, reported = {.deadline = now - 1e-3};
    assert_true(budget_extend(&extended, now + 1000));
    assert_int_equal(budget_check(&extended), STATUS_OK);
    assert_int_equal(budget_check(&reported), STATUS_DEADLINE);
    assert_false(budget_extend(&reported, now + 1000));
    assert_int_equal(budget_check(&reported), STATUS_DEADLINE);
}

static void cancelled_work_is_not_taken_for_requeued(UNUSED void **state) {
    assert_int_equal(budget_check(&(Budget){.requeued = true}), STATUS_REQUEUED);
    assert_int_equal(budget_check(&(Budget){.requeued = true, .cancelled = true}), STATUS_CANCELLED);
}

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(a_deadline_is_extended_only_until_it_is_reported),
                                       cmocka_unit_test(cancelled_work_is_not_taken_for_requeued)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}

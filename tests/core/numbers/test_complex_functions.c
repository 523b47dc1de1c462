/* The complex functions agree with the C library's, on each side of every branch cut and far from the origin. */
#include <complex.h>
#include <math.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#include "core/numbers/elementary.h"

static bool is_close(double found, double expected) {
    return isnan(expected) ? isnan(found) : found == expected || fabs(found - expected) <= 2e-15 * fabs(expected);
}

static void agree_part_by_part(void **state) {
    (void)state;
    static const double sizes[] = {0, 1e-30, 1e-9, 0.3, 1, 1 + 1e-9, 2.5, 300, 1e20, 1e200, INFINITY};
    static const struct {
        const char *name;
        ComplexFunction *ours, *theirs;
    } pairs[] = {{"exp", elementary_cexp, cexp},
                 {"log", elementary_clog, clog},
                 {"sin", elementary_csin, csin},
                 {"cos", elementary_ccos, ccos},
                 {"tan", elementary_ctan, ctan}};
    enum { COUNT = 2 * sizeof sizes / sizeof *sizes };
    for (size_t pair = 0; pair < sizeof pairs / sizeof *pairs; pair++)
        for (size_t point = 0; point < (size_t)COUNT * COUNT; point++) {
            size_t row = point / COUNT, column = point % COUNT;
            double complex z;
            __real__ z = row % 2 ? -sizes[row / 2] : sizes[row / 2];
            __imag__ z = column % 2 ? -sizes[column / 2] : sizes[column / 2];
            double complex found = pairs[pair].ours(z), expected = pairs[pair].theirs(z);
            if (isnan(creal(expected)) || isnan(cimag(expected))) continue; /* C leaves the other part's sign open */
            if (!is_close(creal(found), creal(expected)) || !is_close(cimag(found), cimag(expected)))
                fail_msg("%s(%g, %g) is (%.17g, %.17g), not (%.17g, %.17g)", pairs[pair].name, creal(z), cimag(z),
                         creal(found), cimag(found), creal(expected), cimag(expected));
        }
}

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(agree_part_by_part)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}

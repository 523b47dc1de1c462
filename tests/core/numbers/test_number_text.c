/* Number text against glibc's printf and strtod. */
#include <math.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "core/numbers/number_text.h"
#include "tests/support/dense_oracle.h"

#include <cmocka.h>

static void doubles_are_laid_out(UNUSED void **state) {
    static const struct {
        double value;
        const char *text;
    } cases[] = {{0, "0"},
                 {-0.0, "-0"},
                 {1, "1"},
                 {0.1, "0.1"},
                 {-123.456, "-123.456"},
                 {1e5, "100000"},
                 {1e15, "1000000000000000"},
                 {1e16, "1e+16"},
                 {1e23, "1e+23"},
                 {0.00012, "0.00012"},
                 {1e-5, "1e-05"},
                 {5e-324, "5e-324"},
                 {-2.2250738585072014e-308, "-2.2250738585072014e-308"},
                 {1.7976931348623157e308, "1.7976931348623157e+308"},
                 {1234567890123456.8, "1234567890123456.8"},
                 {INFINITY, "inf"},
                 {-INFINITY, "-inf"},
                 {NAN, "nan"},
                 {-NAN, "nan"}};
    for (size_t index = 0; index < COUNT_OF(cases); index++) {
        char text[NUMBER_TEXT_ROOM];
        *number_write_double(text, cases[index].value) = '\0';
        assert_string_equal(text, cases[index].text);
    }
}

static int count_digits(const char *text) {
    int count = 0, zeros = 0;
    for (; *text && *text != 'e'; text++)
        if (*text == '0') {
            zeros += count > 0;
        } else if (*text > '0') {
            count += zeros + 1;
            zeros = 0;
        }
    return count;
}

/* Any bits, short binary fractions and short decimals: the last two fall on the edges of rounding. */
static double random_double(uint64_t *seed, int kind) {
    uint64_t bits = random_next(seed), small = bits >> (bits % 64);
    double value;
    memcpy(&value, &bits, sizeof value);
    if (kind == 1) value = ldexp((double)small, (int)(random_next(seed) % 160) - 80);
    if (kind == 2) value = (double)small * pow(10, (double)(random_next(seed) % 40) - 20);
    return isfinite(value) ? value : 0;
}

static void doubles_are_shortest_and_exact(UNUSED void **state) {
    uint64_t seed = 1;
    for (int round = 0; round < 1500; round++) {
        double values[NUMBER_BATCH];
        NumberText texts[NUMBER_BATCH];
        for (int index = 0; index < NUMBER_BATCH; index++) values[index] = random_double(&seed, round % 3);
        number_write_doubles(texts, values, NUMBER_BATCH);
        for (int index = 0; index < NUMBER_BATCH; index++) {
            char text[NUMBER_TEXT_ROOM], rounded[64], *end = number_write_double(text, values[index]);
            *end = texts[index].text[texts[index].length] = '\0';
            assert_string_equal(text, texts[index].text);
            assert_in_range(end - text, 1, LONGEST_NUMBER);
            double scanned;
            assert_ptr_equal(number_scan_double(text, end, &scanned), end);
            assert_true(scanned == values[index] && strtod(text, NULL) == values[index]);
            int digits = count_digits(text);
            if (digits < 2) continue;
            snprintf(rounded, sizeof rounded, "%.*e", digits - 2, values[index]);
            assert_true(strtod(rounded, NULL) != values[index]);
            /* Of the texts with that many digits, it is the nearest: long double tells them apart. */
            snprintf(rounded, sizeof rounded, "%.*e", digits - 1, values[index]);
            assert_true(strtod(rounded, NULL) != values[index] || strtold(rounded, NULL) == strtold(text, NULL));
        }
    }
}

static void integers_match_printf(UNUSED void **state) {
    uint64_t seed = 2;
    for (int round = 0; round < 20000; round++) {
        uint64_t value = round == 0 ? (uint64_t)INT64_MIN : random_next(&seed) >> (round % 64);
        char text[NUMBER_TEXT_ROOM], expected[NUMBER_TEXT_ROOM];
        *number_write_unsigned(text, value) = '\0';
        snprintf(expected, sizeof expected, "%llu", (unsigned long long)value);
        assert_string_equal(text, expected);
        *number_write_signed(text, (int64_t)value) = '\0';
        snprintf(expected, sizeof expected, "%lld", (long long)value);
        assert_string_equal(text, expected);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(doubles_are_laid_out),
                                       cmocka_unit_test(doubles_are_shortest_and_exact),
                                       cmocka_unit_test(integers_match_printf)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}

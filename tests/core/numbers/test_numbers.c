/* Integers against the compiler's 128-bit ones and against algebra; floats against the processor and a search. */
#include <fenv.h>
#include <math.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#include "core/numbers/float_format.h"
#include "core/support/hash.h"

static Budget budget;
static Arena storage = {.budget = &budget}, *arena = &storage;

static uint64_t random_word(void) {
    static uint64_t counter;
    return hash_combine(hash_combine(0, ++counter), 1);
}

/* Words of all zeros and all ones are what carries and long division stumble on. */
static Integer random_integer(uint32_t width) {
    uint64_t words[16] = {0};
    for (size_t index = 0, used = random_word() % integer_word_count(width); index <= used; index++) {
        const uint64_t choices[] = {
            0, 1, UINT64_MAX, UINT64_MAX - 1, (uint64_t)1 << 63, random_word(), random_word() >> 32};
        words[index] = choices[random_word() % COUNT_OF(choices)];
    }
    Integer value = integer_from_bytes(arena, width, words, sizeof words);
    return random_word() % 4 ? value : integer_not(arena, value);
}

static __int128 as_signed(Integer value) {
    return (__int128)(float_encoding(value) << (128 - value.width)) >> (128 - value.width);
}

#define assert_bits(value, expected)                                                                                   \
    assert_true(                                                                                                       \
        integer_equal(value, integer_from_bytes(arena, (value).width, &(DoubleWord){expected}, sizeof(DoubleWord))))

static void check_against_native(Integer left, Integer right, uint32_t amount) {
    DoubleWord first = float_encoding(left), second = float_encoding(right);
    __int128 signed_first = as_signed(left), signed_second = as_signed(right);
    assert_bits(integer_add(arena, left, right), first + second);
    assert_bits(integer_subtract(arena, left, right), first - second);
    assert_bits(integer_multiply(arena, left, right), first * second);
    assert_bits(integer_and(arena, left, right), first & second);
    assert_bits(integer_or(arena, left, right), first | second);
    assert_bits(integer_xor(arena, left, right), first ^ second);
    assert_bits(integer_shift_left(arena, left, amount), first << amount);
    assert_bits(integer_shift_right_unsigned(arena, left, amount), first >> amount);
    assert_bits(integer_shift_right_signed(arena, left, amount), signed_first >> amount);
    assert_bits(integer_resize_signed(arena, left, amount + 1), signed_first);
    assert_bits(integer_resize_unsigned(arena, left, amount + 1), first);
    assert_int_equal(integer_compare_unsigned(left, right), (first > second) - (first < second));
    assert_int_equal(integer_compare_signed(left, right),
                     (signed_first > signed_second) - (signed_first < signed_second));
    assert_int_equal(integer_is_all_ones(left), signed_first == -1);
    if (second == 0) return;
    assert_bits(integer_divide_unsigned(arena, left, right), first / second);
    assert_bits(integer_remainder_unsigned(arena, left, right), first % second);
    assert_bits(integer_divide_signed(arena, left, right),
                signed_second == -1 ? -first : (DoubleWord)(signed_first / signed_second));
    assert_bits(integer_remainder_signed(arena, left, right), signed_second == -1 ? 0 : signed_first % signed_second);
}

static void test_integers_up_to_128_bits(UNUSED void **state) {
    for (uint32_t width = 1; width <= 128; width++) {
        for (int round = 0; round < 300; round++)
            check_against_native(random_integer(width), random_integer(width), random_word() % 128);
        assert_true(integer_is_signed_minimum(integer_signed_minimum(arena, width)));
        assert_true(integer_is_signed_maximum(integer_signed_maximum(arena, width)));
        arena_free(arena);
    }
}

static bool survives_narrowing(Integer value, uint32_t width) {
    return integer_equal(integer_resize_signed(arena, integer_resize_signed(arena, value, width), value.width), value);
}

static void test_wide_integers(UNUSED void **state) {
    for (int round = 0; round < 20000; round++) {
        uint32_t width = 129 + random_word() % 800;
        Integer left = random_integer(width), right = random_integer(width), read;
        if (integer_is_zero(right)) continue;
        Integer quotient = integer_divide_unsigned(arena, left, right),
                rest = integer_remainder_unsigned(arena, left, right);
        assert_true(integer_compare_unsigned(rest, right) < 0);
        Integer product = integer_multiply(arena, integer_resize_unsigned(arena, quotient, 2 * width),
                                           integer_resize_unsigned(arena, right, 2 * width));
        assert_true(
            integer_equal(product, integer_resize_unsigned(arena, integer_subtract(arena, left, rest), 2 * width)));

        uint32_t needed = integer_significant_bits(right, true);
        assert_true(survives_narrowing(right, needed) && !survives_narrowing(right, needed - 1));

        Buffer text = {.budget = &budget};
        integer_print(arena, right, false, &text);
        assert_true(integer_read(arena, buffer_text(&text), width, &read) && integer_equal(read, right));
        assert_false(integer_read(arena, buffer_text(&text), integer_significant_bits(right, false) - 1, &read));
        buffer_free(&text);
        arena_free(arena);
    }
}

/* The widest format that the processor has, which the software path also serves. */
#define NATIVE_KIND (__LDBL_MANT_DIG__ == 64 ? FLOAT_F80 : FLOAT_F128)

static Integer from_native(long double value) {
    return integer_from_bytes(arena, float_width(NATIVE_KIND), &value, sizeof value);
}

static long double random_native(void) {
    const long double specials[] = {
        0.0L, -0.0L, 1, INFINITY, -INFINITY, __LDBL_MAX__, __LDBL_MIN__, __LDBL_DENORM_MIN__};
    if (random_word() % 8 == 0) return specials[random_word() % COUNT_OF(specials)];
    int range = random_word() % 8 ? 140 : 33000;
    return ldexpl((long double)(int64_t)integer_unsigned(random_integer(64)), (int)(random_word() % range) - range / 2);
}

static void assert_native(Integer value, long double expected) {
    assert_true(isnan(expected) ? float_is_nan(NATIVE_KIND, value) : integer_equal(value, from_native(expected)));
}

static void test_arithmetic_against_the_processor(UNUSED void **state) {
    for (int round = 0; round < 30000; round++) {
        long double left = random_native(), right = random_native();
        Integer first = from_native(left), second = from_native(right), whole;
        assert_native(float_add(arena, NATIVE_KIND, first, second), left + right);
        assert_native(float_subtract(arena, NATIVE_KIND, first, second), left - right);
        assert_native(float_multiply(arena, NATIVE_KIND, first, second), left * right);
        assert_native(float_divide(arena, NATIVE_KIND, first, second), left / right);
        assert_native(float_modulo(arena, NATIVE_KIND, first, second), fmodl(left, right));
        assert_native(float_negate(arena, NATIVE_KIND, first), -left);
        assert_native(float_round_to_integral(arena, NATIVE_KIND, first, ROUND_DOWN), floorl(left));
        assert_native(float_round_to_integral(arena, NATIVE_KIND, first, ROUND_UP), ceill(left));
        assert_native(float_round_to_integral(arena, NATIVE_KIND, first, ROUND_NEAREST_AWAY), roundl(left));
        assert_native(float_round_to_integral(arena, NATIVE_KIND, first, ROUND_NEAREST_EVEN), rintl(left));
        assert_int_equal(float_compare(NATIVE_KIND, first, second), left < right   ? FLOAT_LESS
                                                                    : left > right ? FLOAT_GREATER
                                                                                   : FLOAT_EQUAL);
        bool fits = truncl(left) >= -0x1p63L && left < 0x1p63L;
        assert_int_equal(float_to_integer(arena, NATIVE_KIND, first, 64, true, &whole), fits);
        if (fits) assert_int_equal(integer_signed(whole), (int64_t)left);
        Integer wide = random_integer(128);
        assert_native(float_from_integer(arena, NATIVE_KIND, wide, true, NULL), (long double)as_signed(wide));
        arena_free(arena);
    }
}

static void test_directed_rounding(UNUSED void **state) {
    const int modes[] = {[ROUND_NEAREST_EVEN] = FE_TONEAREST,
                         [ROUND_DOWN] = FE_DOWNWARD,
                         [ROUND_UP] = FE_UPWARD,
                         [ROUND_TOWARD_ZERO] = FE_TOWARDZERO};
    for (int round = 0; round < 40000; round++) {
        Rounding rounding = (Rounding)(round % COUNT_OF(modes));
        volatile long double value = random_native();
        fesetround(modes[rounding]);
        volatile float expected = (float)value;
        fesetround(FE_TONEAREST);
        bool exact;
        Integer narrow = float_convert(arena, NATIVE_KIND, from_native(value), FLOAT_F32, rounding, &exact);
        assert_native(float_convert(arena, FLOAT_F32, narrow, NATIVE_KIND, ROUND_NEAREST_EVEN, NULL), expected);
        assert_int_equal(exact, expected == value);
        arena_free(arena);
    }
}

/* Every value converts back to itself, and a point between two neighbours goes to the nearer. */
static void test_every_value_of_the_small_formats(UNUSED void **state) {
    for (FloatKind kind = 0; kind < FLOAT_KIND_COUNT; kind++) {
        uint32_t width = float_width(kind);
        for (uint64_t bits = 1; width <= 19 && bits < (uint64_t)1 << (width - 1); bits++) {
            double low = float_to_double(kind, integer_narrow(width, bits - 1)),
                   high = float_to_double(kind, integer_narrow(width, bits));
            if (!isfinite(high)) break;
            double middle = (low + high) / 2;
            assert_true(low < high);
            assert_int_equal(float_from_double(arena, kind, high).word, bits);
            assert_int_equal(float_from_double(arena, kind, nextafter(middle, high)).word, bits);
            assert_int_equal(float_from_double(arena, kind, nextafter(middle, low)).word, bits - 1);
            if (float_precision(kind) > 1)
                assert_int_equal(float_from_double(arena, kind, middle).word, bits & ~(uint64_t)1);
        }
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_integers_up_to_128_bits),          cmocka_unit_test(test_wide_integers),
        cmocka_unit_test(test_arithmetic_against_the_processor), cmocka_unit_test(test_directed_rounding),
        cmocka_unit_test(test_every_value_of_the_small_formats),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

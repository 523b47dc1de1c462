/* Floats as mlir-opt prints them. Its digits are not always the nearest: it cuts the exact expansion short by an
 * estimate from its length in bits, and rounds only what is left over. So 0.7 : f32 prints as 0.699999988. */
#include "core/numbers/float_format.h"

enum {
    SHORT_DIGITS = 6,
    MAX_PADDING = 3,  /* zeros between the point and the digits, before an exponent is used instead */
    EXACT_WORDS = 608 /* holds the longest expansion, f128's 2^113 * 5^16494 */
};

typedef struct Exact {
    size_t count;
    uint64_t words[EXACT_WORDS];
} Exact;

/* digits * 10^exponent, with no trailing zero. */
typedef struct Decimal {
    DoubleWord digits;
    int exponent;
} Decimal;

static void exact_set(Exact *number, DoubleWord value, int shift) {
    const uint64_t words[] = {(uint64_t)value, (uint64_t)(value >> 64)};
    size_t count = (size_t)shift / 64 + 3;
    for (size_t index = 0; index < count; index++)
        number->words[index] = words_window(words, COUNT_OF(words), (int64_t)index * 64 - shift);
    number->count = words_trim(number->words, count);
}

/* As large a power of `base` as a word holds, taken out of *exponent. */
static uint64_t take_power(uint64_t base, int *exponent) {
    uint64_t power = 1;
    for (; *exponent > 0 && power <= UINT64_MAX / 10; --*exponent) power *= base;
    return power;
}

static void exact_multiply(Exact *number, uint64_t base, int exponent) {
    while (exponent > 0) {
        uint64_t carry = words_multiply_add(number->words, number->count, take_power(base, &exponent), 0);
        if (carry) number->words[number->count++] = carry;
    }
}

/* Returns whether anything remained. */
static bool exact_divide(Exact *number, uint64_t base, int exponent) {
    bool remained = false;
    while (exponent > 0) {
        remained |= words_divide(number->words, number->count, take_power(base, &exponent)) != 0;
        number->count = words_trim(number->words, number->count);
    }
    return remained;
}

static uint64_t drop_digit(Decimal *decimal) {
    DoubleWord digits = decimal->digits;
    decimal->digits = digits >> 64 ? digits / 10 : (uint64_t)digits / 10;
    decimal->exponent++;
    return (uint64_t)(digits - decimal->digits * 10);
}

/* Upstream reckons 59 decimal digits to 196 bits. */
static int digits_in_bits(int bits) { return bits * 59 / 196; }
static int bits_in_digits(int digits) { return (digits * 196 + 58) / 59; }

static Decimal to_decimal(Unpacked value, int precision) {
    if (value.class == CLASS_ZERO) return (Decimal){0};
    int zeros = (uint64_t)value.significand ? __builtin_ctzll((uint64_t)value.significand)
                                            : 64 + __builtin_ctzll((uint64_t)(value.significand >> 64));
    int exponent = value.exponent + zeros;
    Exact number;
    exact_set(&number, value.significand >> zeros, MAXIMUM(exponent, 0));
    exact_multiply(&number, 5, -exponent);
    int spare_bits = (int)words_bit_length(number.words, number.count) - bits_in_digits(precision);
    int cut = digits_in_bits(MAXIMUM(spare_bits, 0));
    exact_divide(&number, 10, cut);

    Decimal decimal = {(DoubleWord)words_window(number.words, number.count, 64) << 64 | number.words[0],
                       MINIMUM(exponent, 0) + cut};
    DoubleWord limit = 1;
    for (int place = 0; place < precision; place++) limit *= 10;
    uint64_t dropped = 0;
    while (decimal.digits >= limit) dropped = drop_digit(&decimal);
    decimal.digits += dropped >= 5;
    for (Decimal shorter = decimal; drop_digit(&shorter) == 0;) decimal = shorter;
    return decimal;
}

static DoubleWord from_decimal(FloatKind kind, Decimal decimal, bool negative) {
    /* A power of 5 has under 7/3 bits a step; the quotient keeps enough bits to round by. */
    int shift = decimal.exponent < 0 ? -decimal.exponent * 7 / 3 + (int)float_precision(kind) + 4 : 0;
    Exact number;
    exact_set(&number, decimal.digits, shift);
    exact_multiply(&number, 5, decimal.exponent);
    bool has_more = exact_divide(&number, 5, -decimal.exponent);
    Unpacked value = float_from_words(number.words, number.count, decimal.exponent - shift, has_more);
    value.negative = negative;
    return float_pack(kind, value, ROUND_NEAREST_EVEN, NULL);
}

typedef struct Digits {
    char room[40];
    int count;
    int leading_power; /* of ten, of the first digit */
} Digits;

static Text spell(Digits *digits, Decimal decimal) {
    char *end = digits->room + sizeof digits->room, *first = end;
    do *--first = (char)('0' + drop_digit(&decimal));
    while (decimal.digits);
    digits->count = (int)(end - first);
    digits->leading_power = decimal.exponent - 1;
    return text_between(first, end);
}

static void print_with_point(Buffer *output, Text digits, size_t before, size_t places) {
    buffer_append(output, digits.data, before);
    buffer_append_character(output, '.');
    buffer_append_text(output, text_drop(digits, before));
    if (digits.length - before < places) buffer_append_repeated(output, '0', places - (digits.length - before));
}

static void print_exponent(Buffer *output, char letter, int exponent, bool has_two_digits) {
    int size = exponent < 0 ? -exponent : exponent;
    buffer_append(output, (char[]){letter, exponent < 0 ? '-' : '+', '0'}, has_two_digits && size < 10 ? 3 : 2);
    buffer_append_unsigned(output, (uint64_t)size);
}

/* False, with nothing printed, if it would have no point and so read as an integer. */
static bool print_in_full(FloatKind kind, Unpacked value, Buffer *output) {
    int precision = 2 + digits_in_bits((int)float_precision(kind));
    Decimal decimal = to_decimal(value, precision);
    Digits digits;
    Text text = spell(&digits, decimal);
    if (decimal.exponent >= 0 && decimal.exponent <= MAX_PADDING && digits.leading_power < precision) return false;
    if (value.negative) buffer_append_character(output, '-');
    if (decimal.exponent >= 0 || digits.leading_power < -MAX_PADDING) {
        print_with_point(output, text, 1, 1);
        print_exponent(output, 'E', digits.leading_power, false);
    } else if (digits.leading_power >= 0) {
        print_with_point(output, text, (size_t)digits.leading_power + 1, 0);
    } else {
        buffer_append(output, "0.000", (size_t)(1 - digits.leading_power));
        buffer_append_text(output, text);
    }
    return true;
}

bool float_print(FloatKind kind, Integer value, Buffer *output) {
    DoubleWord encoding = float_encoding(value);
    Unpacked number = float_unpack(kind, encoding);
    if (number.class == CLASS_ZERO || number.class == CLASS_FINITE) {
        Decimal decimal = to_decimal(number, SHORT_DIGITS);
        if (from_decimal(kind, decimal, number.negative) == encoding) {
            Digits digits;
            if (number.negative) buffer_append_character(output, '-');
            print_with_point(output, spell(&digits, decimal), 1, SHORT_DIGITS);
            print_exponent(output, 'e', digits.leading_power, true);
            return false;
        }
        if (print_in_full(kind, number, output)) return false;
    }
    unsigned long long high = (uint64_t)(encoding >> 64), low = (uint64_t)encoding;
    if (high)
        buffer_format(output, "0x%llX%016llX", high, low);
    else
        buffer_format(output, "0x%llX", low);
    return true;
}

#include "core/numbers/integer.h"

#include "core/numbers/words.h"

static size_t count_of(Integer value) { return integer_word_count(value.width); }

static uint64_t *new_words(Arena *arena, uint32_t width) {
    return ARENA_ARRAY(arena, uint64_t, integer_word_count(width));
}

/* Takes over `words`, and clears what lies past the width. */
static Integer from_words(uint32_t width, uint64_t *words) {
    if (width <= 64) return integer_narrow(width, words[0]);
    if (width % 64) words[width / 64] &= ((uint64_t)1 << (width % 64)) - 1;
    return (Integer){.width = width, .words = words};
}

Integer integer_from_bytes(Arena *arena, uint32_t width, const void *bytes, size_t count) {
    uint64_t word = 0, *words = width <= 64 ? &word : new_words(arena, width);
    memcpy(words, bytes, MINIMUM(count, integer_word_count(width) * sizeof word));
    return from_words(width, words);
}

Integer integer_from_unsigned(Arena *arena, uint32_t width, uint64_t value) {
    return width <= 64 ? integer_narrow(width, value) : integer_from_bytes(arena, width, &value, sizeof value);
}

Integer integer_from_signed(Arena *arena, uint32_t width, int64_t value) {
    if (width <= 64) return integer_narrow(width, (uint64_t)value);
    return integer_resize_signed(arena, integer_narrow(64, (uint64_t)value), width);
}

Integer integer_all_ones(Arena *arena, uint32_t width) { return integer_from_signed(arena, width, -1); }

Integer integer_signed_minimum(Arena *arena, uint32_t width) {
    return integer_shift_left(arena, integer_from_unsigned(arena, width, 1), width - 1);
}

Integer integer_signed_maximum(Arena *arena, uint32_t width) {
    return integer_not(arena, integer_signed_minimum(arena, width));
}

Integer integer_resize_unsigned(Arena *arena, Integer value, uint32_t width) {
    if (width <= 64) return integer_narrow(width, integer_unsigned(value));
    return integer_from_bytes(arena, width, integer_words(&value), count_of(value) * sizeof(uint64_t));
}

Integer integer_resize_signed(Arena *arena, Integer value, uint32_t width) {
    if (width <= 64) return integer_narrow(width, (uint64_t)integer_signed(value));
    if (!integer_is_negative(value)) return integer_resize_unsigned(arena, value, width);
    return integer_not(arena, integer_resize_unsigned(arena, integer_not(arena, value), width));
}

uint64_t integer_unsigned_saturated(Integer value) {
    return integer_significant_bits(value, false) > 64 ? UINT64_MAX : integer_unsigned(value);
}

bool integer_is_zero(Integer value) { return words_trim(integer_words(&value), count_of(value)) == 0; }
bool integer_is_one(Integer value) { return integer_unsigned_saturated(value) == 1; }
bool integer_is_negative(Integer value) { return integer_bit(value, value.width - 1); }

bool integer_is_all_ones(Integer value) {
    if (!integer_is_wide(value)) return value.word == integer_narrow(value.width, UINT64_MAX).word;
    return integer_population(value) == value.width;
}

bool integer_is_signed_minimum(Integer value) {
    return integer_is_negative(value) && integer_trailing_zeros(value) == value.width - 1;
}

bool integer_is_signed_maximum(Integer value) {
    return !integer_is_negative(value) && integer_population(value) + 1 == value.width;
}

bool integer_bit(Integer value, uint32_t position) {
    return position < value.width && (integer_words(&value)[position / 64] >> (position % 64) & 1);
}

bool integer_equal(Integer left, Integer right) {
    return left.width == right.width && integer_compare_unsigned(left, right) == 0;
}

int integer_compare_unsigned(Integer left, Integer right) {
    const uint64_t *left_words = integer_words(&left), *right_words = integer_words(&right);
    for (size_t index = count_of(left); index-- > 0;)
        if (left_words[index] != right_words[index]) return left_words[index] < right_words[index] ? -1 : 1;
    return 0;
}

int integer_compare_signed(Integer left, Integer right) {
    int by_sign = (int)integer_is_negative(right) - (int)integer_is_negative(left);
    return by_sign ? by_sign : integer_compare_unsigned(left, right);
}

uint32_t integer_leading_zeros(Integer value) { return value.width - integer_significant_bits(value, false); }

uint32_t integer_trailing_zeros(Integer value) {
    const uint64_t *words = integer_words(&value);
    for (size_t index = 0; index < count_of(value); index++)
        if (words[index]) return (uint32_t)(index * 64 + (size_t)__builtin_ctzll(words[index]));
    return value.width;
}

uint32_t integer_population(Integer value) {
    uint32_t population = 0;
    for (size_t index = 0; index < count_of(value); index++)
        population += (uint32_t)__builtin_popcountll(integer_words(&value)[index]);
    return population;
}

uint32_t integer_significant_bits(Integer value, bool is_signed) {
    const uint64_t *words = integer_words(&value);
    if (!is_signed || !integer_is_negative(value))
        return (uint32_t)words_bit_length(words, count_of(value)) + (is_signed && value.width);
    for (size_t index = count_of(value); index-- > 0;) {
        uint64_t zeros = integer_narrow(MINIMUM(value.width - index * 64, 64), ~words[index]).word;
        if (zeros) return (uint32_t)(index * 64 + words_bit_length(&zeros, 1) + 1);
    }
    return 1;
}

/* left + right, or with `flip` all ones, left + ~right + 1. */
static Integer add_wide(Arena *arena, Integer left, Integer right, uint64_t flip) {
    uint64_t *sum = new_words(arena, left.width), carry = flip & 1;
    for (size_t index = 0; index < count_of(left); index++) {
        DoubleWord total = (DoubleWord)left.words[index] + (right.words[index] ^ flip) + carry;
        sum[index] = (uint64_t)total;
        carry = (uint64_t)(total >> 64);
    }
    return from_words(left.width, sum);
}

Integer integer_add(Arena *arena, Integer left, Integer right) {
    return integer_is_wide(left) ? add_wide(arena, left, right, 0) : integer_narrow(left.width, left.word + right.word);
}

Integer integer_subtract(Arena *arena, Integer left, Integer right) {
    if (integer_is_wide(left)) return add_wide(arena, left, right, UINT64_MAX);
    return integer_narrow(left.width, left.word - right.word);
}

Integer integer_negate(Arena *arena, Integer value) {
    return integer_subtract(arena, integer_from_unsigned(arena, value.width, 0), value);
}

static Integer negate_if(Arena *arena, Integer value, bool condition) {
    return condition ? integer_negate(arena, value) : value;
}

static Integer magnitude(Arena *arena, Integer value) { return negate_if(arena, value, integer_is_negative(value)); }

Integer integer_multiply(Arena *arena, Integer left, Integer right) {
    if (!integer_is_wide(left)) return integer_narrow(left.width, left.word * right.word);
    /* By magnitudes, so that the time follows the values and not the width. */
    const uint64_t *rows = magnitude(arena, left).words, *columns = magnitude(arena, right).words;
    size_t count = count_of(left), row_count = words_trim(rows, count), column_count = words_trim(columns, count);
    uint64_t *product = new_words(arena, left.width);
    for (size_t row = 0; row < row_count; row++) {
        uint64_t carry = 0;
        size_t end = MINIMUM(column_count, count - row);
        for (size_t column = 0; column < end; column++) {
            DoubleWord total = (DoubleWord)rows[row] * columns[column] + product[row + column] + carry;
            product[row + column] = (uint64_t)total;
            carry = (uint64_t)(total >> 64);
        }
        if (row + end < count) product[row + end] = carry;
    }
    return negate_if(arena, from_words(left.width, product), integer_is_negative(left) != integer_is_negative(right));
}

#define DEFINE_BITWISE(name, operator)                                                                                 \
    Integer name(Arena *arena, Integer left, Integer right) {                                                          \
        if (!integer_is_wide(left)) return (Integer){left.width, {left.word operator right.word } };                   \
        uint64_t *words = new_words(arena, left.width);                                                                \
        for (size_t index = 0; index < count_of(left); index++)                                                        \
            words[index] = left.words[index] operator right.words[index];                                              \
        return from_words(left.width, words);                                                                          \
    }
DEFINE_BITWISE(integer_and, &)
DEFINE_BITWISE(integer_or, |)
DEFINE_BITWISE(integer_xor, ^)

Integer integer_not(Arena *arena, Integer value) {
    if (!integer_is_wide(value)) return integer_narrow(value.width, ~value.word);
    uint64_t *words = new_words(arena, value.width);
    for (size_t index = 0; index < count_of(value); index++) words[index] = ~value.words[index];
    return from_words(value.width, words);
}

/* `count` words of `value`, from bit `position` up. */
static uint64_t *shifted_words(Arena *arena, Integer value, int64_t position, size_t count) {
    uint64_t *words = ARENA_ARRAY(arena, uint64_t, count);
    for (size_t index = 0; index < count; index++)
        words[index] = words_window(value.words, count_of(value), position + (int64_t)index * 64);
    return words;
}

Integer integer_shift_left(Arena *arena, Integer value, uint64_t amount) {
    if (amount >= value.width) return integer_from_unsigned(arena, value.width, 0);
    if (!integer_is_wide(value)) return integer_narrow(value.width, value.word << amount);
    return from_words(value.width, shifted_words(arena, value, -(int64_t)amount, count_of(value)));
}

Integer integer_shift_right_unsigned(Arena *arena, Integer value, uint64_t amount) {
    if (amount >= value.width) return integer_from_unsigned(arena, value.width, 0);
    if (!integer_is_wide(value)) return integer_narrow(value.width, value.word >> amount);
    return from_words(value.width, shifted_words(arena, value, (int64_t)amount, count_of(value)));
}

Integer integer_shift_right_signed(Arena *arena, Integer value, uint64_t amount) {
    if (!integer_is_negative(value)) return integer_shift_right_unsigned(arena, value, amount);
    return integer_not(arena, integer_shift_right_unsigned(arena, integer_not(arena, value), amount));
}

/* window -= divisor * factor, over count + 1 words; returns whether that went below zero. */
static bool subtract_multiple(uint64_t *window, const uint64_t *divisor, size_t count, uint64_t factor) {
    uint64_t borrow = 0;
    for (size_t index = 0; index < count; index++) {
        DoubleWord taken = (DoubleWord)divisor[index] * factor + borrow;
        borrow = (uint64_t)(taken >> 64) + __builtin_sub_overflow(window[index], (uint64_t)taken, &window[index]);
    }
    return __builtin_sub_overflow(window[count], borrow, &window[count]);
}

/* window += divisor, over count + 1 words; returns whether that came back past zero. */
static bool add_back(uint64_t *window, const uint64_t *divisor, size_t count) {
    uint64_t carry = 0;
    for (size_t index = 0; index < count; index++) {
        DoubleWord total = (DoubleWord)window[index] + divisor[index] + carry;
        window[index] = (uint64_t)total;
        carry = (uint64_t)(total >> 64);
    }
    return __builtin_add_overflow(window[count], carry, &window[count]);
}

/* Long division. With the divisor's top bit set, a digit guessed from the leading words is at most 2 too large. */
static Integer divide_wide(Arena *arena, Integer left, Integer right, bool wants_remainder) {
    size_t left_count = words_trim(left.words, count_of(left)), count = words_trim(right.words, count_of(right));
    uint64_t *quotient = new_words(arena, left.width);
    if (left_count < count) return wants_remainder ? left : from_words(left.width, quotient);
    int shift = __builtin_clzll(right.words[count - 1]);
    uint64_t *rest = shifted_words(arena, left, -shift, count_of(left) + 1);
    const uint64_t *divisor = shifted_words(arena, right, -shift, count);
    for (size_t place = left_count - count + 1; place-- > 0;) {
        uint64_t *window = rest + place;
        DoubleWord guess = ((DoubleWord)window[count] << 64 | window[count - 1]) / divisor[count - 1];
        quotient[place] = (uint64_t)MINIMUM(guess, UINT64_MAX);
        for (bool below = subtract_multiple(window, divisor, count, quotient[place]); below; quotient[place]--)
            below = !add_back(window, divisor, count);
    }
    if (!wants_remainder) return from_words(left.width, quotient);
    return from_words(left.width, shifted_words(arena, (Integer){left.width, .words = rest}, shift, count_of(left)));
}

Integer integer_divide_unsigned(Arena *arena, Integer left, Integer right) {
    if (integer_is_wide(left)) return divide_wide(arena, left, right, false);
    return integer_narrow(left.width, left.word / right.word);
}

Integer integer_remainder_unsigned(Arena *arena, Integer left, Integer right) {
    if (integer_is_wide(left)) return divide_wide(arena, left, right, true);
    return integer_narrow(left.width, left.word % right.word);
}

Integer integer_divide_signed(Arena *arena, Integer left, Integer right) {
    Integer quotient = integer_divide_unsigned(arena, magnitude(arena, left), magnitude(arena, right));
    return negate_if(arena, quotient, integer_is_negative(left) != integer_is_negative(right));
}

Integer integer_remainder_signed(Arena *arena, Integer left, Integer right) {
    Integer remainder = integer_remainder_unsigned(arena, magnitude(arena, left), magnitude(arena, right));
    return negate_if(arena, remainder, integer_is_negative(left));
}

bool integer_read(Arena *arena, Text digits, uint32_t width, Integer *value) {
    uint64_t base = digits.length > 2 && digits.data[1] == 'x' ? 16 : 10;
    uint64_t word = 0, *words = width <= 64 ? &word : new_words(arena, width);
    size_t limit = MINIMUM(width, MAX_SIGNIFICANT_BITS), used = 0;
    for (size_t index = base == 16 ? 2 : 0; index < digits.length;) {
        uint64_t scale = 1, chunk = 0;
        for (size_t end = MINIMUM(index + 15, digits.length); index < end; index++, scale *= base)
            chunk = chunk * base + (uint64_t)digit_value(digits.data[index]);
        uint64_t carry = words_multiply_add(words, used, scale, chunk);
        if (carry && used * 64 >= limit) return false;
        if (carry) words[used++] = carry;
    }
    if (words_bit_length(words, used) > limit) return false;
    *value = from_words(width, words);
    return true;
}

static void print_wide(Arena *arena, Integer value, Buffer *output) {
    enum { CHUNK_DIGITS = 19 };
    size_t count = words_trim(value.words, count_of(value)), size = count * sizeof(uint64_t);
    size_t room = (2 * count + 1) * CHUNK_DIGITS;
    uint64_t *words = memcpy(arena_borrow(arena, size + room), value.words, size);
    char *end = (char *)words + size + room, *digits = end;
    do {
        uint64_t chunk = words_divide(words, count, 10000000000000000000U);
        for (int place = 0; place < CHUNK_DIGITS; place++, chunk /= 10) *--digits = (char)('0' + chunk % 10);
    } while ((count = words_trim(words, count)) > 0);
    while (digits + 1 < end && *digits == '0') digits++;
    buffer_append_text(output, text_between(digits, end));
    arena_give_back(arena, words, size + room);
}

void integer_print(Arena *arena, Integer value, bool is_signed, Buffer *output) {
    if (is_signed && integer_is_negative(value)) {
        buffer_append_character(output, '-');
        value = integer_negate(arena, value);
    }
    if (integer_is_wide(value))
        print_wide(arena, value, output);
    else
        buffer_append_unsigned(output, value.word);
}

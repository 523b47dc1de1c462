/* fast_float reads. Dragonbox finds the shortest digits, behind a fast path that uses its powers of ten. */
#include "core/numbers/number_text.h"

#include <algorithm>
#include <cmath>
#include <cstring>

#include <dragonbox-1.1.3/dragonbox/dragonbox.h>
#include <fast_float/fast_float.h>

static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__, "digits are packed with the first in the lowest byte");

namespace {

using Wide = unsigned __int128;

constexpr uint64_t ZERO_CHARACTERS = 0x3030303030303030;
constexpr uint64_t TEN_TO_8 = 100000000, TEN_TO_16 = TEN_TO_8 * TEN_TO_8;

using Octets = uint64_t __attribute__((vector_size(16)));
using Pairs = uint16_t __attribute__((vector_size(16)));

/* Twice eight decimal digits, one a byte. Every lane is split at once: into fours, then pairs, then digits. */
ALWAYS_INLINE Octets split_octets(uint32_t first, uint32_t second) {
    auto halve = [](uint32_t value) { return value / 10000 | uint64_t{value % 10000} << 32; };
    auto fours = reinterpret_cast<Pairs>(Octets{halve(first), halve(second)});
    Pairs hundreds = fours / 100;
    Pairs pairs = hundreds | reinterpret_cast<Pairs>(reinterpret_cast<Octets>(fours - hundreds * 100) << 16);
    Pairs tens = pairs / 10;
    return reinterpret_cast<Octets>(tens | (pairs - tens * 10) << 8);
}

ALWAYS_INLINE uint64_t eight_digits(uint32_t value) { return split_octets(value, 0)[0]; }

ALWAYS_INLINE char *write_eight(char *output, uint64_t digits) {
    digits += ZERO_CHARACTERS;
    std::memcpy(output, &digits, 8);
    return output + 8;
}

ALWAYS_INLINE char *write_up_to_eight(char *output, uint32_t value) {
    uint64_t digits = eight_digits(value);
    int leading_zeros = __builtin_ctzll(digits | uint64_t{1} << 56) / 8;
    return write_eight(output, digits >> 8 * leading_zeros) - leading_zeros;
}

/* significand * 10^exponent, where the significand has 16 or 17 digits or is 0. */
struct ShortestDecimal {
    uint64_t significand;
    int exponent;
};

struct SplitDigits {
    Octets octets;
    char first;
    int point; /* the power of ten of the first */
};

ALWAYS_INLINE SplitDigits split_digits(ShortestDecimal decimal) {
    int missing = decimal.significand < TEN_TO_16;
    uint64_t significand = decimal.significand * (1 + 9 * missing);
    auto upper = static_cast<uint32_t>(significand / TEN_TO_8);
    return {split_octets(upper % TEN_TO_8, significand % TEN_TO_8), static_cast<char>('0' + upper / TEN_TO_8),
            decimal.exponent - missing + 16};
}

/* Stores have fixed sizes, so the number of digits costs no branch. */
ALWAYS_INLINE char *lay_out(char *output, bool is_negative, const SplitDigits &digits) {
    uint64_t middle = digits.octets[0], last = digits.octets[1];
    auto used_bytes = [](uint64_t bytes) { return static_cast<int>(71U - __builtin_clzll(bytes)) >> 3; };
    int point = digits.point, rest = last ? 8 + used_bytes(last) : middle ? used_bytes(middle) : 0;
    *output = '-';
    output += is_negative;
    bool is_scientific = !number_is_positional(point);
    int shown = is_scientific ? 0 : point;
    /* Below 1, the digits follow "0.00", and the point that is inserted falls past their end. */
    int is_small = shown >> 31, whole = (shown & ~is_small) | (16 & is_small);
    std::memcpy(output, "0.000000", 8); // NOLINT(bugprone-not-null-terminated-result)
    output += (1 - shown) & is_small;
    *output++ = digits.first;
    write_eight(write_eight(output, middle), last);
    Wide fraction = (Wide{last} << 64 | middle) >> 8 * (whole & 15);
    output[whole] = '.';
    write_eight(write_eight(output + whole + 1, static_cast<uint64_t>(fraction)), fraction >> 64);
    output += std::max(rest + (rest > whole), shown);
    return is_scientific ? number_write_exponent(output, point) : output;
}

/* The shortest digits of nearly every double, without the branch that Dragonbox cannot predict. False if unsure.
 *
 * Scale the value by the power of ten that puts the gap between neighbouring doubles in [1, 10). What reads back to
 * the value lies within half that gap, so it includes the nearest integer and at most one multiple of ten. That
 * multiple, if there is one, is the shortest; otherwise the nearest integer is. */
ALWAYS_INLINE bool find_usual_decimal(double value, ShortestDecimal *decimal) {
    namespace detail = jkj::dragonbox::detail;
    constexpr uint64_t HIDDEN_BIT = uint64_t{1} << 52, TEN = uint64_t{10} << 60, HALF = uint64_t{1} << 63;
    uint64_t bits;
    std::memcpy(&bits, &value, sizeof bits);
    int biased = static_cast<int>(bits >> 52 & 0x7FF), binary_exponent = biased - 1075;
    /* At a power of two the gap below is narrower. */
    if (UNLIKELY(biased == 0 || biased == 0x7FF || bits % HIDDEN_BIT == 0)) return false;
    int exponent = detail::log::floor_log10_pow2(binary_exponent);
    auto power = jkj::dragonbox::policy::cache::full.get_cache<jkj::dragonbox::ieee754_binary64>(-exponent);
    int shift = binary_exponent + detail::log::floor_log2_pow10(-exponent); /* 0 to 3 */
    uint64_t factor = (bits % HIDDEN_BIT | HIDDEN_BIT) << (shift + 1);
    Wide scaled = Wide{factor} * power.high() + (Wide{factor} * power.low() >> 64);
    auto integer = static_cast<uint64_t>(scaled >> 64), fraction = static_cast<uint64_t>(scaled);

    /* With 60 bits after the point, each off by less than two units. */
    uint64_t digit = integer % 10, past_ten = digit << 60 | fraction >> 4, half_gap = power.high() >> (4 - shift);
    auto is_close = [](uint64_t left, uint64_t right) { return left - right + 8 <= 16; };
    if (UNLIKELY(is_close(past_ten, half_gap) || is_close(past_ten + half_gap, TEN) || is_close(fraction, HALF)))
        return false;
    uint64_t reaches_up = past_ten + half_gap > TEN, is_multiple = 0 - (reaches_up | (past_ten < half_gap));
    *decimal = {integer + (((10 * reaches_up - digit) & is_multiple) | (fraction >> 63 & ~is_multiple)), exponent};
    return true;
}

template <typename Float> NEVER_INLINE ShortestDecimal find_any_decimal(Float value) {
    if (value == 0 || !std::isfinite(value)) return {0, -15};
    namespace policy = jkj::dragonbox::policy;
    auto found = jkj::dragonbox::to_decimal(value, policy::sign::ignore, policy::trailing_zero::ignore);
    ShortestDecimal decimal = {found.significand, found.exponent};
    if (decimal.significand < TEN_TO_8 * 10) decimal = {decimal.significand * TEN_TO_8, decimal.exponent - 8};
    while (decimal.significand < TEN_TO_16 / 10) decimal = {decimal.significand * 10, decimal.exponent - 1};
    return decimal;
}

ALWAYS_INLINE ShortestDecimal find_decimal(float value) { return find_any_decimal(value); }
ALWAYS_INLINE ShortestDecimal find_decimal(double value) {
    ShortestDecimal decimal;
    return find_usual_decimal(value, &decimal) ? decimal : find_any_decimal(value);
}

template <typename Float> ALWAYS_INLINE char *write_digits(char *output, Float value, const SplitDigits &digits) {
    if (LIKELY(std::isfinite(value))) return lay_out(output, std::signbit(value), digits);
    return stpcpy(output, std::isnan(value) ? "nan" : value < 0 ? "-inf" : "inf");
}

template <typename Float> char *write_one(char *output, Float value) {
    return write_digits(output, value, split_digits(find_decimal(value)));
}

/* One number is a long chain of dependent steps. A loop for each stage lets the processor overlap many. */
template <typename Float> void write_many(NumberText *texts, const Float *values, size_t count) {
    ShortestDecimal decimals[NUMBER_BATCH];
    SplitDigits digits[NUMBER_BATCH];
    for (size_t index = 0; index < count; index++) decimals[index] = find_decimal(values[index]);
    for (size_t index = 0; index < count; index++) digits[index] = split_digits(decimals[index]);
    for (size_t index = 0; index < count; index++)
        texts[index].length = write_digits(texts[index].text, values[index], digits[index]) - texts[index].text;
}

template <typename Float> ALWAYS_INLINE const char *scan(const char *begin, const char *end, Float *value) {
    fast_float::from_chars_result result = fast_float::from_chars(begin, end, *value);
    return result.ec == std::errc::invalid_argument ? nullptr : result.ptr;
}

} // namespace

const char *number_scan_double(const char *begin, const char *end, double *value) { return scan(begin, end, value); }
const char *number_scan_float(const char *begin, const char *end, float *value) { return scan(begin, end, value); }

char *number_write_double(char *output, double value) { return write_one(output, value); }
char *number_write_float(char *output, float value) { return write_one(output, value); }

char *number_write_exponent(char *output, int exponent) {
    unsigned magnitude = std::abs(exponent);
    *output++ = 'e';
    *output++ = exponent < 0 ? '-' : '+';
    *output = static_cast<char>('0' + magnitude / 100);
    output += magnitude >= 100;
    *output++ = static_cast<char>('0' + magnitude / 10 % 10);
    *output++ = static_cast<char>('0' + magnitude % 10);
    return output;
}

void number_write_doubles(NumberText *texts, const double *values, size_t count) { write_many(texts, values, count); }
void number_write_floats(NumberText *texts, const float *values, size_t count) { write_many(texts, values, count); }

void number_write_unsigneds(NumberText *texts, const uint64_t *values, size_t count) {
    for (size_t index = 0; index < count; index++) {
        char *text = texts[index].text;
        uint64_t value = values[index];
        texts[index].length =
            (value < TEN_TO_8 ? write_up_to_eight(text, value) : number_write_unsigned(text, value)) - text;
    }
}

char *number_write_unsigned(char *output, uint64_t value) {
    if (LIKELY(value < TEN_TO_8)) return write_up_to_eight(output, value);
    return write_eight(number_write_unsigned(output, value / TEN_TO_8), eight_digits(value % TEN_TO_8));
}

char *number_write_signed(char *output, int64_t value) {
    *output = '-';
    auto bits = static_cast<uint64_t>(value);
    return number_write_unsigned(output + (value < 0), value < 0 ? 0 - bits : bits);
}

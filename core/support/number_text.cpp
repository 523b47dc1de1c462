/* fast_float reads and Dragonbox finds the shortest digits; only their layout is done here. */
#include "core/support/number_text.h"

#include <charconv>
#include <cmath>
#include <cstring>

#include <dragonbox-1.1.3/dragonbox/dragonbox.h>
#include <fast_float/fast_float.h>

static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__, "digits are packed with the first in the lowest byte");

namespace {

constexpr uint64_t ZERO_CHARACTERS = 0x3030303030303030;
constexpr uint64_t TEN_TO_8 = 100000000, TEN_TO_16 = TEN_TO_8 * TEN_TO_8;

/* Eight decimal digits, one a byte. Every lane is split at once: into fours, then pairs, then digits. */
ALWAYS_INLINE uint64_t eight_digits(uint32_t value) {
    uint64_t fours = value / 10000 | uint64_t{value % 10000} << 32;
    uint64_t hundreds = (fours * 10486 >> 20) & 0x0000007F0000007F;
    uint64_t pairs = hundreds | (fours - hundreds * 100) << 16;
    uint64_t tens = (pairs * 103 >> 10) & 0x000F000F000F000F;
    return tens | (pairs - tens * 10) << 8;
}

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

char *write_exponent(char *output, int exponent) {
    *output++ = 'e';
    *output++ = exponent < 0 ? '-' : '+';
    *output = '0';
    unsigned magnitude = std::abs(exponent);
    return write_up_to_eight(output + (magnitude < 10), magnitude);
}

/* Lays out significand * 10^exponent. Stores have fixed sizes, so the digit count costs no branch. */
ALWAYS_INLINE char *write_decimal(char *output, uint64_t significand, int exponent) {
    while (UNLIKELY(significand < TEN_TO_16 / 100)) significand *= 100, exponent -= 2;
    int missing = (significand < TEN_TO_16) + (significand < TEN_TO_16 / 10);
    static constexpr uint64_t scales[] = {1, 10, 100};
    significand *= scales[missing];
    int point = exponent - missing + 16; /* the power of ten of the first of the 17 digits */

    auto upper = static_cast<uint32_t>(significand / TEN_TO_8);
    char first = static_cast<char>('0' + upper / TEN_TO_8);
    uint64_t middle = eight_digits(upper % TEN_TO_8), last = eight_digits(significand % TEN_TO_8);
    int rest = last ? 16 - __builtin_clzll(last) / 8 : middle ? 8 - __builtin_clzll(middle) / 8 : 0;

    if (point < 0 && point >= -4) {
        std::memcpy(output, "0.000000", 8); // NOLINT(bugprone-not-null-terminated-result)
        output += 1 - point;
        *output = first;
        write_eight(write_eight(output + 1, middle), last);
        return output + 1 + rest;
    }
    bool is_scientific = point < 0 || point >= 16;
    int whole = is_scientific ? 0 : point; /* digits between the first and the point */
    *output++ = first;
    write_eight(write_eight(output, middle), last);
    unsigned __int128 fraction = (static_cast<unsigned __int128>(last) << 64 | middle) >> 8 * whole;
    output[whole] = '.';
    write_eight(write_eight(output + whole + 1, static_cast<uint64_t>(fraction)), fraction >> 64);
    output += rest > whole ? rest + 1 : whole;
    return is_scientific ? write_exponent(output, point) : output;
}

template <typename Float> ALWAYS_INLINE char *write_shortest(char *output, Float value) {
    if (UNLIKELY(std::isnan(value))) return static_cast<char *>(mempcpy(output, "nan", 3));
    *output = '-';
    output += std::signbit(value);
    if (UNLIKELY(std::isinf(value))) return static_cast<char *>(mempcpy(output, "inf", 3));
    if (UNLIKELY(value == 0)) return static_cast<char *>(mempcpy(output, "0", 1));
    namespace policy = jkj::dragonbox::policy;
    auto decimal = jkj::dragonbox::to_decimal(value, policy::sign::ignore, policy::trailing_zero::ignore);
    return write_decimal(output, decimal.significand, decimal.exponent);
}

template <typename Float> ALWAYS_INLINE const char *scan(const char *begin, const char *end, Float *value) {
    fast_float::from_chars_result result = fast_float::from_chars(begin, end, *value);
    return result.ec == std::errc::invalid_argument ? nullptr : result.ptr;
}

} // namespace

const char *number_scan_double(const char *begin, const char *end, double *value) { return scan(begin, end, value); }
const char *number_scan_float(const char *begin, const char *end, float *value) { return scan(begin, end, value); }

char *number_write_double(char *output, double value) { return write_shortest(output, value); }
char *number_write_float(char *output, float value) { return write_shortest(output, value); }

char *number_write_unsigned(char *output, uint64_t value) {
    if (LIKELY(value < TEN_TO_8)) return write_up_to_eight(output, value);
    return write_eight(number_write_unsigned(output, value / TEN_TO_8), eight_digits(value % TEN_TO_8));
}

char *number_write_signed(char *output, int64_t value) {
    *output = '-';
    auto bits = static_cast<uint64_t>(value);
    return number_write_unsigned(output + (value < 0), value < 0 ? 0 - bits : bits);
}

char *number_write_scientific(char *output, double value, int precision) {
    char *end = output + NUMBER_TEXT_ROOM + precision;
    return std::to_chars(output, end, value, std::chars_format::scientific, precision).ptr;
}

#include "core/formats/text/simd_write.h"

#include "core/sparse/cpu.h"

bool simd_write_applies(const Budget *budget, ValueType type) {
    return cpu_use_avx2(budget) && (type == VALUE_F64 || type == VALUE_I64);
}

#if HAS_AVX2_PATH
#include "core/formats/text/decimal_vectors.h"

enum { UNUSUAL = 1 << 20 };

/* ---- Formatting, four numbers at a time ---- */

/* Eight digits of each, a byte a digit from the first. They are split into fours, then pairs, then digits. */
TARGET_DECIMALS static ALWAYS_INLINE __m256i split_digits(__m256i numbers) {
    __m256i upper = _mm256_srli_epi64(_mm256_mul_epu32(numbers, _mm256_set1_epi64x(109951163)), 40);
    __m256i fours = upper | _mm256_slli_epi64(numbers - _mm256_mul_epu32(upper, _mm256_set1_epi64x(10000)), 32);
    __m256i hundreds = _mm256_srli_epi16(_mm256_mulhi_epu16(fours, _mm256_set1_epi16(5243)), 3);
    __m256i pairs = hundreds | _mm256_slli_epi32(fours - _mm256_mullo_epi16(hundreds, _mm256_set1_epi16(100)), 16);
    __m256i tens = _mm256_mulhi_epu16(pairs, _mm256_set1_epi16(6554));
    return tens | _mm256_slli_epi16(pairs - _mm256_mullo_epi16(tens, _mm256_set1_epi16(10)), 8);
}

TARGET_DECIMALS static ALWAYS_INLINE __m256i as_characters(__m256i digits) { return digits | _mm256_set1_epi8('0'); }

TARGET_DECIMALS static void format_wholes(WholeTexts *wholes, size_t count) {
    for (size_t spare = count; spare % DECIMAL_LANES; spare++) wholes->numbers[spare] = 0;
    for (size_t first = 0; first < count; first += DECIMAL_LANES) {
        __m256i numbers = _mm256_loadu_si256((const __m256i *)(wholes->numbers + first));
        __m256i is_short = (numbers >= 0) & (numbers < 100000000), digits = split_digits(numbers & is_short);
        /* The bytes below the first nonzero digit, or below the last digit. */
        __m256i marked = digits | (long long)1 << 56;
        __m256i leading = _mm256_cmpeq_epi8((marked - 1) & ~marked, _mm256_set1_epi8(-1));
        __m256i zeros = _mm256_sad_epu8(leading & _mm256_set1_epi8(1), _mm256_setzero_si256());
        _mm256_storeu_si256((__m256i *)(wholes->texts + first), _mm256_srlv_epi64(as_characters(digits), zeros << 3));
        _mm256_storeu_si256((__m256i *)(wholes->lengths + first), (8 - zeros) & is_short);
    }
}

TARGET_DECIMALS static ALWAYS_INLINE __m256d nearest(__m256d values) {
    return _mm256_round_pd(values, _MM_FROUND_TO_NEAREST_INT | _MM_FROUND_NO_EXC);
}
TARGET_DECIMALS static ALWAYS_INLINE __m256d size_of(__m256d values) { return (__m256d)((__m256i)values & INT64_MAX); }
TARGET_DECIMALS static ALWAYS_INLINE __m256d choose(__m256i condition, __m256d if_so, __m256d otherwise) {
    return _mm256_blendv_pd(otherwise, if_so, (__m256d)condition);
}

/* Takes the multiples of `unit` off whole numbers, and returns how many they were. */
TARGET_DECIMALS static ALWAYS_INLINE __m256d take_units(__m256d *numbers, double unit) {
    __m256d units = _mm256_floor_pd((*numbers + 0.5) * (1 / unit));
    *numbers = _mm256_fnmadd_pd(units, _mm256_set1_pd(unit), *numbers);
    return units;
}

/* The method is that of find_usual_decimal in number_text.cpp. First, each size is scaled by the power of ten that puts
 * the gap between neighbouring doubles in [1, 10). */
typedef struct ScaledDoubles {
    __m256d high, low, half_gaps;
    __m256i exponents, is_far, is_power_of_two;
} ScaledDoubles;

TARGET_DECIMALS static ALWAYS_INLINE ScaledDoubles scale_doubles(__m256d values) {
    enum { BIAS = 1023, FARTHEST = 700 };
    __m256i biased = _mm256_srli_epi64((__m256i)size_of(values), 52);
    __m256i is_far = (biased < BIAS - FARTHEST) | (biased > BIAS + FARTHEST);
    __m256d sizes = choose(is_far, _mm256_set1_pd(1), size_of(values));
    __m256d powers_of_two = (__m256d)((__m256i)sizes & (long long)0x7FF << 52);
    /* floor(log10(2^(biased - 1075))), with 400 added so that what is shifted is positive. */
    __m256i product = _mm256_mul_epu32(_mm256_srli_epi64((__m256i)sizes, 52), _mm256_set1_epi64x(315653));
    __m256i exponents = _mm256_srli_epi64(product + ((400 << 20) - 1075 * 315653), 20) - 400;
    Scaled scaled = scale_by_ten(sizes, _mm256_setzero_pd(), -exponents);
    return (ScaledDoubles){scaled.high, scaled.low, powers_of_two * 0x1p-53 * scaled.power,
                           exponents,   is_far,     (__m256i)(sizes == powers_of_two)};
}

/* upper * 10^8 + lower, times ten to the exponent, with 16 or 17 digits. An exponent may have UNUSUAL added. */
typedef struct Shortest {
    __m256d upper, lower;
    __m256i exponents;
} Shortest;

/* The scaled value is known to 2^-25, so anything within a wider margin counts as a tie. A power of two has a narrower
 * gap below it, and is usual only if a multiple of ten is well within that. */
TARGET_DECIMALS static ALWAYS_INLINE Shortest find_shortest(ScaledDoubles value) {
    const double tie = 0x1p-20;
    __m256d upper = _mm256_floor_pd(value.high * 1e-8);
    __m256d exact = _mm256_fnmadd_pd(upper, _mm256_set1_pd(1e8), value.high) + value.low;
    __m256d ten = nearest(exact * 0.1) * 10, whole = nearest(exact), to_ten = size_of(exact - ten);
    __m256i takes_ten = (__m256i)(to_ten < value.half_gaps);
    __m256i is_unusual = value.is_far | (value.is_power_of_two & (__m256i)(to_ten > 0.125)) |
                         (__m256i)(size_of(to_ten - value.half_gaps) < tie) |
                         (~takes_ten & (__m256i)(size_of(exact - whole) > 0.5 - tie));
    __m256d lower = choose(takes_ten, ten, whole);
    upper += take_units(&lower, 1e8);
    return (Shortest){upper, lower, value.exponents + (is_unusual & UNUSUAL)};
}

/* Leaves the 16 digits after the first. */
TARGET_DECIMALS static ALWAYS_INLINE Shortest take_first_digits(DoubleTexts *texts, size_t first, Shortest shortest) {
    __m256i has_sixteen = (__m256i)(shortest.upper < 1e8);
    __m256d factor = choose(has_sixteen, _mm256_set1_pd(10), _mm256_set1_pd(1)), lower = shortest.lower * factor;
    __m256d upper = _mm256_fmadd_pd(shortest.upper, factor, take_units(&lower, 1e8));
    _mm256_storeu_si256((__m256i *)texts->first_digits[first], doubles_to_integers(take_units(&upper, 1e8)) | '0');
    _mm256_storeu_si256((__m256i *)(texts->points + first), shortest.exponents + 16 + has_sixteen);
    return (Shortest){upper, lower};
}

TARGET_DECIMALS static ALWAYS_INLINE void format_other_digits(DoubleTexts *texts, size_t first, Shortest rest) {
    /* Permuted so that unpacking gives the numbers in order. */
    __m256i middle = _mm256_permute4x64_epi64(split_digits(doubles_to_integers(rest.upper)), 0xD8);
    __m256i last = _mm256_permute4x64_epi64(split_digits(doubles_to_integers(rest.lower)), 0xD8);
    FOR_LANES(2, __m256i digits = lane ? _mm256_unpackhi_epi64(middle, last) : _mm256_unpacklo_epi64(middle, last);
              uint32_t nonzero = _mm256_movemask_epi8(_mm256_cmpgt_epi8(digits, _mm256_setzero_si256()));
              _mm256_storeu_si256((__m256i *)texts->digits[first + 2 * lane], as_characters(digits));
              memcpy(texts->nonzero_digits + first + 2 * lane, &nonzero, sizeof nonzero))
}

/* One number is a long chain of dependent steps. A loop for each stage lets the processor overlap more of them. */
TARGET_DECIMALS static void format_doubles(DoubleTexts *texts, const double *values, size_t count) {
    double padded[NUMBER_BATCH];
    size_t vectors = (count + DECIMAL_LANES - 1) / DECIMAL_LANES;
    texts->values = values;
    if (count % DECIMAL_LANES) values = memcpy(memset(padded, 0, sizeof padded), values, count * sizeof *values);
    ScaledDoubles scaled[NUMBER_BATCH / DECIMAL_LANES];
    Shortest shortest[NUMBER_BATCH / DECIMAL_LANES];
    for (size_t at = 0; at < vectors; at++) scaled[at] = scale_doubles(_mm256_loadu_pd(values + DECIMAL_LANES * at));
    for (size_t at = 0; at < vectors; at++) shortest[at] = find_shortest(scaled[at]);
    for (size_t at = 0; at < vectors; at++) shortest[at] = take_first_digits(texts, DECIMAL_LANES * at, shortest[at]);
    for (size_t at = 0; at < vectors; at++) format_other_digits(texts, DECIMAL_LANES * at, shortest[at]);
}

TARGET_DECIMALS void simd_format(SimdBatch *restrict batch, const RowBlock *block, Offset first, size_t count) {
    const Index *indices = block->indices + first;
    if (block->columns->coordinates)
        for (size_t index = 0; index < count; index++)
            batch->columns.numbers[index] = block->columns->coordinates[indices[index]] + 1;
    else
        VECTORIZE for (size_t index = 0; index < count; index++) batch->columns.numbers[index] = indices[index] + 1;
    format_wholes(&batch->columns, count);
    batch->type = block->type;
    if (block->type == VALUE_F64) {
        format_doubles(&batch->doubles, (const double *)block->values + first, count);
    } else {
        memcpy(batch->integers.numbers, (const int64_t *)block->values + first, count * sizeof(int64_t));
        format_wholes(&batch->integers, count);
    }
}

/* ---- Joining ---- */

static ALWAYS_INLINE char *join_whole(char *at, const WholeTexts *wholes, size_t index, bool is_signed) {
    size_t length = wholes->lengths[index];
    if (UNLIKELY(length == 0))
        return is_signed ? number_write_signed(at, (int64_t)wholes->numbers[index])
                         : number_write_unsigned(at, wholes->numbers[index]);
    memcpy(at, &wholes->texts[index], sizeof *wholes->texts);
    return at + length;
}

/* Stores have fixed sizes, so the number of digits costs no branch. Below 1 the digits follow "0.00", and the point
 * that is inserted falls past their end. */
TARGET_DECIMALS static ALWAYS_INLINE char *lay_out(char *at, const DoubleTexts *texts, size_t index, int64_t point) {
    int64_t is_small = point >> 63, whole = (point & ~is_small) | (16 & is_small);
    int64_t rest = 31 - __builtin_clz(2U * texts->nonzero_digits[index] + 1);
    memcpy(at, "0.000000", 8); // NOLINT(bugprone-not-null-terminated-result)
    at += (1 - point) & is_small;
    *at++ = texts->first_digits[index][0];
    memcpy(at, texts->digits[index], 16);
    memcpy(at + whole + 1, (const char *)texts->digits + 16 * index + whole, 16);
    at[whole] = '.';
    rest += rest > whole;
    return at + MAXIMUM(rest, point);
}

TARGET_DECIMALS static ALWAYS_INLINE char *join_double(char *at, const DoubleTexts *texts, size_t index) {
    int64_t point = texts->points[index];
    uint64_t bits;
    memcpy(&bits, texts->values + index, sizeof bits);
    *at = '-';
    if (LIKELY(number_is_positional(point))) return lay_out(at + (bits >> 63), texts, index, point);
    if (point > UNUSUAL / 2) return number_write_double(at, texts->values[index]);
    return number_write_exponent(lay_out(at + (bits >> 63), texts, index, 0), (int)point);
}

TARGET_DECIMALS static ALWAYS_INLINE char *join_lines(const SimdBatch *batch, ValueType type, size_t begin, size_t end,
                                                      const NumberText *opening, char *restrict at) {
    const __m256i start = _mm256_loadu_si256((const __m256i *)opening->text);
    const size_t start_length = opening->length;
    for (size_t index = begin; index < end; index++) {
        _mm256_storeu_si256((__m256i *)at, start);
        at = join_whole(at + start_length, &batch->columns, index, false);
        *at++ = ' ';
        at =
            type == VALUE_F64 ? join_double(at, &batch->doubles, index) : join_whole(at, &batch->integers, index, true);
        *at++ = '\n';
    }
    return at;
}

TARGET_DECIMALS char *simd_join(const SimdBatch *batch, size_t begin, size_t end, const NumberText *opening, char *at) {
    return batch->type == VALUE_F64 ? join_lines(batch, VALUE_F64, begin, end, opening, at)
                                    : join_lines(batch, VALUE_I64, begin, end, opening, at);
}
#else
void simd_format(UNUSED SimdBatch *batch, UNUSED const RowBlock *block, UNUSED Offset first, UNUSED size_t count) {}
char *simd_join(UNUSED const SimdBatch *batch, UNUSED size_t begin, UNUSED size_t end, UNUSED const NumberText *opening,
                char *at) {
    return at;
}
#endif

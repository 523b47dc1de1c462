/* A line's shape is where its digits are and what its other characters are. A file has few, so each is parsed once,
 * into the shuffles that gather its digits, and a line costs no branch on its content. */
#include "core/formats/text/simd_read.h"

#include "core/sparse/cpu.h"

enum {
    LONGEST_LINE = 64,
    WINDOW = 16,     /* what one shuffle can reach */
    SHAPE_BITS = 10, /* a few hundred shapes are usual */
    BATCH_LINES = 64,
};

/* Each window yields two numbers of eight digits. */
enum { ROW_WINDOW, UPPER_WINDOW, COLUMN_WINDOW, LOWER_WINDOW, WINDOW_COUNT };
enum { LOWER_DIGITS = 8, UPPER_DIGITS = WINDOW - 1, EXPONENT_DIGITS = 3 };

/* A value's sign is the top bit. */
enum { FRACTION_BITS = 0xFF, EXPONENT_IS_NEGATIVE = 1 << 8 };
#define VALUE_IS_NEGATIVE ((uint64_t)1 << 63)

typedef struct LineShape {
    char marks[LONGEST_LINE]; /* the characters that are not digits; 0 elsewhere */
    int8_t shuffles[WINDOW_COUNT][WINDOW];
    uint8_t windows[WINDOW_COUNT]; /* where each starts */
    uint64_t signs_and_fraction;
    char padding[16]; /* to whole vectors */
} LineShape;

struct LineShapes {
    uint64_t mark_bits[1 << SHAPE_BITS]; /* never 0 for a shape, which has its LF */
    LineShape shapes[1 << SHAPE_BITS];
};

bool simd_read_applies(const Budget *budget, const TextLayout *layout, const EntryList *list) {
    return cpu_use_avx2(budget) && layout->index_fields == 2 && layout->value_fields == (layout->use == VALUES_READ) &&
           !list->is_wide && list->type != VALUE_C128 && layout->symmetry != SYMMETRY_SKEW;
}

LineShapes *line_shapes_create(Budget *budget) {
    LineShapes *shapes = memory_allocate(budget, budget_threads(budget), sizeof *shapes);
    for (int worker = 0; shapes && worker < budget_threads(budget); worker++)
        memset(shapes[worker].mark_bits, 0, sizeof shapes->mark_bits);
    return shapes;
}

LineShapes *line_shapes_of(LineShapes *all, int worker) { return all ? all + worker : NULL; }

#if HAS_AVX2_PATH
#include "core/formats/text/decimal_vectors.h"

/* ---- Learning a shape ---- */

typedef struct DigitPlaces {
    uint8_t places[LONGEST_LINE];
    size_t count;
} DigitPlaces;

static size_t take_digits(const char *line, size_t *at, DigitPlaces *digits) {
    size_t before = digits->count;
    while (is_digit(line[*at])) digits->places[digits->count++] = (uint8_t)(*at)++;
    return digits->count - before;
}

static bool take_blanks(const char *line, size_t *at) {
    size_t before = *at;
    while (is_blank(line[*at])) ++*at;
    return *at > before;
}

static bool take_separator(const TextLayout *layout, const char *line, size_t *at) {
    if (!layout->separator) return take_blanks(line, at);
    if (line[*at] != layout->separator) return false;
    *at += 1 + (line[*at + 1] == ' ');
    return true;
}

static bool take_sign(const char *line, size_t *at) {
    bool is_negative = line[*at] == '-';
    *at += is_negative || line[*at] == '+';
    return is_negative;
}

/* Makes the digits from `first` to `end` end at byte `target_end` of a window that is placed already. */
static void gather_digits(LineShape *shape, int window, const DigitPlaces *digits, size_t first, size_t end,
                          size_t target_end) {
    while (end > first)
        shape->shuffles[window][--target_end] = (int8_t)(digits->places[--end] - shape->windows[window]);
}

static bool learn_index(const char *line, size_t *at, LineShape *shape, int window) {
    DigitPlaces digits = {.count = 0};
    shape->windows[window] = (uint8_t)*at;
    if (take_digits(line, at, &digits) - 1 >= WINDOW) return false;
    gather_digits(shape, window, &digits, 0, digits.count, WINDOW);
    return true;
}

static bool learn_value(const TextLayout *layout, const char *line, size_t *at, LineShape *shape) {
    bool is_whole = value_kind(layout->values.domain.type) == VALUE_KIND_INTEGER;
    DigitPlaces digits = {.count = 0}, exponent = {.count = 0};
    if (take_sign(line, at)) shape->signs_and_fraction |= VALUE_IS_NEGATIVE;
    take_digits(line, at, &digits);
    if (!is_whole && line[*at] == (layout->has_decimal_commas ? ',' : '.')) {
        ++*at;
        shape->signs_and_fraction |= take_digits(line, at, &digits);
    }
    if (digits.count - 1 >= UPPER_DIGITS + LOWER_DIGITS) return false;
    if (!is_whole && (line[*at] == 'e' || line[*at] == 'E')) {
        ++*at;
        if (take_sign(line, at)) shape->signs_and_fraction |= EXPONENT_IS_NEGATIVE;
        if (take_digits(line, at, &exponent) - 1 >= EXPONENT_DIGITS) return false;
    }
    size_t upper_count = digits.count - MINIMUM(digits.count, LOWER_DIGITS);
    shape->windows[UPPER_WINDOW] = digits.places[0];
    shape->windows[LOWER_WINDOW] = digits.places[upper_count];
    gather_digits(shape, UPPER_WINDOW, &digits, 0, upper_count, WINDOW);
    gather_digits(shape, LOWER_WINDOW, &digits, upper_count, digits.count, LOWER_DIGITS);
    gather_digits(shape, LOWER_WINDOW, &exponent, 0, exponent.count, WINDOW);
    return true;
}

/* Of a line with an LF among its first LONGEST_LINE characters. */
static bool learn_shape(const TextLayout *layout, const char *line, LineShape *shape) {
    *shape = (LineShape){.signs_and_fraction = 0};
    memset(shape->shuffles, -1, sizeof shape->shuffles); /* which gathers a 0 */
    size_t at = 0;
    if (!layout->separator) take_blanks(line, &at);
    if (!learn_index(line, &at, shape, ROW_WINDOW) || !take_separator(layout, line, &at) ||
        !learn_index(line, &at, shape, COLUMN_WINDOW))
        return false;
    if (layout->value_fields && (!take_separator(layout, line, &at) || !learn_value(layout, line, &at, shape)))
        return false;
    take_blanks(line, &at);
    at += line[at] == '\r';
    for (size_t place = 0; place <= at; place++) shape->marks[place] = is_digit(line[place]) ? 0 : line[place];
    return line[at] == '\n';
}

/* ---- Gathering digits ---- */

typedef struct LineBatch {
    const char *starts[BATCH_LINES + 1];
    __m256i
        numbers[BATCH_LINES]; /* the row's two, the column's, the upper digits', the lower digits and the exponent */
    uint64_t signs_and_fractions[BATCH_LINES];
    Index coordinates[2][BATCH_LINES];
    Element values[BATCH_LINES];
} LineBatch;

TARGET_DECIMALS static ALWAYS_INLINE uint64_t bits_of(__m256i low, __m256i high) {
    return (uint32_t)_mm256_movemask_epi8(low) | (uint64_t)(uint32_t)_mm256_movemask_epi8(high) << 32;
}

/* The digits are moved to the ten lowest signed bytes. */
TARGET_DECIMALS static ALWAYS_INLINE __m256i find_marks(__m256i text) {
    return _mm256_cmpgt_epi8(_mm256_add_epi8(text, _mm256_set1_epi8(128 - '0')), _mm256_set1_epi8(INT8_MIN + 9));
}

/* Given that its marks are in the right places. _mm256_sign_epi8 clears the bytes where the shape has none. */
TARGET_DECIMALS static ALWAYS_INLINE bool has_marks_of(const LineShape *shape, __m256i low, __m256i high) {
    __m256i first = _mm256_loadu_si256((const __m256i *)shape->marks),
            second = _mm256_loadu_si256((const __m256i *)shape->marks + 1);
    __m256i differences = _mm256_sign_epi8(low ^ first, first) | _mm256_sign_epi8(high ^ second, second);
    return _mm256_testz_si256(differences, differences);
}

/* A shape lies in its slot or the neighbouring one, so that two common ones do not keep evicting each other. */
TARGET_DECIMALS static NEVER_INLINE const LineShape *find_or_learn(LineShapes *shapes, const TextLayout *layout,
                                                                   const char *line, uint64_t mark_bits, size_t slot) {
    size_t other = slot ^ 1;
    if (shapes->mark_bits[other] == mark_bits &&
        has_marks_of(&shapes->shapes[other], _mm256_loadu_si256((const __m256i *)line),
                     _mm256_loadu_si256((const __m256i *)line + 1)))
        return &shapes->shapes[other];
    LineShape learned;
    if (!learn_shape(layout, line, &learned)) return NULL;
    if (shapes->mark_bits[slot]) shapes->shapes[other] = shapes->shapes[slot];
    if (shapes->mark_bits[slot]) shapes->mark_bits[other] = shapes->mark_bits[slot];
    shapes->mark_bits[slot] = mark_bits;
    shapes->shapes[slot] = learned;
    return &shapes->shapes[slot];
}

/* Numbers of four digits, from two windows. */
TARGET_DECIMALS static ALWAYS_INLINE __m256i gather_fours(const char *line, const LineShape *shape, int window) {
    __m256i text = _mm256_loadu2_m128i((const __m128i *)(line + shape->windows[window + 1]),
                                       (const __m128i *)(line + shape->windows[window]));
    __m256i digits = _mm256_shuffle_epi8(text & _mm256_set1_epi8(0x0F),
                                         _mm256_loadu_si256((const __m256i *)shape->shuffles[window]));
    return _mm256_madd_epi16(_mm256_maddubs_epi16(digits, _mm256_set1_epi16(1 << 8 | 10)),
                             _mm256_set1_epi32(1 << 16 | 100));
}

/* From batch->starts[0], over the lines that start by `last`. Returns how many it could take. */
TARGET_DECIMALS static size_t gather_lines(LineShapes *shapes, const TextLayout *layout, const char *last,
                                           LineBatch *restrict batch) {
    const __m256i feeds = _mm256_set1_epi8('\n'), minuses = _mm256_set1_epi8('-');
    const char *line = batch->starts[0];
    size_t count = 0;
    for (; count < BATCH_LINES && line <= last; batch->starts[++count] = line) {
        __m256i low = _mm256_loadu_si256((const __m256i *)line), high = _mm256_loadu_si256((const __m256i *)line + 1);
        uint64_t feed_bits = bits_of(_mm256_cmpeq_epi8(low, feeds), _mm256_cmpeq_epi8(high, feeds));
        if (UNLIKELY(!feed_bits)) break;
        uint64_t mark_bits = bits_of(find_marks(low), find_marks(high)) & _blsmsk_u64(feed_bits);
        uint64_t minus_bits = bits_of(_mm256_cmpeq_epi8(low, minuses), _mm256_cmpeq_epi8(high, minuses)) & mark_bits;
        size_t slot = (mark_bits + 4 * minus_bits) * 0x9e3779b97f4a7c15U >> (64 - SHAPE_BITS);
        const LineShape *shape = &shapes->shapes[slot];
        if (UNLIKELY(shapes->mark_bits[slot] != mark_bits || !has_marks_of(shape, low, high)) &&
            !(shape = find_or_learn(shapes, layout, line, mark_bits, slot)))
            break;
        __m256i fours =
            _mm256_packus_epi32(gather_fours(line, shape, ROW_WINDOW), gather_fours(line, shape, COLUMN_WINDOW));
        batch->numbers[count] = _mm256_madd_epi16(fours, _mm256_set1_epi32(1 << 16 | 10000));
        batch->signs_and_fractions[count] = shape->signs_and_fraction;
        line += _tzcnt_u64(feed_bits) + 1;
    }
    for (size_t spare = count; spare % DECIMAL_LANES; spare++) {
        batch->numbers[spare] = _mm256_setzero_si256();
        batch->signs_and_fractions[spare] = 0;
    }
    return count;
}

/* ---- From digits to entries, four lines at a time. Each step marks, in `faults`, the lanes that it cannot do. ---- */

TARGET_DECIMALS static ALWAYS_INLINE __m256i join_sixteen(__m256i pairs) {
    return _mm256_mul_epu32(pairs, _mm256_set1_epi64x(100000000)) + _mm256_srli_epi64(pairs, 32);
}

TARGET_DECIMALS static ALWAYS_INLINE void convert_indices(__m256i pairs, int base, uint64_t size, Index *coordinates,
                                                          __m256i *faults) {
    __m256i indices = join_sixteen(pairs) - base;
    *faults |= indices | ((long long)size - 1 - indices);
    __m256i packed = _mm256_permutevar8x32_epi32(indices, _mm256_setr_epi32(0, 2, 4, 6, 0, 0, 0, 0));
    _mm_storeu_si128((__m128i *)coordinates, _mm256_castsi256_si128(packed));
}

/* The significand is exact as the sum of two doubles. Its scaled value is within 2^-100, so if both ends of that margin
 * round alike, the true value does too. */
TARGET_DECIMALS static ALWAYS_INLINE __m256d convert_doubles(__m256i upper, __m256i lower, __m256i signs,
                                                             __m256i *faults) {
    __m256i is_small = (signs & EXPONENT_IS_NEGATIVE) != 0;
    __m256i exponents = (_mm256_srli_epi64(lower, 32) ^ is_small) - is_small - (signs & FRACTION_BITS);
    __m256i is_far = (exponents > LARGEST_POWER_OF_TEN) | (exponents < -LARGEST_POWER_OF_TEN);
    const __m256d unit = _mm256_set1_pd(1e8);
    __m256d units = integers_to_doubles(upper), rounded = units * unit;
    __m256d rest = _mm256_fmsub_pd(units, unit, rounded) + integers_to_doubles(lower & UINT32_MAX),
            sum = rounded + rest;
    Scaled scaled = scale_by_ten(sum, rest - (sum - rounded), exponents & ~is_far);
    __m256d margin = scaled.high * 0x1p-100, value = scaled.high + (scaled.low + margin);
    *faults |= is_far | (__m256i)(value != scaled.high + (scaled.low - margin));
    return (__m256d)((__m256i)value | (signs & (long long)VALUE_IS_NEGATIVE));
}

/* Rounding twice is wrong only from a double that lies halfway between two floats. */
TARGET_DECIMALS static ALWAYS_INLINE __m128 convert_floats(__m256d values, __m256i *faults) {
    __m256d sizes = (__m256d)((__m256i)values & INT64_MAX);
    *faults |= (((__m256i)values & 0x1FFFFFFF) == 0x10000000) |
               (__m256i)((sizes > 0x1p127) | ((sizes < 0x1p-126) & (sizes != 0)));
    return _mm256_cvtpd_ps(values);
}

/* Up to 17 digits, so that the upper ones fit 32 bits. */
TARGET_DECIMALS static ALWAYS_INLINE __m256i convert_integers(__m256i upper, __m256i lower, __m256i signs,
                                                              const ValueDomain *domain, __m256i *faults) {
    __m256i is_negative = signs < 0;
    __m256i values = ((_mm256_mul_epu32(upper, _mm256_set1_epi64x(100000000)) + lower) ^ is_negative) - is_negative;
    *faults |=
        (upper > 999999999) | (values < domain->minimum) | (values > (long long)MINIMUM(domain->maximum, INT64_MAX));
    return values;
}

/* Integers become i64. Returns how many lines came before the first fault. */
TARGET_DECIMALS static size_t convert_lines(const TextLayout *layout, LineBatch *restrict batch, size_t count) {
    ValueType type = layout->values.domain.type;
    for (size_t first = 0; first < count; first += DECIMAL_LANES) {
        const __m256i *lines = batch->numbers + first;
        __m256i even[2] = {_mm256_unpacklo_epi64(lines[0], lines[1]), _mm256_unpacklo_epi64(lines[2], lines[3])};
        __m256i odd[2] = {_mm256_unpackhi_epi64(lines[0], lines[1]), _mm256_unpackhi_epi64(lines[2], lines[3])};
        __m256i faults = _mm256_setzero_si256();
        FOR_LANES(2, const __m256i *pairs = lane ? odd : even;
                  convert_indices(_mm256_permute2x128_si256(pairs[0], pairs[1], 0x20), layout->index_base,
                                  layout->shape.sizes[lane], batch->coordinates[lane] + first, &faults))
        __m256i upper = join_sixteen(_mm256_permute2x128_si256(even[0], even[1], 0x31));
        __m256i lower = _mm256_permute2x128_si256(odd[0], odd[1], 0x31);
        __m256i signs = _mm256_loadu_si256((const __m256i *)(batch->signs_and_fractions + first));
        /* An integer that may be past 2^53 is left to field.c, which checks that it is not rounded. */
        if (layout->values.domain.is_assumed)
            faults |= (upper >= (1LL << 53) / 100000000) & ((signs & FRACTION_BITS) == 0);
        if (layout->value_fields && type == VALUE_F64)
            _mm256_storeu_pd((double *)batch->values + first, convert_doubles(upper, lower, signs, &faults));
        else if (layout->value_fields && type == VALUE_F32)
            _mm_storeu_ps((float *)batch->values + first,
                          convert_floats(convert_doubles(upper, lower, signs, &faults), &faults));
        else if (layout->value_fields)
            _mm256_storeu_si256((__m256i *)((int64_t *)batch->values + first),
                                convert_integers(upper, lower, signs, &layout->values.domain, &faults));
        unsigned fault_bits = _mm256_movemask_pd((__m256d)faults);
        if (UNLIKELY(fault_bits)) return MINIMUM(count, first + _tzcnt_u32(fault_bits));
    }
    return count;
}

static void store_entries(const TextLayout *layout, const LineBatch *batch, size_t count, const EntryList *list,
                          Offset entry) {
    for (int mode = 0; mode < 2; mode++)
        memcpy((Index *)list->coordinates[layout->targets[mode]] + entry, batch->coordinates[mode],
               count * sizeof(Index));
    void *values = values_at(list->type, list->values, entry);
    if (layout->value_fields == 0)
        values_fill(list->type, values, count, layout->one);
    else if (value_kind(list->type) == VALUE_KIND_INTEGER)
        values_convert(CONVERSION_WRAPPING, VALUE_I64, batch->values, list->type, values, count);
    else
        memcpy(values, batch->values, count * value_size(list->type));
}

Offset simd_read(LineShapes *shapes, const TextLayout *layout, const char **at, const char *end, const EntryList *list,
                 Offset entry) {
    enum { REACH = LONGEST_LINE + WINDOW };
    if (end - *at < REACH) return 0;
    const Offset first = entry;
    for (size_t count = BATCH_LINES; count == BATCH_LINES; entry += count) {
        LineBatch batch;
        batch.starts[0] = *at;
        count = convert_lines(layout, &batch, gather_lines(shapes, layout, end - REACH, &batch));
        store_entries(layout, &batch, count, list, entry);
        *at = batch.starts[count];
    }
    return entry - first;
}
#else
Offset simd_read(UNUSED LineShapes *shapes, UNUSED const TextLayout *layout, UNUSED const char **at,
                 UNUSED const char *end, UNUSED const EntryList *list, UNUSED Offset entry) {
    return 0;
}
#endif

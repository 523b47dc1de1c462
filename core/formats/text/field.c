#include "core/formats/text/field.h"

#include <float.h>
#include <stdio.h>
#include <strings.h>

#include "core/numbers/decimal.h"

Text field_next(Text *line) {
    size_t begin = 0;
    while (begin < line->length && ends_field(line->data[begin])) begin++;
    size_t end = begin;
    while (end < line->length && !ends_field(line->data[end])) end++;
    Text field = {line->data + begin, end - begin};
    *line = text_drop(*line, end);
    return field;
}

size_t field_count(Text line) {
    size_t count = 0;
    while (field_next(&line).length) count++;
    return count;
}

bool field_is_word(Text field, const char *word) {
    return field.length == strlen(word) && strncasecmp(field.data, word, field.length) == 0;
}

bool field_skip_words(Text *line, const char *words) {
    Text rest = *line, wanted = text_from(words);
    for (Text word; (word = field_next(&wanted)).length;) {
        Text field = field_next(&rest);
        if (field.length != word.length || strncasecmp(field.data, word.data, word.length) != 0) return false;
    }
    *line = rest;
    return true;
}

/* ---- Numbers ---- */

typedef struct DecimalParts {
    bool is_negative, is_finite;
    bool is_fortran;  /* its exponent is written with a D, or with no letter */
    Text body;        /* all but the sign */
    Text significand; /* digits, with at most one point */
    size_t fraction_digits;
    int64_t exponent;
} DecimalParts;

static size_t skip_digits(Text *text) {
    size_t count = 0;
    while (count < text->length && is_digit(text->data[count])) count++;
    *text = text_drop(*text, count);
    return count;
}

static bool skip_one_of(Text *text, const char *characters) {
    if (text->length == 0 || text->data[0] == '\0' || !strchr(characters, text->data[0])) return false;
    *text = text_drop(*text, 1);
    return true;
}

static bool split_exponent(Text rest, bool has_point, DecimalParts *decimal) {
    decimal->is_fortran = !skip_one_of(&rest, "eE");
    bool has_letter = !decimal->is_fortran || skip_one_of(&rest, "dD");
    bool is_negative = text_starts_with(rest, "-"), has_sign = skip_one_of(&rest, "+-");
    Text digits = rest;
    if (skip_digits(&rest) == 0 || rest.length) return false;
    /* Fortran drops the letter only to make room for a third digit. */
    if (!has_letter && !(has_point && has_sign && digits.length == 3)) return false;
    const uint64_t largest = INT64_MAX / 100; /* beyond any field's length, and safe to add that to */
    uint64_t size;
    if (!decimal_parse(digits, largest, &size)) size = largest;
    decimal->exponent = is_negative ? -(int64_t)size : (int64_t)size;
    return true;
}

static FieldFault split_decimal(Text field, DecimalParts *decimal) {
    if (memchr(field.data, ',', field.length)) return FIELD_COMMA;
    *decimal = (DecimalParts){.is_negative = text_starts_with(field, "-")};
    skip_one_of(&field, "+-");
    decimal->body = field;
    if (field_is_word(field, "inf") || field_is_word(field, "infinity") || field_is_word(field, "nan")) return FIELD_OK;
    decimal->is_finite = true;
    size_t whole_digits = skip_digits(&field);
    bool has_point = skip_one_of(&field, ".");
    decimal->fraction_digits = skip_digits(&field);
    decimal->significand = text_between(decimal->body.data, field.data);
    if (whole_digits + decimal->fraction_digits == 0) return FIELD_NOT_A_NUMBER;
    return field.length == 0 || split_exponent(field, has_point, decimal) ? FIELD_OK : FIELD_NOT_A_NUMBER;
}

static bool scale_up(uint64_t *number, uint64_t power_of_ten) {
    for (; power_of_ten > 0 && *number > 0; power_of_ten--)
        if (__builtin_mul_overflow(*number, 10, number)) return false;
    return true;
}

/* Exact: no double is involved. */
static FieldFault whole_magnitude(const DecimalParts *decimal, uint64_t *magnitude) {
    if (!decimal->is_finite) return FIELD_NOT_FINITE;
    Text digits = decimal->significand;
    int64_t scale = decimal->exponent - (int64_t)decimal->fraction_digits;
    for (; digits.length && strchr("0.", digits.data[digits.length - 1]); digits.length--)
        scale += digits.data[digits.length - 1] == '0';
    *magnitude = 0;
    if (digits.length == 0) return FIELD_OK;
    if (scale < 0) return FIELD_FRACTION;
    Text whole = text_split(&digits, '.');
    uint64_t fraction = 0;
    bool fits = (whole.length == 0 || decimal_take(&whole, magnitude)) && scale_up(magnitude, digits.length) &&
                (digits.length == 0 || decimal_take(&digits, &fraction)) &&
                !__builtin_add_overflow(*magnitude, fraction, magnitude) && scale_up(magnitude, (uint64_t)scale);
    return fits ? FIELD_OK : FIELD_OUT_OF_RANGE;
}

FieldFault field_parse_size(Text field, uint64_t *size) {
    if (decimal_parse(field, MAX_EXTENT, size)) return FIELD_OK;
    DecimalParts decimal;
    FieldFault fault = split_decimal(field, &decimal);
    if (!fault) fault = whole_magnitude(&decimal, size);
    if (fault) return fault;
    if (decimal.is_negative && *size) return FIELD_NEGATIVE;
    return *size > MAX_EXTENT ? FIELD_OUT_OF_RANGE : FIELD_OK;
}

static FieldFault to_integer(const DecimalParts *decimal, const ValueDomain *domain, Element *value) {
    uint64_t magnitude;
    FieldFault fault = whole_magnitude(decimal, &magnitude);
    if (fault) return fault;
    if (magnitude > (decimal->is_negative ? 0 - (uint64_t)domain->minimum : domain->maximum)) return FIELD_OUT_OF_RANGE;
    *value = element_from_integer(domain->type, (int64_t)(decimal->is_negative ? 0 - magnitude : magnitude));
    return FIELD_OK;
}

static FieldFault to_float(const DecimalParts *decimal, ValueType type, Element *value) {
    /* No double needs more digits than this to be written out exactly. */
    enum { LONGEST_SIGNIFICAND = 1100 };
    char respelled[LONGEST_SIGNIFICAND + 1 + NUMBER_TEXT_ROOM];
    const char *begin = decimal->body.data, *end = begin + decimal->body.length;
    if (decimal->is_fortran) {
        if (decimal->significand.length > LONGEST_SIGNIFICAND) return FIELD_NOT_A_NUMBER;
        char *letter = mempcpy(respelled, begin, decimal->significand.length);
        *letter = 'e';
        begin = respelled;
        end = number_write_signed(letter + 1, decimal->exponent);
    }
    if (type == VALUE_F32) {
        number_scan_float(begin, end, &value->f32);
        if (decimal->is_negative) value->f32 = -value->f32;
    } else {
        number_scan_double(begin, end, &value->f64);
        if (decimal->is_negative) value->f64 = -value->f64;
    }
    return decimal->is_finite && isinf(type == VALUE_F32 ? value->f32 : value->f64) ? FIELD_OUT_OF_RANGE : FIELD_OK;
}

/* Whether the text is only digits, as an integer is written, and the double is another number. */
static bool is_rounded_integer(Text digits, double value) {
    Text rest = digits;
    if (fabs(value) < 0x1p53 || skip_digits(&rest) < digits.length) return false;
    while (digits.data[0] == '0') digits = text_drop(digits, 1);
    char exact[DBL_MAX_10_EXP + 2];
    snprintf(exact, sizeof exact, "%.0f", fabs(value));
    return !text_is(digits, exact);
}

FieldFault field_parse_value(Text field, const ValueDomain *domain, Element *value) {
    DecimalParts decimal;
    FieldFault fault = split_decimal(field, &decimal);
    if (fault) return fault;
    fault = domain->maximum ? to_integer(&decimal, domain, value) : to_float(&decimal, domain->type, value);
    return !fault && domain->is_assumed && is_rounded_integer(decimal.body, value->f64) ? FIELD_ROUNDED : fault;
}

static const char *const fault_texts[] = {
    [FIELD_NOT_A_NUMBER] = "is not a decimal number",
    [FIELD_COMMA] = ("has a comma, which may be a decimal mark, a thousands mark or a separator; write a decimal "
                     "point, and put blanks between columns"),
    [FIELD_FRACTION] = "has a fraction",
    [FIELD_NOT_FINITE] = "is not finite",
    [FIELD_OUT_OF_RANGE] = "is out of range",
    [FIELD_NEGATIVE] = "is negative",
};

Status field_refuse_size(const Input *input, Place place, FieldFault fault, Text field, const char *what) {
    return task_fail(input->task, STATUS_INVALID, place, "the %s %s %s%s", what, quote(field).text, fault_texts[fault],
                     fault == FIELD_OUT_OF_RANGE ? ": the limit is 2^60" : "");
}

Status field_refuse_value(const Input *input, Place place, FieldFault fault, Text field, const ValueDomain *domain) {
    const char *prefix = input_prefix(input);
    if (fault == FIELD_NOT_A_NUMBER || fault == FIELD_COMMA)
        return field_refuse_size(input, place, fault, field, "value");
    if (fault == FIELD_ROUNDED)
        return task_fail(input->task, STATUS_INVALID, place,
                         "the value %s has more digits than f64 holds, and the file names no type; set %stype=i64 to "
                         "keep whole numbers exact, or %stype=f64 to round them",
                         quote(field).text, prefix, prefix);
    if (domain->type == VALUE_F64 || domain->type == VALUE_C128)
        return task_fail(input->task, STATUS_INVALID, place, "the value %s %s, and the type is %s", quote(field).text,
                         fault_texts[fault], domain->name);
    return task_fail(input->task, STATUS_INVALID, place,
                     "the value %s %s, and the type is %s%s; set %stype=f64 to read it as floating point",
                     quote(field).text, fault_texts[fault], domain->maximum ? "integer " : "", domain->name, prefix);
}

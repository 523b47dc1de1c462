#include "core/formats/text/field.h"

#include <math.h>
#include <stdio.h>
#include <strings.h>

#include "core/numbers/number_text.h"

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

Quoted quote(Text text) {
    enum { SHOWN = 100 };
    Quoted quoted = {"'"};
    size_t length = 1;
    for (size_t index = 0; index < MINIMUM(text.length, SHOWN); index++) {
        unsigned char byte = text.data[index] == '\t' ? ' ' : text.data[index];
        length += snprintf(quoted.text + length, sizeof quoted.text - length,
                           byte >= ' ' && byte <= '~' ? "%c" : "\\x%02X", byte);
    }
    snprintf(quoted.text + length, sizeof quoted.text - length, "%s'", text.length > SHOWN ? "..." : "");
    return quoted;
}

void quote_into_list(char *list, size_t capacity, Text text) {
    size_t length = strlen(list);
    if (length && list[length - 1] == '.') return;
    Quoted quoted = quote(text);
    bool fits = length + strlen(quoted.text) + 2 * sizeof ", ..." <= capacity;
    snprintf(list + length, capacity - length, "%s%s", length ? ", " : "", fits ? quoted.text : "...");
}

/* ---- Domains ---- */

/* The first rows are the value types themselves, in their order. */
static const Domain domains[] = {
    [VALUE_I8] = {"int8_t", VALUE_I8, INT8_MIN, INT8_MAX},
    [VALUE_I32] = {"int32_t", VALUE_I32, INT32_MIN, INT32_MAX},
    [VALUE_I64] = {"int64_t", VALUE_I64, INT64_MIN, INT64_MAX},
    [VALUE_U64] = {"uint64_t", VALUE_U64, 0, UINT64_MAX},
    [VALUE_F32] = {"float", VALUE_F32},
    [VALUE_F64] = {"double", VALUE_F64},
    [VALUE_C128] = {"double complex", VALUE_C128},
    {"float complex", VALUE_C128},
    {"bool", VALUE_I8, 0, 1},
    {"int16_t", VALUE_I32, INT16_MIN, INT16_MAX},
    {"uint8_t", VALUE_I32, 0, UINT8_MAX},
    {"uint16_t", VALUE_I32, 0, UINT16_MAX},
    {"uint32_t", VALUE_I64, 0, UINT32_MAX},
};

Domain domain_of_type(ValueType type) {
    Domain domain = domains[type];
    domain.name = value_type_name(type);
    return domain;
}

bool domain_from_c_name(Text name, Domain *domain) {
    for (size_t index = 0; index < COUNT_OF(domains); index++) {
        Text rest = name;
        if (!field_skip_words(&rest, domains[index].name) || field_count(rest)) continue;
        *domain = domains[index];
        return true;
    }
    return false;
}

const char *domain_c_name(ValueType type) {
    return type == VALUE_I64 || type == VALUE_F64 || type == VALUE_C128 ? NULL : domains[type].name;
}

/* ---- Numbers ---- */

typedef struct Decimal {
    bool is_negative, is_finite;
    bool is_fortran;  /* its exponent is written with a D, or with no letter */
    Text body;        /* all but the sign */
    Text significand; /* digits, with at most one point */
    size_t fraction_digits;
    int64_t exponent;
} Decimal;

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

static bool split_exponent(Text rest, bool has_point, Decimal *decimal) {
    decimal->is_fortran = !skip_one_of(&rest, "eE");
    bool has_letter = !decimal->is_fortran || skip_one_of(&rest, "dD");
    bool is_negative = text_starts_with(rest, "-"), has_sign = skip_one_of(&rest, "+-");
    Text digits = rest;
    if (skip_digits(&rest) == 0 || rest.length) return false;
    /* Fortran drops the letter only to make room for a third digit. */
    if (!has_letter && !(has_point && has_sign && digits.length == 3)) return false;
    for (size_t index = 0; index < digits.length; index++)
        decimal->exponent = MINIMUM(decimal->exponent * 10 + (digits.data[index] - '0'), INT64_MAX / 100);
    if (is_negative) decimal->exponent = -decimal->exponent;
    return true;
}

static FieldFault split_decimal(Text field, Decimal *decimal) {
    if (memchr(field.data, ',', field.length)) return FIELD_COMMA;
    *decimal = (Decimal){.is_negative = text_starts_with(field, "-")};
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

/* Exact: no double is involved. */
static FieldFault whole_magnitude(const Decimal *decimal, uint64_t *magnitude) {
    if (!decimal->is_finite) return FIELD_NOT_FINITE;
    Text digits = decimal->significand;
    int64_t scale = decimal->exponent - (int64_t)decimal->fraction_digits;
    for (; digits.length && strchr("0.", digits.data[digits.length - 1]); digits.length--)
        scale += digits.data[digits.length - 1] == '0';
    *magnitude = 0;
    if (digits.length == 0) return FIELD_OK;
    if (scale < 0) return FIELD_FRACTION;
    for (size_t index = 0; index < digits.length; index++)
        if (digits.data[index] != '.' && (__builtin_mul_overflow(*magnitude, 10, magnitude) ||
                                          __builtin_add_overflow(*magnitude, digits.data[index] - '0', magnitude)))
            return FIELD_OUT_OF_RANGE;
    for (; scale > 0; scale--)
        if (__builtin_mul_overflow(*magnitude, 10, magnitude)) return FIELD_OUT_OF_RANGE;
    return FIELD_OK;
}

FieldFault field_parse_size(Text field, uint64_t *size) {
    Decimal decimal;
    FieldFault fault = split_decimal(field, &decimal);
    if (!fault) fault = whole_magnitude(&decimal, size);
    if (fault) return fault;
    if (decimal.is_negative && *size) return FIELD_NEGATIVE;
    return *size > MAX_EXTENT ? FIELD_OUT_OF_RANGE : FIELD_OK;
}

static FieldFault to_integer(const Decimal *decimal, const Domain *domain, Element *value) {
    uint64_t magnitude;
    FieldFault fault = whole_magnitude(decimal, &magnitude);
    if (fault) return fault;
    if (magnitude > (decimal->is_negative ? 0 - (uint64_t)domain->minimum : domain->maximum)) return FIELD_OUT_OF_RANGE;
    *value = element_from_integer(domain->type, (int64_t)(decimal->is_negative ? 0 - magnitude : magnitude));
    return FIELD_OK;
}

static FieldFault to_float(const Decimal *decimal, ValueType type, Element *value) {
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

FieldFault field_parse_value(Text field, const Domain *domain, Element *value) {
    Decimal decimal;
    FieldFault fault = split_decimal(field, &decimal);
    if (fault) return fault;
    return domain->maximum ? to_integer(&decimal, domain, value) : to_float(&decimal, domain->type, value);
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

Status field_refuse_size(Task *task, Place place, FieldFault fault, Text field, const char *what) {
    return task_fail(task, STATUS_INVALID, place, "the %s %s %s%s", what, quote(field).text, fault_texts[fault],
                     fault == FIELD_OUT_OF_RANGE ? ": the limit is 2^60" : "");
}

Status field_refuse_value(Task *task, Place place, FieldFault fault, Text field, const Domain *domain) {
    if (fault == FIELD_NOT_A_NUMBER || fault == FIELD_COMMA)
        return field_refuse_size(task, place, fault, field, "value");
    bool would_widen = domain->type != VALUE_F64 && domain->type != VALUE_C128;
    return task_fail(task, STATUS_INVALID, place, "the value %s %s, and the type is %s%s%s", quote(field).text,
                     fault_texts[fault], domain->maximum ? "integer " : "", domain->name,
                     would_widen ? "; set type=f64 on the operand to read it as floating point" : "");
}

/* The blank-separated fields of a text line, and the numbers in them. A number is its whole field. */
#pragma once

#include "core/formats/common/options.h"

static inline bool is_line_end(char character) { return character == '\n' || character == '\r'; }
static inline bool is_blank(char character) {
    return character == ' ' || character == '\t' || character == '\v' || character == '\f';
}
static inline bool ends_field(char character) { return character == ' ' || (unsigned char)(character - '\t') <= 4; }
static inline bool is_digit(char character) { return (unsigned char)(character - '0') <= 9; }

/* Takes the first field off the line; empty when there is none. */
Text field_next(Text *line);
size_t field_count(Text line);
bool field_is_word(Text field, const char *word); /* in any letter case */
/* Takes the fields of `words` off the line, if it starts with them all, in any letter case. */
bool field_skip_words(Text *line, const char *words);

typedef enum FieldFault {
    FIELD_OK,
    FIELD_NOT_A_NUMBER,
    FIELD_COMMA,
    FIELD_FRACTION,
    FIELD_NOT_FINITE,
    FIELD_OUT_OF_RANGE,
    FIELD_NEGATIVE,
    FIELD_ROUNDED,
} FieldFault;

/* A whole number from 0 to MAX_EXTENT, in any spelling: 3, +3, 3.0, 3e0. */
FieldFault field_parse_size(Text field, uint64_t *size);
/* For a complex domain it reads one part, into value->f64. */
FieldFault field_parse_value(Text field, const ValueDomain *domain, Element *value);

/* The error for a fault. `what` says what the size is: "index", "entry count". */
Status field_refuse_size(const Input *input, Place place, FieldFault fault, Text field, const char *what);
Status field_refuse_value(const Input *input, Place place, FieldFault fault, Text field, const ValueDomain *domain);

/* A row's format string, compiled to a list of elements that the parser and the printer both walk. */
#pragma once

#include "core/ir/schema.h"
#include "core/ir/syntax/parser.h"

typedef enum ElementKind {
    ELEMENT_LITERAL,
    ELEMENT_WHITESPACE,
    ELEMENT_OPERANDS,
    ELEMENT_PROPERTY,
    ELEMENT_REGIONS,
    ELEMENT_SUCCESSORS,
    ELEMENT_TYPES,
    ELEMENT_FUNCTIONAL_TYPE,
    ELEMENT_ATTRIBUTES,
    ELEMENT_ATTRIBUTES_WITH_KEYWORD,
    ELEMENT_OPTIONAL,
} ElementKind;

enum { EVERY_GROUP = MAX_GROUPS }; /* as a part's index: `operands`, `results`, `regions` or `successors` */

typedef struct FormatElement {
    ElementKind kind;
    bool space_before;
    Part part, second_part; /* a region's or successor's number is part.index */
    uint8_t length, anchor; /* of an optional group: how many elements follow inside it, and which of them decides */
    TokenKind token;        /* of a literal */
    Text text;
} FormatElement;

typedef struct OperationFormat {
    const FormatElement *elements, *end;
    unsigned printed_properties; /* a bit for each that attr-dict leaves out */
} OperationFormat;

/* Escapes with STATUS_INTERNAL if the format does not fit its row. */
const OperationFormat *format_compile(Context *context, const Schema *schema);

static inline const OperationFormat *format_of(Context *context, Schema *schema) {
    return LIKELY(schema->format) ? schema->format : (schema->format = format_compile(context, schema));
}

void format_parse(Parser *parser, OperationState *state);
void format_print(Printer *printer, const Operation *op);

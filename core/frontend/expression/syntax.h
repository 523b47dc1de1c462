/* The syntax of expressions: a subset of Python's. Parsing fails by escaping. */
#pragma once

#include "core/frontend/language.h"
#include "core/ir/context.h"
#include "core/sparse/value.h"

/* Of type i64, f64 or c128. */
typedef struct Number {
    ValueType type;
    Element value;
} Number;

typedef enum SyntaxKind {
    SYNTAX_NUMBER,
    SYNTAX_STRING,
    SYNTAX_NAME,
    SYNTAX_ELLIPSIS,
    SYNTAX_UNARY,
    SYNTAX_BINARY,
    SYNTAX_ATTRIBUTE,
    SYNTAX_CALL,  /* a method's object is its first argument */
    SYNTAX_INDEX, /* what is indexed, then each index */
    SYNTAX_SLICE, /* start, stop and step, of which any may be NULL */
    SYNTAX_LIST,
    SYNTAX_TUPLE,
    SYNTAX_BINDING, /* `name = value`: a statement, or an argument */
    SYNTAX_PROGRAM,
} SyntaxKind;

typedef struct Syntax {
    SyntaxKind kind;
    uint32_t depth;
    Location location;
    Text text; /* a name, an operator, or a string without its quotes and escapes */
    Number number;
    LIST_OF(struct Syntax *) parts;
} Syntax;

/* Of the context's source. */
const Syntax *syntax_parse(Context *context);
/* Whether the text is one number, perhaps with a sign and a real part before an imaginary one. */
bool number_from_text(Text text, Number *number);

#define TOO_DEEP_MESSAGE "more than %d operations each use the one before; store a part, and go on from it"

/* How much of a name or a string an error repeats, as the arguments of "%.*s". */
#define QUOTED_NAME(text) (int)MINIMUM((text).length, 80), (text).data

/* What others need to know of the expression language: its limits, its names and its functions. */
#pragma once

#include "core/support/text.h"

enum {
    MAX_EXPRESSION_LENGTH = 1 << 20, /* in bytes, which leaves room for long lists of indices */
    MAX_EXPRESSION_NESTING = 200,    /* of brackets and signs */
    MAX_EXPRESSION_DEPTH = 2000,     /* of operations that each use the one before */
    MAX_EXPRESSION_PARTS = 20000,    /* operations, once functions are spelled out */
    MAX_EXPRESSION_OPERANDS = 64,
    MAX_OPERAND_NAME_LENGTH = 64, /* as a parameter */
};

/* Whether an operand can be called this. */
bool language_is_name(Text name);
/* False if the expression certainly does not use the name. */
bool language_mentions(Text expression, Text name);

typedef struct FunctionDescription {
    const char *name;
    const char *parameters; /* as Python writes them: "a, axis=None, keepdims=False" */
    const char *summary;
} FunctionDescription;

/* NULL past the last. */
const FunctionDescription *language_function_at(size_t index);

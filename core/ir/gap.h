/* Something in a request that the built-in optimizer does not wholly know. */
#pragma once

#include "core/support/compiler.h"

typedef enum GapKind {
    GAP_NONE,
    GAP_DIALECT,
    GAP_OPERATION,
    GAP_PATTERNS, /* an op that we read, but rewrite less than upstream does */
    GAP_TYPE,
    GAP_ATTRIBUTE,
    GAP_PASS,
    GAP_OPTION, /* of a pass that we have */
    GAP_FLAG,
    GAP_BYTECODE,
    GAP_DIAGNOSTIC,      /* the input expects other words than ours */
    GAP_UNKNOWN_DIALECT, /* unlike the others, upstream does not know it either */
} GapKind;

typedef struct Gap {
    GapKind kind;
    const char *name; /* from a fixed table and never from the request, so that it can label a metric */
    bool is_fatal;    /* the built-in optimizer cannot go on without it */
} Gap;

/* What the work has to tell its user. One thread at a time. All zeros is an empty list. */
#pragma once

#include "core/support/buffer.h"

/* A note explains the diagnostic before it. A remark on an input reaches the user as a Sinter-Note. */
typedef enum Severity { SEVERITY_ERROR, SEVERITY_WARNING, SEVERITY_REMARK, SEVERITY_NOTE } Severity;

/* Any part may be missing: empty text, or a line or column of 0. For a matrix, `file` is the operand's name. */
typedef struct Place {
    Text file;
    uint64_t line, column;
    Text source_line;
} Place;
#define NO_PLACE ((Place){0})

typedef struct Diagnostic {
    Severity severity;
    Place place;  /* owned; each text also ends in a NUL, and a long source line is cut to the column's surroundings */
    size_t caret; /* where in place.source_line the column is */
    const char *message;
    struct Diagnostic *next;
} Diagnostic;

/* Kept outside the budget, so that running out of it can be reported; bounded instead by these limits. */
enum { MAX_DIAGNOSTICS = 10000, MAX_DIAGNOSTIC_MESSAGE = 4096, MAX_DIAGNOSTIC_SOURCE = 512 };
#define MAX_DIAGNOSTICS_BYTES (2 * MEBIBYTE)

typedef struct Diagnostics {
    Diagnostic *first, *last;
    size_t count, error_count, bytes;
    size_t dropped; /* past the limits; the first error is always kept */
} Diagnostics;

void diagnostics_add(Diagnostics *diagnostics, Severity severity, Place place, const char *format, ...)
    PRINTF_LIKE(4, 5);
void diagnostics_add_list(Diagnostics *diagnostics, Severity severity, Place place, const char *format,
                          va_list arguments) PRINTF_LIKE(4, 0);
const Diagnostic *diagnostics_first_error(const Diagnostics *diagnostics);
/* Forgets all but the first `count`, as when a failure has been got round. */
void diagnostics_truncate(Diagnostics *diagnostics, size_t count);
/* Moves all of `later` to the end. */
void diagnostics_append(Diagnostics *diagnostics, Diagnostics *later);
void diagnostics_clear(Diagnostics *diagnostics);

const char *severity_name(Severity severity);
/* As a compiler prints it: "file:line:column: error: message", the source line and a caret. */
void diagnostic_render(const Diagnostic *diagnostic, Buffer *output);

/* The cells of a table's rows. Quoting is libcsv's work. */
#pragma once

#include "core/formats/text/lines.h"

/* As a separator: any run of spaces and tabs. */
#define SEPARATOR_BLANKS ' '
/* So a quote that is never closed is reported where it opens, without reading on to the end. */
#define LONGEST_ROW (256 * KIBIBYTE)

typedef enum CellFault { CELL_OK, CELL_UNCLOSED, CELL_AFTER_QUOTE, CELL_NO_MEMORY } CellFault;

typedef struct CellScanner {
    const char *at, *end;
    char separator;
    Buffer *unquoted; /* holds the text of quoted cells, and never moves once it has one */
    CellFault fault;  /* `at` is then the start of the cell */
} CellScanner;

static inline bool is_comment_mark(char character) { return character == '#' || character == '%'; }

static inline bool is_padding(char character, char separator) {
    return is_blank(character) && (character != separator || separator == SEPARATOR_BLANKS);
}

/* For a scanner that stands on a quote. Leaves it on the separator or line end after the cell. */
Text scan_quoted_cell(CellScanner *scanner);

/* Takes a cell, without the blanks around it, and returns whether the row has another. If not, the scanner stands at
 * the start of the next line, unless it has a fault. */
static ALWAYS_INLINE bool scan_cell(CellScanner *scanner, Text *cell) {
    const char *at = scanner->at, *end = scanner->end;
    const char separator = scanner->separator, other = separator == SEPARATOR_BLANKS ? '\t' : separator;
    while (at < end && is_padding(*at, separator)) at++;
    if (at < end && *at == '"') {
        scanner->at = at;
        *cell = scan_quoted_cell(scanner);
        if (scanner->fault) return false;
        at = scanner->at;
    } else {
        const char *begin = at;
        while (at < end && *at != separator && (*at > '\r' || (*at != other && !is_line_end(*at)))) at++;
        *cell = text_between(begin, at);
        while (cell->length && is_blank(begin[cell->length - 1])) cell->length--;
    }
    scanner->at = at + (at < end);
    if (at + 1 < end && at[0] == '\r' && at[1] == '\n') scanner->at++;
    return at < end && !is_line_end(*at);
}

/* A label as a cell: quoted if it must be, and behind an apostrophe if a spreadsheet would take it for a formula. */
void append_label_cell(Buffer *output, Text label);
/* The label that a cell stands for: without such an apostrophe. */
Text label_of_cell(Text cell);

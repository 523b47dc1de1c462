#include "core/formats/table/cells.h"

#include <csv.h>

static bool is_one_of(char character, const char *characters) { return character && strchr(characters, character); }

static void note_length(UNUSED void *data, size_t length, void *found) { *(size_t *)found = length; }

/* libcsv does not say where a cell ended, so it is fed up to each place where one could. */
Text scan_quoted_cell(CellScanner *scanner) {
    Buffer *unquoted = scanner->unquoted;
    if (unquoted->length == 0 && !buffer_reserve(unquoted, (size_t)(scanner->end - scanner->at) + 2)) {
        scanner->fault = CELL_NO_MEMORY;
        return TEXT("");
    }
    struct csv_parser parser;
    csv_init(&parser, CSV_STRICT);
    /* With room for all the rest, it allocates nothing outside the budget. */
    parser.entry_buf = (unsigned char *)unquoted->data + unquoted->length;
    parser.entry_size = unquoted->capacity - unquoted->length;
    const char other = scanner->separator == SEPARATOR_BLANKS ? '\t' : scanner->separator;
    size_t length = SIZE_MAX;
    for (const char *piece = scanner->at, *at = piece;; piece = ++at) {
        while (at < scanner->end && *at != scanner->separator && *at != other && !is_line_end(*at)) at++;
        bool is_last = at == scanner->end;
        csv_set_delim(&parser, !is_last && *at == other ? other : scanner->separator);
        csv_parse(&parser, piece, (size_t)(at - piece) + !is_last, note_length, NULL, &length);
        if (is_last && !csv_error(&parser)) csv_parse(&parser, "\n", 1, note_length, NULL, &length);
        if (length != SIZE_MAX) {
            scanner->at = at;
            unquoted->length += length;
            return (Text){(const char *)parser.entry_buf, length};
        }
        if (!csv_error(&parser) && !is_last) continue;
        scanner->fault = csv_error(&parser) ? CELL_AFTER_QUOTE : CELL_UNCLOSED;
        return TEXT("");
    }
}

/* A label that already starts with apostrophes gets one more, so that taking one off always gives it back. */
static bool needs_apostrophe(Text label) {
    size_t first = 0, digits = 1;
    while (first < label.length && is_one_of(label.data[first], "' ")) first++;
    while (digits < label.length && is_digit(label.data[digits])) digits++;
    bool is_negative_number = digits > 1 && digits == label.length && label.data[0] == '-';
    return first < label.length && is_one_of(label.data[first], "=+-@\t\r\n") && !is_negative_number;
}

Text label_of_cell(Text cell) {
    return cell.data[0] == '\'' && needs_apostrophe(text_drop(cell, 1)) ? text_drop(cell, 1) : cell;
}

/* Also at semicolons and tabs, where a spreadsheet may split. */
static bool needs_quotes(Text label) {
    for (size_t at = 0; at < label.length; at++)
        if (label.data[at] <= ';' && is_one_of(label.data[at], ",;\"\t\r\n")) return true;
    return label.length == 0 || is_blank(label.data[0]) || is_blank(label.data[label.length - 1]) ||
           is_comment_mark(label.data[0]);
}

void append_label_cell(Buffer *output, Text label) {
    size_t room = 2 * label.length + 2, apostrophes = needs_apostrophe(label);
    if (!buffer_reserve(output, apostrophes + room)) return;
    char *cell = output->data + output->length;
    output->length += apostrophes;
    if (needs_quotes(label)) {
        output->length += csv_write(cell + apostrophes, room, label.data, label.length);
        if (apostrophes) memcpy(cell, (char[]){'"', '\''}, 2);
    } else {
        if (apostrophes) *cell = '\'';
        buffer_append_text(output, label);
    }
}

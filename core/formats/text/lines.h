/* An input as numbered lines. A line ends in LF, CRLF or CR. */
#pragma once

#include "core/formats/text/field.h"

typedef struct Lines {
    Input *input;
    uint64_t passed; /* line ends before the window */
} Lines;

/* `text` must not end between a CR and its LF. */
size_t count_line_ends(Text text);
/* Just past the first line end at or after `offset`, or the text's length. */
size_t next_line_offset(Text text, size_t offset);

/* Whole lines from the window's start: about `wanted` bytes, and empty only at the end. The window may move. */
Status lines_view(Lines *lines, size_t wanted, Text *view);
/* The next `count` lines that are not blank and do not start with `comment` (0 for none), trimmed; empty ones past the
 * end. They stay unread. The window may move. */
Status lines_peek(Lines *lines, char comment, Text *found, int count);

/* Consumes all up to the end of a text in the window. */
void lines_skip_past(Lines *lines, Text text);
/* The same for `length` bytes whose line ends have been counted. */
void lines_skip_counted(Lines *lines, size_t length, size_t line_ends);

/* The line and column of a byte in the window. */
Place lines_place(const Lines *lines, const char *at);
/* Returns STATUS_INVALID, with an error at the start of a text in the window. */
#define lines_refuse(lines, text, ...)                                                                                 \
    task_fail((lines)->input->task, STATUS_INVALID, lines_place(lines, (text).data), __VA_ARGS__)

/* Reads one size from each of the first `count` fields of a text in the window. `what` names them in an error. */
Status lines_read_sizes(const Lines *lines, Text line, const char *what, uint64_t *sizes, int count);

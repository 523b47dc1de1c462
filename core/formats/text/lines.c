#include "core/formats/text/lines.h"

#include "core/sparse/parallel.h"

typedef signed char Bytes __attribute__((vector_size(16)));

size_t count_line_ends(Text text) {
    size_t count = 0, index = 0;
    while (index + sizeof(Bytes) < text.length) {
        Bytes lanes = {0};
        for (int round = 0; round < INT8_MAX && index + sizeof(Bytes) < text.length; round++, index += sizeof(Bytes)) {
            Bytes here, next;
            memcpy(&here, text.data + index, sizeof here);
            memcpy(&next, text.data + index + 1, sizeof next);
            lanes -= (here == '\n') | ((here == '\r') & (next != '\n'));
        }
        for (size_t lane = 0; lane < sizeof lanes; lane++) count += lanes[lane];
    }
    for (; index < text.length; index++) {
        bool precedes_feed = index + 1 < text.length && text.data[index + 1] == '\n';
        count += text.data[index] == '\n' || (text.data[index] == '\r' && !precedes_feed);
    }
    return count;
}

size_t next_line_offset(Text text, size_t offset) {
    while (offset < text.length && !is_line_end(text.data[offset])) offset++;
    if (offset >= text.length) return text.length;
    return offset + (text_starts_with(text_drop(text, offset), "\r\n") ? 2 : 1);
}

Status lines_view(Lines *lines, size_t wanted, Text *view) {
    Input *input = lines->input;
    for (;; wanted *= 2) {
        TRY(task_check(input->task));
        /* One byte more shows whether a CR has its LF. */
        TRY(input_fill(input, wanted + 1));
        *view = input->window;
        if (view->length <= wanted) return STATUS_OK;
        const char *last = memrchr(view->data, '\n', wanted);
        if (!last) last = memrchr(view->data, '\r', wanted);
        if (!last) continue;
        view->length = next_line_offset(*view, (size_t)(last - view->data));
        return STATUS_OK;
    }
}

Status lines_peek(Lines *lines, char comment, Text *found, int count) {
    for (size_t wanted = 256;; wanted *= 2) {
        Text view;
        TRY(lines_view(lines, wanted, &view));
        bool is_all = lines->input->is_complete && view.length == lines->input->window.length;
        int known = 0;
        for (size_t scanned = 1; known < count && view.length; scanned++) {
            if (scanned % LIGHT_GRAIN == 0) TRY(task_check(lines->input->task));
            Text line = {view.data, next_line_offset(view, 0)};
            view = text_drop(view, line.length);
            while (line.length && ends_field(line.data[0])) line = text_drop(line, 1);
            while (line.length && ends_field(line.data[line.length - 1])) line.length--;
            if (line.length && !(comment && line.data[0] == comment)) found[known++] = line;
        }
        if (known == 0 && !is_all) {
            /* Nothing here need be kept, however much of it there is. */
            lines_skip_past(lines, view);
            wanted = MINIMUM(wanted, INPUT_BLOCK);
        }
        if (known < count && !is_all) continue;
        while (known < count) found[known++] = view;
        return STATUS_OK;
    }
}

void lines_skip_counted(Lines *lines, size_t length, size_t line_ends) {
    lines->passed += line_ends;
    input_consume(lines->input, length);
}

void lines_skip_past(Lines *lines, Text text) {
    Text skipped = text_between(lines->input->window.data, text.data + text.length);
    lines_skip_counted(lines, skipped.length, count_line_ends(skipped));
}

Place lines_place(const Lines *lines, const char *at) {
    Text window = lines->input->window;
    const char *begin = at, *end = at;
    while (begin > window.data && !is_line_end(begin[-1])) begin--;
    while (end < window.data + window.length && !is_line_end(*end)) end++;
    uint64_t line = lines->passed + count_line_ends(text_between(window.data, begin)) + 1;
    return (Place){lines->input->file->operand, line, (uint64_t)(at - begin) + 1, text_between(begin, end)};
}

Status lines_read_sizes(const Lines *lines, Text line, const char *what, uint64_t *sizes, int count) {
    for (int index = 0; index < count; index++) {
        Text field = field_next(&line);
        FieldFault fault = field_parse_size(field, &sizes[index]);
        if (fault) return field_refuse_size(lines->input, lines_place(lines, field.data), fault, field, what);
    }
    return STATUS_OK;
}

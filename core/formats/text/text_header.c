#include "core/formats/text/text_header.h"

Status read_sizes(Lines *lines, Text line, const char *what, uint64_t *sizes, int count) {
    for (int index = 0; index < count; index++) {
        Text field = field_next(&line);
        FieldFault fault = field_parse_size(field, &sizes[index]);
        if (fault) return field_refuse_size(lines->input->task, lines_place(lines, field.data), fault, field, what);
    }
    return STATUS_OK;
}

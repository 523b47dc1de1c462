/* A header, and a row for each entry: its labels, or else its positions from 0, and then its value. */
#include "core/formats/table/table.h"
#include "core/formats/table/table_header.h"
#include "core/numbers/number_text.h"

typedef struct TableWriter {
    const Contents *contents;
    Output output;
    Buffer header; /* held back until the first rows, so that a refusal comes before any output */
} TableWriter;

static void append_id(const Contents *contents, int mode, uint64_t coordinate, Buffer *bytes) {
    if (contents->labels && labels_exist(&contents->labels[mode]))
        append_label_cell(bytes, labels_at(&contents->labels[mode], coordinate));
    else if (buffer_reserve(bytes, NUMBER_TEXT_ROOM))
        bytes->length = (size_t)(number_write_unsigned(bytes->data + bytes->length, coordinate) - bytes->data);
    buffer_append_character(bytes, ',');
}

/* A complex value is one cell, 1+2j, as pandas has it. */
static char *write_value(char *at, ValueType type, Element value) {
    switch (type) {
    case VALUE_I8: return number_write_signed(at, value.i8);
    case VALUE_I32: return number_write_signed(at, value.i32);
    case VALUE_I64: return number_write_signed(at, value.i64);
    case VALUE_U64: return number_write_unsigned(at, value.u64);
    case VALUE_F32: return number_write_float(at, value.f32);
    case VALUE_F64: return number_write_double(at, value.f64);
    default:
        at = number_write_double(at, value.c128.real);
        if (!__builtin_signbit(value.c128.imaginary) || __builtin_isnan(value.c128.imaginary)) *at++ = '+';
        return stpcpy(number_write_double(at, value.c128.imaginary), "j");
    }
}

static void format_rows(const void *context, const Run *run, Buffer *bytes) {
    const Contents *contents = ((const TableWriter *)context)->contents;
    const RowBlock *block = run->rows;
    int order = contents->shape.order;
    Index row = 0;
    for (Offset entry = run->begin; entry < run->end; entry++) {
        if (block) {
            while (block->row_start[row + 1] <= entry) row++;
            if (order == 2) append_id(contents, 0, axis_coordinate(block->rows, block->first_row + row), bytes);
            append_id(contents, order - 1, axis_coordinate(block->columns, block->indices[entry]), bytes);
        }
        for (int mode = 0; !block && mode < order; mode++)
            append_id(contents, mode, entry_list_coordinate(run->list, mode, entry), bytes);
        if (!buffer_reserve(bytes, (size_t)2 * NUMBER_TEXT_ROOM)) return;
        char *end = write_value(bytes->data + bytes->length, contents->type,
                                element_load(contents->type, block ? block->values : run->list->values, entry));
        *end++ = '\n';
        bytes->length = (size_t)(end - bytes->data);
    }
}

static Status deliver(void *context, Text bytes) {
    TableWriter *writer = context;
    TRY(output_write(writer->output, writer->header.data, writer->header.length));
    writer->header.length = 0;
    return output_write(writer->output, bytes.data, bytes.length);
}

Status write_table(Task *task, const Contents *contents, Output output) {
    TableWriter writer = {contents, output, {.budget = &task->budget}};
    int order = contents->shape.order;
    if (order == 1) buffer_append_string(&writer.header, VECTOR_INDEX_NAME ",");
    if (order == 2) buffer_append_string(&writer.header, "from,to,");
    for (int mode = 0; order > 2 && mode < order; mode++) buffer_format(&writer.header, VECTOR_INDEX_NAME "%d,", mode);
    buffer_append_string(&writer.header, VALUE_NAME "\n");
    Status status = writer.header.failed
                        ? task_fail_memory(task)
                        : write_runs(task, contents, UNCOUNTED, &(RunWriter){&writer, format_rows, deliver});
    if (status == STATUS_OK) status = deliver(&writer, TEXT(""));
    buffer_free(&writer.header);
    return status;
}

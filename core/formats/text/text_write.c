/* .mtx, .tns and JSON: a header, a line for each entry, and a footer. */
#include "core/formats/text/text_write.h"

#include <inttypes.h>

#include "core/formats/text/simd_write.h"
#include "core/formats/text/text_header.h"
#include "core/numbers/number_text.h"

typedef struct TextWriter {
    const Contents *contents;
    bool is_json, uses_simd;
    Output output;
    Buffer header; /* held back until the first entries, so that a refusal comes before any output */
    bool has_begun;
} TextWriter;

/* ---- Entries ---- */

/* A JSON entry begins with the comma that parts it from the one before; the first one's is dropped on delivery. */
#define JSON_OPENING ",\n["

/* Numbers become text a batch at a time, each in a slot of its own, and only then are joined into lines. Written
 * straight into its line, each would have to wait for the length of the one before. */
typedef struct NumberTexts {
    size_t count;
    NumberText values[2 * NUMBER_BATCH]; /* a complex value takes two */
    NumberText indices[NUMBER_BATCH];
} NumberTexts;

static void quote_if_not_finite(NumberText *number) {
    if (is_digit(number->text[number->length - 1])) return;
    memmove(number->text + 1, number->text, number->length);
    number->text[0] = number->text[number->length + 1] = '"';
    number->length += 2;
}

static void format_values(NumberTexts *batch, ValueType type, const void *values, bool is_json) {
    size_t count = batch->count;
    NumberText *texts = batch->values;
    if (type == VALUE_F32) {
        number_write_floats(texts, values, count);
    } else if (type == VALUE_U64) {
        number_write_unsigneds(texts, values, count);
    } else if (value_kind(type) == VALUE_KIND_INTEGER) {
        int64_t integers[NUMBER_BATCH];
        values_convert(CONVERSION_WRAPPING, type, values, VALUE_I64, integers, count);
        for (size_t index = 0; index < count; index++)
            texts[index].length = (size_t)(number_write_signed(texts[index].text, integers[index]) - texts[index].text);
    } else {
        number_write_doubles(texts, values, count);
        if (type == VALUE_C128) number_write_doubles(texts + count, (const double *)values + count, count);
    }
    for (size_t index = 0; is_json && index < (type == VALUE_C128 ? 2 * count : count); index++)
        quote_if_not_finite(&texts[index]);
}

static ALWAYS_INLINE char *join(char *at, const NumberText *number, char separator) {
    size_t length = number->length;
    memcpy(at, number->text, LONGEST_NUMBER);
    at[length] = separator;
    return at + length + 1;
}

static ALWAYS_INLINE char *join_value(char *at, const NumberTexts *batch, size_t index, bool is_complex, bool is_json) {
    if (is_complex) at = join(at, &batch->values[2 * index], is_json ? ',' : ' ');
    return join(at, &batch->values[is_complex ? 2 * index + 1 : index], is_json ? ']' : '\n');
}

static char *write_index(char *at, uint64_t coordinate, bool is_json) {
    at = number_write_unsigned(at, coordinate + !is_json);
    *at++ = is_json ? ',' : ' ';
    return at;
}

static char *open_entry(char *at, bool is_json) {
    return is_json ? mempcpy(at, JSON_OPENING, strlen(JSON_OPENING)) : at;
}

typedef struct RowCursor {
    Index next_row;
    Offset row_end;
    NumberText opening; /* all that precedes the column */
} RowCursor;

static void enter_row(const TextWriter *writer, const RowBlock *block, Offset entry, RowCursor *cursor) {
    while (cursor->row_end <= entry) cursor->row_end = block->row_start[++cursor->next_row];
    char *at = open_entry(cursor->opening.text, writer->is_json);
    if (writer->contents->shape.order == 2)
        at = write_index(at, axis_coordinate(block->rows, block->first_row + cursor->next_row - 1), writer->is_json);
    cursor->opening.length = (size_t)(at - cursor->opening.text);
}

static ALWAYS_INLINE char *join_rows(const TextWriter *writer, const RowBlock *block, Offset first, RowCursor *cursor,
                                     NumberTexts *batch, char *at, bool is_complex, bool is_json) {
    uint64_t columns[NUMBER_BATCH];
    for (size_t index = 0; index < batch->count; index++)
        columns[index] = axis_coordinate(block->columns, block->indices[first + index]) + !is_json;
    number_write_unsigneds(batch->indices, columns, batch->count);
    for (size_t index = 0; index < batch->count;) {
        if (cursor->row_end <= first + index) enter_row(writer, block, first + index, cursor);
        const NumberText opening = cursor->opening;
        for (size_t end = MINIMUM(batch->count, cursor->row_end - first); index < end; index++) {
            const NumberText column = batch->indices[index];
            memcpy(at, opening.text, LONGEST_NUMBER);
            at = join(at + opening.length, &column, is_json ? ',' : ' ');
            at = join_value(at, batch, index, is_complex, is_json);
        }
    }
    return at;
}

static char *write_rows_with_simd(const TextWriter *writer, const RowBlock *block, Offset first, size_t count,
                                  RowCursor *cursor, char *at) {
    SimdBatch batch;
    simd_format(&batch, block, first, count);
    for (size_t index = 0, end; index < count; index = end) {
        if (cursor->row_end <= first + index) enter_row(writer, block, first + index, cursor);
        end = MINIMUM(count, cursor->row_end - first);
        at = simd_join(&batch, index, end, &cursor->opening, at);
    }
    return at;
}

static char *join_list(const EntryList *list, Offset first, const NumberTexts *batch, char *at, bool is_json) {
    for (size_t index = 0; index < batch->count; index++) {
        at = open_entry(at, is_json);
        for (int mode = 0; mode < list->shape.order; mode++)
            at = write_index(at, entry_list_coordinate(list, mode, first + index), is_json);
        at = join_value(at, batch, index, list->type == VALUE_C128, is_json);
    }
    return at;
}

static char *write_batch(const TextWriter *writer, const Run *run, Offset first, size_t count, RowCursor *cursor,
                         char *at) {
    if (run->rows && writer->uses_simd) return write_rows_with_simd(writer, run->rows, first, count, cursor, at);
    ValueType type = writer->contents->type;
    bool is_json = writer->is_json, is_complex = type == VALUE_C128;
    NumberTexts batch;
    batch.count = count;
    format_values(&batch, type, values_at(type, run->rows ? run->rows->values : run->list->values, first), is_json);
    if (!run->rows) return join_list(run->list, first, &batch, at, is_json);
    return is_json || is_complex ? join_rows(writer, run->rows, first, cursor, &batch, at, is_complex, is_json)
                                 : join_rows(writer, run->rows, first, cursor, &batch, at, false, false);
}

static void format_entries(const void *context, const Run *run, Buffer *bytes) {
    const TextWriter *writer = context;
    size_t room = NUMBER_BATCH * (writer->contents->shape.order + 3) * (LONGEST_NUMBER + 1);
    RowCursor cursor = {0};
    for (Offset first = run->begin; first < run->end && buffer_reserve(bytes, room); first += NUMBER_BATCH) {
        char *end = write_batch(writer, run, first, MINIMUM(run->end - first, NUMBER_BATCH), &cursor,
                                bytes->data + bytes->length);
        bytes->length = (size_t)(end - bytes->data);
    }
}

static Status deliver(void *context, Text bytes) {
    TextWriter *writer = context;
    if (!writer->has_begun) {
        writer->has_begun = true;
        TRY(output_write(writer->output, writer->header.data, writer->header.length));
        if (writer->is_json && text_starts_with(bytes, ",")) bytes = text_drop(bytes, 1);
    }
    return output_write(writer->output, bytes.data, bytes.length);
}

/* ---- Headers ---- */

static void append_sizes(Buffer *header, const Shape *shape, const char *separator) {
    for (int mode = 0; mode < shape->order; mode++)
        buffer_format(header, "%s%" PRIu64, mode ? separator : "", shape->sizes[mode]);
}

static void append_header(Buffer *header, const Contents *contents, Format format, Offset count) {
    static const char *const fields[] = {
        [VALUE_KIND_INTEGER] = "integer", [VALUE_KIND_FLOAT] = "real", [VALUE_KIND_COMPLEX] = "complex"};
    ValueType type = contents->type;
    if (format == FORMAT_MTX) {
        buffer_format(header, "%%%%MatrixMarket matrix coordinate %s general\n", fields[value_kind(type)]);
        if (type != VALUE_I64 && type != VALUE_F64 && type != VALUE_C128)
            buffer_format(header, "%s %s\n", MARKET_TYPE_COMMENT, domains[type].name);
        append_sizes(header, &contents->shape, " ");
        buffer_format(header, " %" PRIu64 "\n", count);
    } else if (format == FORMAT_TNS) {
        buffer_append_string(header, FROSTT_MARKER "\n");
        if (type != VALUE_F64) buffer_format(header, FROSTT_TYPE_COMMENT " %s\n", value_type_name(type));
        buffer_format(header, "%d %" PRIu64 "\n", contents->shape.order, count);
        append_sizes(header, &contents->shape, " ");
        buffer_append_character(header, '\n');
    } else if (format == FORMAT_JSON) {
        buffer_append_string(header, "{\"shape\":[");
        append_sizes(header, &contents->shape, ",");
        buffer_format(header, "],\"type\":\"%s\",\"data\":[", value_type_name(type));
    }
}

static Status count_block(void *count, const RowBlock *block, UNUSED Text bytes) {
    *(Offset *)count += row_block_entries(block);
    return STATUS_OK;
}

Status write_text(Task *task, const Contents *contents, Format format, Output output) {
    Offset count = contents->tensor ? tensor_entries(contents->tensor) : UNCOUNTED;
    if (count == UNCOUNTED && (format == FORMAT_MTX || format == FORMAT_TNS)) {
        count = 0;
        TRY(visit_chain_blocks(task, contents->chain, count_block, &count));
    }
    bool uses_simd = format != FORMAT_JSON && simd_write_applies(&task->budget, contents->type);
    TextWriter writer = {contents, format == FORMAT_JSON, uses_simd, output, {.budget = &task->budget}};
    append_header(&writer.header, contents, format, count);
    Status status = writer.header.failed
                        ? task_fail_memory(task)
                        : write_runs(task, contents, count, &(RunWriter){&writer, format_entries, deliver});
    if (status == STATUS_OK) status = deliver(&writer, writer.is_json ? TEXT("\n]}\n") : TEXT(""));
    buffer_free(&writer.header);
    return status;
}

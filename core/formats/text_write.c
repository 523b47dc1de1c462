/* .mtx, .tns and JSON: a header, a line for each entry, and a footer. */
#include <inttypes.h>
#include <math.h>

#include "core/formats/runs.h"
#include "core/formats/text_header.h"
#include "core/support/number_text.h"

typedef struct TextWriter {
    const Contents *contents;
    bool is_json;
    Output output;
    Buffer header; /* held back until the first entries, so that a refusal comes before any output */
    bool has_begun;
} TextWriter;

/* ---- Entries ---- */

/* A JSON entry begins with the comma that parts it from the one before; the first one's is dropped on delivery. */
#define JSON_OPENING ",\n["

static ALWAYS_INLINE char *write_real(char *at, double value, bool is_single, bool is_json) {
    bool is_quoted = is_json && !isfinite(value);
    if (is_quoted) *at++ = '"';
    at = is_single ? number_write_float(at, (float)value) : number_write_double(at, value);
    if (is_quoted) *at++ = '"';
    return at;
}

static ALWAYS_INLINE char *finish_entry(char *at, ValueType type, const void *values, Offset entry, bool is_json) {
    switch (type) {
    case VALUE_I8: at = number_write_signed(at, ((const int8_t *)values)[entry]); break;
    case VALUE_I32: at = number_write_signed(at, ((const int32_t *)values)[entry]); break;
    case VALUE_I64: at = number_write_signed(at, ((const int64_t *)values)[entry]); break;
    case VALUE_U64: at = number_write_unsigned(at, ((const uint64_t *)values)[entry]); break;
    case VALUE_F32: at = write_real(at, ((const float *)values)[entry], true, is_json); break;
    case VALUE_F64: at = write_real(at, ((const double *)values)[entry], false, is_json); break;
    default:
        at = write_real(at, ((const Complex *)values)[entry].real, false, is_json);
        *at++ = is_json ? ',' : ' ';
        at = write_real(at, ((const Complex *)values)[entry].imaginary, false, is_json);
    }
    *at++ = is_json ? ']' : '\n';
    return at;
}

static ALWAYS_INLINE char *write_index(char *at, uint64_t coordinate, bool is_json) {
    at = number_write_unsigned(at, coordinate + !is_json);
    *at++ = is_json ? ',' : ' ';
    return at;
}

static char *open_entry(char *at, bool is_json) {
    return is_json ? mempcpy(at, JSON_OPENING, strlen(JSON_OPENING)) : at;
}

enum { LONGEST_ENTRY = (MAX_ORDER + 3) * NUMBER_TEXT_ROOM, OPENING_COPY = 24 };

static ALWAYS_INLINE void format_rows(const Run *run, ValueType type, bool has_rows, bool is_json, Buffer *bytes) {
    const RowBlock block = *run->rows;
    const Axis columns = *block.columns;
    Offset entry = run->begin;
    for (Index row = 0; entry < run->end; row++) {
        Offset row_end = MINIMUM(block.row_start[row + 1], run->end);
        if (row_end == entry) continue;
        char opening[2 * NUMBER_TEXT_ROOM] = "", *opening_end = open_entry(opening, is_json);
        if (has_rows)
            opening_end = write_index(opening_end, axis_coordinate(block.rows, block.first_row + row), is_json);
        size_t opening_length = (size_t)(opening_end - opening);
        while (entry < row_end) {
            if (!buffer_reserve(bytes, LONGEST_ENTRY)) return;
            char *at = bytes->data + bytes->length, *limit = bytes->data + bytes->capacity - LONGEST_ENTRY;
            for (; entry < row_end && at <= limit; entry++) {
                memcpy(at, opening, OPENING_COPY);
                at = write_index(at + opening_length, axis_coordinate(&columns, block.indices[entry]), is_json);
                at = finish_entry(at, type, block.values, entry, is_json);
            }
            bytes->length = (size_t)(at - bytes->data);
        }
    }
}

static void format_list(const Run *run, bool is_json, Buffer *bytes) {
    const EntryList *list = run->list;
    for (Offset entry = run->begin; entry < run->end && buffer_reserve(bytes, LONGEST_ENTRY); entry++) {
        char *at = open_entry(bytes->data + bytes->length, is_json);
        for (int mode = 0; mode < list->shape.order; mode++)
            at = write_index(at, entry_list_coordinate(list, mode, entry), is_json);
        bytes->length = (size_t)(finish_entry(at, list->type, list->values, entry, is_json) - bytes->data);
    }
}

static void format_entries(const void *context, const Run *run, Buffer *bytes) {
    const TextWriter *writer = context;
    const Contents *contents = writer->contents;
    if (!run->rows)
        format_list(run, writer->is_json, bytes);
    else if (contents->type == VALUE_F64 && !writer->is_json)
        format_rows(run, VALUE_F64, contents->shape.order == 2, false, bytes);
    else
        format_rows(run, contents->type, contents->shape.order == 2, writer->is_json, bytes);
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
        if (domain_c_name(type)) buffer_format(header, "%s %s\n", MARKET_TYPE_COMMENT, domain_c_name(type));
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
        TRY(survey_chain(task, contents->chain, count_block, &count));
    }
    TextWriter writer = {contents, format == FORMAT_JSON, output, {.budget = &task->budget}};
    append_header(&writer.header, contents, format, count);
    Status status = writer.header.failed
                        ? task_fail_memory(task)
                        : write_runs(task, contents, count, &(RunWriter){&writer, format_entries, deliver});
    if (status == STATUS_OK) status = deliver(&writer, writer.is_json ? TEXT("\n]}\n") : TEXT(""));
    buffer_free(&writer.header);
    return status;
}

/* The rows of a table, parsed a chunk to a thread. A fault is only recorded there, and gets its message afterwards,
 * once the first in the file is known. */
#include "core/formats/table/dictionary.h"
#include "core/formats/table/table.h"
#include "core/formats/table/table_header.h"
#include "core/formats/text/simd_read.h"
#include "core/numbers/decimal.h"
#include "core/sparse/parallel.h"
#include "core/support/utf8.h"

#define CHUNK_BYTES (128 * KIBIBYTE)
/* A group's labels wait for their numbers in arrays that are larger than its text, so such groups are small. */
enum { GROUP_CHUNKS = 64, LABELLED_GROUP_CHUNKS = 16 };

typedef enum RowProblem {
    ROW_OK,
    ROW_CELL_FAULT,
    ROW_WIDTH,
    ROW_EMPTY_CELL,
    ROW_NO_POSITION,
    ROW_OUTSIDE,
    ROW_NOT_UTF8,
    ROW_VALUE,
} RowProblem;

/* A quoted cell may hold line ends, so a chunk's last row may run on into the next, which is then parsed again. */
typedef struct TableChunk {
    Text text;
    size_t line_ends;
    Offset first, count; /* in the list; until the chunk is parsed, `count` is the most that it can have */
    Buffer unquoted;
    const char *stop;    /* the start of the row after its last, or of the row with the problem */
    const char *hashtag; /* the first comment that looks like a row */

    RowProblem problem;
    CellFault cell_fault;
    size_t width;
    Text cell;
} TableChunk;

typedef struct TableReader {
    Task *task;
    Lines lines;
    TableAssumptions *assumptions;
    TableLayout table;
    TextLayout layout; /* of the numbers, in the file's order of modes */
    EntryList *list;
    LineShapes *shapes; /* for each thread; NULL if simd_read is not tried */

    Text view;
    TableChunk chunks[GROUP_CHUNKS];
    size_t chunk_count;
    bool has_noted_hashtag;

    Offset group_start;
    Text *labels[2]; /* of the group's entries */
    Dictionary dictionaries[2];
    Index *coordinates[2]; /* of each number in a dictionary */
    atomic_bool lacks_room;
} TableReader;

static bool has_labels(const TableReader *reader) { return reader->assumptions->ids == IDS_LABELS; }

/* ---- One row ---- */

static FieldFault parse_value(const TableReader *reader, Text cell, Element *value) {
    const ValueDomain *domain = &reader->layout.values.domain;
    *value = (Element){.c128 = {0, 0}};
    if (reader->assumptions->has_decimal_commas) return parse_with_decimal_comma(cell, domain, value);
    const char *end = cell.data + cell.length;
    if (domain->type == VALUE_F64 && number_scan_double(cell.data, end, &value->f64) == end &&
        fabs(value->f64) < 0x1p53)
        return FIELD_OK;
    return field_parse_value(cell, domain, value);
}

static ALWAYS_INLINE RowProblem store_id(const TableReader *reader, int mode, Text cell, Offset entry) {
    if (has_labels(reader)) {
        reader->labels[mode][entry - reader->group_start] = UNLIKELY(cell.data[0] == '\'') ? label_of_cell(cell) : cell;
        return utf8_is_text(cell) ? ROW_OK : ROW_NOT_UTF8;
    }
    uint64_t index;
    if (!decimal_parse(cell, MAX_EXTENT, &index) && field_parse_size(text_trim(cell), &index)) return ROW_NO_POSITION;
    index -= reader->layout.index_base; /* one below the base wraps past every size */
    entry_list_set_coordinate(reader->list, mode, entry, index);
    return index < reader->layout.shape.sizes[mode] ? ROW_OK : ROW_OUTSIDE;
}

/* An empty row leaves the chunk's count as it is. */
static ALWAYS_INLINE RowProblem read_row(const TableReader *reader, TableChunk *chunk, CellScanner *scanner) {
    const TableLayout *table = &reader->table;
    const char *start = scanner->at;
    Text cells[COLUMN_ROLE_COUNT] = {{0}}, first = {0};
    size_t width = 0;
    bool has_more = true;
    for (size_t column = 0; has_more; column++) {
        Text cell;
        has_more = scan_cell(scanner, &cell);
        if (cell.length) width = column + 1;
        if (column == 0) first = cell;
        for (int role = 0; role < COLUMN_ROLE_COUNT; role++)
            if (column == table->columns[role]) cells[role] = cell;
    }
    chunk->cell_fault = scanner->fault ? scanner->fault : CELL_UNCLOSED;
    if (UNLIKELY(scanner->fault || (size_t)(scanner->at - start) >= LONGEST_ROW)) return ROW_CELL_FAULT;
    /* A spreadsheet quotes a comment that has a separator in it. */
    if (width == 0 || (width == 1 && is_comment_mark(first.data[0]))) return ROW_OK;
    chunk->width = width;
    if (UNLIKELY(width < table->least_width || width > table->most_width)) return ROW_WIDTH;
    Offset entry = chunk->first + chunk->count;
    for (int mode = 0; mode < reader->list->shape.order; mode++) {
        chunk->cell = cells[mode];
        RowProblem problem = cells[mode].length ? store_id(reader, mode, cells[mode], entry) : ROW_EMPTY_CELL;
        if (UNLIKELY(problem)) return problem;
    }
    Element value = reader->layout.one;
    if (reader->layout.use == VALUES_READ) {
        chunk->cell = cells[COLUMN_VALUE];
        if (UNLIKELY(chunk->cell.length == 0)) return ROW_EMPTY_CELL;
        if (UNLIKELY(is_blank(chunk->cell.data[0]) || is_blank(chunk->cell.data[chunk->cell.length - 1])))
            chunk->cell = text_trim(chunk->cell);
        if (UNLIKELY(parse_value(reader, chunk->cell, &value))) return ROW_VALUE;
    }
    value_copy(value_size(reader->list->type), reader->list->values, entry, &value, 0);
    chunk->count++;
    return ROW_OK;
}

static ALWAYS_INLINE bool skip_comment(const TableReader *reader, TableChunk *chunk, CellScanner *scanner) {
    const char *at = scanner->at;
    while (at < scanner->end && is_padding(*at, scanner->separator)) at++;
    if (LIKELY(at == scanner->end || !is_comment_mark(*at))) return false;
    Text line = text_between(at, reader->view.data + reader->view.length);
    line.length = next_line_offset(line, 0);
    if (!chunk->hashtag && line.length > 1 && !ends_field(at[1]) && memchr(at, scanner->separator, line.length))
        chunk->hashtag = at;
    scanner->at = at + line.length;
    return true;
}

/* ---- A group of chunks ---- */

/* After a shorter run of lines that simd_read takes, the next try comes twice as far off. */
enum { WORTHWHILE_SIMD_LINES = 16 };

static void parse_rows(const TableReader *reader, TableChunk *shared, const char *start, int worker) {
    TableChunk chunk = *shared; /* a copy, since neighbours share a cache line */
    const char *end = chunk.text.data + chunk.text.length;
    size_t beyond = MINIMUM((size_t)(reader->view.data + reader->view.length - end), LONGEST_ROW);
    CellScanner scanner = {start, end + beyond, reader->table.separator, &chunk.unquoted};
    LineShapes *shapes = line_shapes_of(reader->shapes, worker);
    chunk.count = chunk.unquoted.length = 0;
    chunk.problem = ROW_OK;
    chunk.hashtag = NULL;
    for (Offset next_try = 0, pause = 0; (chunk.stop = scanner.at) < end;) {
        if (skip_comment(reader, &chunk, &scanner)) continue;
        if ((chunk.problem = read_row(reader, &chunk, &scanner))) break;
        if (!shapes || chunk.count < next_try) continue;
        const char *at = scanner.at;
        Offset count = simd_read(shapes, &reader->layout, &at, end, reader->list, chunk.first + chunk.count);
        scanner.at = at;
        chunk.count += count;
        pause = count >= WORTHWHILE_SIMD_LINES ? 0 : MINIMUM(2 * pause + 1, CHUNK_BYTES);
        next_try = chunk.count + pause;
    }
    *shared = chunk;
}

static void parse_chunk(void *context, size_t index, UNUSED size_t end, int worker) {
    TableReader *reader = context;
    parse_rows(reader, &reader->chunks[index], reader->chunks[index].text.data, worker);
}

/* A row takes at least two cells, a separator and a line end. Only a quoted cell makes one start on a shorter line. */
static void measure_chunk(void *context, size_t index, UNUSED size_t end, UNUSED int worker) {
    TableChunk *chunk = &((TableReader *)context)->chunks[index];
    chunk->line_ends = count_line_ends(chunk->text);
    size_t line_count = chunk->line_ends + !is_line_end(chunk->text.data[chunk->text.length - 1]);
    chunk->count = MINIMUM(line_count, chunk->text.length / 4 + 1);
}

static Status make_room(TableReader *reader, Offset needed) {
    EntryList *list = reader->list;
    for (int mode = 0; has_labels(reader) && mode < list->shape.order; mode++) {
        Text *labels = memory_resize(&reader->task->budget, reader->labels[mode], needed - list->count, sizeof(Text));
        if (!labels) return task_fail_memory(reader->task);
        reader->labels[mode] = labels;
    }
    if (needed <= list->capacity) return STATUS_OK;
    return entry_list_set_capacity(reader->task, list, MAXIMUM(needed, list->capacity + list->capacity / 2));
}

static Status refuse_width(const TableReader *reader, const TableChunk *chunk, Place place) {
    const TableLayout *table = &reader->table;
    bool is_short = chunk->width < table->least_width;
    return task_fail(reader->task, STATUS_INVALID, place, "expected %zu columns, but found %zu in %s%s",
                     is_short ? table->least_width : table->most_width, chunk->width, quote(place.source_line).text,
                     is_short ? "" : "; a cell that holds the separator must be in quotes");
}

static Status refuse_value(TableReader *reader, Text cell, Place place) {
    const Input *input = reader->lines.input;
    const ValueDomain *domain = &reader->layout.values.domain;
    Element value;
    FieldFault fault = parse_value(reader, cell, &value);
    if (fault == FIELD_COMMA && reader->table.separator != ',' && !reader->assumptions->has_decimal_commas &&
        parse_with_decimal_comma(cell, &domains[VALUE_F64], &value) == FIELD_OK) {
        reader->assumptions->has_decimal_commas = true;
        return STATUS_ABANDONED;
    }
    if (reader->assumptions->has_decimal_commas && memchr(cell.data, '.', cell.length))
        return task_fail(reader->task, STATUS_INVALID, place,
                         "the value %s has a point, and others have a comma, so one of them may mark thousands; use "
                         "one decimal mark, and none for thousands",
                         quote(cell).text);
    if (fault != FIELD_COMMA) return field_refuse_value(input, place, fault, cell, domain);
    return task_fail(reader->task, STATUS_INVALID, place,
                     "the value %s has a comma, which may be a decimal mark or mark thousands; write it with a decimal "
                     "point alone",
                     quote(cell).text);
}

static Status refuse_id(TableReader *reader, const TableChunk *chunk, Place place) {
    const Input *input = reader->lines.input;
    const ReadOptions *options = &input->file->options;
    TableAssumptions *assumptions = reader->assumptions;
    Quoted id = quote(chunk->cell);
    if (chunk->problem == ROW_OUTSIDE) {
        uint64_t index = 0;
        field_parse_size(text_trim(chunk->cell), &index);
        if (index < (uint64_t)reader->layout.index_base)
            return task_fail(reader->task, STATUS_INVALID, place, "the id %s is below %sindex_base=1", id.text,
                             input_prefix(input));
        if (options->shape.order || assumptions->ids == IDS_WIDE)
            return task_fail(reader->task, STATUS_INVALID, place, "the id %s is past the shape %s", id.text,
                             shape_text(&reader->layout.shape).text);
        assumptions->ids = IDS_WIDE;
        return STATUS_ABANDONED;
    }
    if (strcmp(id.text, reader->table.first_name.text) == 0 && reader->list->count + chunk->count > 0)
        return task_fail(reader->task, STATUS_INVALID, place, "%s repeats the header", quote(place.source_line).text);
    if (options->labels == CHOICE_FALSE || options->has_index_base)
        return task_fail(reader->task, STATUS_INVALID, place,
                         "the id %s is not a whole number from 0 to 2^60, as %s%s needs", id.text, input_prefix(input),
                         options->has_index_base ? "index_base" : "labels=false");
    assumptions->ids = IDS_LABELS;
    assumptions->label = id;
    assumptions->label_line = place.line;
    return STATUS_ABANDONED;
}

static Status refuse_row(TableReader *reader, const TableChunk *chunk) {
    Place place = lines_place(&reader->lines, chunk->stop);
    switch (chunk->problem) {
    case ROW_CELL_FAULT: return table_refuse_cell(&reader->lines, chunk->cell_fault, chunk->stop);
    case ROW_WIDTH: return refuse_width(reader, chunk, place);
    case ROW_EMPTY_CELL:
        return task_fail(reader->task, STATUS_INVALID, place, "a cell is empty in %s", quote(place.source_line).text);
    case ROW_NOT_UTF8:
        return task_fail(reader->task, STATUS_INVALID, place, "the label %s is not UTF-8 text; save the file as UTF-8",
                         quote(chunk->cell).text);
    case ROW_VALUE: return refuse_value(reader, chunk->cell, place);
    default: return refuse_id(reader, chunk, place);
    }
}

/* Closes the gap before a chunk's entries. */
static void append_chunk(TableReader *reader, const TableChunk *chunk) {
    EntryList *list = reader->list;
    for (int mode = 0; mode <= list->shape.order && chunk->first != list->count; mode++) {
        size_t size = sizeof(Text);
        bool is_label = has_labels(reader) && mode < list->shape.order;
        char *array = is_label ? (char *)reader->labels[mode] : *entry_list_array(list, mode, &size);
        Offset base = is_label ? reader->group_start : 0;
        memmove(array + (list->count - base) * size, array + (chunk->first - base) * size, chunk->count * size);
    }
    list->count += chunk->count;
}

static void note_hashtag(TableReader *reader, const char *comment) {
    Place place = lines_place(&reader->lines, comment);
    diagnostics_add(
        &reader->task->diagnostics, SEVERITY_REMARK, place,
        "%s and any such lines were skipped as comments; a label that starts with # or %% must be in quotes",
        quote(place.source_line).text);
    reader->has_noted_hashtag = true;
}

/* Takes the chunks in order, and consumes their text. Leaves a row whose end is not yet in view. */
static Status collect_chunks(TableReader *reader) {
    const Input *input = reader->lines.input;
    const char *next = reader->view.data, *end = next + reader->view.length;
    bool is_all = input->is_complete && reader->view.length == input->window.length;
    for (TableChunk *chunk = reader->chunks; chunk < reader->chunks + reader->chunk_count; chunk++) {
        if (next != chunk->text.data) parse_rows(reader, chunk, next, 0);
        bool is_cut = chunk->problem == ROW_CELL_FAULT && chunk->cell_fault == CELL_UNCLOSED && !is_all &&
                      (size_t)(end - chunk->stop) < LONGEST_ROW && chunk->stop > reader->view.data;
        if (chunk->problem && !is_cut) return refuse_row(reader, chunk);
        if (chunk->hashtag && has_labels(reader) && !reader->has_noted_hashtag) note_hashtag(reader, chunk->hashtag);
        append_chunk(reader, chunk);
        next = chunk->stop;
        if (next == chunk->text.data + chunk->text.length && input->window.data == chunk->text.data)
            lines_skip_counted(&reader->lines, chunk->text.length, chunk->line_ends);
        else
            lines_skip_past(&reader->lines, (Text){next, 0});
        if (is_cut) break;
    }
    return STATUS_OK;
}

static void number_labels(void *context, size_t mode, UNUSED size_t end, UNUSED int worker) {
    TableReader *reader = context;
    Dictionary dictionary = reader->dictionaries[mode]; /* a copy, since the two share a cache line */
    if (!dictionary_number(&dictionary, reader->labels[mode], reader->list->count - reader->group_start,
                           (Index *)reader->list->coordinates[mode] + reader->group_start))
        reader->lacks_room = true;
    reader->dictionaries[mode] = dictionary;
}

static Status read_group(TableReader *reader) {
    Task *task = reader->task;
    reader->chunk_count = 0;
    for (Text rest = reader->view; rest.length && reader->chunk_count < GROUP_CHUNKS;) {
        size_t length = next_line_offset(rest, CHUNK_BYTES);
        reader->chunks[reader->chunk_count++].text = (Text){rest.data, length};
        rest = text_drop(rest, length);
    }
    TRY(parallel_for(task, reader->chunk_count, 1, measure_chunk, reader));
    Offset needed = reader->group_start = reader->list->count;
    for (TableChunk *chunk = reader->chunks; chunk < reader->chunks + reader->chunk_count; chunk++) {
        chunk->first = needed;
        needed += chunk->count;
    }
    TRY(make_room(reader, needed));
    TRY(parallel_for(task, reader->chunk_count, 1, parse_chunk, reader));
    TRY(collect_chunks(reader));
    if (has_labels(reader)) TRY(parallel_for(task, reader->list->shape.order, 1, number_labels, reader));
    if (!reader->lacks_room) return STATUS_OK;
    if (MAXIMUM(reader->dictionaries[0].count, reader->dictionaries[1].count) < MAX_AXIS_COUNT)
        return task_fail_memory(task);
    return task_fail(task, STATUS_TOO_LARGE, input_place(reader->lines.input), "a column has more than %u labels",
                     MAX_AXIS_COUNT);
}

/* ---- The whole ---- */

static void renumber_range(void *context, size_t begin, size_t end, UNUSED int worker) {
    const TableReader *reader = context;
    for (int mode = 0; mode < reader->list->shape.order; mode++) {
        Index *numbers = reader->list->coordinates[mode];
        for (size_t entry = begin; entry < end; entry++) numbers[entry] = reader->coordinates[mode][numbers[entry]];
    }
}

/* Gives both ends of the edges the labels of either. */
static Status share_labels(TableReader *reader, Labels *labels) {
    Labels whole = {0};
    TRY(labels_union(reader->task, &labels[0], &labels[1], &whole));
    uint64_t *moved = memory_allocate(&reader->task->budget, whole.count, sizeof *moved);
    for (int mode = 0; mode < 2; mode++) {
        if (moved) labels_locate(&labels[mode], &whole, moved);
        for (Index number = 0; moved && number < labels[mode].count; number++)
            reader->coordinates[mode][number] = (Index)moved[reader->coordinates[mode][number]];
        labels_free(&labels[mode]);
    }
    memory_free(moved);
    labels[0] = whole;
    labels[1] = labels_borrow(&whole);
    return moved ? labels_own(reader->task, &labels[1]) : task_fail_memory(reader->task);
}

/* Digits in groups of three, or of full width. */
static bool is_formatted_number(Text id) {
    static const char *const group_marks[] = {",", ".", "'", " ", "\u00A0", "\u202F"};
    uint64_t number;
    if (!decimal_take(&id, &number))
        return id.length >= 3 && text_starts_with(id, "\xEF\xBC") && (unsigned char)(id.data[2] - 0x90) <= 9;
    for (const char *const *mark = group_marks; mark < group_marks + COUNT_OF(group_marks); mark++) {
        size_t length = strlen(*mark);
        Text rest = id;
        while (text_starts_with(rest, *mark) && rest.length >= length + 3 &&
               decimal_parse((Text){rest.data + length, 3}, 999, &(uint64_t){0}))
            rest = text_drop(rest, length + 3);
        if (rest.length == 0 && number < 1000) return true;
    }
    return false;
}

/* One damaged cell turns a table of numbers into one of labels, which must not go unnoticed. */
static Status check_stray_labels(const TableReader *reader, const Listing *listing) {
    size_t whole = 0, damaged = 0, others = 0;
    for (const Labels *labels = listing->labels; labels < listing->labels + COUNT_OF(listing->labels); labels++)
        for (Index at = 0; at < labels->count; at++) {
            Text id = labels_at(labels, at);
            if (decimal_parse(id, UINT64_MAX, &(uint64_t){0}))
                whole++;
            else if (others == 0 && (marks_missing_number(id) || is_formatted_number(id)))
                damaged++;
            else
                others++;
        }
    const Input *input = reader->lines.input;
    Place place = {input->file->operand, reader->assumptions->label_line};
    const char *id = reader->assumptions->label.text;
    if (whole && damaged && !others)
        return task_fail(reader->task, STATUS_INVALID, place,
                         "the id %s looks like a missing or formatted number, among whole numbers; write it as plain "
                         "digits, or set %slabels=true",
                         id, input_prefix(input));
    if (whole > damaged + others)
        diagnostics_add(&reader->task->diagnostics, SEVERITY_REMARK, place,
                        "the id %s is not a whole number from 0 to 2^60, so all the ids were read as labels", id);
    return STATUS_OK;
}

static Status finish_labels(TableReader *reader, Listing *listing) {
    const Input *input = reader->lines.input;
    Shape *shape = &listing->list.shape;
    for (int mode = 0; mode < shape->order; mode++)
        TRY(dictionary_sort(reader->task, &reader->dictionaries[mode], &listing->labels[mode],
                            &reader->coordinates[mode]));
    if (input->file->options.symmetric) TRY(share_labels(reader, listing->labels));
    for (int mode = 0; mode < shape->order; mode++) shape->sizes[mode] = listing->labels[mode].count;
    if (reader->assumptions->label_line) TRY(check_stray_labels(reader, listing));
    TRY(options_check_shape(input, shape));
    return parallel_for(reader->task, listing->list.count, LIGHT_GRAIN, renumber_range, reader);
}

static Status infer_sizes(const TableReader *reader, Listing *listing) {
    const Input *input = reader->lines.input;
    EntryList *list = &listing->list;
    if (input->file->options.shape.order) return STATUS_OK;
    if (list->count == 0)
        return input_refuse(input,
                            "the table has no rows but for any header; set %sshape, or %sheader=false if it has none",
                            input_prefix(input), input_prefix(input));
    TRY(entry_list_fit_shape(reader->task, list));
    uint64_t *sizes = list->shape.sizes;
    if (input->file->options.symmetric) sizes[0] = sizes[1] = MAXIMUM(sizes[0], sizes[1]);
    listing->has_inferred_sizes = true;
    return STATUS_OK;
}

/* So that an edge listed both ways is a duplicate like any other, and both its mirrors get one value. */
static void move_below_diagonal(void *context, size_t begin, size_t end, UNUSED int worker) {
    EntryList *list = context;
    for (size_t entry = begin; entry < end; entry++) {
        uint64_t from = entry_list_coordinate(list, 0, entry), to = entry_list_coordinate(list, 1, entry);
        entry_list_set_coordinate(list, 0, entry, MAXIMUM(from, to));
        entry_list_set_coordinate(list, 1, entry, MINIMUM(from, to));
    }
}

static Status describe_numbers(TableReader *reader, Listing *listing) {
    const Input *input = reader->lines.input;
    const ReadOptions *options = &input->file->options;
    const TableLayout *table = &reader->table;
    TextLayout *layout = &reader->layout;
    int order = table->columns[COLUMN_TO] == NO_COLUMN ? 1 : 2;
    bool is_pattern = table->columns[COLUMN_VALUE] == NO_COLUMN;
    uint64_t most = reader->assumptions->ids == IDS_WIDE ? MAX_EXTENT : MAX_AXIS_COUNT;
    *layout = (TextLayout){.shape = {order, {most, most}},
                           .index_fields = order,
                           .value_fields = !is_pattern,
                           .index_base = options->index_base,
                           .targets = {0, 1},
                           .separator = table->separator == SEPARATOR_BLANKS ? 0 : table->separator,
                           .has_decimal_commas = reader->assumptions->has_decimal_commas};
    if (options->shape.order && options->shape.order != order)
        return input_refuse(input, "the table has order %d, but %sshape asks for %s", order, input_prefix(input),
                            shape_text(&options->shape).text);
    if (options->shape.order && !has_labels(reader)) layout->shape = options->shape;
    if (options->symmetric && (order != 2 || options->shape.sizes[0] != options->shape.sizes[1]))
        return input_refuse(input, "%ssymmetric needs a square matrix", input_prefix(input));
    TRY(options_choose_values(input, is_pattern ? domains[VALUE_I64] : ASSUMED_DOMAIN, false, &layout->values));
    layout->values.is_boolean |= is_pattern;
    layout->use = is_pattern || layout->values.is_ignored ? VALUES_IGNORED : VALUES_READ;
    layout->one = element_from_integer(layout->values.domain.type, 1);
    *listing = (Listing){entry_list_start(&layout->shape, layout->values.domain.type), .values = layout->values,
                         .index_base = layout->index_base};
    return STATUS_OK;
}

static Status read_table(TableReader *reader, Listing *listing) {
    Task *task = reader->task;
    const TableLayout *table = &reader->table;
    TRY(table_read_header(&reader->lines, &reader->table));
    TRY(describe_numbers(reader, listing));
    TRY(entry_list_set_capacity(task, &listing->list, 0));
    bool is_usual = table->columns[COLUMN_FROM] == 0 && table->columns[COLUMN_TO] == 1 &&
                    table->least_width == 2U + reader->layout.value_fields &&
                    (!reader->layout.value_fields || table->columns[COLUMN_VALUE] == 2);
    if (is_usual && !has_labels(reader) && simd_read_applies(&task->budget, &reader->layout, &listing->list) &&
        !(reader->shapes = line_shapes_create(&task->budget)))
        return task_fail_memory(task);
    size_t group_bytes = (has_labels(reader) ? LABELLED_GROUP_CHUNKS : GROUP_CHUNKS) * CHUNK_BYTES;
    for (;;) {
        TRY(lines_view(&reader->lines, group_bytes, &reader->view));
        if (reader->view.length == 0) break;
        TRY(read_group(reader));
    }
    TRY(has_labels(reader) ? finish_labels(reader, listing) : infer_sizes(reader, listing));
    if (!reader->lines.input->file->options.symmetric) return STATUS_OK;
    return parallel_for(task, listing->list.count, LIGHT_GRAIN, move_below_diagonal, &listing->list);
}

Status table_read(Input *input, TableAssumptions *assumptions, Listing *listing) {
    Budget *budget = &input->task->budget;
    if (input->file->options.labels == CHOICE_TRUE) assumptions->ids = IDS_LABELS;
    TableReader reader = {input->task, {input}, assumptions, .list = &listing->list};
    for (int mode = 0; mode < 2; mode++)
        reader.dictionaries[mode] = (Dictionary){{budget}, (uint64_t)(clock_seconds() * 1e9)};
    for (size_t index = 0; index < GROUP_CHUNKS; index++) reader.chunks[index].unquoted.budget = budget;
    Status status = read_table(&reader, listing);
    for (size_t index = 0; index < GROUP_CHUNKS; index++) buffer_free(&reader.chunks[index].unquoted);
    for (int mode = 0; mode < 2; mode++) {
        dictionary_free(&reader.dictionaries[mode]);
        memory_free(reader.labels[mode]);
        memory_free(reader.coordinates[mode]);
    }
    memory_free(reader.shapes);
    return status;
}

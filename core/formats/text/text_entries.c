/* Each field has a fast path for its usual spelling; anything else goes to field.c, which knows them all. A fault is
 * only recorded here, and gets its message afterwards, once the first in the file is known. */
#include "core/formats/text/text_entries.h"

#include <inttypes.h>

#include "core/formats/text/simd_read.h"
#include "core/numbers/decimal.h"
#include "core/sparse/parallel.h"

typedef enum EntryProblem {
    PROBLEM_NONE,
    PROBLEM_WIDTH,
    PROBLEM_INDEX,
    PROBLEM_VALUE,
    PROBLEM_NOT_ONE,
    PROBLEM_SKEW_DIAGONAL,
    PROBLEM_NO_NEGATIVE,
    PROBLEM_SECOND_BANNER,
} EntryProblem;

typedef struct EntryScanner {
    const char *at, *end; /* after a problem, `at` is the start of the field at fault */
} EntryScanner;

/* ---- One element ---- */

static ALWAYS_INLINE bool is_field_end(const EntryScanner *scanner, const char *at) {
    return at == scanner->end || ends_field(*at);
}

/* Whether the line has another field. */
static ALWAYS_INLINE bool reach_field(EntryScanner *scanner) {
    const char *at = scanner->at;
    if (LIKELY(scanner->end - at >= 2 && at[0] == ' ' && at[1] > ' ')) {
        scanner->at++;
        return true;
    }
    while (at < scanner->end && is_blank(*at)) at++;
    scanner->at = at;
    return at < scanner->end && !is_line_end(*at);
}

static Text field_at(EntryScanner scanner) {
    Text rest = text_between(scanner.at, scanner.end);
    return field_next(&rest);
}

/* Returns the end of a field that is only digits, or NULL for any other field. */
static ALWAYS_INLINE const char *scan_digits(const EntryScanner *scanner, const char *begin, uint64_t *number) {
    const char *end = decimal_scan(begin, scanner->end, number);
    return LIKELY(end && is_field_end(scanner, end)) ? end : NULL;
}

static ALWAYS_INLINE bool read_index(EntryScanner *scanner, int base, uint64_t size, uint64_t *coordinate) {
    uint64_t index;
    const char *end = scan_digits(scanner, scanner->at, &index);
    if (UNLIKELY(!end)) {
        Text field = field_at(*scanner);
        uint64_t parsed;
        if (field_parse_size(field, &parsed)) return false;
        index = parsed;
        end = field.data + field.length;
    }
    *coordinate = index - base; /* an index below the base wraps past every size */
    if (UNLIKELY(*coordinate >= size)) return false;
    scanner->at = end;
    return true;
}

static ALWAYS_INLINE const char *scan_usual_value(const EntryScanner *scanner, const ValueDomain *domain,
                                                  Element *value) {
    const char *end;
    if (domain->type == VALUE_F64 || domain->type == VALUE_C128) {
        end = number_scan_double(scanner->at, scanner->end, &value->f64);
        return end && is_field_end(scanner, end) && fabs(value->f64) < (domain->is_assumed ? 0x1p53 : HUGE_VAL) ? end
                                                                                                                : NULL;
    }
    if (domain->type == VALUE_F32) {
        end = number_scan_float(scanner->at, scanner->end, &value->f32);
        return end && is_field_end(scanner, end) && isfinite(value->f32) ? end : NULL;
    }
    bool is_negative = *scanner->at == '-';
    uint64_t magnitude;
    end = scan_digits(scanner, scanner->at + is_negative, &magnitude);
    if (!end || magnitude > (is_negative ? 0 - (uint64_t)domain->minimum : domain->maximum)) return NULL;
    value->u64 = is_negative ? 0 - magnitude : magnitude; /* the narrower members are its low bytes */
    return end;
}

static ALWAYS_INLINE bool read_number(EntryScanner *scanner, const ValueDomain *domain, Element *value) {
    const char *end = scan_usual_value(scanner, domain, value);
    if (UNLIKELY(!end)) {
        Text field = field_at(*scanner);
        if (field_parse_value(field, domain, value)) return false;
        end = field.data + field.length;
    }
    scanner->at = end;
    return true;
}

static ALWAYS_INLINE EntryProblem read_value(EntryScanner *scanner, const TextLayout *layout, Element *value) {
    if (LIKELY(layout->use == VALUES_READ)) {
        if (!reach_field(scanner)) return PROBLEM_WIDTH;
        if (!read_number(scanner, &layout->values.domain, value)) return PROBLEM_VALUE;
        Element imaginary = {.f64 = 0};
        if (layout->value_fields == 2) {
            if (!reach_field(scanner)) return PROBLEM_WIDTH;
            if (!read_number(scanner, &layout->values.domain, &imaginary)) return PROBLEM_VALUE;
        }
        value->c128.imaginary = imaginary.f64;
        return PROBLEM_NONE;
    }
    for (int index = 0; index < layout->value_fields; index++) {
        if (!reach_field(scanner)) return PROBLEM_WIDTH;
        Text field = field_at(*scanner);
        uint64_t number;
        if (layout->use == VALUES_ALL_ONE && (field_parse_size(field, &number) || number != 1)) return PROBLEM_NOT_ONE;
        scanner->at += field.length;
    }
    *value = layout->one;
    return PROBLEM_NONE;
}

static EntryProblem check_skew(const TextLayout *layout, const TensorElement *element) {
    if (!layout->is_array && element->coordinates[0] == element->coordinates[1])
        return element_is_zero(layout->values.domain.type, element->value) ? PROBLEM_NONE : PROBLEM_SKEW_DIAGONAL;
    if (!layout->values.domain.maximum) return PROBLEM_NONE;
    int64_t integer;
    values_convert(CONVERSION_WRAPPING, layout->values.domain.type, &element->value, VALUE_I64, &integer, 1);
    return integer == layout->values.domain.minimum ? PROBLEM_NO_NEGATIVE : PROBLEM_NONE;
}

/* Reads a line: its coordinates, which it permutes, and then its value. */
static ALWAYS_INLINE EntryProblem read_element(EntryScanner *scanner, const TextLayout *layout, int index_fields,
                                               TensorElement *element) {
    for (int mode = 0; mode < index_fields; mode++) {
        if (mode > 0 && !reach_field(scanner)) return PROBLEM_WIDTH;
        uint64_t *coordinate = &element->coordinates[layout->targets[mode]];
        if (!read_index(scanner, layout->index_base, layout->shape.sizes[mode], coordinate)) return PROBLEM_INDEX;
    }
    EntryProblem problem = read_value(scanner, layout, &element->value);
    if (problem) return problem;
    if (LIKELY(scanner->at < scanner->end && *scanner->at == '\n')) {
        if (LIKELY(layout->symmetry != SYMMETRY_SKEW)) return PROBLEM_NONE;
    } else if (reach_field(scanner)) {
        return PROBLEM_WIDTH;
    }
    return layout->symmetry == SYMMETRY_SKEW && layout->use == VALUES_READ ? check_skew(layout, element) : PROBLEM_NONE;
}

/* Skips blank lines and comments. */
static ALWAYS_INLINE EntryProblem reach_element(EntryScanner *scanner, const TextLayout *layout) {
    for (;;) {
        while (scanner->at < scanner->end && ends_field(*scanner->at)) scanner->at++;
        if (LIKELY(scanner->at == scanner->end || *scanner->at != layout->comment)) return PROBLEM_NONE;
        Text line = text_between(scanner->at, scanner->end);
        line.length = next_line_offset(line, 0);
        if (market_is_banner(line)) return PROBLEM_SECOND_BANNER;
        scanner->at += line.length;
    }
}

Element mirror_value(const TextLayout *layout, Element value) {
    if (layout->symmetry == SYMMETRY_HERMITIAN) value.c128.imaginary = -value.c128.imaginary;
    if (layout->symmetry != SYMMETRY_SKEW || layout->use != VALUES_READ) return value;
    switch (layout->values.domain.type) {
    case VALUE_F32: return (Element){.f32 = -value.f32};
    case VALUE_F64: return (Element){.f64 = -value.f64};
    case VALUE_C128: return (Element){.c128 = {-value.c128.real, -value.c128.imaginary}};
    default: return (Element){.u64 = 0 - value.u64};
    }
}

/* An array runs down each column; with a symmetry, from the diagonal, or below it if skew. */
static void place_in_array(TextReader *reader, uint64_t *coordinates) {
    const TextLayout *layout = &reader->layout;
    uint64_t *row = &reader->array_position[0], *column = &reader->array_position[1];
    coordinates[layout->targets[0]] = *row;
    coordinates[layout->targets[1]] = *column;
    if (++*row < layout->shape.sizes[0]) return;
    ++*column;
    *row = layout->symmetry == SYMMETRY_GENERAL ? 0 : *column + (layout->symmetry == SYMMETRY_SKEW);
}

/* ---- Error messages ---- */

static bool would_fit_swapped(const TextLayout *layout, Text line) {
    uint64_t row, column;
    return layout->index_fields == 2 && !field_parse_size(field_next(&line), &row) &&
           !field_parse_size(field_next(&line), &column) && row - layout->index_base < layout->shape.sizes[1] &&
           column - layout->index_base < layout->shape.sizes[0];
}

static Status refuse_index(const Input *input, const TextLayout *layout, Place place, Text field) {
    uint64_t index;
    FieldFault fault = field_parse_size(field, &index);
    if (fault) return field_refuse_size(input, place, fault, field, "index");
    if (index < (uint64_t)layout->index_base)
        return task_fail(input->task, STATUS_INVALID, place,
                         "the index %s is below 1: the file looks 0-based, and %sindex_base=0 reads it so",
                         quote(field).text, input_prefix(input));
    return task_fail(
        input->task, STATUS_INVALID, place, "the index %s is past the shape %s%s", quote(field).text,
        shape_text(&layout->shape).text,
        would_fit_swapped(layout, place.source_line) ? "; the entry would fit with rows and columns swapped" : "");
}

static Status refuse_line(const TextReader *reader, EntryProblem problem, const char *at) {
    const TextLayout *layout = &reader->layout;
    const Input *input = reader->lines.input;
    Task *task = input->task;
    Place place = lines_place(&reader->lines, at);
    Text line = place.source_line, field = field_at((EntryScanner){at, line.data + line.length});
    size_t width = field_count(line), expected = (size_t)layout->index_fields + layout->value_fields;
    Element value;
    if (problem == PROBLEM_SECOND_BANNER)
        return task_fail(task, STATUS_INVALID, place, "a second banner: %s", quote(line).text);
    if (width != expected && !memchr(field.data, ',', field.length))
        return task_fail(task, STATUS_INVALID, place, "expected %zu column%s in each entry, but found %zu in %s",
                         expected, expected == 1 ? "" : "s", width, quote(line).text);
    switch (problem) {
    case PROBLEM_INDEX: return refuse_index(input, layout, place, field);
    case PROBLEM_VALUE:
        return field_refuse_value(input, place, field_parse_value(field, &layout->values.domain, &value), field,
                                  &layout->values.domain);
    case PROBLEM_NOT_ONE:
        return task_fail(task, STATUS_INVALID, place,
                         "the banner says pattern, but the extra column holds %s, which "
                         "may be a weight; %stype=f64 reads it and %stype=pattern drops it",
                         quote(field).text, input_prefix(input), input_prefix(input));
    case PROBLEM_SKEW_DIAGONAL:
        return task_fail(task, STATUS_INVALID, place,
                         "the nonzero diagonal entry %s contradicts the banner's skew-symmetric", quote(line).text);
    case PROBLEM_NO_NEGATIVE:
        return task_fail(task, STATUS_INVALID, place, "the mirror of %s is out of range for %s; set %stype=f64",
                         quote(line).text, layout->values.domain.name, input_prefix(input));
    default: return field_refuse_value(input, place, FIELD_COMMA, field, &layout->values.domain);
    }
}

static Status check_count(const TextReader *reader) {
    const TextLayout *layout = &reader->layout;
    if (!layout->has_count || reader->count == layout->count) return STATUS_OK;
    Place place = input_place(reader->lines.input);
    place.line = MAXIMUM(reader->lines.passed, 1);
    return task_fail(reader->lines.input->task, STATUS_INVALID, place,
                     "%s: the header declares %" PRIu64 " entries, but the file has %" PRIu64,
                     reader->count < layout->count ? "truncated" : "too many entries", layout->count, reader->count);
}

/* ---- Element by element ---- */

Status text_reader_open(Input *input, Format format, TextReader *reader) {
    const ReadOptions *options = &input->file->options;
    *reader = (TextReader){.lines = {input}};
    TextLayout *layout = &reader->layout;
    TRY(format == FORMAT_MTX ? market_read_header(&reader->lines, layout) : frostt_read_header(&reader->lines, layout));
    layout->index_base = options->has_index_base ? options->index_base : 1;
    layout->one = element_from_integer(layout->values.domain.type, 1);
    reader->view = (Text){input->window.data, 0};
    reader->array_position[0] = layout->symmetry == SYMMETRY_SKEW;
    return options_choose_targets(input, layout->shape.order, layout->targets);
}

Status text_reader_next(TextReader *reader, TensorElement *element, bool *found) {
    const TextLayout *layout = &reader->layout;
    for (;;) {
        EntryScanner scanner = {reader->view.data, reader->view.data + reader->view.length};
        EntryProblem problem = reach_element(&scanner, layout);
        *found = scanner.at < scanner.end;
        *element = (TensorElement){0};
        reader->last_line = scanner.at;
        if (*found && !problem) problem = read_element(&scanner, layout, layout->index_fields, element);
        if (problem) return refuse_line(reader, problem, scanner.at);
        reader->view = text_between(scanner.at, scanner.end);
        if (!*found) {
            lines_skip_past(&reader->lines, reader->view);
            TRY(lines_view(&reader->lines, INPUT_BLOCK, &reader->view));
            if (reader->view.length == 0) return check_count(reader);
        } else if (++reader->count <= layout->count || !layout->has_count) { /* any surplus is only counted */
            if (layout->is_array) place_in_array(reader, element->coordinates);
            return STATUS_OK;
        }
    }
}

/* ---- All at once ---- */

/* Each thread parses a chunk. A group of chunks is in memory at a time, and stays in cache between its two passes. */
#define CHUNK_BYTES (128 * KIBIBYTE)
enum { GROUP_CHUNKS = 64 };
/* After a shorter run of lines that simd_read takes, the next try comes twice as far off. */
enum { WORTHWHILE_SIMD_LINES = 16 };

typedef struct TextChunk {
    Text text;
    size_t line_ends;
    Offset first, count; /* in the list; until the chunk is parsed, `count` is the most that it can have */
    EntryProblem problem;
    const char *problem_at;
} TextChunk;

typedef struct ChunkGroup {
    const TextLayout *layout;
    EntryList *list;
    LineShapes *shapes; /* for each thread; NULL if simd_read is not tried */
    TextChunk chunks[GROUP_CHUNKS];
    size_t chunk_count;
} ChunkGroup;

/* A field takes at least a digit and a separator. */
static Offset most_entries(const TextLayout *layout, uint64_t bytes) {
    return (bytes + 1) / (2 * (size_t)(layout->index_fields + layout->value_fields));
}

static void measure_chunk(void *context, size_t index, UNUSED size_t end, UNUSED int worker) {
    ChunkGroup *group = context;
    TextChunk *chunk = &group->chunks[index];
    chunk->line_ends = count_line_ends(chunk->text);
    size_t line_count = chunk->line_ends + !is_line_end(chunk->text.data[chunk->text.length - 1]);
    chunk->count = MINIMUM(line_count, most_entries(group->layout, chunk->text.length));
}

static ALWAYS_INLINE void parse_lines(const ChunkGroup *group, TextChunk *chunk, LineShapes *shapes, int index_fields,
                                      int order) {
    const TextLayout layout = *group->layout;
    EntryList list = *group->list;
    size_t size = value_size(list.type);
    EntryScanner scanner = {chunk->text.data, chunk->text.data + chunk->text.length};
    TensorElement element = {0};
    Offset entry = chunk->first, next_try = 0, pause = 0;
    EntryProblem problem;
    while (!(problem = reach_element(&scanner, &layout)) && scanner.at < scanner.end &&
           !(problem = read_element(&scanner, &layout, index_fields, &element))) {
        for (int mode = 0; mode < order; mode++)
            entry_list_set_coordinate(&list, mode, entry, element.coordinates[mode]);
        value_copy(size, list.values, entry++, &element.value, 0);
        if (!shapes || entry < next_try) continue;
        scanner.at += next_line_offset(text_between(scanner.at, scanner.end), 0);
        const char *at = scanner.at;
        Offset count = simd_read(shapes, group->layout, &at, scanner.end, group->list, entry);
        scanner.at = at;
        entry += count;
        pause = count >= WORTHWHILE_SIMD_LINES ? 0 : 2 * pause + 1;
        next_try = entry + pause;
    }
    chunk->count = entry - chunk->first;
    chunk->problem = problem;
    chunk->problem_at = scanner.at;
}

static void parse_chunk(void *context, size_t index, UNUSED size_t end, int worker) {
    ChunkGroup *group = context;
    if (group->layout->index_fields == 2)
        parse_lines(group, &group->chunks[index], line_shapes_of(group->shapes, worker), 2, 2);
    else
        parse_lines(group, &group->chunks[index], NULL, group->layout->index_fields, group->layout->shape.order);
}

/* The declared count may be false, so it reserves no more than the file's size allows, or twice what has been read. */
static Status make_room(const TextReader *reader, EntryList *list, Offset needed) {
    if (needed <= list->capacity) return STATUS_OK;
    const TextLayout *layout = &reader->layout;
    const Input *input = reader->lines.input;
    Offset capacity = list->capacity + list->capacity / 2;
    if (layout->has_count && list->capacity <= layout->count) {
        Offset credible = MAXIMUM(2 * needed, most_entries(layout, tensor_file_length(input->file)));
        capacity = MINIMUM(layout->count + MINIMUM(needed, CHUNK_BYTES / 16), credible);
    }
    return entry_list_set_capacity(input->task, list, MAXIMUM(needed, capacity));
}

/* Closes the gap that blank lines and comments left before a chunk's entries. */
static void append_chunk(EntryList *list, const TextChunk *chunk) {
    if (chunk->first != list->count)
        for (int mode = 0; mode <= list->shape.order; mode++) {
            size_t size;
            char *array = *entry_list_array(list, mode, &size);
            memmove(array + list->count * size, array + chunk->first * size, chunk->count * size);
        }
    list->count += chunk->count;
}

static Status read_group(TextReader *reader, Text view, LineShapes *shapes, EntryList *list) {
    Task *task = reader->lines.input->task;
    ChunkGroup group = {&reader->layout, list, shapes};
    while (view.length && group.chunk_count < GROUP_CHUNKS) {
        size_t length = next_line_offset(view, CHUNK_BYTES);
        group.chunks[group.chunk_count++].text = (Text){view.data, length};
        view = text_drop(view, length);
    }
    TRY(parallel_for(task, group.chunk_count, 1, measure_chunk, &group));
    Offset needed = list->count;
    for (TextChunk *chunk = group.chunks; chunk < group.chunks + group.chunk_count; chunk++) {
        chunk->first = needed;
        needed += chunk->count;
    }
    TRY(make_room(reader, list, needed));
    TRY(parallel_for(task, group.chunk_count, 1, parse_chunk, &group));
    for (const TextChunk *chunk = group.chunks; chunk < group.chunks + group.chunk_count; chunk++) {
        if (chunk->problem) return refuse_line(reader, chunk->problem, chunk->problem_at);
        append_chunk(list, chunk);
        lines_skip_counted(&reader->lines, chunk->text.length, chunk->line_ends);
    }
    return STATUS_OK;
}

/* Gives an array's values their coordinates, and a tensor without sizes the smallest that hold it. */
static Status complete_list(TextReader *reader, EntryList *list) {
    const TextLayout *layout = &reader->layout;
    if (!layout->has_sizes) TRY(entry_list_fit_shape(reader->lines.input->task, list));
    for (Offset entry = 0; entry < list->count && layout->is_array; entry++) {
        if (entry % LIGHT_GRAIN == 0) TRY(task_check(reader->lines.input->task));
        uint64_t coordinates[2];
        place_in_array(reader, coordinates);
        for (int mode = 0; mode < 2; mode++) entry_list_set_coordinate(list, mode, entry, coordinates[mode]);
    }
    return STATUS_OK;
}

static Status refuse_if_pairs(const Input *input, const EntryList *list) {
    for (Offset entry = 0; entry < list->count; entry++) {
        if (entry % LIGHT_GRAIN == 0) TRY(task_check(input->task));
        uint64_t index;
        if (!values_convert(CONVERSION_CHECKED, list->type, values_at(list->type, list->values, entry), VALUE_U64,
                            &index, 1))
            return STATUS_OK;
    }
    return input_refuse(
        input,
        "every line is two whole numbers and there is no header, so the file could be a list of edges or "
        "a vector; set %sshape=ROWS,COLUMNS for edges, or %sshape=LENGTH for a vector",
        input_prefix(input), input_prefix(input));
}

static Status read_groups(TextReader *reader, LineShapes *shapes, EntryList *list) {
    for (;;) {
        Text view;
        TRY(lines_view(&reader->lines, GROUP_CHUNKS * CHUNK_BYTES, &view));
        if (view.length == 0) return STATUS_OK;
        TRY(read_group(reader, view, shapes, list));
    }
}

Status text_reader_read_all(TextReader *reader, EntryList *list) {
    Task *task = reader->lines.input->task;
    Shape shape = permute_shape(&reader->layout.shape, reader->layout.targets);
    *list = entry_list_start(&shape, reader->layout.values.domain.type);
    LineShapes *shapes = NULL;
    if (simd_read_applies(&task->budget, &reader->layout, list) && !(shapes = line_shapes_create(&task->budget)))
        return task_fail_memory(task);
    Status status = read_groups(reader, shapes, list);
    memory_free(shapes);
    TRY(status);
    reader->count = list->count;
    TRY(check_count(reader));
    if (reader->layout.may_be_pairs) TRY(refuse_if_pairs(reader->lines.input, list));
    return complete_list(reader, list);
}

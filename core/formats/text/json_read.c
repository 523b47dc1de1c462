/* {"shape": [2, 2], "type": "f64", "data": [[row, column, value], ...]}
 *
 * Not through cJSON, whose numbers are doubles. The keys may come in any order, so `data` is read in a second pass. */
#include "core/formats/text/json_read.h"

#include "core/formats/text/json_tokens.h"
#include "core/formats/text/lines.h"
#include "core/sparse/parallel.h"

typedef struct JsonReader {
    Lines lines;
    JsonCursor cursor;
    Shape shape;
    ValueDomain domain;
    bool ignores_values;
    Text data; /* from its opening bracket on */
    Offset count;
} JsonReader;

static Status refuse_token(const JsonReader *json, const char *expected) {
    Text found = {json->cursor.window.data, MINIMUM(next_line_offset(json->cursor.window, 0), 20)};
    return lines_refuse(&json->lines, found, "expected %s in the JSON, but found %s", expected,
                        found.length ? quote(text_trim(found)).text : "its end");
}

static Status expect(JsonReader *json, char wanted) {
    return json_take(&json->cursor, wanted) ? STATUS_OK : refuse_token(json, (char[]){'\'', wanted, '\'', '\0'});
}

/* A number, or the inside of a string; none of the strings of this form needs an escape. */
static Status take_atom(JsonReader *json, Text *atom) {
    bool is_string = json_take(&json->cursor, '"');
    *atom = is_string ? json_take_characters(&json->cursor) : json_take_word(&json->cursor);
    if (is_string) return expect(json, '"');
    return atom->length ? STATUS_OK : refuse_token(json, "a number or a string");
}

static Status take_atoms(JsonReader *json, Text *atoms, int capacity, int *count) {
    TRY(expect(json, '['));
    *count = 0;
    do {
        if (*count == capacity) return refuse_token(json, "a shorter array");
        TRY(take_atom(json, &atoms[(*count)++]));
    } while (json_take(&json->cursor, ','));
    return expect(json, ']');
}

static Status parse_size(const JsonReader *json, Text atom, const char *what, uint64_t *size) {
    FieldFault fault = field_parse_size(atom, size);
    if (!fault) return STATUS_OK;
    return field_refuse_size(json->lines.input, lines_place(&json->lines, atom.data), fault, atom, what);
}

static Status parse_value(const JsonReader *json, Text atom, Element *value) {
    FieldFault fault = field_parse_value(atom, &json->domain, value);
    if (!fault) return STATUS_OK;
    return field_refuse_value(json->lines.input, lines_place(&json->lines, atom.data), fault, atom, &json->domain);
}

static int index_base(const JsonReader *json) { return json->lines.input->file->options.index_base; }

static Status store_entry(const JsonReader *json, const Text *atoms, int count, EntryList *list) {
    int order = json->shape.order;
    bool drops_values = json->ignores_values;
    if (count != order + 1 && !(count == order + 2 && (drops_values || list->type == VALUE_C128)))
        return lines_refuse(&json->lines, atoms[0],
                            "expected %d indices and a value in each entry, but found %d numbers", order, count);
    for (int mode = 0; mode < order; mode++) {
        uint64_t index;
        TRY(parse_size(json, atoms[mode], "index", &index));
        if (index - index_base(json) >= json->shape.sizes[mode])
            return lines_refuse(&json->lines, atoms[mode], "the index %s is outside the shape %s with %sindex_base=%d",
                                quote(atoms[mode]).text, shape_text(&json->shape).text, input_prefix(json->lines.input),
                                index_base(json));
        entry_list_set_coordinate(list, mode, list->count, index - index_base(json));
    }
    Element value = element_from_integer(list->type, 1), imaginary = {.f64 = 0};
    if (!drops_values) TRY(parse_value(json, atoms[order], &value));
    if (!drops_values && count == order + 2) TRY(parse_value(json, atoms[order + 1], &imaginary));
    value.c128.imaginary = imaginary.f64;
    element_store(list->type, list->values, list->count++, value);
    return STATUS_OK;
}

/* Only counts the entries when `list` is NULL. */
static Status read_data(JsonReader *json, EntryList *list) {
    json->data = json->cursor.window;
    json->count = 0;
    TRY(expect(json, '['));
    if (json_take(&json->cursor, ']')) return STATUS_OK;
    do {
        if (json->count++ % (LIGHT_GRAIN / 16) == 0) TRY(task_check(json->lines.input->task));
        Text atoms[MAX_ORDER + 2];
        int count;
        TRY(take_atoms(json, atoms, COUNT_OF(atoms), &count));
        if (list) TRY(store_entry(json, atoms, count, list));
    } while (json_take(&json->cursor, ','));
    return expect(json, ']');
}

static Status skip_value(JsonReader *json) {
    JsonNesting nesting = {0};
    while (json_take_nested(&json->cursor, &nesting).length) TRY(task_check(json->lines.input->task));
    return STATUS_OK;
}

static Status read_member(JsonReader *json) {
    Text key, atoms[MAX_ORDER];
    TRY(take_atom(json, &key));
    TRY(expect(json, ':'));
    /* A reply has these too, and may be uploaded again. */
    if (text_is(key, "notes") || text_is(key, "remarks")) return skip_value(json);
    if (text_is(key, "data") && !json->data.data) return read_data(json, NULL);
    if (text_is(key, "shape") && !json->shape.order) {
        TRY(take_atoms(json, atoms, MAX_ORDER, &json->shape.order));
        for (int mode = 0; mode < json->shape.order; mode++)
            TRY(parse_size(json, atoms[mode], "size", &json->shape.sizes[mode]));
        return STATUS_OK;
    }
    if (!text_is(key, "type") || !json->domain.is_assumed)
        return lines_refuse(&json->lines, key, "unknown or repeated key %s; a tensor has shape, type and data",
                            quote(key).text);
    ValueType type;
    TRY(take_atom(json, atoms));
    if (!value_type_from_name(atoms[0], &type))
        return lines_refuse(&json->lines, atoms[0], "unknown type %s", quote(atoms[0]).text);
    json->domain = domain_of_type(type);
    return STATUS_OK;
}

Status json_read(Input *input, Listing *listing) {
    TRY(input_fill(input, SIZE_MAX));
    JsonReader json = {{input}, {input->window}, .domain = ASSUMED_DOMAIN};
    TRY(expect(&json, '{'));
    do TRY(read_member(&json));
    while (json_take(&json.cursor, ','));
    TRY(expect(&json, '}'));
    if (text_trim(json.cursor.window).length) return refuse_token(&json, "nothing more");
    if (!json.shape.order || !json.data.data)
        return input_refuse(input, "a tensor in JSON needs the key %s", json.data.data ? "shape" : "data");
    TRY(options_check_shape(input, &json.shape));
    TRY(options_choose_values(input, json.domain, false, &listing->values));

    json.domain = listing->values.domain;
    json.ignores_values = listing->values.is_ignored;
    listing->index_base = index_base(&json);
    listing->list = entry_list_start(&json.shape, json.domain.type);
    TRY(entry_list_set_capacity(input->task, &listing->list, json.count));
    json.cursor.window = json.data;
    return read_data(&json, &listing->list);
}

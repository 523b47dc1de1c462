/* {"shape": [2, 2], "type": "f64", "data": [[row, column, value], ...]}
 *
 * Not through cJSON, whose numbers are doubles. The keys may come in any order, so `data` is read in a second pass. */
#include "core/formats/common/listing.h"
#include "core/formats/text/lines.h"
#include "core/sparse/parallel.h"

typedef struct JsonReader {
    Lines lines;
    Text rest;
    Shape shape;
    Domain domain;
    Text data; /* from its opening bracket on */
    Offset count;
} JsonReader;

static bool take(JsonReader *json, char wanted) {
    while (json->rest.length && ends_field(json->rest.data[0])) json->rest = text_drop(json->rest, 1);
    if (json->rest.length == 0 || json->rest.data[0] != wanted) return false;
    json->rest = text_drop(json->rest, 1);
    return true;
}

static Status refuse_token(const JsonReader *json, const char *expected) {
    Text found = {json->rest.data, MINIMUM(next_line_offset(json->rest, 0), 20)};
    return lines_refuse(&json->lines, found, "expected %s in the JSON, but found %s", expected,
                        found.length ? quote(text_trim(found)).text : "its end");
}

static Status expect(JsonReader *json, char wanted) {
    return take(json, wanted) ? STATUS_OK : refuse_token(json, (char[]){'\'', wanted, '\'', '\0'});
}

/* A number, or the inside of a string; none of the strings of this form needs an escape. */
static Status take_atom(JsonReader *json, Text *atom) {
    bool is_string = take(json, '"');
    *atom = (Text){json->rest.data, 0};
    while (atom->length < json->rest.length &&
           !strchr(is_string ? "\"\r\n" : "[]{},:\" \t\r\n", atom->data[atom->length]))
        atom->length++;
    if (!is_string && atom->length == 0) return refuse_token(json, "a number or a string");
    json->rest = text_drop(json->rest, atom->length);
    return is_string ? expect(json, '"') : STATUS_OK;
}

static Status take_atoms(JsonReader *json, Text *atoms, int capacity, int *count) {
    TRY(expect(json, '['));
    *count = 0;
    do {
        if (*count == capacity) return refuse_token(json, "a shorter array");
        TRY(take_atom(json, &atoms[(*count)++]));
    } while (take(json, ','));
    return expect(json, ']');
}

static Status parse_size(const JsonReader *json, Text atom, const char *what, uint64_t *size) {
    FieldFault fault = field_parse_size(atom, size);
    if (!fault) return STATUS_OK;
    return field_refuse_size(json->lines.input->task, lines_place(&json->lines, atom.data), fault, atom, what);
}

static Status parse_value(const JsonReader *json, Text atom, Element *value) {
    FieldFault fault = field_parse_value(atom, &json->domain, value);
    if (!fault) return STATUS_OK;
    return field_refuse_value(json->lines.input->task, lines_place(&json->lines, atom.data), fault, atom,
                              &json->domain);
}

static int index_base(const JsonReader *json) { return json->lines.input->file->options.index_base; }

static Status store_entry(const JsonReader *json, const Text *atoms, int count, EntryList *list) {
    int order = json->shape.order;
    bool drops_values = json->lines.input->file->options.drops_values;
    if (count != order + 1 && !(count == order + 2 && (drops_values || list->type == VALUE_C128)))
        return lines_refuse(&json->lines, atoms[0],
                            "expected %d indices and a value in each entry, but found %d numbers", order, count);
    for (int mode = 0; mode < order; mode++) {
        uint64_t index;
        TRY(parse_size(json, atoms[mode], "index", &index));
        if (index - index_base(json) >= json->shape.sizes[mode])
            return lines_refuse(&json->lines, atoms[mode], "the index %s is outside the shape %s with index_base=%d",
                                quote(atoms[mode]).text, shape_text(&json->shape).text, index_base(json));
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
    json->data = json->rest;
    json->count = 0;
    TRY(expect(json, '['));
    if (take(json, ']')) return STATUS_OK;
    do {
        if (json->count++ % (LIGHT_GRAIN / 16) == 0) TRY(task_check(json->lines.input->task));
        Text atoms[MAX_ORDER + 2];
        int count;
        TRY(take_atoms(json, atoms, COUNT_OF(atoms), &count));
        if (list) TRY(store_entry(json, atoms, count, list));
    } while (take(json, ','));
    return expect(json, ']');
}

/* Skips any value, by matching its brackets. */
static Status skip_value(JsonReader *json) {
    size_t depth = 0;
    bool is_in_string = false, is_escaped = false;
    for (; json->rest.length; json->rest = text_drop(json->rest, 1)) {
        if (json->rest.length % MEBIBYTE == 0) TRY(task_check(json->lines.input->task));
        char character = json->rest.data[0];
        if (character == '"' && !is_escaped) is_in_string = !is_in_string;
        is_escaped = is_in_string && !is_escaped && character == '\\';
        if (is_in_string) continue;
        if (depth == 0 && (character == ',' || character == '}' || character == ']')) return STATUS_OK;
        depth += (character == '[' || character == '{') - (character == ']' || character == '}');
    }
    return refuse_token(json, "the rest of a value");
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
    if (!text_is(key, "type") || json->domain.name)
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
    JsonReader json = {{input}, input->window};
    TRY(expect(&json, '{'));
    do TRY(read_member(&json));
    while (take(&json, ','));
    TRY(expect(&json, '}'));
    if (text_trim(json.rest).length) return refuse_token(&json, "nothing more");
    if (!json.shape.order || !json.data.data)
        return input_refuse(input, "a tensor in JSON needs the key %s", json.data.data ? "shape" : "data");
    if (!json.domain.name) json.domain = domain_of_type(VALUE_F64);
    TRY(options_check_shape(input, &json.shape));
    TRY(options_choose_domain(input, &json.domain));

    listing->assembly = options_for_assembly(input, &json.domain, false, index_base(&json));
    listing->list = entry_list_start(&json.shape, json.domain.type);
    TRY(entry_list_set_capacity(input->task, &listing->list, json.count));
    json.rest = json.data;
    return read_data(&json, &listing->list);
}

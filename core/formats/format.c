#include "core/formats/format.h"

#include "core/formats/text/field.h"

static bool set_format(ReadOptions *options, Text value) {
    options->format = format_from_name(value);
    return options->format != FORMAT_UNKNOWN && options->format != FORMAT_NUMPY;
}

static bool set_type(ReadOptions *options, Text value) {
    options->drops_values = text_is(value, "pattern");
    options->has_type = value_type_from_name(value, &options->type);
    return options->drops_values || options->has_type;
}

/* Returns how many, or 0 if the text is no such list. */
static int parse_list(Text text, uint64_t *numbers) {
    char separator = memchr(text.data, ',', text.length) ? ',' : 'x';
    if (text.length == 0 || text.data[text.length - 1] == separator) return 0;
    int count = 0;
    while (text.length)
        if (count == MAX_ORDER || field_parse_size(text_trim(text_split(&text, separator)), &numbers[count++]))
            return 0;
    return count;
}

static bool set_shape(ReadOptions *options, Text value) {
    options->shape.order = parse_list(value, options->shape.sizes);
    return options->shape.order > 0;
}

static bool set_index_base(ReadOptions *options, Text value) {
    options->has_index_base = true;
    options->index_base = text_is(value, "1");
    return options->index_base || text_is(value, "0");
}

static bool set_duplicates(ReadOptions *options, Text value) {
#define MATCH_POLICY(enumerator, name, outcome)                                                                        \
    if (text_is(value, name)) {                                                                                        \
        options->duplicates = enumerator;                                                                              \
        return true;                                                                                                   \
    }
    DUPLICATE_POLICIES(MATCH_POLICY)
#undef MATCH_POLICY
    return false;
}

static bool set_zeros(ReadOptions *options, Text value) {
    options->drops_zeros = text_is(value, "drop");
    return options->drops_zeros || text_is(value, "keep");
}

static bool set_member(ReadOptions *options, Text value) {
    options->member = value;
    return value.length > 0;
}

static bool set_permute(ReadOptions *options, Text value) {
    uint64_t targets[MAX_ORDER];
    int count = parse_list(value, targets);
    unsigned seen = 0;
    for (int mode = 0; mode < count; mode++) {
        if (targets[mode] >= (uint64_t)count || seen >> targets[mode] & 1) return false;
        seen |= 1U << targets[mode];
        options->permute[mode] = (int)targets[mode];
    }
    options->permute_count = count;
    return count > 0;
}

static Choice parse_choice(Text value) {
    return text_is(value, "true") ? CHOICE_TRUE : text_is(value, "false") ? CHOICE_FALSE : CHOICE_UNSET;
}

static bool set_header(ReadOptions *options, Text value) { return (options->header = parse_choice(value)); }
static bool set_labels(ReadOptions *options, Text value) { return (options->labels = parse_choice(value)); }

static bool set_symmetric(ReadOptions *options, Text value) {
    options->symmetric = parse_choice(value) == CHOICE_TRUE;
    return parse_choice(value) != CHOICE_UNSET;
}

static bool set_columns(ReadOptions *options, Text value) {
    options->columns = value;
    int count = 0;
    for (; value.length; count++)
        if (text_trim(text_split(&value, ',')).length == 0) return false;
    return count == 2 || count == 3;
}

#define TYPE_CHOICE(enumerator, name, Native, kind) #name ", "
#define POLICY_CHOICE(enumerator, name, outcome) " " name
static const struct {
    const char *name;
    bool (*set)(ReadOptions *options, Text value);
    const char *expected, *help;
} read_options[] = {
    {"format", set_format, "mtx, tns, npz, json, csv or npy",
     "mtx, tns, npz, json, csv or npy, where the content does not tell"},
    {"type", set_type, VALUE_TYPES(TYPE_CHOICE) "or pattern", "The type to read values as, or pattern to drop them"},
    {"shape", set_shape, "sizes of at most 2^60, such as 3,4", "The sizes, as in 3,4"},
    {"index_base", set_index_base, "0 or 1", "The first index in the file, 0 or 1"},
    {"duplicates", set_duplicates, "one of:" DUPLICATE_POLICIES(POLICY_CHOICE), "sum, min, max, first, last or error"},
    {"zeros", set_zeros, "keep or drop", "keep or drop the entries whose value is 0"},
    {"member", set_member, "the name of a file in the archive", "Which file of an archive to read"},
    {"permute", set_permute, "a permutation of the dimensions, counted from 0, such as 2,0,1",
     "2,0,1 sends the file's first dimension to position 2"},
    {"header", set_header, "true or false", "true or false: whether a table's first row names its columns"},
    {"columns", set_columns, "two or three names, or numbers from 1, such as from,to,weight",
     "A table's columns FROM,TO or FROM,TO,VALUE, by name or by number from 1"},
    {"labels", set_labels, "true or false", "true makes a table's ids labels, even if they are whole numbers"},
    {"symmetric", set_symmetric, "true or false", "true takes each edge of a table both ways"},
};
#undef TYPE_CHOICE
#undef POLICY_CHOICE

const char *read_option_name(size_t index) { return index < COUNT_OF(read_options) ? read_options[index].name : NULL; }
const char *read_option_help(size_t index) { return read_options[index].help; }

Status read_option_set(Task *task, ReadOptions *options, Text prefix, Text name, Text value) {
    for (size_t index = 0; index < COUNT_OF(read_options); index++) {
        if (!text_is(name, read_options[index].name)) continue;
        if (value.length && read_options[index].set(options, value)) return STATUS_OK;
        return task_fail(task, STATUS_MALFORMED, NO_PLACE, "%.*s%s must be %s, not %s", TEXT_ARGUMENTS(prefix),
                         read_options[index].name, read_options[index].expected, quote(value).text);
    }
    return task_fail(task, STATUS_MALFORMED, NO_PLACE, "%s is not an option for reading a tensor", quote(name).text);
}

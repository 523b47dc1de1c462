#include "core/ir/affine.h"
#include "core/ir/syntax/print_builtin.h"

static bool is_letter(char character) { return (unsigned)((character | 0x20) - 'a') < 26; }

/* How much of `text` is letters, digits, `_`, `.` and `extra`. */
static size_t word_length(Text text, char extra) {
    size_t length = 0;
    for (; length < text.length; length++) {
        char character = text.data[length];
        if (!is_letter(character) && (unsigned)(character - '0') > 9 && character != '_' && character != '.' &&
            character != extra)
            break;
    }
    return length;
}

void print_quoted(Printer *printer, Text text) {
    print_character(printer, '"');
    size_t start = 0;
    for (size_t index = 0; index < text.length; index++) {
        unsigned char byte = (unsigned char)text.data[index];
        if (byte >= ' ' && byte <= '~' && byte != '"' && byte != '\\') continue;
        buffer_append(printer->output, text.data + start, index - start);
        if (byte == '\\')
            print_string(printer, "\\\\");
        else
            buffer_append(printer->output, (char[]){'\\', hex_digit(byte >> 4), hex_digit(byte)}, 3);
        start = index + 1;
    }
    if (start < text.length) print_text(printer, text_drop(text, start));
    print_character(printer, '"');
}

void print_word_or_quoted(Printer *printer, Text text) {
    bool is_word =
        text.length && (is_letter(text.data[0]) || text.data[0] == '_') && word_length(text, '$') == text.length;
    (is_word ? print_text : print_quoted)(printer, text);
}

void print_symbol_name(Printer *printer, Text name) {
    print_character(printer, '@');
    print_word_or_quoted(printer, name);
}

/* Whether `text`, whose brackets balance, is one `<...>` and nothing more. */
static bool is_one_group(Text text) {
    size_t index = 0, depth = 0;
    if (text.data[0] != '<') return false;
    for (bool in_string = false; index == 0 || (depth > 0 && index < text.length); index++) {
        char character = text.data[index];
        if (character == '"')
            in_string = !in_string;
        else if (in_string)
            index += character == '\\';
        else if (character == '<')
            depth++;
        else if (character == '>' && text.data[index - 1] != '-')
            depth--;
    }
    return index == text.length;
}

void print_opaque(Printer *printer, char sigil, Text dialect, Text body) {
    size_t length = word_length(body, '_');
    bool is_dotted =
        length && is_letter(body.data[0]) && (length == body.length || is_one_group(text_drop(body, length)));
    print_character(printer, sigil);
    print_text(printer, dialect);
    print_character(printer, is_dotted ? '.' : '<');
    print_text(printer, body);
    if (!is_dotted) print_character(printer, '>');
}

void print_named_attribute(Printer *printer, Text name, const Attribute *value) {
    print_word_or_quoted(printer, name);
    if (value->kind == ATTRIBUTE_UNIT) return;
    print_string(printer, " = ");
    print_attribute(printer, value);
}

static void print_dictionary_body(Printer *printer, const Attribute *dictionary) {
    print_character(printer, '{');
    for (size_t index = 0; index < dictionary_count(dictionary); index++) {
        if (index) print_string(printer, ", ");
        print_named_attribute(printer, dictionary_name(dictionary, index), dictionary_value(dictionary, index));
    }
    print_character(printer, '}');
}

static void print_array(Printer *printer, AttributeList items) {
    print_character(printer, '[');
    for (uint32_t index = 0; index < items.count; index++) {
        if (index) print_string(printer, ", ");
        print_attribute_with(printer, items.items[index], SUFFIX_UNLESS_DEFAULT);
    }
    print_character(printer, ']');
}

static void print_symbol_reference(Printer *printer, AttributeList names) {
    for (uint32_t index = 0; index < names.count; index++) {
        if (index) print_string(printer, "::");
        print_symbol_name(printer, names.items[index]->text);
    }
}

static void print_strided(Printer *printer, const Attribute *layout) {
    const int64_t *numbers = attribute_numbers(layout);
    print_string(printer, "strided<[");
    for (size_t index = 1; index < attribute_number_count(layout); index++) {
        if (index > 1) print_string(printer, ", ");
        print_extent(printer, numbers[index]);
    }
    print_character(printer, ']');
    if (numbers[0] != 0) {
        print_string(printer, ", offset: ");
        print_extent(printer, numbers[0]);
    }
    print_character(printer, '>');
}

static void print_distinct(Printer *printer, const Attribute *distinct) {
    buffer_format(printer->output, "distinct[%zu]<", aliases_distinct_number(printer, distinct));
    if (distinct->items.items[0]->kind != ATTRIBUTE_UNIT) print_attribute(printer, distinct->items.items[0]);
    print_character(printer, '>');
}

static void print_location_part(Printer *printer, const Attribute *location) {
    context_step(printer->context);
    if (!print_alias(printer, NULL, location)) print_location_body(printer, location);
}

static void print_file_location(Printer *printer, const Attribute *location) {
    const int64_t *numbers = attribute_numbers(location);
    print_quoted(printer, location->items.items[0]->text);
    bool is_point = attribute_number_count(location) == 2 || (numbers[0] == numbers[2] && numbers[1] == numbers[3]);
    for (size_t index = 0; index < (is_point ? 2 : 4); index++) {
        print_string(printer, index == 2 ? " to " : ":");
        if (index != 2 || numbers[2] != numbers[0]) print_int64(printer, numbers[index]);
    }
}

static void print_fused_location(Printer *printer, AttributeList items) {
    print_string(printer, "fused");
    if (items.items[0]) {
        print_character(printer, '<');
        print_attribute(printer, items.items[0]);
        print_character(printer, '>');
    }
    for (uint32_t index = 1; index < items.count; index++) {
        print_string(printer, index == 1 ? "[" : ", ");
        print_location_part(printer, items.items[index]);
    }
    print_character(printer, ']');
}

void print_location_body(Printer *printer, const Attribute *location) {
    const Attribute **items = location->items.items;
    switch (location->kind) {
    case ATTRIBUTE_FILE_LOCATION: print_file_location(printer, location); break;
    case ATTRIBUTE_FUSED_LOCATION: print_fused_location(printer, location->items); break;
    case ATTRIBUTE_NAME_LOCATION:
        print_quoted(printer, items[0]->text);
        if (items[1]->kind == ATTRIBUTE_UNKNOWN_LOCATION) break;
        print_character(printer, '(');
        print_location_part(printer, items[1]);
        print_character(printer, ')');
        break;
    case ATTRIBUTE_CALL_SITE_LOCATION:
        print_string(printer, "callsite(");
        print_location_part(printer, items[0]);
        print_string(printer, " at ");
        print_location_part(printer, items[1]);
        print_character(printer, ')');
        break;
    default: print_string(printer, "unknown");
    }
}

void print_lane(Printer *printer, const Type *type, Integer bits) {
    if (type_is_float(type))
        float_print(type->float_kind, bits, printer->output);
    else if (type->width == 1)
        print_string(printer, bits.word ? "true" : "false");
    else
        integer_print(&printer->context->arena, bits, type->signedness != UNSIGNED, printer->output);
}

/* Returns whether the attribute's type, if it has one, is still to be printed. */
static bool print_content(Printer *printer, const Attribute *attribute, TypeSuffix suffix) {
    const Type *type = attribute->type;
    switch (attribute->kind) {
    case ATTRIBUTE_INTEGER:
        if (type_is_boolean(type)) {
            print_lane(printer, type, attribute->bits);
            return false;
        }
        integer_print(&printer->context->arena, attribute->bits, type->signedness != UNSIGNED, printer->output);
        return suffix == SUFFIX_ALWAYS || !type_is_signless(type) || type->width != 64;
    case ATTRIBUTE_FLOAT:
        return float_print(type->float_kind, attribute->bits, printer->output) || suffix == SUFFIX_ALWAYS ||
               type->float_kind != FLOAT_F64;
    case ATTRIBUTE_UNIT: print_string(printer, "unit"); break;
    case ATTRIBUTE_STRING: print_quoted(printer, attribute->text); break;
    case ATTRIBUTE_TYPE: print_type(printer, attribute->held_type); break;
    case ATTRIBUTE_ARRAY: print_array(printer, attribute->items); break;
    case ATTRIBUTE_DICTIONARY: print_dictionary_body(printer, attribute); break;
    case ATTRIBUTE_SYMBOL: print_symbol_reference(printer, attribute->items); break;
    case ATTRIBUTE_STRIDED_LAYOUT: print_strided(printer, attribute); break;
    case ATTRIBUTE_DISTINCT: print_distinct(printer, attribute); break;
    case ATTRIBUTE_EXTENSION: print_extension(printer, '#', attribute->extension, attribute->items); break;
    case ATTRIBUTE_OPAQUE: print_opaque(printer, '#', attribute->items.items[0]->text, attribute->text); break;
    case ATTRIBUTE_DENSE_ARRAY:
    case ATTRIBUTE_DENSE:
    case ATTRIBUTE_DENSE_STRINGS:
    case ATTRIBUTE_DENSE_RESOURCE:
    case ATTRIBUTE_SPARSE: print_elements(printer, attribute); break;
    case ATTRIBUTE_AFFINE_MAP:
    case ATTRIBUTE_INTEGER_SET:
        print_string(printer, attribute->kind == ATTRIBUTE_AFFINE_MAP ? "affine_map<" : "affine_set<");
        print_affine_body(printer, attribute);
        print_character(printer, '>');
        break;
    default:
        print_string(printer, "loc(");
        print_location_body(printer, attribute);
        print_character(printer, ')');
    }
    return type != NULL;
}

void print_attribute_body(Printer *printer, const Attribute *attribute, TypeSuffix suffix) {
    context_step(printer->context);
    if (printer->output->failed || !print_content(printer, attribute, suffix) || suffix == SUFFIX_NEVER) return;
    print_string(printer, " : ");
    print_type(printer, attribute->type);
}

void print_attribute_with(Printer *printer, const Attribute *attribute, TypeSuffix suffix) {
    if (attribute->summary.may_have_alias ? !print_alias(printer, NULL, attribute) : !aliases_are_searched(printer))
        print_attribute_body(printer, attribute, suffix);
}

void print_attribute(Printer *printer, const Attribute *attribute) {
    print_attribute_with(printer, attribute, SUFFIX_ALWAYS);
}

void print_attribute_without_type(Printer *printer, const Attribute *attribute) {
    print_attribute_with(printer, attribute, SUFFIX_NEVER);
}

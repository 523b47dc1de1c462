/* Dense, sparse and array attributes, and the resources after a module. */
#include "core/ir/syntax/print_builtin.h"

enum { USUALLY_HEXADECIMAL_FROM = 101 }; /* elements */

void print_hex_string(Printer *printer, Text bytes) {
    Buffer *output = printer->output;
    print_string(printer, "\"0x");
    if (!buffer_reserve(output, 2 * bytes.length)) return;
    char *digits = output->data + output->length;
    for (size_t index = 0; index < bytes.length; index++) {
        digits[2 * index] = hex_digit((unsigned char)bytes.data[index] >> 4);
        digits[2 * index + 1] = hex_digit((unsigned char)bytes.data[index]);
        if (index % KIBIBYTE == 0) context_step(printer->context);
    }
    output->length += 2 * bytes.length;
    print_character(printer, '"');
}

static void print_booleans_as_hex(Printer *printer, Text lanes) {
    Arena *arena = &printer->context->arena;
    size_t size = (lanes.length + 7) / 8;
    char *bytes = memset(arena_borrow(arena, size), 0, size);
    for (size_t index = 0; index < lanes.length; index++) bytes[index / 8] |= (char)(lanes.data[index] << (index % 8));
    print_hex_string(printer, (Text){bytes, size});
    arena_give_back(arena, bytes, size);
}

static void print_element(Printer *printer, const Attribute *dense, size_t index) {
    Context *context = printer->context;
    const Type *element = dense->held_type ? dense->held_type : dense->type->element;
    context_step(context);
    if (dense->kind == ATTRIBUTE_DENSE_STRINGS) {
        print_quoted(printer, dense->items.items[index]->text);
    } else if (element->kind == TYPE_COMPLEX) {
        print_character(printer, '(');
        print_lane(printer, element->element, attribute_lane(context, dense, 2 * index));
        print_character(printer, ',');
        print_lane(printer, element->element, attribute_lane(context, dense, 2 * index + 1));
        print_character(printer, ')');
    } else {
        print_lane(printer, element, attribute_lane(context, dense, index));
    }
}

/* How many of the nested lists start at element `index`; as many end just before it. */
static size_t lists_starting_at(const Type *type, size_t index) {
    size_t count = 0;
    for (; count < type->rank && index % (size_t)type->shape[type->rank - 1 - count] == 0; count++)
        index /= (size_t)type->shape[type->rank - 1 - count];
    return count;
}

static void print_dense_content(Printer *printer, const Attribute *dense, bool may_be_hex) {
    uint64_t chosen = printer->options.hexadecimal_from;
    if (dense->is_splat) {
        print_element(printer, dense, 0);
    } else if (may_be_hex && dense->kind == ATTRIBUTE_DENSE &&
               dense->count >= (chosen ? chosen : USUALLY_HEXADECIMAL_FROM)) {
        (dense->type->element->width == 1 ? print_booleans_as_hex : print_hex_string)(printer, dense->text);
    } else {
        for (size_t index = 0; index < dense->count; index++) {
            if (index) print_string(printer, ", ");
            buffer_append_repeated(printer->output, '[', lists_starting_at(dense->type, index));
            print_element(printer, dense, index);
            buffer_append_repeated(printer->output, ']', lists_starting_at(dense->type, index + 1));
        }
    }
}

static bool is_elided(const Printer *printer, const Attribute *attribute) {
    if (!printer->options.elided_from || attribute->kind == ATTRIBUTE_DENSE_ARRAY ||
        attribute->kind == ATTRIBUTE_DENSE_RESOURCE)
        return false;
    const Attribute *stored = attribute->kind == ATTRIBUTE_SPARSE ? attribute->items.items[0] : attribute;
    return !stored->is_splat && (uint64_t)type_element_count(stored->type) >= printer->options.elided_from;
}

void print_elements(Printer *printer, const Attribute *attribute) {
    const Attribute **items = attribute->items.items;
    if (is_elided(printer, attribute)) {
        print_string(printer, "dense_resource<__elided__>");
        return;
    }
    switch (attribute->kind) {
    case ATTRIBUTE_DENSE_ARRAY:
        print_string(printer, "array<");
        print_type(printer, attribute->held_type);
        for (size_t index = 0; index < attribute->count; index++) {
            print_string(printer, index ? ", " : ": ");
            print_element(printer, attribute, index);
        }
        break;
    case ATTRIBUTE_DENSE_RESOURCE:
        print_string(printer, "dense_resource<");
        print_word_or_quoted(printer, items[0]->text);
        aliases_use_resource(printer, items[0]);
        break;
    case ATTRIBUTE_SPARSE:
        print_string(printer, "sparse<");
        if (type_element_count(items[0]->type) == 0) break;
        print_dense_content(printer, items[0], false);
        print_string(printer, ", ");
        print_dense_content(printer, items[1], true);
        break;
    default: print_string(printer, "dense<"); print_dense_content(printer, attribute, true);
    }
    print_character(printer, '>');
}

/* The headings of `{-# ... #-}` are printed with the first entry under them. */
typedef struct ResourceWriter {
    Printer *printer;
    const char *section;
    Text group;
} ResourceWriter;

static void write_resource(ResourceWriter *writer, const char *section, ExternalResource resource) {
    Printer *printer = writer->printer;
    bool starts_section = writer->section != section;
    if (starts_section) {
        print_string(printer, writer->section ? "\n    }\n  },\n  " : "\n{-#\n  ");
        buffer_format(printer->output, "%s_resources: {\n    ", section);
    }
    if (starts_section || !text_equal(writer->group, resource.group)) {
        if (!starts_section) print_string(printer, "\n    },\n    ");
        print_text(printer, resource.group);
        print_string(printer, ": {\n      ");
    } else {
        print_string(printer, ",\n      ");
    }
    *writer = (ResourceWriter){printer, section, resource.group};
    print_word_or_quoted(printer, resource.key);
    print_string(printer, ": ");
    if (resource.value->kind == ATTRIBUTE_DENSE_ARRAY)
        print_hex_string(printer, resource.value->text);
    else
        print_attribute(printer, resource.value);
}

void print_resources(Printer *printer, AttributeList used) {
    const Uniquer *uniquer = uniquer_of(printer->context);
    ResourceWriter writer = {printer};
    for (uint32_t index = 0; index < used.count; index++) {
        const Attribute *name = used.items[index], *blob = map_get(&uniquer->blobs, name);
        if (blob) write_resource(&writer, "dialect", (ExternalResource){TEXT("builtin"), name->text, blob});
    }
    for (uint32_t index = 0; index < uniquer->external_resources.count; index++)
        write_resource(&writer, "external", uniquer->external_resources.items[index]);
    if (writer.section) print_string(printer, "\n    }\n  }\n#-}\n");
}

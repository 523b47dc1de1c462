#include "core/ir/syntax/print_builtin.h"

void print_extent(Printer *printer, int64_t extent) {
    if (extent == DYNAMIC)
        print_character(printer, '?');
    else
        print_int64(printer, extent);
}

static void print_container(Printer *printer, const char *opening, const Type *type) {
    print_string(printer, opening);
    if (type->is_unranked) print_string(printer, "*x");
    for (uint32_t dimension = 0; dimension < type->rank; dimension++) {
        bool is_scalable = type->scalable && type->scalable[dimension];
        if (is_scalable) print_character(printer, '[');
        print_extent(printer, type->shape[dimension]);
        print_string(printer, is_scalable ? "]x" : "x");
    }
    print_type(printer, type->element);
    const Attribute *attributes[] = {type->encoding, type->layout, type->memory_space};
    for (size_t index = 0; index < COUNT_OF(attributes); index++) {
        if (!attributes[index]) continue;
        print_string(printer, ", ");
        print_attribute_with(printer, attributes[index], type->encoding ? SUFFIX_ALWAYS : SUFFIX_UNLESS_DEFAULT);
    }
    print_character(printer, '>');
}

void print_extension(Printer *printer, char sigil, const ExtensionDefinition *extension, AttributeList parameters) {
    print_character(printer, sigil);
    Text mnemonic = text_from(extension->name);
    print_text(printer, text_split(&mnemonic, '.'));
    print_character(printer, extension->is_bracketed ? '<' : '.');
    print_text(printer, mnemonic);
    if (extension->print) extension->print(printer, parameters);
    if (extension->is_bracketed) print_character(printer, '>');
}

void print_type_body(Printer *printer, const Type *type) {
    static const char *const integer_prefixes[] = {[SIGNLESS] = "i", [SIGNED] = "si", [UNSIGNED] = "ui"};
    context_step(printer->context);
    switch (type->kind) {
    case TYPE_INTEGER:
        print_string(printer, integer_prefixes[type->signedness]);
        print_int64(printer, type->width);
        break;
    case TYPE_INDEX: print_string(printer, "index"); break;
    case TYPE_FLOAT: print_string(printer, float_name(type->float_kind)); break;
    case TYPE_NONE: print_string(printer, "none"); break;
    case TYPE_COMPLEX: print_container(printer, "complex<", type); break;
    case TYPE_VECTOR: print_container(printer, "vector<", type); break;
    case TYPE_TENSOR: print_container(printer, "tensor<", type); break;
    case TYPE_MEMREF: print_container(printer, "memref<", type); break;
    case TYPE_TUPLE:
        print_string(printer, "tuple<");
        print_types(printer, type->inputs);
        print_character(printer, '>');
        break;
    case TYPE_FUNCTION:
        print_character(printer, '(');
        print_types(printer, type->inputs);
        print_string(printer, ") -> ");
        print_result_types(printer, type->results);
        break;
    case TYPE_EXTENSION: print_extension(printer, '!', type->extension, type->parameters); break;
    case TYPE_OPAQUE: print_opaque(printer, '!', type->dialect, type->body); break;
    }
}

static NEVER_INLINE void print_uncached_type(Printer *printer, const Type *type, TypeSpelling *spelling) {
    Buffer *output = printer->output;
    if (output->failed ||
        (type->summary.may_have_alias ? print_alias(printer, type, NULL) : aliases_are_searched(printer)))
        return;
    size_t start = output->length;
    print_type_body(printer, type);
    /* An alias may print in one place and not in another. */
    if (!type->summary.may_have_alias && !type->summary.has_resource && !output->failed)
        *spelling = (TypeSpelling){type, start, output->length - start};
}

void print_type(Printer *printer, const Type *type) {
    enum { SHORT = 16 }; /* copying a fixed length needs no call */
    Buffer *output = printer->output;
    TypeSpelling *spelling = &printer->spellings[hash_pointer(0, type) % COUNT_OF(printer->spellings)];
    if (UNLIKELY(spelling->type != type)) {
        print_uncached_type(printer, type, spelling);
    } else if (buffer_reserve(output, spelling->length + SHORT)) {
        char *target = output->data + output->length;
        if (spelling->length <= SHORT)
            memmove(target, output->data + spelling->offset, SHORT);
        else
            memcpy(target, output->data + spelling->offset, spelling->length);
        output->length += spelling->length;
    }
}

void print_types(Printer *printer, TypeList types) {
    for (uint32_t index = 0; index < types.count; index++) {
        if (index) print_string(printer, ", ");
        print_type(printer, types.items[index]);
    }
}

void print_result_types(Printer *printer, TypeList types) {
    bool is_bare = types.count == 1 && types.items[0]->kind != TYPE_FUNCTION;
    if (!is_bare) print_character(printer, '(');
    print_types(printer, types);
    if (!is_bare) print_character(printer, ')');
}

typedef struct Message {
    const Type *type;
    const Attribute *attribute;
    Buffer buffer;
    const char *text;
} Message;

static void write_message(Context *context, void *argument) {
    Message *message = argument;
    Printer printer = {context, &message->buffer, {.local_scope = true, .syntax_2022 = context->saw_2022_encoding}};
    if (message->type)
        print_type(&printer, message->type);
    else if (message->attribute)
        print_attribute(&printer, message->attribute);
    if (message->buffer.failed) context_fail_memory(context);
    Text text = buffer_text(&message->buffer);
    message->text =
        arena_copy_text(&context->arena, (Text){text.data, MINIMUM(text.length, MAX_DIAGNOSTIC_MESSAGE)}).data;
}

static const char *message_string(Context *context, Message message) {
    message.buffer.budget = &context->task->budget;
    Status status = context_run(context, write_message, &message);
    buffer_free(&message.buffer);
    if (status != STATUS_OK) context_escape(context, status);
    return message.text;
}

const char *type_string(Context *context, const Type *type) { return message_string(context, (Message){.type = type}); }

const char *attribute_string(Context *context, const Attribute *attribute) {
    return message_string(context, (Message){.attribute = attribute});
}

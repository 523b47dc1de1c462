#include <ctype.h>

#include "core/ir/constraints.h"
#include "core/ir/syntax/format.h"

enum { MAX_ELEMENTS = 64 };

typedef struct FormatCompiler {
    Context *context;
    const Schema *schema;
    const char *cursor;
    FormatElement elements[MAX_ELEMENTS];
    uint8_t count, regions, successors;
    unsigned printed_properties, printed_operands;
    bool wants_space, after_punctuation; /* what the element before leaves for the next */
} FormatCompiler;

static _Noreturn void fail(FormatCompiler *compiler, const char *fault) {
    context_fail(compiler->context, STATUS_INTERNAL, UNKNOWN_LOCATION, "the format of '%s' %s at \"%s\"",
                 compiler->schema->definition->name, fault, compiler->cursor);
}

static bool take(FormatCompiler *compiler, const char *text) {
    while (character_is(*compiler->cursor, CHARACTER_BLANK) && *compiler->cursor) compiler->cursor++;
    const char *cursor = compiler->cursor;
    for (; *text; text++, cursor++)
        if (*cursor != *text) return false;
    compiler->cursor = cursor;
    return true;
}

static void require(FormatCompiler *compiler, const char *text) {
    if (!take(compiler, text)) fail(compiler, "is malformed");
}

static Text take_name(FormatCompiler *compiler) {
    const char *start = compiler->cursor;
    while (isalnum((unsigned char)*compiler->cursor) || *compiler->cursor == '_') compiler->cursor++;
    return text_between(start, compiler->cursor);
}

static Part take_values(FormatCompiler *compiler) {
    if (take(compiler, "operands")) return (Part){PART_OPERAND, EVERY_GROUP};
    if (take(compiler, "results")) return (Part){PART_RESULT, EVERY_GROUP};
    require(compiler, "$");
    Part part = definition_find_part(compiler->schema->definition, take_name(compiler));
    if (part.kind > PART_RESULT) fail(compiler, "names no operand or result");
    return part;
}

static FormatElement *add(FormatCompiler *compiler, FormatElement element) {
    if (compiler->count == MAX_ELEMENTS) fail(compiler, "is too long");
    compiler->elements[compiler->count] = element;
    return &compiler->elements[compiler->count++];
}

static void add_spaced(FormatCompiler *compiler, FormatElement element) {
    element.space_before = compiler->wants_space || !compiler->after_punctuation;
    compiler->wants_space = true;
    compiler->after_punctuation = false;
    if (element.kind == ELEMENT_OPERANDS) compiler->printed_operands |= 1U << element.part.index;
    if (element.kind == ELEMENT_PROPERTY) compiler->printed_properties |= 1U << element.part.index;
    add(compiler, element);
}

/* Brackets hug what they enclose, and an opening one hugs a word before it. */
static void compile_literal(FormatCompiler *compiler) {
    const char *end = strchr(compiler->cursor, '`');
    if (!end) fail(compiler, "leaves a literal open");
    Text text = text_between(compiler->cursor, end);
    compiler->cursor = end + 1;
    if (text.length == 0 || text_is(text, " ")) {
        add(compiler, (FormatElement){ELEMENT_WHITESPACE, .text = text});
        compiler->wants_space = false;
        compiler->after_punctuation = text.length == 0;
        return;
    }
    char first = text.data[0];
    bool is_word = isalpha((unsigned char)first) || first == '_';
    bool hugs = !is_word && strchr(compiler->after_punctuation ? ">)}]," : "<>(){}[],", first);
    TokenKind token = is_word                ? TOKEN_WORD
                      : text_is(text, "->")  ? TOKEN_ARROW
                      : text_is(text, "...") ? TOKEN_ELLIPSIS
                                             : first;
    add(compiler, (FormatElement){ELEMENT_LITERAL, compiler->wants_space && !hugs, .token = token,
                                  .text = arena_copy_text(&compiler->context->arena, text)});
    compiler->wants_space = !strchr("<({[", first);
    compiler->after_punctuation = !is_word;
}

static FormatElement compile_variable(FormatCompiler *compiler) {
    const OperationDefinition *definition = compiler->schema->definition;
    Part part = definition_find_part(definition, take_name(compiler));
    if (part.kind == PART_OPERAND) return (FormatElement){ELEMENT_OPERANDS, .part = part};
    if (part.kind == PART_PROPERTY) return (FormatElement){ELEMENT_PROPERTY, .part = part};
    if (part.kind == PART_NONE && compiler->regions < definition->regions)
        return (FormatElement){ELEMENT_REGIONS, .part.index = compiler->regions++};
    if (part.kind == PART_NONE && compiler->successors < definition->successors)
        return (FormatElement){ELEMENT_SUCCESSORS, .part.index = compiler->successors++};
    if (part.kind == PART_NONE && (definition->regions == ANY_NUMBER || definition->successors == ANY_NUMBER))
        return (FormatElement){definition->regions == ANY_NUMBER ? ELEMENT_REGIONS : ELEMENT_SUCCESSORS,
                               .part.index = EVERY_GROUP};
    fail(compiler, "has a name that cannot stand");
}

static FormatElement compile_directive(FormatCompiler *compiler) {
    if (take(compiler, "$")) return compile_variable(compiler);
    if (take(compiler, "operands")) return (FormatElement){ELEMENT_OPERANDS, .part = {PART_OPERAND, EVERY_GROUP}};
    if (take(compiler, "regions")) return (FormatElement){ELEMENT_REGIONS, .part.index = EVERY_GROUP};
    if (take(compiler, "successors")) return (FormatElement){ELEMENT_SUCCESSORS, .part.index = EVERY_GROUP};
    FormatElement element = {ELEMENT_TYPES};
    if (take(compiler, "qualified(")) {
        element = compile_directive(compiler);
    } else if (take(compiler, "functional-type(")) {
        element.kind = ELEMENT_FUNCTIONAL_TYPE;
        element.part = take_values(compiler);
        require(compiler, ",");
        element.second_part = take_values(compiler);
    } else {
        require(compiler, "type(");
        element.part = take_values(compiler);
    }
    require(compiler, ")");
    return element;
}

static void compile_element(FormatCompiler *compiler);

static void compile_optional_group(FormatCompiler *compiler) {
    uint8_t start = compiler->count;
    FormatElement *group = add(compiler, (FormatElement){ELEMENT_OPTIONAL});
    while (!take(compiler, ")")) {
        bool wanted_space = compiler->wants_space, was_after_punctuation = compiler->after_punctuation;
        compile_element(compiler);
        if (!take(compiler, "^")) continue;
        group->anchor = compiler->count - 1 - start;
        const FormatElement *anchor = group + group->anchor;
        if (anchor->kind == ELEMENT_PROPERTY &&
            compiler->schema->definition->properties[anchor->part.index].constraint == &unit_property) {
            /* The group itself says that the unit is there, so the anchor prints nothing. */
            group[group->anchor].space_before = false;
            compiler->wants_space = wanted_space;
            compiler->after_punctuation = was_after_punctuation;
        }
    }
    require(compiler, "?");
    if (!group->anchor) fail(compiler, "has an optional group with no anchor");
    group->length = compiler->count - 1 - start;
}

static void compile_element(FormatCompiler *compiler) {
    if (take(compiler, "`")) {
        compile_literal(compiler);
    } else if (take(compiler, "(")) {
        compile_optional_group(compiler);
    } else if (take(compiler, "attr-dict")) {
        add(compiler,
            (FormatElement){take(compiler, "-with-keyword") ? ELEMENT_ATTRIBUTES_WITH_KEYWORD : ELEMENT_ATTRIBUTES});
        compiler->after_punctuation = false;
    } else {
        add_spaced(compiler, compile_directive(compiler));
    }
}

const OperationFormat *format_compile(Context *context, const Schema *schema) {
    FormatCompiler compiler = {context, schema, schema->definition->format, .wants_space = true};
    while (take(&compiler, "") && *compiler.cursor) compile_element(&compiler);
    unsigned all_operands = (1U << schema->group_count[PART_OPERAND]) - 1;
    if (compiler.printed_operands != all_operands && compiler.printed_operands != 1U << EVERY_GROUP)
        fail(&compiler, "leaves out an operand");
    OperationFormat *format = ARENA_NEW(&context->arena, OperationFormat);
    format->elements = arena_copy(&context->arena, compiler.elements, compiler.count * sizeof(FormatElement));
    format->end = format->elements + compiler.count;
    format->printed_properties = compiler.printed_properties;
    return format;
}

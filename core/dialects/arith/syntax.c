/* Arith's attributes, the names of its constants, and the one op that a format cannot describe. */
#include "core/dialects/arith/hooks.h"
#include "core/ir/syntax/parser.h"
#include "core/ir/syntax/printer.h"
#include "core/numbers/number_text.h"

/* A set of flags, as `<nsw, nuw>`. Word 0 is for no flag, word i for bit i - 1, and a word after those for all. */
typedef struct FlagSyntax {
    const char *const *words;
    size_t bit_count;
    const char *separator, *what;
} FlagSyntax;

static const FlagSyntax overflow_syntax = {NAMES("none", "nsw", "nuw"), 2, ", ", "overflow flag"};
static const FlagSyntax fastmath_syntax = {
    NAMES("none", "reassoc", "nnan", "ninf", "nsz", "arcp", "contract", "afn", "fast"), 7, ",", "fastmath flag"};

static AttributeList flag_parameters(Context *context, unsigned flags) {
    AttributeList parameters = {0};
    list_push(&context->arena, &parameters, attribute_i64(context, flags));
    return parameters;
}

static const Attribute *flags_attribute(Context *context, const ExtensionDefinition *extension, unsigned flags) {
    const Attribute *parameter = attribute_i64(context, flags);
    return attribute_extension(context, extension, (AttributeList){&parameter, 1});
}

static unsigned parse_flags(Parser *parser, const FlagSyntax *syntax) {
    unsigned flags = 0;
    expect(parser, '<');
    do {
        size_t word = parse_keyword(parser, syntax->words, syntax->what);
        flags |= word > syntax->bit_count ? (1u << syntax->bit_count) - 1 : 1u << word >> 1;
    } while (accept_token(parser, ','));
    expect(parser, '>');
    return flags;
}

static void print_flags(Printer *printer, const FlagSyntax *syntax, AttributeList parameters) {
    uint64_t flags = parameters.items[0]->bits.word;
    const char *word_for_all = syntax->words[syntax->bit_count + 1], *separator = "";
    print_character(printer, '<');
    if (flags == 0) {
        print_string(printer, syntax->words[0]);
    } else if (word_for_all && flags == (1u << syntax->bit_count) - 1) {
        print_string(printer, word_for_all);
    } else {
        for (size_t bit = 0; bit < syntax->bit_count; bit++) {
            if (!(flags >> bit & 1)) continue;
            print_string(printer, separator);
            print_string(printer, syntax->words[bit + 1]);
            separator = syntax->separator;
        }
    }
    print_character(printer, '>');
}

/* The attribute `#arith.name<...>`, and the property that holds it and prints as just `<...>`. */
#define DEFINE_FLAGS(name, description)                                                                                \
    static AttributeList parse_##name(Parser *parser) {                                                                \
        return flag_parameters(parser->context, parse_flags(parser, &name##_syntax));                                  \
    }                                                                                                                  \
    static void print_##name(Printer *printer, AttributeList parameters) {                                             \
        print_flags(printer, &name##_syntax, parameters);                                                              \
    }                                                                                                                  \
    const ExtensionDefinition arith_##name##_extension = {"arith." #name, parse_##name, print_##name};                 \
    static bool is_##name(const Attribute *attribute) { return attribute->extension == &arith_##name##_extension; }    \
    static const Attribute *parse_##name##_property(Parser *parser) {                                                  \
        if (peek(parser, TOKEN_HASH)) return parse_attribute(parser);                                                  \
        return flags_attribute(parser->context, &arith_##name##_extension, parse_flags(parser, &name##_syntax));       \
    }                                                                                                                  \
    static void print_##name##_property(Printer *printer, const Attribute *attribute) {                                \
        print_##name(printer, attribute->items);                                                                       \
    }                                                                                                                  \
    const AttributeConstraint arith_##name##_property = {description, is_##name, parse_##name##_property,              \
                                                         print_##name##_property};                                     \
    const Attribute *arith_no_##name(Context *context) {                                                               \
        return flags_attribute(context, &arith_##name##_extension, 0);                                                 \
    }

DEFINE_FLAGS(overflow, "Integer overflow arith flags")
DEFINE_FLAGS(fastmath, "Floating point fast math flags")

const Attribute *arith_overflow_attribute(Context *context, unsigned flags) {
    return flags_attribute(context, &arith_overflow_extension, flags);
}

const AttributeConstraint arith_integer_predicate_property = {
    "allowed 64-bit signless integer cases: 0, 1, 2, 3, 4, 5, 6, 7, 8, 9",
    .keywords = NAMES("eq", "ne", "slt", "sle", "sgt", "sge", "ult", "ule", "ugt", "uge")};

const AttributeConstraint arith_float_predicate_property = {
    "allowed 64-bit signless integer cases: 0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15",
    .keywords = NAMES("false", "oeq", "ogt", "oge", "olt", "ole", "one", "ord", "ueq", "ugt", "uge", "ult", "ule",
                      "une", "uno", "true")};

const AttributeConstraint arith_rounding_property = {
    "Floating point rounding mode",
    .keywords = NAMES("to_nearest_even", "downward", "upward", "toward_zero", "to_nearest_away"), .keyword_width = 32};

const char *arith_name_constant(Context *context, const Operation *op, UNUSED uint32_t index) {
    const Attribute *value = property_of(op, 0);
    const Type *type = result_type(op, 0);
    if (!attribute_is(value, ATTRIBUTE_INTEGER)) return "cst";
    if (type->width == 1) return value->bits.word ? "true" : "false";
    if (value->bits.width > 64) {
        const char *printed = attribute_string(context, value);
        return arena_format(&context->arena, "c%.*s_i%u", (int)strcspn(printed, " "), printed, type->width);
    }
    char name[2 * NUMBER_TEXT_ROOM] = "c";
    char *end = number_write_signed(name + 1, attribute_int64(value));
    if (!type_is_index(type)) end = number_write_unsigned(stpcpy(end, "_i"), type->width);
    return arena_copy_text(&context->arena, text_between(name, end)).data;
}

/* The condition's type is written only when it is shaped: `%c, %a, %b : vector<4xi1>, vector<4xf32>`. */
void arith_parse_select(Parser *parser, OperationState *state) {
    Arena *arena = &parser->context->arena;
    ReferenceList references = {0};
    parse_references(parser, &references);
    if (references.count != 3) parser_custom_error(parser, state->location, "expected 3 operands");
    parse_optional_attributes(parser, state);
    expect(parser, ':');
    const Type *condition = type_boolean(parser->context), *type = parse_type(parser);
    if (accept_token(parser, ',')) {
        condition = type;
        type = parse_type(parser);
    }
    for (size_t index = 0; index < references.count; index++)
        list_push(arena, &state->operands,
                  resolve_reference(parser, references.items[index], index ? type : condition));
    list_release(arena, &references);
    list_push(arena, &state->results, type);
}

void arith_print_select(Printer *printer, const Operation *op) {
    print_character(printer, ' ');
    print_operands(printer, op, all_operands(op));
    print_optional_attributes(printer, op, 0);
    print_string(printer, " : ");
    if (type_is_shaped(operand_type(op, 0))) {
        print_type(printer, operand_type(op, 0));
        print_string(printer, ", ");
    }
    print_type(printer, result_type(op, 0));
}

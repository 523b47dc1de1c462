#include "core/dialects/llvm/llvm.h"

#include "core/ir/attributes.h"
#include "core/ir/syntax/parser.h"
#include "core/ir/syntax/printer.h"

/* The parameters are the pointee and the address space, either of which may be missing. */
static AttributeList parse_pointer(Parser *parser) {
    Context *context = parser->context;
    AttributeList parameters = {0};
    if (!accept_token(parser, '<')) return parameters;
    bool has_pointee = !peek(parser, TOKEN_INTEGER);
    if (has_pointee) context_note_older_spelling(context);
    if (peek_word(parser, "ptr")) { /* inside the dialect's types, its name is left out */
        advance(parser);
        parser_enter(parser);
        list_push(&context->arena, &parameters,
                  attribute_type(context, type_extension(context, &llvm_pointer, parse_pointer(parser))));
        parser_leave(parser);
    } else if (has_pointee) {
        list_push(&context->arena, &parameters, attribute_type(context, parse_type(parser)));
    }
    int64_t space = !has_pointee || accept_token(parser, ',') ? parse_int64(parser) : 0;
    if (space) list_push(&context->arena, &parameters, attribute_i64(context, space));
    expect(parser, '>');
    return parameters;
}

static void print_pointer(Printer *printer, AttributeList parameters) {
    for (uint32_t index = 0; index < parameters.count; index++) {
        const Type *pointee = parameters.items[index]->held_type;
        print_string(printer, index ? ", " : "<");
        if (pointee && type_is_llvm_pointer(pointee)) {
            print_string(printer, "ptr");
            print_pointer(printer, pointee->parameters);
        } else {
            print_attribute_without_type(printer, parameters.items[index]);
        }
    }
    if (parameters.count) print_character(printer, '>');
}

const ExtensionDefinition llvm_pointer = {"llvm.ptr", parse_pointer, print_pointer, .is_pointer = true};

const Dialect llvm_dialect = {.name = "llvm",
                              .types = (const ExtensionDefinition *const[]){&llvm_pointer, NULL},
                              .is_partial = true,
                              .other_types = NAMES("array", "func", "label", "metadata", "ppc_fp128", "struct",
                                                   "target", "token", "void", "x86_amx"),
                              .other_attributes = NAMES("*")};

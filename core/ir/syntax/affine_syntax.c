#include "core/ir/affine.h"
#include "core/ir/syntax/parse_builtin.h"
#include "core/ir/syntax/printer.h"

static const char *const operator_words[] = {[AFFINE_MULTIPLY] = "*",
                                             [AFFINE_MODULO] = "mod",
                                             [AFFINE_FLOOR_DIVIDE] = "floordiv",
                                             [AFFINE_CEILING_DIVIDE] = "ceildiv"};

/* The operator that binds tighter than a sum, if one is next; otherwise AFFINE_ADD. */
static AffineKind peek_tight_operator(const Parser *parser) {
    for (AffineKind kind = AFFINE_MULTIPLY; kind <= AFFINE_CEILING_DIVIDE; kind++)
        if (text_is(parser->token.text, operator_words[kind])) return kind;
    return AFFINE_ADD;
}

static const Affine *parse_operand(Parser *parser, const AffineScope *scope, bool follows_operator) {
    Context *context = parser->context;
    const Affine *operand;
    if (peek(parser, TOKEN_WORD)) {
        operand = map_get(&scope->names, attribute_string_of(context, parser->token.text));
        if (!operand) parser_missing(parser, "use of undeclared identifier '%.*s'", TEXT_ARGUMENTS(parser->token.text));
        advance(parser);
        return operand;
    }
    if (peek(parser, TOKEN_INTEGER)) {
        int64_t value;
        if (!token_int64(parser, parser->token.text, &value)) parser_error(parser, "constant too large for index");
        advance(parser);
        return affine_constant(context, value);
    }
    parser_enter(parser);
    if (accept_token(parser, '(')) {
        if (peek(parser, ')')) parser_error(parser, "no expression inside parentheses");
        operand = parse_affine_expression(parser, scope);
        expect(parser, ')');
    } else if (accept_token(parser, '-')) {
        if (peek(parser, ')') || peek(parser, ',')) {
            context_report(context, SEVERITY_ERROR, parser_location(parser), "%s",
                           follows_operator ? "missing right operand of binary operator"
                                            : "expected affine expression");
            parser_error(parser, "missing operand of negation");
        }
        operand = affine_negate(context, parse_operand(parser, scope, follows_operator));
    } else if (peek(parser, TOKEN_VALUE)) {
        parser_missing(parser, "unexpected ssa identifier");
    } else if (follows_operator) {
        parser_error(parser, "missing right operand of binary operator");
    } else {
        parser_error(parser, peek(parser, '+') || peek(parser, '*') ? "missing left operand of binary operator"
                                                                    : "expected affine expression");
    }
    parser_leave(parser);
    return operand;
}

static const Affine *parse_term(Parser *parser, const AffineScope *scope, bool follows_operator) {
    const Affine *term = parse_operand(parser, scope, follows_operator);
    for (AffineKind kind; (kind = peek_tight_operator(parser)) != AFFINE_ADD;) {
        Location location = parser_location_of(parser, advance(parser).text.data);
        const Affine *right = parse_operand(parser, scope, true);
        if (right->has_dimension && kind != AFFINE_MULTIPLY)
            parser_error_at(parser, location,
                            "non-affine expression: right operand of %s has to be either a constant or symbolic",
                            operator_words[kind]);
        if (right->has_dimension && term->has_dimension)
            parser_error_at(parser, location,
                            "non-affine expression: at least one of the multiply operands has to be either a constant "
                            "or symbolic");
        term = affine_binary(parser->context, kind, term, right);
    }
    return term;
}

const Affine *parse_affine_expression(Parser *parser, const AffineScope *scope) {
    const Affine *sum = parse_term(parser, scope, false);
    while (peek(parser, '+') || peek(parser, '-')) {
        bool subtracts = advance(parser).kind == '-';
        const Affine *term = parse_term(parser, scope, true);
        sum = affine_binary(parser->context, AFFINE_ADD, sum, subtracts ? affine_negate(parser->context, term) : term);
    }
    return sum;
}

void parse_affine_name(Parser *parser, AffineScope *scope, AffineKind kind) {
    Context *context = parser->context;
    if (!peek(parser, TOKEN_WORD)) parser_missing(parser, "expected bare identifier");
    const Attribute *name = attribute_string_of(context, parser->token.text);
    if (map_get(&scope->names, name)) parser_error(parser, "redefinition of identifier '%s'", name->text.data);
    advance(parser);
    uint32_t *count = kind == AFFINE_DIMENSION ? &scope->dimension_count : &scope->symbol_count;
    map_put(&context->arena, &scope->names, name, affine_leaf(context, kind, (*count)++));
}

static const Affine *parse_constraint(Parser *parser, const AffineScope *scope) {
    Context *context = parser->context;
    const Affine *left = parse_affine_expression(parser, scope);
    TokenKind relation = parser->token.kind;
    if (!(accept_token(parser, '>') || accept_token(parser, '<') || accept_token(parser, '=')) ||
        !accept_token(parser, '='))
        parser_error(parser, "expected '== affine-expr' or '>= affine-expr' at end of affine constraint");
    const Affine *right = parse_affine_expression(parser, scope);
    const Affine *larger = relation == '<' ? right : left, *smaller = relation == '<' ? left : right;
    return affine_constraint(context, relation == '=' ? AFFINE_EQUALS_ZERO : AFFINE_AT_LEAST_ZERO,
                             affine_binary(context, AFFINE_ADD, larger, affine_negate(context, smaller)));
}

const Attribute *parse_affine_body(Parser *parser) {
    Context *context = parser->context;
    AffineScope scope = {0};
    expect_in(parser, '(', "in dimensional identifier list");
    FOR_EACH_LISTED (parser, ')', "in dimensional identifier list") parse_affine_name(parser, &scope, AFFINE_DIMENSION);
    if (accept_token(parser, '['))
        FOR_EACH_LISTED (parser, ']', "in symbol list") parse_affine_name(parser, &scope, AFFINE_SYMBOL);
    bool is_map = accept_token(parser, TOKEN_ARROW);
    if (!is_map && !accept_token(parser, ':')) parser_missing(parser, "expected '->' or ':'");

    const char *where = is_map ? "in affine map range" : "in integer set constraint list";
    AffineList expressions = {0};
    expect_in(parser, '(', where);
    FOR_EACH_LISTED (parser, ')', where)
        list_push(&context->arena, &expressions, (is_map ? parse_affine_expression : parse_constraint)(parser, &scope));
    if (!is_map && expressions.count == 0)
        list_push(&context->arena, &expressions,
                  affine_constraint(context, AFFINE_EQUALS_ZERO, affine_constant(context, 0)));
    const Attribute *attribute = attribute_affine(context, is_map ? ATTRIBUTE_AFFINE_MAP : ATTRIBUTE_INTEGER_SET,
                                                  scope.dimension_count, scope.symbol_count, expressions);
    list_release(&context->arena, &expressions);
    map_release(&context->arena, &scope.names);
    return attribute;
}

/* With parentheses, unless it is a name or a number. */
static void print_operand(Printer *printer, const Affine *expression) {
    if (expression->right) print_character(printer, '(');
    print_affine_expression(printer, expression);
    if (expression->right) print_character(printer, ')');
}

static bool is_negative_constant(const Affine *expression) {
    return expression->kind == AFFINE_CONSTANT && expression->value < 0;
}

static void print_sum(Printer *printer, const Affine *left, const Affine *right) {
    print_affine_expression(printer, left);
    const Affine *constant = right->kind == AFFINE_MULTIPLY ? right->right : right;
    print_string(printer, is_negative_constant(constant) ? " - " : " + ");
    if (!is_negative_constant(constant)) {
        print_affine_expression(printer, right);
    } else if (constant != right && constant->value == -1) {
        (right->left->kind == AFFINE_ADD ? print_operand : print_affine_expression)(printer, right->left);
    } else {
        if (constant != right) {
            print_operand(printer, right->left);
            print_string(printer, " * ");
        }
        print_int64(printer, (int64_t)(0 - (uint64_t)constant->value));
    }
}

void print_affine_expression(Printer *printer, const Affine *expression) {
    const Affine *left = expression->left, *right = expression->right;
    if (!left) {
        if (expression->kind != AFFINE_CONSTANT)
            print_character(printer, expression->kind == AFFINE_SYMBOL ? 's' : 'd');
        print_int64(printer, expression->value);
    } else if (!right) {
        print_affine_expression(printer, left);
        print_string(printer, expression->kind == AFFINE_EQUALS_ZERO ? " == 0" : " >= 0");
    } else if (expression->kind == AFFINE_ADD) {
        print_sum(printer, left, right);
    } else if (expression->kind == AFFINE_MULTIPLY && is_negative_constant(right) && right->value == -1) {
        print_character(printer, '-');
        print_operand(printer, left);
    } else {
        print_operand(printer, left);
        print_character(printer, ' ');
        print_string(printer, operator_words[expression->kind]);
        print_character(printer, ' ');
        print_operand(printer, right);
    }
}

void print_affine_names(Printer *printer, AffineKind kind, uint32_t count) {
    const char *brackets = kind == AFFINE_SYMBOL ? "[]" : "()";
    print_character(printer, brackets[0]);
    for (uint32_t index = 0; index < count; index++) {
        if (index) print_string(printer, ", ");
        print_affine_expression(printer, &(Affine){kind, .value = index});
    }
    print_character(printer, brackets[1]);
}

void print_affine_body(Printer *printer, const Attribute *attribute) {
    print_affine_names(printer, AFFINE_DIMENSION, attribute->dimension_count);
    if (attribute->symbol_count) print_affine_names(printer, AFFINE_SYMBOL, attribute->symbol_count);
    print_string(printer, attribute->kind == ATTRIBUTE_AFFINE_MAP ? " -> (" : " : (");
    AffineList expressions = affine_expressions(attribute);
    for (uint32_t index = 0; index < expressions.count; index++) {
        if (index) print_string(printer, ", ");
        print_affine_expression(printer, expressions.items[index]);
    }
    print_character(printer, ')');
}

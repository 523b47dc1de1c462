/* Prints what core/execute/ops/print.c does, through putchar and gcvt. */
#include "core/dialects/complex/complex.h"
#include "core/dialects/memref/memref.h"
#include "core/passes/lower/operations.h"

enum { FLOAT_DIGITS = 6, FLOAT_TEXT_ROOM = 32 };

static const Type *c_int(Emitter *out) { return type_integer(out->context, 32); }

static void print_character(Emitter *out, Value *character) {
    call_library(out, "putchar", VALUES(resized(out, character, c_int(out))), TYPES(c_int(out)));
}

static void print_literal(Emitter *out, Text text) {
    for (size_t index = 0; index < text.length; index++)
        print_character(out, typed_number(out, c_int(out), (unsigned char)text.data[index]));
}

static void print_literal_if(Emitter *out, Value *condition, Text text) {
    begin_if(out, condition);
    print_literal(out, text);
    end(out);
}

static ValueList write_print_unsigned(Emitter *out, Value *const *arguments) {
    Value *ten = number(out, 10), *tenth = quotient(out, arguments[0], ten);
    Variable *power = declare(out, number(out, 1));
    begin_while(out);
    begin_while_body(out, is_at_most(out, power->value, tenth));
    power->value = times(out, power->value, ten);
    end(out);
    begin_while(out);
    begin_while_body(out, is_unequal(out, power->value, number(out, 0)));
    print_character(out, plus(out, modulo(out, quotient(out, arguments[0], power->value), ten), number(out, '0')));
    power->value = quotient(out, power->value, ten);
    end(out);
    return NO_VALUES;
}

/* gcvt is "%g" with no variadic call. */
static ValueList write_print_float(Emitter *out, Value *const *arguments) {
    Value *value = arguments[0], *shows_sign = arguments[1];
    const Type *byte = type_integer(out->context, 8);
    begin_if(out, are_same_number(out, value, value));
    Value *text = build_allocation(&out->builder, MEMREF_ALLOCA, array_type(out, byte, FLOAT_TEXT_ROOM), NO_VALUES);
    call_library(out, "gcvt", VALUES(value, typed_number(out, c_int(out), FLOAT_DIGITS), text), NO_TYPES);
    Value *has_no_sign = is_unequal(out, load(out, text, number(out, 0)), typed_number(out, byte, '-'));
    print_literal_if(out, both(out, shows_sign, has_no_sign), TEXT("+"));
    Variable *at = declare(out, number(out, 0));
    begin_while(out);
    begin_while_body(out, is_unequal(out, load(out, text, at->value), typed_number(out, byte, 0)));
    print_character(out, load(out, text, at->value));
    at->value = plus_one(out, at->value);
    end(out);
    begin_else(out);
    print_literal_if(out, shows_sign, TEXT("+"));
    print_literal(out, TEXT("nan"));
    end(out);
    return NO_VALUES;
}

static void print_float(Emitter *out, Value *value, bool shows_sign) {
    value = cast_value(out, value, type_float(out->context, FLOAT_F64));
    call_helper(out, "print_float", NULL, write_print_float, VALUES(value, truth(out, shows_sign)));
}

static void print_number(Emitter *out, Value *value) {
    const Type *type = value->type;
    if (type->kind == TYPE_COMPLEX) {
        print_float(out, unary(out, COMPLEX_RE, type->element, value), false);
        print_float(out, unary(out, COMPLEX_IM, type->element, value), true);
        print_literal(out, TEXT("i"));
        return;
    }
    if (type_is_float(type)) {
        print_float(out, value, false);
        return;
    }
    if (type_is_boolean(type)) {
        value = unary(out, ARITH_INDEX_CASTUI, index_type(out), value);
    } else if (!type_is_index(type)) {
        value = resized(out, value, index_type(out));
        Value *is_negative = is_signed_below(out, value, number(out, 0));
        print_literal_if(out, is_negative, TEXT("-"));
        value = choose(out, is_negative, minus(out, number(out, 0), value), value);
    }
    call_helper(out, "print_unsigned", NULL, write_print_unsigned, VALUES(value));
}

/* Opens a loop over a list's items. The outermost list of a grid has a line for each. */
static Value *begin_items(Emitter *out, Value *count, bool on_lines) {
    Value *position = begin_for(out, number(out, 0), count);
    print_literal_if(out, is_unequal(out, position, number(out, 0)), on_lines ? TEXT(",") : TEXT(", "));
    if (on_lines) print_literal(out, TEXT("\n  "));
    return position;
}

static Value *begin_list(Emitter *out, Value *count, bool on_lines) {
    print_literal(out, TEXT("["));
    return begin_items(out, count, on_lines);
}

static void end_list(Emitter *out, bool on_lines) {
    end(out);
    print_literal(out, on_lines ? TEXT("\n]") : TEXT("]"));
}

static void print_dense(Emitter *out, FlatTensor dense) {
    ValueList indices = {0};
    uint32_t rank = dense.extents.count;
    for (uint32_t depth = 0; depth < rank; depth++)
        list_push(&out->context->arena, &indices, begin_list(out, dense.extents.items[depth], depth == 0 && rank > 1));
    print_number(out, load(out, dense.values, flat_position(out, dense.extents, indices)));
    for (uint32_t depth = rank; depth-- > 0;) end_list(out, depth == 0 && rank > 1);
}

static ValueList write_print_row(Emitter *out, Value *const *arguments) {
    Value *last = arguments[1], *coordinates = arguments[3], *values = arguments[4];
    Variable *at = declare(out, arguments[0]);
    Value *column = begin_list(out, arguments[2], false);
    Variable *is_stored = declare(out, is_below(out, at->value, last));
    begin_if(out, is_stored->value);
    is_stored->value = is_equal(out, load(out, coordinates, at->value), column);
    end(out);
    begin_if(out, is_stored->value);
    print_number(out, load(out, values, at->value));
    at->value = plus_one(out, at->value);
    begin_else(out);
    print_literal(out, TEXT("_"));
    end(out);
    end_list(out, false);
    return NO_VALUES;
}

static void print_sparse(Emitter *out, Value *tensor) {
    Compressed matrix = open_sparse(out, tensor, false);
    bool is_matrix = tensor->type->rank == 2;
    Value *row = is_matrix ? begin_list(out, matrix.row_count, true) : number(out, 0);
    call_helper(out, "print_row", tensor->type->element, write_print_row,
                VALUES(row_start(out, matrix, row), row_end(out, matrix, row), matrix.column_count, matrix.coordinates,
                       matrix.values));
    if (is_matrix) end_list(out, true);
}

static void print_any(Emitter *out, const Operation *op, Value *value) {
    const Type *part = dense_lane_type(type_lane(value->type));
    if (part->signedness != SIGNLESS || (type_lane(value->type)->kind == TYPE_COMPLEX && !type_is_float(part)))
        refuse_to_lower(out, op, "it prints a number that arith cannot compute with");
    if (type_is_sparse(value->type))
        print_sparse(out, value);
    else if (type_is_tensor(value->type))
        print_dense(out, open_dense(out, value));
    else
        print_number(out, value);
}

static ValueList write_print_array(Emitter *out, Value *const *arguments) {
    print_literal(out, TEXT("=("));
    print_number(out, load(out, arguments[0], begin_items(out, length_of(out, arguments[0]), false)));
    end(out);
    print_literal(out, TEXT(")\n"));
    return NO_VALUES;
}

static void print_components(Emitter *out, Value *tensor, int64_t level) {
    Compressed matrix = stored_arrays(out, tensor);
    if (level >= 5)
        print_literal(out, tensor->type->rank == 1            ? TEXT("rev=(0)\n")
                           : type_is_by_columns(tensor->type) ? TEXT("rev=(1, 0)\n")
                                                              : TEXT("rev=(0, 1)\n"));
    if (level >= 4) {
        ValueList extents = extents_of(out, tensor);
        for (uint32_t index = 0; index < extents.count; index++) {
            print_literal(out, index ? TEXT(", ") : TEXT("shape=("));
            print_number(out, extents.items[index]);
        }
        print_literal(out, TEXT(")\n"));
    }
    static const char *const names[] = {"values", "indices", "pointers"};
    Value *arrays[] = {matrix.values, matrix.coordinates, matrix.positions};
    for (int64_t index = MINIMUM(level, (int64_t)COUNT_OF(names)); index-- > 0;) {
        print_literal(out, text_from(names[index]));
        call_helper(out, "print_array", arrays[index]->type->element, write_print_array, VALUES(arrays[index]));
    }
}

void lower_print(Emitter *out, const Operation *op) {
    bool is_tensor = op->code == GRAPHBLAS_PRINT_TENSOR;
    if (is_tensor && attribute_int64(property_of(op, 0)) > 0) {
        print_components(out, operand_of(op, 0), attribute_int64(property_of(op, 0)));
        return;
    }
    AttributeList strings = is_tensor ? (AttributeList){0} : property_of(op, 0)->items;
    for (uint32_t index = 0; index < MAXIMUM(strings.count, op->operand_count); index++) {
        print_literal(out, index < strings.count ? strings.items[index]->text : index ? TEXT(" ") : TEXT(""));
        if (index < op->operand_count)
            print_any(out, op, operand_of(op, index));
        else
            print_literal(out, TEXT(" "));
    }
    print_literal(out, TEXT("\n"));
}

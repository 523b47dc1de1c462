/* What is done to one value: operators, monoids and casts, with the checks that the runtime makes. */
#pragma once

#include "core/dialects/graphblas/operators.h"
#include "core/passes/lower/emit.h"

/* Goes before a scalar op of the program, and fails where running it would: on a division by zero, an access out of
 * bounds or, with exact integers, a result that wraps. */
void check_scalar_operation(Emitter *out, Operation *op);
void require_in_bounds(Emitter *out, Value *index, Value *extent);

/* Copies and lowers the block's ops, and returns what it yields. It takes as many of the arguments as it has. */
Value *inline_block(Emitter *out, const Block *body, ValueList arguments);
/* The same for the op's region of that kind, or its named operator. */
Value *apply_role(Emitter *out, const Operation *op, YieldKind kind, ValueList arguments);
/* Whether one of its regions does more than compute and read, so that it must run in order. */
bool regions_must_run_in_order(const Operation *op);
/* As graphblas.cast. */
Value *cast_value(Emitter *out, Value *value, const Type *type);
/* Between integers or indices, as signed numbers that may wrap. */
Value *resized(Emitter *out, Value *value, const Type *type);
/* Of any two numbers of one type; false if either is a NaN. */
Value *are_same_number(Emitter *out, Value *left, Value *right);
Value *is_smaller_number(Emitter *out, Value *left, Value *right);

/* An op's monoid. */
typedef struct Summation {
    const Operation *op; /* NULL for plus-times */
    YieldKind kind;      /* YIELD_ADD or YIELD_AGG */
    NamedOperator named;
    const Type *element;
    const Type *total; /* i128 where exact integers need only the final total to fit; otherwise the element */
    Value *identity;
} Summation;

Summation summation_of(Emitter *out, const Operation *op, YieldKind kind, const Type *element);
Summation plus_times(Emitter *out, const Type *element);
/* A product's term, in the type of the totals. The arguments are those of its `mult` region. */
Value *product_term(Emitter *out, const Summation *sum, ValueList arguments);
/* `term` is an element or a total. */
Value *add_term(Emitter *out, const Summation *sum, Value *total, Value *term);
/* From a total to an element. */
Value *finish_total(Emitter *out, const Summation *sum, Value *total);
/* What a scalar result is if there is no entry. */
Value *total_of_nothing(Emitter *out, const Summation *sum);

/* A chain is one loop nest: a source, steps on each entry, and a sink. */
#include "core/dialects/graphblas/fused.h"
#include "core/passes/lower/operations.h"

/* top_k. A row's entries wait in a workspace until the least key that stays is known. */

typedef struct TopStep {
    Value *count, *columns, *values, *heap;
    Variable *length;
} TopStep;

static TopStep prepare_top(Emitter *out, const RowSource *source, const Operation *op) {
    TopStep top = {least(out, operand_of(op, 1), source->longest)};
    top.columns = allocate_workspace(out, index_type(out), source->blocks, source->longest, NULL);
    top.values = allocate_workspace(out, result_type(op, 0)->element, source->blocks, source->longest, NULL);
    top.heap = allocate_workspace(out, index_type(out), source->blocks, top.count, NULL);
    return top;
}

/* Signed numbers in the order of the values: -0 ties with 0, and NaN is below all. */
static Value *key_of(Emitter *out, Value *value) {
    if (!type_is_float(value->type)) return resized(out, value, index_type(out));
    const Type *real = type_float(out->context, FLOAT_F64);
    value = build_binary(&out->builder, ARITH_ADDF, cast_value(out, value, real), typed_number(out, real, 0));
    Value *bits = resized(out, unary(out, ARITH_BITCAST, type_integer(out->context, 64), value), index_type(out));
    Value *mirrored = build_binary(&out->builder, ARITH_XORI, bits, number(out, INT64_MAX));
    Value *key = choose(out, is_signed_below(out, bits, number(out, 0)), mirrored, bits);
    return choose(out, are_same_number(out, value, value), key, number(out, INT64_MIN));
}

static Value *has_lower_key(Emitter *out, UNUSED const void *user, Value *first, Value *second) {
    return is_signed_below(out, first, second);
}

static RowEntry run_top(Emitter *out, const RowNest *loop, const TopStep *top, RowEntry entry) {
    Value *zero = number(out, 0), *lowest = number(out, INT64_MIN);
    store(out, entry.column, top->columns, top->length->value);
    store(out, entry.value, top->values, top->length->value);
    top->length->value = plus_one(out, top->length->value);
    end_entries(out, loop);

    Value *length = choose(out, is_equal(out, top->count, zero), zero, top->length->value);
    Variable *floor = declare(out, lowest), *ties = declare(out, length);
    begin_if(out, is_below(out, top->count, length));
    store(out, lowest, top->heap, begin_for(out, zero, top->count));
    end(out);
    Value *key = key_of(out, load(out, top->values, begin_for(out, zero, length)));
    begin_if(out, is_signed_below(out, floor->value, key));
    sift_down(out, top->heap, top->count, zero, key, has_lower_key, NULL);
    floor->value = load(out, top->heap, zero);
    end(out);
    end(out);
    ties->value = zero;
    key = load(out, top->heap, begin_for(out, zero, top->count));
    ties->value = plus_one_if(out, ties->value, is_equal(out, key, floor->value));
    end_entries(out, loop);

    Value *at = begin_for(out, zero, length), *value = load(out, top->values, at);
    key = key_of(out, value);
    Value *takes_tie = both(out, is_equal(out, key, floor->value), is_unequal(out, ties->value, zero));
    ties->value = choose(out, takes_tie, minus(out, ties->value, number(out, 1)), ties->value);
    begin_if(out, either(out, takes_tie, is_signed_below(out, floor->value, key)));
    return (RowEntry){entry.row, load(out, top->columns, at), value};
}

/* Reductions. */

typedef struct Aggregator {
    NamedOperator named;
    bool folds;
    Summation sum;
    Value *initial; /* what is held before any entry */
} Aggregator;

/* The reduction of a sequence so far. `place` is -1 until there is an entry. Then it is that of the entry held, or for
 * a count the number of entries after the first. */
typedef struct Tally {
    Value *held, *place;
} Tally;

static NamedOperator aggregator_name(Emitter *out, const Operation *sink) {
    return sink->code == GRAPHBLAS_NUM_VALS ? NAMED_COUNT : graphblas_function(out->context, sink, YIELD_AGG).named;
}

static Aggregator aggregator_of(Emitter *out, const Operation *sink, const Type *element) {
    Aggregator aggregator = {aggregator_name(out, sink)};
    aggregator.folds = !named_operator_has_use(aggregator.named, USE_AGGREGATE);
    if (aggregator.folds) aggregator.sum = summation_of(out, sink, YIELD_AGG, element);
    aggregator.initial = aggregator.folds ? aggregator.sum.identity : typed_number(out, element, 0);
    return aggregator;
}

static Value *has_entries(Emitter *out, Value *place) { return is_unequal(out, place, number(out, -1)); }

static Tally tally_entry(Emitter *out, const Aggregator *aggregator, Tally tally, Value *value, Value *place) {
    if (aggregator->folds) return (Tally){add_term(out, &aggregator->sum, tally.held, value), number(out, 0)};
    if (aggregator->named == NAMED_COUNT) return (Tally){tally.held, plus_one(out, tally.place)};
    if (aggregator->named == NAMED_LAST) return (Tally){value, place};
    Value *replaces = negated(out, has_entries(out, tally.place));
    if (aggregator->named != NAMED_FIRST) { /* a NaN is passed over, unless there is nothing else */
        Value *is_better = aggregator->named == NAMED_ARGMIN ? is_smaller_number(out, value, tally.held)
                                                             : is_smaller_number(out, tally.held, value);
        Value *held_is_nan = negated(out, are_same_number(out, tally.held, tally.held));
        replaces =
            either(out, either(out, replaces, is_better), both(out, held_is_nan, are_same_number(out, value, value)));
    }
    return (Tally){choose(out, replaces, value, tally.held), choose(out, replaces, place, tally.place)};
}

static Value *tally_result(Emitter *out, const Aggregator *aggregator, Tally tally, const Type *type) {
    if (aggregator->folds) return finish_total(out, &aggregator->sum, tally.held);
    if (aggregator->named == NAMED_FIRST || aggregator->named == NAMED_LAST) return tally.held;
    return resized(out, aggregator->named == NAMED_COUNT ? plus_one(out, tally.place) : tally.place, type);
}

typedef struct TallyVariables {
    Variable *held, *place;
} TallyVariables;

static TallyVariables declare_tally(Emitter *out, const Aggregator *aggregator) {
    Variable *held = declare(out, aggregator->initial);
    return (TallyVariables){held, declare(out, number(out, -1))};
}

static Tally tally_of(TallyVariables variables) { return (Tally){variables.held->value, variables.place->value}; }

static void update_tally(Emitter *out, const Aggregator *aggregator, TallyVariables variables, RowEntry entry) {
    Tally tally = tally_entry(out, aggregator, tally_of(variables), entry.value, entry.column);
    variables.held->value = tally.held;
    variables.place->value = tally.place;
}

/* The loop. */

typedef struct ChainLoop {
    RowSource source;
    OperationList steps;
    const Type *element;          /* after the steps */
    const Aggregator *aggregator; /* if it reduces each row */
    RowNest rows;
    TallyVariables row_tally;
} ChainLoop;

static RowEntry run_step(Emitter *out, const RowSource *source, const Operation *step, RowEntry entry) {
    ValueList arguments = kept_values(out, VALUES(entry.value));
    append_values(out->context, &arguments, entry_place(out, source, entry));
    switch (step->code) {
    case GRAPHBLAS_CONVERT_LAYOUT: break;
    case GRAPHBLAS_CAST: entry.value = cast_value(out, entry.value, result_type(step, 0)->element); break;
    case GRAPHBLAS_SELECT:
    case GRAPHBLAS_SELECT_GENERIC: begin_if(out, apply_role(out, step, YIELD_SELECT_OUT, arguments)); break;
    default: entry.value = apply_role(out, step, YIELD_TRANSFORM_OUT, arguments);
    }
    return entry;
}

/* Opens scopes in which each entry that leaves the last step is at hand. The last two are as in begin_rows. */
static RowEntry begin_chain(Emitter *out, ChainLoop *loop, const Type *appended, Value *limit) {
    TopStep *tops = ARENA_ARRAY(&out->context->arena, TopStep, loop->steps.count);

    for (uint32_t index = 0; index < loop->steps.count; index++) {
        if (loop->steps.items[index]->code != GRAPHBLAS_TOP_K) continue;
        tops[index] = prepare_top(out, &loop->source, loop->steps.items[index]);
        limit = limit ? least(out, limit, tops[index].count) : tops[index].count;
    }
    loop->rows = begin_rows(out, &loop->source, appended, limit);
    for (uint32_t index = 0; index < loop->steps.count; index++)
        if (tops[index].count) tops[index].length = declare(out, number(out, 0));
    if (loop->aggregator) loop->row_tally = declare_tally(out, loop->aggregator);
    RowEntry entry = loop->source.begin(out, &loop->source, loop->rows.row);
    for (uint32_t index = 0; index < loop->steps.count; index++) {
        out->builder.location = loop->steps.items[index]->location;
        entry = tops[index].count ? run_top(out, &loop->rows, &tops[index], entry)
                                  : run_step(out, &loop->source, loop->steps.items[index], entry);
    }
    return entry;
}

static void append_every_entry(Emitter *out, ChainLoop *loop) {
    RowEntry entry = begin_chain(out, loop, loop->element, NULL);
    append_entry(out, &loop->rows, entry.column, entry.value);
}

/* Opens scopes in which the tally of a row that has entries is at hand. */
static Tally begin_row_tally(Emitter *out, ChainLoop *loop, const Aggregator *aggregator, const Type *appended) {
    loop->aggregator = aggregator;
    RowEntry entry = begin_chain(out, loop, appended, number(out, 1));
    update_tally(out, aggregator, loop->row_tally, entry);
    end_entries(out, &loop->rows);
    begin_if(out, has_entries(out, loop->row_tally.place->value));
    return tally_of(loop->row_tally);
}

static Compressed reduce_rows(Emitter *out, ChainLoop *loop, const Aggregator *aggregator, const Type *type) {
    Tally tally = begin_row_tally(out, loop, aggregator, type);
    append_entry(out, &loop->rows, loop->rows.row, tally_result(out, aggregator, tally, type));
    return end_rows_as_vector(out, &loop->rows);
}

static Compressed reduce_columns(Emitter *out, ChainLoop *loop, const Aggregator *aggregator, const Type *type) {
    Value *size = loop->source.column_count;
    Value *held = temporary(out, allocate(out, aggregator->initial->type, size));
    Value *places = allocate(out, index_type(out), size), *values = allocate(out, type, size);
    fill(out, held, aggregator->initial);
    fill(out, places, number(out, -1));
    append_every_entry(out, loop);
    RowEntry entry = begin_folding(out, &loop->rows);
    Tally tally = {load(out, held, entry.column), load(out, places, entry.column)};
    tally = tally_entry(out, aggregator, tally, entry.value, entry.row);
    store(out, tally.held, held, entry.column);
    store(out, tally.place, places, entry.column);
    end_folding(out, &loop->rows);

    /* The places that have been read make way for the coordinates. */
    Variable *count = declare(out, number(out, 0));
    Value *column = begin_for(out, number(out, 0), size);
    tally = (Tally){load(out, held, column), load(out, places, column)};
    begin_if(out, has_entries(out, tally.place));
    store(out, tally_result(out, aggregator, tally, type), values, count->value);
    store(out, column, places, count->value);
    count->value = plus_one(out, count->value);
    end(out);
    end(out);
    places = reallocate(out, places, count->value);
    return vector_from_arrays(out, size, places, reallocate(out, values, count->value));
}

static void finish_with_vector(Emitter *out, ChainLoop *loop, const Operation *sink, Value *result) {
    Aggregator aggregator = aggregator_of(out, sink, loop->element);
    bool by_rows = (graphblas_axis(sink) == 1) != loop->source.by_columns;
    Compressed vector = (by_rows ? reduce_rows : reduce_columns)(out, loop, &aggregator, result->type->element);
    if (graphblas_mask(sink)) {
        RowSource masked = source_of_matrix(out, sink, temporary_matrix(out, vector));
        give_mask(out, &masked, sink, graphblas_mask(sink));
        vector = matrix_from_source(out, &masked);
    }
    define_sparse(out, result, vector, false);
}

/* Rows write their own elements, and append nothing. */
static void finish_with_dense(Emitter *out, ChainLoop *loop, Value *result) {
    const RowSource *source = &loop->source;
    FlatTensor dense = allocate_dense(
        out, loop->element,
        source->is_vector ? VALUES(source->column_count)
                          : entry_place(out, source, (RowEntry){source->row_count, source->column_count}));
    fill(out, dense.values, typed_number(out, loop->element, 0));
    RowEntry entry = begin_chain(out, loop, loop->element, number(out, 0));
    ValueList place = source->is_vector ? VALUES(entry.column) : entry_place(out, source, entry);
    store(out, entry.value, dense.values, flat_position(out, dense.extents, place));
    temporary_matrix(out, end_rows_as_matrix(out, &loop->rows));
    define_dense(out, result, dense);
}

/* A known monoid folds each row and then the rows' results; any other folds the entries one by one. */
static Value *reduce_to_scalar(Emitter *out, ChainLoop *loop, const Operation *sink, const Type *type) {
    Aggregator aggregator = aggregator_of(out, sink, loop->element);
    TallyVariables total = declare_tally(out, &aggregator);
    bool counts = aggregator.named == NAMED_COUNT;
    if (counts || (aggregator.folds && aggregator.named)) {
        Tally tally = begin_row_tally(out, loop, &aggregator, counts ? index_type(out) : aggregator.sum.total);
        append_entry(out, &loop->rows, loop->rows.row, counts ? plus_one(out, tally.place) : tally.held);
    } else {
        append_every_entry(out, loop);
    }
    RowEntry entry = begin_folding(out, &loop->rows);
    if (counts)
        total.place->value = plus(out, total.place->value, entry.value);
    else
        update_tally(out, &aggregator, total, entry);
    end_folding(out, &loop->rows);

    out->builder.location = sink->location;
    Value *is_filled = has_entries(out, total.place->value);
    if (aggregator.named == NAMED_FIRST || aggregator.named == NAMED_LAST)
        require(out, is_filled, FAILURE_INDEX, "an empty vector has no first or last value");
    Variable *result = declare(out, tally_result(out, &aggregator, tally_of(total), type));
    if (!aggregator.folds) return result->value;
    begin_if(out, negated(out, is_filled));
    result->value = total_of_nothing(out, &aggregator.sum);
    end(out);
    return result->value;
}

/* Sources. */

static Compressed open_operand(Emitter *out, FusedOperand operand, bool transposed) {
    return operand.value ? open_sparse(out, operand.value, operand.transposed != transposed) : (Compressed){0};
}

static RowSource open_product(Emitter *out, const FusedChain *chain) {
    bool has_one_column = chain->right.value->type->rank == 1; /* a vector is stored as a row */
    Compressed left = open_operand(out, chain->left, false), right = open_operand(out, chain->right, has_one_column);
    out->builder.location = chain->multiply->location;
    RowSource source = source_of_product(out, chain->multiply, left, right,
                                         open_operand(out, chain->mask, has_one_column), has_one_column);
    source.is_vector = chain->left.value->type->rank == 1;
    return source;
}

static Compressed multiply_by_vector(Emitter *out, const FusedChain *chain) {
    RowSource source = open_product(out, chain);
    RowNest loop = begin_rows(out, &source, source.element, NULL);
    RowEntry entry = source.begin(out, &source, loop.row);
    append_entry(out, &loop, loop.row, entry.value);
    return end_rows_as_vector(out, &loop);
}

static Value *multiply_vectors(Emitter *out, Operation *op) {
    FusedChain chain = {op, {operand_of(op, 0)}, {operand_of(op, 1)}};
    Compressed product = temporary_matrix(out, multiply_by_vector(out, &chain));
    Variable *result = declare(out, typed_number(out, result_type(op, 0), 0));
    begin_if(out, is_equal(out, length_of(out, product.values), number(out, 0)));
    Summation sum = summation_of(out, op, YIELD_ADD, result_type(op, 0));
    result->value = total_of_nothing(out, &sum);
    begin_else(out);
    result->value = load(out, product.values, number(out, 0));
    end(out);
    return result->value;
}

bool may_follow_storage(const Operation *op, const Value *tensor) {
    if (!type_is_by_columns(tensor->type)) return false;
    if (op->code == GRAPHBLAS_FUSED || !regions_must_run_in_order(op)) return true;
    /* Like the runtime, show effects by rows to a region that knows where it is. */
    for (uint32_t region = 0; region < op->region_count; region++)
        for (uint32_t index = 0; index < body_of(op, region)->arguments.count; index++) {
            const Value *argument = argument_of(body_of(op, region), index);
            if (argument->uses && argument->type != tensor->type->element) return false;
        }
    return true;
}

static bool flows_by_columns(Emitter *out, const Operation *op, const FusedChain *chain) {
    for (uint32_t index = 0; index < chain->steps.count; index++)
        if (chain->steps.items[index]->code == GRAPHBLAS_TOP_K) return false;
    if (!may_follow_storage(op, chain->left.value)) return false;
    if (!chain->sink || type_is_tensor(result_type(chain->sink, 0))) return true;
    NamedOperator named = aggregator_name(out, chain->sink);
    return named == NAMED_COUNT || (named == NAMED_NONE && type_is_by_columns(operand_type(chain->sink, 0)));
}

static RowSource open_every_position(Emitter *out, const Operation *op) {
    if (!type_is_tensor(operand_type(op, 0))) {
        ValueList extents = result_extents(out, op, 1);
        element_count(out, extents);
        return source_of_dense(out, op, operand_of(op, 0), extents);
    }
    FlatTensor dense = open_dense(out, operand_of(op, 0));
    return source_of_dense(out, op, dense.values, dense.extents);
}

static RowSource open_source(Emitter *out, const Operation *op, const FusedChain *chain) {
    if (chain->from_dense) return open_every_position(out, chain->from_dense);
    if (chain->multiply && chain->right.value->type->rank == 2) return open_product(out, chain);
    bool by_columns = !chain->multiply && flows_by_columns(out, op, chain);
    RowSource source = source_of_matrix(out, op,
                                        chain->multiply ? temporary_matrix(out, multiply_by_vector(out, chain))
                                                        : open_operand(out, chain->left, by_columns));
    source.by_columns = by_columns;
    source.is_vector = chain->multiply || chain->left.value->type->rank == 1;
    return source;
}

void lower_chain(Emitter *out, Operation *op) {
    Value *result = result_of(op, 0);
    if (op->code != GRAPHBLAS_FUSED && fused_role(op) == FUSED_NEVER) {
        define_parts(out, result, VALUES(multiply_vectors(out, op)));
        return;
    }
    FusedChain chain = fused_chain(out->context, op);
    if (chain.multiply && chain.right.value->type->rank == 1 && !chain.steps.count && !chain.sink) {
        define_sparse(out, result, multiply_by_vector(out, &chain), false);
        return;
    }
    ChainLoop loop = {open_source(out, op, &chain), chain.steps};
    loop.element = chain.steps.count ? result_type(list_last(&chain.steps), 0)->element : loop.source.element;
    if (chain.sink && chain.sink->code == GRAPHBLAS_TO_DENSE) {
        finish_with_dense(out, &loop, result);
    } else if (chain.sink && type_is_tensor(result->type)) {
        finish_with_vector(out, &loop, chain.sink, result);
    } else if (chain.sink) {
        define_parts(out, result, VALUES(reduce_to_scalar(out, &loop, chain.sink, result->type)));
    } else {
        append_every_entry(out, &loop);
        Compressed matrix = end_rows_as_matrix(out, &loop.rows);
        if (!graphblas_flag(op, "in_place")) {
            define_sparse(out, result, matrix, loop.source.by_columns);
            return;
        }
        replace_arrays(out, chain.left.value, matrix, loop.source.by_columns);
        define_alias(out, result, chain.left.value);
    }
}

/* Reduces a chain to a scalar, or to a value for each row or column. The order of a fold is part of its result, so only
 * whole rows are folded in parallel; everything else happens in the commit. */
#include "core/sparse/arithmetic.h"
#include "core/sparse/chain/flow.h"
#include "core/sparse/elementwise/elementwise.h"
#include "core/sparse/product/flags.h"

/* The reduction of a sequence so far. */
typedef struct PartialReduction {
    Element value;
    uint64_t count, coordinate;
} PartialReduction;

typedef struct Reducing {
    const Plan *plan;
    const Reducer *reducer;
    ValueType type, result_type;
    PartialReduction row;   /* of a row that comes in pieces */
    PartialReduction total; /* for a scalar */
    Matrix vector;
    Scratch flags, extremes; /* by column: whether it has an entry, and for argmin and argmax its value */
} Reducing;

static bool finds_extreme(Aggregate aggregate) {
    return aggregate == AGGREGATE_ARGMIN || aggregate == AGGREGATE_ARGMAX;
}

/* A NaN is passed over, unless there is nothing else. */
static bool is_more_extreme(Aggregate aggregate, ValueType type, Element candidate, Element held) {
    OperatorKind comparison = aggregate == AGGREGATE_ARGMIN ? OPERATOR_LT : OPERATOR_GT;
#define COMPARE_TYPE(enumerator, name, Native)                                                                         \
    if (type == enumerator)                                                                                            \
        return compare_##name(comparison, candidate.name, held.name) ||                                                \
               (!compare_##name(OPERATOR_EQ, held.name, held.name) &&                                                  \
                compare_##name(OPERATOR_EQ, candidate.name, candidate.name));
    REAL_TYPES(COMPARE_TYPE)
#undef COMPARE_TYPE
    return false;
}

/* For the aggregates that pick one entry: whether a later one takes the place of the one held. */
static bool replaces(const Reducing *work, Element candidate, Element held) {
    Aggregate aggregate = work->reducer->aggregate;
    return aggregate == AGGREGATE_LAST ||
           (finds_extreme(aggregate) && is_more_extreme(aggregate, work->type, candidate, held));
}

static PartialReduction empty_partial(const Reducer *reducer) {
    Element zero = {.c128 = {0, 0}};
    return (PartialReduction){reducer->aggregate == AGGREGATE_FOLD ? reducer->monoid.identity : zero, 0, UINT64_MAX};
}

static Status reduce_entries(const Reducing *work, Worker *worker, PartialReduction *partial, const RowBlock *block,
                             Offset begin, Offset end) {
    Aggregate aggregate = work->reducer->aggregate;
    bool was_empty = partial->count == 0;
    partial->count += end - begin;
    if (begin == end || aggregate == AGGREGATE_COUNT) return STATUS_OK;
    if (aggregate == AGGREGATE_FOLD)
        return fold_values(&worker->folder, &partial->value, values_at(block->type, block->values, begin), end - begin);
    if (aggregate == AGGREGATE_FIRST) end = begin + 1;
    if (aggregate == AGGREGATE_LAST) begin = end - 1;
    for (Offset entry = begin; entry < end; entry++, was_empty = false) {
        Element value = element_load(block->type, block->values, entry);
        if (!was_empty && !replaces(work, value, partial->value)) continue;
        partial->value = value;
        partial->coordinate = axis_coordinate(block->columns, block->indices[entry]);
    }
    return STATUS_OK;
}

static Element partial_result(const Reducing *work, const PartialReduction *partial) {
    Aggregate aggregate = work->reducer->aggregate;
    if (aggregate == AGGREGATE_COUNT) return (Element){.u64 = partial->count};
    return finds_extreme(aggregate) ? (Element){.u64 = partial->coordinate} : partial->value;
}

/* Rows. The pending block's bytes take the results of its rows that have entries, and `result_count` their number. */

static Status reduce_each_row(void *context, Worker *worker, PendingBlock *pending) {
    const Reducing *work = context;
    const RowBlock *block = &pending->block;
    size_t size = value_size(work->result_type);
    if (!buffer_reserve(&pending->bytes, block->row_count * size)) return STATUS_OUT_OF_MEMORY;
    char *results = pending->bytes.data;
    pending->result_count = 0;
    if (pending->span.piece_count > 1) return STATUS_OK;
    bool folds = work->reducer->aggregate == AGGREGATE_FOLD;
    if (folds) TRY(fold_runs(&worker->folder, block->row_start, block->row_count, block->values, results));
    if (folds) values_canonicalize(work->plan->budget, work->type, results, block->row_count);
    if (folds && !has_empty_row(block->row_start, block->row_count)) {
        pending->result_count = block->row_count;
        return STATUS_OK;
    }
    size_t count = 0;
    for (Index row = 0; row < block->row_count; row++) {
        PartialReduction partial = empty_partial(work->reducer);
        if (!folds)
            TRY(reduce_entries(work, worker, &partial, block, block->row_start[row], block->row_start[row + 1]));
        Element result = folds ? element_load(work->type, results, row) : partial_result(work, &partial);
        value_copy(size, results, count, &result, 0);
        count += block->row_start[row + 1] > block->row_start[row];
    }
    pending->result_count = count;
    return STATUS_OK;
}

/* Does for the pieces of a row, as they are committed, what reduce_each_row does for whole ones. */
static Status reduce_piece(Reducing *work, Worker *worker, PendingBlock *pending) {
    if (pending->span.piece_count == 1) return STATUS_OK;
    if (pending->span.piece == 0) work->row = empty_partial(work->reducer);
    TRY(reduce_entries(work, worker, &work->row, &pending->block, pending->block.row_start[0],
                       pending->block.row_start[1]));
    element_store(work->result_type, pending->bytes.data, 0, partial_result(work, &work->row));
    if (work->reducer->aggregate == AGGREGATE_FOLD)
        values_canonicalize(work->plan->budget, work->type, pending->bytes.data, 1);
    pending->result_count = pending_ends_row(pending) && work->row.count;
    return STATUS_OK;
}

static Status commit_rows(void *context, Worker *worker, PendingBlock *pending) {
    Reducing *work = context;
    TRY(reduce_piece(work, worker, pending));
    const RowBlock *block = &pending->block;
    Offset *entries = &work->vector.row_start[1];
    Index *indices = work->vector.indices + *entries;
    memcpy(values_at(work->result_type, work->vector.values, *entries), pending->bytes.data,
           pending->result_count * value_size(work->result_type));
    const Offset *starts = block->row_start;
    const Index first_row = block->first_row, wanted = (Index)pending->result_count;
    if (wanted == block->row_count) {
        VECTORIZE for (Index row = 0; row < wanted; row++) indices[row] = first_row + row;
    } else {
        for (Index row = 0, count = 0; count < wanted; row++) {
            indices[count] = first_row + row;
            count += starts[row + 1] > starts[row];
        }
    }
    *entries += pending->result_count;
    return STATUS_OK;
}

/* Scalars. */

static Status commit_row_results(void *context, Worker *worker, PendingBlock *pending) {
    Reducing *work = context;
    TRY(reduce_piece(work, worker, pending));
    work->total.count += pending->result_count;
    return fold_values(&worker->folder, &work->total.value, pending->bytes.data, pending->result_count);
}

static Status commit_entries(void *context, Worker *worker, PendingBlock *pending) {
    Reducing *work = context;
    const RowBlock *block = &pending->block;
    return reduce_entries(work, worker, &work->total, block, block->row_start[0], block->row_start[block->row_count]);
}

/* Columns. The vector's values are an array over all of them until the end. */

static void pick_in_columns(Reducing *work, const RowBlock *block, Index row, Offset begin, Offset end) {
    bool gives_coordinate = finds_extreme(work->reducer->aggregate);
    void *held = gives_coordinate ? work->extremes.data : work->vector.values;
    const uint8_t *flags = work->flags.data;
    for (Offset entry = begin; entry < end; entry++) {
        Index column = block->indices[entry];
        Element value = element_load(work->type, block->values, entry);
        if (flags[column] && !replaces(work, value, element_load(work->type, held, column))) continue;
        element_store(work->type, held, column, value);
        if (gives_coordinate)
            ((uint64_t *)work->vector.values)[column] = axis_coordinate(block->rows, block->first_row + row);
    }
}

static Status add_to_columns(Reducing *work, Worker *worker, const RowBlock *block, Index row, Offset begin,
                             Offset end) {
    const Index *indices = block->indices;
    uint8_t *flags = work->flags.data;
    uint64_t *counts = work->vector.values;
    if (work->reducer->aggregate == AGGREGATE_FOLD)
        TRY(fold_scattered(&worker->folder, work->vector.values, indices + begin,
                           values_at(work->type, block->values, begin), end - begin));
    else if (work->reducer->aggregate == AGGREGATE_COUNT)
        for (Offset entry = begin; entry < end; entry++) counts[indices[entry]]++;
    else
        pick_in_columns(work, block, row, begin, end);
    IN_GROUPS(begin, end, mark_listed, indices, MARK_FLAGS, (DenseTarget){.flags = flags});
    return STATUS_OK;
}

static Status commit_columns(void *context, Worker *worker, PendingBlock *pending) {
    Reducing *work = context;
    const RowBlock *block = &pending->block;
    if (work->reducer->aggregate == AGGREGATE_FOLD || work->reducer->aggregate == AGGREGATE_COUNT)
        return add_to_columns(work, worker, block, 0, block->row_start[0], block->row_start[block->row_count]);
    for (Index row = 0; row < block->row_count; row++)
        TRY(add_to_columns(work, worker, block, row, block->row_start[row], block->row_start[row + 1]));
    return STATUS_OK;
}

static const Monoid *monoid_of(const Reducer *reducer) {
    return reducer->aggregate == AGGREGATE_FOLD ? &reducer->monoid : NULL;
}

static Status run_sink(Task *task, Reducing *work, Sink sink) {
    sink.context = work;
    sink.monoid = monoid_of(work->reducer);
    sink.takes_pieces = true;
    return flow_run(task, work->plan, &sink);
}

static Status reduce_to_scalar(Task *task, Reducing *work) {
    const Monoid *monoid = monoid_of(work->reducer);
    const Reduction *earlier = work->reducer->earlier_total;
    work->total = empty_partial(work->reducer);
    if (earlier) work->total = (PartialReduction){earlier->value, monoid ? !earlier->is_empty : earlier->value.u64};
    TRY(run_sink(task, work,
                 monoid && monoid_is_known(monoid) ? (Sink){.prepare = reduce_each_row, .commit = commit_row_results}
                                                   : (Sink){.commit = commit_entries}));
    if (monoid) values_canonicalize(&task->budget, work->type, &work->total.value, 1);
    return STATUS_OK;
}

static Status reduce_to_rows(Task *task, Reducing *work) {
    const Axis *rows = work->plan->rows;
    TRY(matrix_create(task, work->result_type, axis_plain(1), *rows, MINIMUM(rows->count, plan_entry_bound(work->plan)),
                      &work->vector));
    TRY(run_sink(task, work, (Sink){.prepare = reduce_each_row, .commit = commit_rows}));
    return matrix_set_capacity(task, &work->vector, matrix_entries(&work->vector));
}

static void start_from_earlier(Reducing *work, const Matrix *earlier) {
    for (Offset entry = 0; entry < matrix_entries(earlier); entry++) {
        Index column = axis_find(work->plan->columns, axis_coordinate(&earlier->columns, earlier->indices[entry]));
        if (column != NO_INDEX)
            value_copy(value_size(earlier->type), work->vector.values, column, earlier->values, entry);
    }
}

/* The columns that this chain had no entry in keep what they had. */
static Status add_earlier(Task *task, const Matrix *earlier, Matrix *vector) {
    Matrix joined;
    Operator latest = {OPERATOR_SECOND, vector->type, vector->type};
    TRY(matrix_union(task, earlier, vector, NO_MASK, &latest, &joined));
    matrix_free(vector);
    *vector = joined;
    return STATUS_OK;
}

static Status reduce_to_columns(Task *task, Reducing *work) {
    const Axis *columns = work->plan->columns;
    Matrix *vector = &work->vector;
    TRY(matrix_create(task, work->result_type, axis_plain(1), *columns, columns->count, vector));
    if (scratch_reserve(&task->budget, &work->flags, columns->count, 1) != STATUS_OK ||
        scratch_reserve(&task->budget, &work->extremes, finds_extreme(work->reducer->aggregate) ? columns->count : 0,
                        value_size(work->type)) != STATUS_OK)
        return task_fail_memory(task);
    memset(work->flags.data, 0, columns->count);
    values_fill(vector->type, vector->values, columns->count, empty_partial(work->reducer).value);
    const Matrix *earlier = work->reducer->earlier_columns;
    if (earlier) start_from_earlier(work, earlier);
    TRY(run_sink(task, work, (Sink){.commit = commit_columns}));
    const uint8_t *flags = work->flags.data;
    Offset count = 0;
    for (Index column = 0; column < columns->count; column++) {
        vector->indices[count] = column;
        element_store(vector->type, vector->values, count, element_load(vector->type, vector->values, column));
        count += flags[column] != 0;
    }
    vector->row_start[1] = count;
    if (earlier) TRY(add_earlier(task, earlier, vector));
    if (monoid_of(work->reducer))
        values_canonicalize(&task->budget, vector->type, vector->values, matrix_entries(vector));
    return matrix_set_capacity(task, vector, matrix_entries(vector));
}

typedef Status Reduce(Task *task, Reducing *work);

static Status run_reduction(Task *task, const Chain *chain, const Reducer *reducer, Reduce *reduce, Reducing *work) {
    ValueType type = chain_type(chain);
    bool gives_number = reducer->aggregate == AGGREGATE_COUNT || finds_extreme(reducer->aggregate);
    *work = (Reducing){.reducer = reducer, .type = type, .result_type = gives_number ? VALUE_I64 : type};
    if (finds_extreme(reducer->aggregate) && type == VALUE_C128)
        return task_fail(task, STATUS_INVALID, chain->place, "complex values have no order, so no largest or smallest");
    if (monoid_of(reducer) && reducer->monoid.combine.type != type)
        return task_fail(task, STATUS_INTERNAL, chain->place, "a reduction does not take the type that reaches it");
    Plan plan;
    Status status = plan_create(task, chain, (PlanOptions){monoid_of(reducer), reduce == reduce_to_columns}, &plan);
    work->plan = &plan;
    if (status == STATUS_OK) status = reduce(task, work);
    work->plan = NULL;
    scratch_free(&work->flags);
    scratch_free(&work->extremes);
    plan_free(&plan);
    return status;
}

Status chain_reduce(Task *task, const Chain *chain, const Reducer *reducer, Reduction *result) {
    Reducing work;
    TRY(run_reduction(task, chain, reducer, reduce_to_scalar, &work));
    *result = (Reduction){partial_result(&work, &work.total), work.total.count == 0};
    return STATUS_OK;
}

static Status reduce_to_vector(Task *task, Chain chain, const Reducer *reducer, bool by_rows, Matrix *result) {
    if (!chain.product && chain.step_count == 0 && chain.input.transposed) { /* its rows are the stored columns */
        chain.input.transposed = false;
        by_rows = !by_rows;
    }
    Reducing work;
    Status status = run_reduction(task, &chain, reducer, by_rows ? reduce_to_rows : reduce_to_columns, &work);
    return matrix_deliver(status, &work.vector, result);
}

Status chain_reduce_rows(Task *task, const Chain *chain, const Reducer *reducer, Matrix *result) {
    return reduce_to_vector(task, *chain, reducer, true, result);
}

Status chain_reduce_columns(Task *task, const Chain *chain, const Reducer *reducer, Matrix *result) {
    return reduce_to_vector(task, *chain, reducer, false, result);
}

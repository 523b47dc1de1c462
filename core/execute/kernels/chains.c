#include "core/execute/kernels/chains.h"

#include "core/dialects/graphblas/fused.h"
#include "core/execute/arrays.h"
#include "core/execute/kernels/elementwise.h"
#include "core/execute/kernels/operators.h"
#include "core/execute/kernels/vectors.h"
#include "core/execute/stages.h"
#include "core/sparse/exact.h"
#include "core/sparse/memo.h"

typedef struct ChainRun {
    Machine *machine;
    const Operation *op;
    const FusedChain *ops;
    Chain chain;
    Product product;
    Step *steps;
    Shape shape;           /* of what flows through the steps; of order 0 for a dot product */
    bool by_columns;       /* the chain runs over the transpose of that */
    ValueType folded_type; /* what the sink gives, even if it folds in i128 */
    RowBand *band;         /* if the chain has only some of the rows */
    Storage *vector;       /* a product with a vector, once it has been computed to be the chain's input */
} ChainRun;

static const FusedChain *chain_of(Machine *machine, Operation *op) {
    FusedChain *chain = map_get(&machine->chains, op);
    if (chain) return chain;
    chain = ARENA_NEW(&machine->context->arena, FusedChain);
    bool is_dot_product = op->code != GRAPHBLAS_FUSED && fused_role(op) == FUSED_NEVER;
    *chain =
        is_dot_product ? (FusedChain){op, {operand_of(op, 0)}, {operand_of(op, 1)}} : fused_chain(machine->context, op);
    map_put(&machine->context->arena, &machine->chains, op, chain);
    return chain;
}

static Shape shape_of(Machine *machine, FusedOperand operand) {
    Shape shape = sparse_shape(value_sparse(machine, operand.value));
    return operand.transposed ? (Shape){2, {shape.sizes[1], shape.sizes[0]}} : shape;
}

static Operand operand_for(Machine *machine, FusedOperand operand, bool transposed) {
    return sparse_operand(machine, value_sparse(machine, operand.value), operand.transposed != transposed);
}

static Shape product_shape(Machine *machine, Shape left, Shape right) {
    if (left.sizes[left.order - 1] != right.sizes[0])
        machine_fail(machine, "cannot multiply shapes %s and %s: the inner dimensions do not match",
                     shape_text(&left).text, shape_text(&right).text);
    Shape shape = {0};
    if (left.order == 2) shape.sizes[shape.order++] = left.sizes[0];
    if (right.order == 2) shape.sizes[shape.order++] = right.sizes[1];
    return shape;
}

static void add_step(ChainRun *run, StepKind kind, Role role) {
    role.position_twice = run->shape.order == 1;
    run->steps[run->chain.step_count++] = (Step){kind, role_operator(run->machine, role)};
}

/* Whether the chain only widens a long-lived matrix, which cannot fail. Its memo then keeps the result. */
static bool is_kept_conversion(const ChainRun *run) {
    const Task *task = run->machine->task;
    const Chain *chain = &run->chain;
    if (chain->product || chain->input.transposed || chain->step_count != 1 || run->ops->steps.count != 1 ||
        run->ops->steps.items[0]->code != GRAPHBLAS_CAST || !matrix_memo_find(task, chain->input.matrix))
        return false;
    ValueType from = chain->input.matrix->type, to = chain_type(chain);
    return value_size(to) >= value_size(from) && value_kind(to) >= value_kind(from);
}

static Storage *build_matrix(ChainRun *run) {
    Storage *storage = storage_create(run->machine);
    Task *task = run->machine->task;
    machine_check(run->machine, is_kept_conversion(run)
                                    ? matrix_memo_convert(task, run->chain.input.matrix, chain_type(&run->chain),
                                                          NO_PLACE, NULL, &storage->matrix)
                                    : chain_to_matrix(task, &run->chain, &storage->matrix));
    return storage;
}

static void make_exact(ChainRun *run, Monoid *sink) {
    if (run->machine->has_exact_integers)
        chain_make_exact(&run->machine->task->budget, &run->chain, &run->product, run->steps, sink);
}

/* Runs what there is of the chain, and starts again from the transpose of its result. */
static void turn_around(ChainRun *run) {
    make_exact(run, NULL);
    run->chain = (Chain){.input = {&build_matrix(run)->matrix, true}, .steps = run->steps};
}

static bool is_all_finite(const Matrix *matrix) {
    const double *values = matrix->values;
    size_t count = matrix_entries(matrix);
    double zero = 0;
#pragma omp simd reduction(+ : zero)
    for (size_t at = 0; at < count; at++) zero += values[at] * 0;
    return zero == 0;
}

/* No sum or product of two finite numbers is a NaN, so fmin and fmax need not look for one, which saves up to a sixth
 * of the time. A pass over `right` does not pay if `left` is much smaller. */
static void skip_nan_tests(Product *product) {
    OperatorKind add = product->add.combine.kind, multiply = product->multiply.kind;
    const Matrix *left = product->left.matrix, *right = product->right.matrix;
    if ((add == OPERATOR_FMIN || add == OPERATOR_FMAX) && (multiply == OPERATOR_PLUS || multiply == OPERATOR_TIMES) &&
        left->type == VALUE_F64 && matrix_entries(right) / 4 <= matrix_entries(left) && is_all_finite(left) &&
        (right == left || is_all_finite(right)))
        product->add = monoid_known(add == OPERATOR_FMIN ? OPERATOR_MIN : OPERATOR_MAX, VALUE_F64);
}

static void take_operands(ChainRun *run) {
    Machine *machine = run->machine;
    const FusedChain *ops = run->ops;
    bool gives_column = shape_of(machine, ops->right).order == 1; /* a vector is stored as a row */
    run->product.left = operand_for(machine, ops->left, false);
    run->product.right = operand_for(machine, ops->right, gives_column);
    if (ops->mask.value) run->product.mask = operand_for(machine, ops->mask, gives_column);
    skip_nan_tests(&run->product);
    run->chain.product = &run->product;
    if (gives_column && run->shape.order == 1) turn_around(run);
}

static void start_from_product(ChainRun *run) {
    Machine *machine = run->machine;
    const FusedChain *ops = run->ops;
    const Operation *multiply = machine->op = ops->multiply;
    const Type *element = ops->left.value->type->element;
    run->product.multiply = role_operator(machine, (Role){multiply, YIELD_MULT, element, element});
    run->product.add = role_monoid(machine, multiply, YIELD_ADD, element); /* whose region may resize an operand */
    run->product.mask_complement = ops->mask.value && graphblas_flag(multiply, "mask_complement");
    run->shape = product_shape(machine, shape_of(machine, ops->left), shape_of(machine, ops->right));
    if (ops->mask.value)
        require_same_shape(machine, "the product and its mask", run->shape, shape_of(machine, ops->mask));
    run->vector = machine->watcher ? NULL : multiply_with_vector(machine, ops, &run->product);
    if (run->vector)
        run->chain.input = (Operand){&run->vector->matrix};
    else
        take_operands(run);
    if (graphblas_body(multiply, YIELD_TRANSFORM_OUT))
        add_step(run, STEP_APPLY, (Role){multiply, YIELD_TRANSFORM_OUT, element, element});
}

Shape from_dense_shape(Machine *machine, const Operation *op) {
    if (type_is_shaped(operand_type(op, 0)))
        return datum_tensor(machine, captured_datum(machine, operand_of(op, 0))).shape;
    const Type *type = result_type(op, 0);
    Shape shape = {(int)type->rank};
    for (uint32_t mode = 0, size = 1; mode < type->rank; mode++)
        shape.sizes[mode] = type->shape[mode] != DYNAMIC
                                ? (uint64_t)type->shape[mode]
                                : datum_bits(machine, captured_datum(machine, operand_of(op, size++)));
    return shape;
}

static void start_from_dense(ChainRun *run) {
    Machine *machine = run->machine;
    const Operation *op = run->ops->from_dense;
    uint64_t rows = run->shape.order == 2 ? run->shape.sizes[0] : 1, columns = run->shape.sizes[run->shape.order - 1];
    if (rows > MAX_AXIS_COUNT || columns > MAX_AXIS_COUNT)
        machine_fail_limit(machine, "a dense value of shape %s is too large", shape_text(&run->shape).text);
    uint64_t first = run->band ? run->band->first_row : 0, count = run->band ? run->band->end_row - first : rows;
    machine_spend(machine, MINIMUM(count * columns, UINT32_MAX));
    Matrix *input = temporary_array(machine, 1, sizeof *input);
    *input = (Matrix){sparse_value_type(machine, result_type(op, 0)),
                      {rows, (Index)count},
                      axis_plain(columns),
                      temporary_array(machine, count + 1, sizeof(Offset))};
    for (uint64_t row = 0; row <= count; row++) input->row_start[row] = row * columns;
    if (run->band) input->rows.coordinates = temporary_array(machine, count, sizeof(uint64_t));
    for (uint64_t row = 0; run->band && row < count; row++) input->rows.coordinates[row] = first + row;
    Datum source = captured_datum(machine, operand_of(op, 0));
    if (type_is_shaped(operand_type(op, 0)))
        input->values = values_at(input->type, datum_tensor(machine, source).dense.values, first * columns);
    else
        run->chain.fill = datum_to_element(machine, source, operand_type(op, 0));
    run->chain.input = (Operand){input};
}

static void add_operation(ChainRun *run, const Operation *op) {
    Machine *machine = run->machine;
    machine->op = op;
    const Type *input = graphblas_input(op)->type, *output = result_type(op, 0);
    ValueType from = sparse_value_type(machine, input), to = sparse_value_type(machine, output);
    Step *step = &run->steps[run->chain.step_count];
    switch (op->code) {
    case GRAPHBLAS_CONVERT_LAYOUT: break;
    case GRAPHBLAS_CAST:
        *step = (Step){STEP_APPLY, operator_known(OPERATOR_IDENTITY, from)};
        step->op.result_type = to;
        step->op.place = context_place(machine->context, op->location);
        run->chain.step_count++;
        break;
    case GRAPHBLAS_TOP_K:
        *step = (Step){STEP_TOP, .count = datum_bits(machine, captured_datum(machine, operand_of(op, 1)))};
        run->chain.step_count++;
        break;
    case GRAPHBLAS_SELECT:
    case GRAPHBLAS_SELECT_GENERIC:
        add_step(run, STEP_SELECT, (Role){op, YIELD_SELECT_OUT, input->element, type_boolean(machine->context)});
        break;
    default: add_step(run, STEP_APPLY, (Role){op, YIELD_TRANSFORM_OUT, input->element, output->element});
    }
}

static const Type *reduced_type(const Operation *sink) {
    return type_lane(sink->code == GRAPHBLAS_MULTIPLY_REDUCE_GENERIC ? result_type(sink, 0) : operand_type(sink, 0));
}

static Reducer reducer_of(Machine *machine, const Operation *sink) {
    if (sink->code == GRAPHBLAS_TO_DENSE) return (Reducer){AGGREGATE_COUNT};
    switch (sink->code == GRAPHBLAS_NUM_VALS ? NAMED_COUNT : role_name(machine, sink, YIELD_AGG)) {
    case NAMED_COUNT: return (Reducer){AGGREGATE_COUNT};
    case NAMED_FIRST: return (Reducer){AGGREGATE_FIRST};
    case NAMED_LAST: return (Reducer){AGGREGATE_LAST};
    case NAMED_ARGMIN: return (Reducer){AGGREGATE_ARGMIN};
    case NAMED_ARGMAX: return (Reducer){AGGREGATE_ARGMAX};
    default: return (Reducer){AGGREGATE_FOLD, role_monoid(machine, sink, YIELD_AGG, reduced_type(sink))};
    }
}

static bool gives_tensor(const Operation *op) { return result_type(op, 0)->kind == TYPE_TENSOR; }

/* The order in which a chain must visit its entries. */
typedef enum Order { ORDER_ANY, ORDER_BY_ROWS, ORDER_BY_COLUMNS } Order;

static Order storage_order(const Operation *op) {
    return type_sparse_layout(graphblas_input(op)->type) == SPARSE_CSC ? ORDER_BY_COLUMNS : ORDER_BY_ROWS;
}

static Order order_for_sink(const Operation *sink, const Reducer *reducer) {
    if (sink && sink->code == GRAPHBLAS_TO_DENSE) return ORDER_BY_ROWS;
    if (!sink || gives_tensor(sink) || reducer->aggregate == AGGREGATE_COUNT) return ORDER_ANY;
    if (reducer->aggregate != AGGREGATE_FOLD || sink->code == GRAPHBLAS_MULTIPLY_REDUCE_GENERIC) return ORDER_BY_ROWS;
    const Operator *combine = &reducer->monoid.combine;
    if (combine->kind == OPERATOR_CUSTOM) return storage_order(sink);
    return value_kind(combine->type) == VALUE_KIND_INTEGER && combine->kind != OPERATOR_ANY ? ORDER_ANY : ORDER_BY_ROWS;
}

static bool steps_tell_rows_from_columns(const Chain *chain) {
    for (const Step *step = chain->steps; step < chain->steps + chain->step_count; step++)
        if (step->kind == STEP_TOP || (operator_traits(&step->op) & (OPERATOR_READS_ROW | OPERATOR_READS_COLUMN)))
            return true;
    return false;
}

/* Follows the storage wherever nothing can tell, so that no transpose is built. */
static void start_from_tensor(ChainRun *run, Order order) {
    FusedOperand input = run->ops->left;
    Sparse *sparse = value_sparse(run->machine, input.value);
    sparse_storage(run->machine, sparse);
    const Operator *first = run->chain.step_count ? &run->steps[0].op : NULL;
    if (order == ORDER_ANY && first && first->kind == OPERATOR_CUSTOM && first->custom.is_serial)
        order = storage_order(run->ops->steps.items[0]);
    if (!run->band && !steps_tell_rows_from_columns(&run->chain))
        run->by_columns = order == ORDER_ANY ? sparse->flipped != input.transposed : order == ORDER_BY_COLUMNS;
    run->chain.input = operand_for(run->machine, input, run->by_columns);
}

static Datum finish_with_tensor(ChainRun *run) {
    Machine *machine = run->machine;
    Storage *storage = run->vector && run->chain.step_count == 0 ? run->vector : build_matrix(run);
    if (run->shape.order == 0) {
        const Type *type = result_type(run->op, 0);
        Element dot = matrix_entries(&storage->matrix) ? element_load(storage->matrix.type, storage->matrix.values, 0)
                                                       : role_empty_value(machine, run->op, YIELD_ADD, type);
        return datum_from_element(machine, dot, type);
    }
    if (!graphblas_flag(run->op, "in_place"))
        return datum_of_object(sparse_create(machine, result_type(run->op, 0), storage, run->by_columns));
    Sparse *target = value_sparse(machine, run->ops->left.value);
    sparse_replace_storage(machine, target, storage, run->by_columns, true);
    return datum_of_object(target);
}

static bool awaits_more_bands(const ChainRun *run) { return run->band && run->band->end_row < run->band->rows; }

static Datum finish_with_dense(ChainRun *run) {
    Machine *machine = run->machine;
    const Type *type = result_type(run->op, 0);
    Datum result = machine_get(machine, result_of(run->op, 0));
    if (!run->band || run->band->first_row == 0) {
        TensorObject *held = tensor_object_create(machine);
        DenseArray *array = &held->tensor.dense;
        held->tensor.shape = run->shape;
        machine_spend(machine, MINIMUM(shape_elements(&run->shape), UINT32_MAX));
        machine_check(machine, dense_array_create(machine->task, &run->shape, chain_type(&run->chain), array));
        bool writes_all = run->ops->from_dense != NULL;
        for (size_t index = 0; index < run->chain.step_count; index++)
            writes_all &= run->steps[index].kind == STEP_APPLY;
        if (!writes_all) memset(array->values, 0, shape_elements(&run->shape) * value_size(array->type));
        result = datum_from_tensor(machine, held, type);
    }
    machine_check(machine, chain_to_dense(machine->task, &run->chain, datum_dense(machine, result)->data));
    if (run->band) run->band->is_gathered = true;
    return result;
}

static Datum finish_with_scalar(ChainRun *run, Reducer *reducer) {
    Machine *machine = run->machine;
    const Operation *sink = run->ops->sink;
    Reduction reduction;
    if (run->band && run->band->is_gathered) reducer->earlier_total = &run->band->total;
    machine_check(machine, chain_reduce(machine->task, &run->chain, reducer, &reduction));
    if (run->band) run->band->total = reduction, run->band->is_gathered = true;
    if (awaits_more_bands(run)) return datum_of_bits(0);
    machine->op = sink;
    if (reduction.is_empty && (reducer->aggregate == AGGREGATE_FIRST || reducer->aggregate == AGGREGATE_LAST))
        machine_fail(machine, "an empty vector has no %s value",
                     reducer->aggregate == AGGREGATE_FIRST ? "first" : "last");
    Element value = reduction.value;
    if (reduction.is_empty && reducer->aggregate == AGGREGATE_FOLD)
        value = role_empty_value(machine, sink, YIELD_AGG, reduced_type(sink));
    else if (reducer->monoid.combine.type == VALUE_I128 &&
             !values_convert(CONVERSION_CHECKED, VALUE_I128, &reduction.value, run->folded_type, &value, 1))
        machine_fail(machine, "%s", reason_for_user(machine->task, integer_overflow));
    return datum_from_element(machine, value, result_type(sink, 0));
}

static Datum finish_with_vector(ChainRun *run, Reducer *reducer) {
    Machine *machine = run->machine;
    const Operation *sink = run->ops->sink;
    Storage *storage = storage_create(machine);
    bool by_rows = (graphblas_axis(sink) == 1) != run->by_columns;
    if (run->band && run->band->is_gathered) reducer->earlier_columns = &run->band->totals->matrix;
    machine_check(machine, (by_rows ? chain_reduce_rows : chain_reduce_columns)(machine->task, &run->chain, reducer,
                                                                                &storage->matrix));
    if (run->band && !by_rows) run->band->is_gathered = true;
    if (awaits_more_bands(run) && !by_rows) {
        matrix_free(&run->band->totals->matrix);
        run->band->totals->matrix = storage->matrix;
        storage->matrix = (Matrix){0};
        return datum_of_bits(0);
    }
    machine->op = sink;
    if (storage->matrix.type == VALUE_I128) {
        run->steps[0] = exact_cast(VALUE_I128, run->folded_type, NO_PLACE);
        run->chain = (Chain){.input = {&storage->matrix}, run->steps, 1};
        storage = build_matrix(run);
    }
    Sparse *vector = sparse_create(machine, result_type(sink, 0), storage, false);
    return datum_of_object(graphblas_mask(sink) ? sparse_select_mask(machine, vector, sink) : vector);
}

/* The last op's result is wanted anyway, and a single row cannot be cut. */
static bool fits_in_band(ChainRun *run, RowBand *band) {
    uint64_t bound = 0;
    if (run->op != band->last) machine_check(run->machine, chain_entry_bound(run->machine->task, &run->chain, &bound));
    band->largest = MAXIMUM(band->largest, bound);
    band->is_abandoned = bound / 2 > band->limit && band->end_row - band->first_row > 1;
    if (!band->is_abandoned) begin_partial_stage(run->machine, band->share_done);
    return !band->is_abandoned;
}

void execute_chain(Machine *machine, Operation *op) {
    const FusedChain *ops = chain_of(machine, op);
    ChainRun run = {machine, op, ops,
                    .steps = temporary_array(machine, ops->steps.count + 1 + EXACT_EXTRA_STEPS, sizeof(Step))};
    run.chain.steps = run.steps;
    machine->chains_run++;
    if (machine->band && !band_is_whole(machine->band)) run.band = machine->band;
    run.chain.is_band = run.band != NULL;
    if (ops->multiply)
        start_from_product(&run);
    else
        run.shape = ops->from_dense ? from_dense_shape(machine, ops->from_dense) : shape_of(machine, ops->left);
    for (uint32_t index = 0; index < ops->steps.count; index++) add_operation(&run, ops->steps.items[index]);
    if (ops->sink) machine->op = ops->sink;
    Reducer reducer = ops->sink ? reducer_of(machine, ops->sink) : (Reducer){0};
    Order order = order_for_sink(ops->sink, &reducer);
    machine->op = ops->multiply ? ops->multiply : op;
    if (ops->from_dense)
        start_from_dense(&run);
    else if (!ops->multiply)
        start_from_tensor(&run, order);
    if (machine->band && !fits_in_band(&run, machine->band)) return;
    if (order == ORDER_BY_COLUMNS && !run.by_columns) turn_around(&run);
    run.folded_type = reducer.monoid.combine.type;
    make_exact(&run, ops->sink && reducer.aggregate == AGGREGATE_FOLD ? &reducer.monoid : NULL);
    if (run.vector) apply_to_product(machine, run.vector, &run.chain);
    if (machine->watcher) machine->watcher(machine, &run.chain, machine->watcher_user);
    set_result(machine, op,
               !ops->sink                              ? finish_with_tensor(&run)
               : ops->sink->code == GRAPHBLAS_TO_DENSE ? finish_with_dense(&run)
               : gives_tensor(ops->sink)               ? finish_with_vector(&run, &reducer)
                                                       : finish_with_scalar(&run, &reducer));
}

#include "core/frontend/expression/graph.h"

#include "core/frontend/expression/estimate.h"

/* ---- Equal nodes ---- */

static size_t values_size(const Node *node) { return node->values ? node->shape.sizes[0] * value_size(node->type) : 0; }

static bool nodes_match(const void *item, const void *key) {
    const Node *left = item, *right = key;
#define SAME(field) (left->field == right->field)
#define SAME_BYTES(field, size) (memcmp(left->field, right->field, size) == 0)
    return SAME(kind) && SAME(type) && shape_equal(&left->shape, &right->shape) && SAME(is_dense) && SAME(is_weak) &&
           SAME(is_truth) && SAME(input_count) && SAME_BYTES(inputs, left->input_count * sizeof(Node *)) &&
           SAME(function) && SAME(domain) && SAME(needs) && SAME(axis) && SAME_BYTES(from, sizeof left->from) &&
           SAME(start) && SAME(step) && SAME(operand) &&
           memcmp(&left->value, &right->value, value_size(left->type)) == 0 &&
           (!left->values || SAME_BYTES(values, values_size(left))) &&
           (!left->text || strcmp(left->text, right->text) == 0);
#undef SAME
#undef SAME_BYTES
}

static uint64_t node_hash(const Node *node) {
    uint64_t hash =
        hash_combine(hash_combine(node->kind * 256 + node->function, (uint64_t)node->start), node->value.u64);
    hash = hash_bytes(hash, node->shape.sizes, (size_t)node->shape.order * sizeof(uint64_t));
    hash = hash_bytes(hash_pointer(hash, node->operand), node->inputs, node->input_count * sizeof(Node *));
    return node->values ? hash_bytes(hash, node->values, values_size(node)) : hash;
}

/* Whether (a @ b).T is as good as b.T @ a.T. Not if `a` has a product too: as a right operand it would have to be
 * whole. */
static bool factors_can_swap(const Node *product) {
    const char *multiply = strchr(product->text, '_') + 1;
    return !product->inputs[0]->has_product &&
           (!strcmp(multiply, "times") || !strcmp(multiply, "plus") || !strcmp(multiply, "pair"));
}

Node *node_intern(ExpressionGraph *graph, const Node *draft) {
    Context *context = graph->context;
    context_step(context);
    uint64_t hash = node_hash(draft);
    Node *node = table_find(&graph->nodes, hash, nodes_match, draft);
    if (node) return node;
    if (graph->nodes.count == MAX_EXPRESSION_PARTS)
        context_fail(context, STATUS_TOO_LARGE, graph->location, "the expression has more than %d parts",
                     MAX_EXPRESSION_PARTS);
    node = arena_copy(&context->arena, draft, sizeof *draft);
    bool passes_rows_on = node->kind == NODE_MAP || node->kind == NODE_FILTER || node->kind == NODE_TOP;
    if (!node->depth) node->location = graph->location; /* a copy of another node keeps that one's */
    node->depth = 1;
    node->rewritten = NULL;
    node->has_product = node->kind == NODE_PRODUCT;
    node->needs_rows = node->kind == NODE_TOP || (node->kind == NODE_PRODUCT && !factors_can_swap(node));
    node->is_free = node->kind == NODE_CONSTANT || node->kind == NODE_SIZE || node->kind == NODE_POSITION ||
                    node->kind == NODE_MAP || node->kind == NODE_VIEW || node->kind == NODE_SLICE;
    for (uint32_t index = 0; index < node->input_count; index++) {
        node->depth = MAXIMUM(node->depth, node->inputs[index]->depth + 1);
        node->has_product |= passes_rows_on && node->inputs[index]->has_product;
        node->needs_rows |= passes_rows_on && node->inputs[index]->needs_rows && node->inputs[index]->has_product;
        node->is_free &= node->inputs[index]->is_free || node->inputs[index]->kind == NODE_ARRAY;
    }
    if (node->depth > MAX_EXPRESSION_DEPTH)
        context_fail(context, STATUS_TOO_LARGE, graph->location, TOO_DEEP_MESSAGE, MAX_EXPRESSION_DEPTH);
    table_insert(&context->arena, &graph->nodes, hash, node);
    return node;
}

bool node_covers(const Node *input, const Node *map) {
    for (int axis = 0; axis < input->shape.order; axis++)
        if (!sizes_agree(input->shape.sizes[axis], map->shape.sizes[axis])) return false;
    return input->shape.order == map->shape.order;
}

/* ---- Leaves ---- */

ValueRange operand_range(ExpressionGraph *graph, const Tensor *tensor) {
    Task *task = graph->context->task;
    ValueRange range;
    Status status = tensor_has_matrix(tensor) ? matrix_memo_range(task, &tensor->matrix, &range)
                                              : values_range(task, tensor_type(tensor), tensor_values(tensor),
                                                             tensor_entries(tensor), &range);
    if (status != STATUS_OK) context_escape(graph->context, status);
    return range;
}

bool node_holds_booleans(ExpressionGraph *graph, const Node *node) {
    while (node->kind == NODE_VIEW || node->kind == NODE_SLICE || node->kind == NODE_RESHAPE ||
           (node->kind == NODE_MAP && node->function <= FUNCTION_SPARSE))
        node = node->inputs[0];
    if (node->kind != NODE_OPERAND || node->operand->type != VALUE_I8 || !node->operand->tensor) return false;
    ValueRange range = operand_range(graph, node->operand->tensor);
    return range.least >= 0 && range.greatest <= 1;
}

/* Integers are computed in i64. Only a sparse matrix stays narrow until an op converts it, since a mask or a graph need
 * never be. */
Node *node_operand(ExpressionGraph *graph, const ExpressionOperand *operand) {
    Node draft = {NODE_OPERAND, operand->type, operand->shape, operand->is_dense || !operand->shape.order,
                  .operand = operand};
    if (value_kind(draft.type) == VALUE_KIND_INTEGER &&
        (draft.is_dense || draft.shape.order > 2 || draft.type == VALUE_U64))
        draft.type = VALUE_I64;
    for (int axis = 0; axis < draft.shape.order && operand->has_unknown_sizes; axis++)
        draft.shape.sizes[axis] = unknown_size((size_t)(operand - graph->expression->operands), axis);
    return node_intern(graph, &draft);
}

Node *node_constant(ExpressionGraph *graph, Number number) {
    return node_intern(graph,
                       &(Node){NODE_CONSTANT, number.type, .is_dense = true, .is_weak = true, .value = number.value});
}

Node *node_integer(ExpressionGraph *graph, int64_t number) {
    return node_constant(graph, (Number){VALUE_I64, {.i64 = number}});
}

Node *node_size(ExpressionGraph *graph, uint64_t size) {
    if (size_is_known(size)) return node_integer(graph, (int64_t)size);
    return node_intern(graph, &(Node){NODE_SIZE, VALUE_I64, .is_dense = true, .is_weak = true, .start = (int64_t)size});
}

Node *node_array(ExpressionGraph *graph, ValueType type, const void *values, uint64_t count) {
    return node_intern(graph, &(Node){NODE_ARRAY, type, {1, {count}}, .is_dense = true, .values = values});
}

/* ---- Rewriting ---- */

/* Rewriting makes nodes of its own, and must not be why an expression meets a limit. */
static bool may_rewrite(const ExpressionGraph *graph, const Node *node) {
    return !graph->expression->is_unfused && graph->nodes.count < MAX_EXPRESSION_PARTS / 4 &&
           node->depth < MAX_RECURSION;
}

/* What `rewrite` makes of the draft. It runs once for each node, however many paths lead there. */
static Node *rewrite_once(ExpressionGraph *graph, const Node *draft, Node *(*rewrite)(ExpressionGraph *, Node *)) {
    Node *node = node_intern(graph, draft);
    if (!node->rewritten) node->rewritten = may_rewrite(graph, node) ? rewrite(graph, node) : node;
    return node->rewritten;
}

/* ---- Views ---- */

bool view_keeps_order(const Node *view) {
    int8_t last = NEW_AXIS;
    for (int axis = 0; axis < view->shape.order; axis++) {
        if (view->shape.sizes[axis] == 1) continue;
        if (view->from[axis] < last) return false;
        last = view->from[axis];
    }
    return true;
}

static bool is_transpose(const Node *node) {
    return node->kind == NODE_VIEW && node->shape.order == 2 && node->from[0] == 1 && node->from[1] == 0 &&
           node->inputs[0]->shape.order == 2;
}

static Node *with_transposed_inputs(ExpressionGraph *graph, const Node *node) {
    Node *draft = arena_copy(&graph->context->arena, node, sizeof *node);
    draft->shape = (Shape){2, {node->shape.sizes[1], node->shape.sizes[0]}};
    for (uint32_t index = 0; index < node->input_count; index++)
        draft->inputs[index] = node_transpose(graph, node->inputs[node->kind == NODE_PRODUCT ? 1 - index : index]);
    return node_intern(graph, draft);
}

/* (a @ b).T -> b.T @ a.T, and likewise through the maps that lead to a product. Each entry is still summed by ascending
 * k. */
static Node *move_transpose(ExpressionGraph *graph, Node *view) {
    const Node *input = view->inputs[0];
    bool moves = is_transpose(view) && input->has_product && !input->needs_rows && !view_keeps_order(view);
    return moves ? with_transposed_inputs(graph, input) : view;
}

/* f(p.T) -> f(p).T where the transpose could not move into p, so that a reduction may yet take it away. */
static Node *move_map(ExpressionGraph *graph, Node *map) {
    for (uint32_t index = 0; index < map->input_count && !map->has_product; index++) {
        const Node *input = map->inputs[index];
        if (is_transpose(input) && input->inputs[0]->has_product && input->inputs[0]->needs_rows &&
            node_covers(input, map))
            return node_transpose(graph, with_transposed_inputs(graph, map));
    }
    return map;
}

Node *node_intern_map(ExpressionGraph *graph, const Node *draft) { return rewrite_once(graph, draft, move_map); }

Node *node_view(ExpressionGraph *graph, Node *input, int order, const int8_t *from) {
    Node draft = {NODE_VIEW, input->type, {order}, input->is_dense || order == 0, input->is_weak, input->is_truth, 1};
    bool joins = input->kind == NODE_VIEW && (input->inputs[0]->is_dense || input->shape.order);
    draft.inputs[0] = joins ? input->inputs[0] : input;
    bool changes_nothing = order == draft.inputs[0]->shape.order;
    for (int axis = 0; axis < order; axis++) {
        draft.from[axis] = (int8_t)(joins && from[axis] != NEW_AXIS ? input->from[from[axis]] : from[axis]);
        draft.shape.sizes[axis] = from[axis] == NEW_AXIS ? 1 : input->shape.sizes[from[axis]];
        changes_nothing &=
            draft.from[axis] == axis || (draft.from[axis] == NEW_AXIS && draft.inputs[0]->shape.sizes[axis] == 1);
    }
    return changes_nothing ? draft.inputs[0] : rewrite_once(graph, &draft, move_transpose);
}

Node *node_transpose(ExpressionGraph *graph, Node *input) {
    int8_t from[MAX_ORDER];
    for (int axis = 0; axis < input->shape.order; axis++) from[axis] = (int8_t)(input->shape.order - 1 - axis);
    return node_view(graph, input, input->shape.order, from);
}

Node *node_reshape(ExpressionGraph *graph, Node *input, const Shape *shape) {
    if (shape_equal(&input->shape, shape)) return input;
    return node_intern(
        graph,
        &(Node){NODE_RESHAPE, input->type, *shape, input->is_dense, input->is_weak, input->is_truth, 1, {input}});
}

/* The size of the axes whose bits are set, as one. */
static uint64_t joint_size(ExpressionGraph *graph, const Shape *shape, unsigned axes) {
    uint64_t size = 1;
    for (int axis = 0; axis < shape->order; axis++) {
        if (!(axes >> axis & 1)) continue;
        if (!size_is_known(shape->sizes[axis])) GRAPH_FAIL(graph, "this needs the operands' shapes to be given");
        size = saturating_multiply(size, shape->sizes[axis]);
    }
    if (!size_is_known(size))
        GRAPH_FAIL(graph, "a tensor of shape %s has too many positions for this; einsum has no such limit",
                   shape_text(shape).text);
    return size;
}

/* A tensor as a matrix whose columns are the axes with their bits set. `order` gets the axes in their new order. */
static Node *unfold(ExpressionGraph *graph, Node *input, unsigned column_axes, int8_t *order) {
    int count = 0;
    for (unsigned side = 0; side < 2; side++)
        for (int axis = 0; axis < input->shape.order; axis++)
            if ((column_axes >> axis & 1) == side) order[count++] = (int8_t)axis;
    Shape shape = {2, {joint_size(graph, &input->shape, ~column_axes), joint_size(graph, &input->shape, column_axes)}};
    return node_reshape(graph, node_view(graph, input, count, order), &shape);
}

/* ---- Slices ---- */

static Selection selection_of(const Node *slice) {
    return (Selection){slice->shape.sizes[slice->axis], slice->start, slice->step,
                       slice->input_count == 2 ? slice->inputs[1]->values : NULL, slice->has_gaps};
}

/* A slice moves into whatever gives each position along its axis from that position alone. */
static Node *move_slice(ExpressionGraph *graph, Node *slice) {
    Node *input = slice->inputs[0];
    Selection selection = selection_of(slice);
    int axis = slice->axis;
    for (uint32_t index = 0; slice->has_gaps && index < input->input_count; index++)
        if (input->kind == NODE_SLICE || (input->inputs[index]->is_dense && node_covers(input->inputs[index], input)))
            return slice;
    Node *draft = arena_copy(&graph->context->arena, input, sizeof *input);
    draft->shape = slice->shape;
    switch (input->kind) {
    case NODE_SLICE:
        if (input->axis != axis || input->input_count == 2 || selection.list || input->has_gaps) return slice;
        selection.start = input->start + selection.start * input->step;
        selection.step *= input->step;
        return node_slice(graph, input->inputs[0], axis, selection);
    case NODE_VIEW:
        if (input->from[axis] == NEW_AXIS) return slice;
        return node_view(graph, node_slice(graph, input->inputs[0], input->from[axis], selection), input->shape.order,
                         input->from);
    case NODE_MAP:
    case NODE_FILTER:
        if (input->shape.sizes[axis] == 1) return slice;
        for (uint32_t index = 0; index < input->input_count; index++)
            if (!node_is_number(input->inputs[index]) && input->inputs[index]->shape.sizes[axis] != 1)
                draft->inputs[index] = node_slice(graph, input->inputs[index], axis, selection);
        break;
    case NODE_PRODUCT: draft->inputs[axis] = node_slice(graph, input->inputs[axis], axis, selection); break;
    case NODE_REDUCE: draft->inputs[0] = node_slice(graph, input->inputs[0], !input->axis, selection); break;
    case NODE_TOP:
        if (axis == input->shape.order - 1) return slice;
        draft->inputs[0] = node_slice(graph, input->inputs[0], axis, selection);
        break;
    default: return slice;
    }
    return node_intern(graph, draft);
}

static Node *slice_unfolded(ExpressionGraph *graph, Node *input, int axis, Selection selection) {
    int8_t order[MAX_ORDER], back[MAX_ORDER];
    Node *rows = node_slice(graph, unfold(graph, input, ~(1U << axis), order), 0, selection);
    Shape shape = {input->shape.order, {selection.count}};
    for (int place = 0; place < shape.order; place++) {
        if (place) shape.sizes[place] = input->shape.sizes[order[place]];
        back[order[place]] = (int8_t)place;
    }
    return node_view(graph, node_reshape(graph, rows, &shape), shape.order, back);
}

Node *node_slice(ExpressionGraph *graph, Node *input, int axis, Selection selection) {
    if (selection.count <= 1) selection.step = 1;
    if (!selection.list && selection.start == 0 && selection.step == 1 && selection.count == input->shape.sizes[axis])
        return input;
    if (input->is_dense && selection.has_gaps)
        return node_dense(graph, node_slice(graph, node_sparse(graph, input), axis, selection));
    if (!input->is_dense && input->shape.order > 2) return slice_unfolded(graph, input, axis, selection);
    Node draft = {NODE_SLICE,
                  input->type,
                  input->shape,
                  input->is_dense,
                  input->is_weak,
                  input->is_truth,
                  1,
                  {input},
                  .axis = axis,
                  .start = selection.start,
                  .step = selection.step,
                  .has_gaps = selection.has_gaps};
    draft.shape.sizes[axis] = selection.count;
    if (selection.list)
        draft.inputs[draft.input_count++] = node_array(graph, VALUE_I64, selection.list, selection.count);
    return rewrite_once(graph, &draft, move_slice);
}

/* ---- Products and reductions ---- */

Node *node_product(ExpressionGraph *graph, Node *left, Node *right, const char *semiring) {
    ValueType type = nodes_promote((Node *[]){left, right}, 2);
    int8_t kept[2];
    int order = 0;
    if (left->shape.order == 2) kept[order++] = 0;
    if (right->shape.order == 2) kept[order++] = 1;
    /* The product of two vectors is one long sum, so it is added in f64 as a reduction is. */
    if (order == 0 && type == VALUE_F32 && strcmp(semiring, "plus_times") == 0)
        return node_cast(graph, node_product(graph, node_cast(graph, left, VALUE_F64), right, semiring), VALUE_F32);
    left = node_cast(graph, left, type);
    right = node_cast(graph, right, type);
    if (left->shape.order == 1) left = node_view(graph, left, 2, (int8_t[]){NEW_AXIS, 0});
    if (right->shape.order == 1) right = node_view(graph, right, 2, (int8_t[]){0, NEW_AXIS});
    Node *product = node_intern(graph, &(Node){NODE_PRODUCT,
                                               type,
                                               {2, {left->shape.sizes[0], right->shape.sizes[1]}},
                                               left->is_dense || right->is_dense,
                                               .input_count = 2,
                                               {left, right},
                                               .text = semiring});
    return node_view(graph, product, order, kept);
}

static Node *reduce_matrix(ExpressionGraph *graph, Node *input, int axis, const char *aggregator) {
    if (is_transpose(input)) {
        /* A sum of floats goes along each row and then over the rows, and must round alike however it is computed. */
        if (axis == ALL_AXES && strcmp(aggregator, "plus") == 0 && input->type != VALUE_I64)
            return reduce_matrix(graph, reduce_matrix(graph, input, 1, aggregator), ALL_AXES, aggregator);
        return reduce_matrix(graph, input->inputs[0], axis == ALL_AXES ? axis : !axis, aggregator);
    }
    Shape shape = {axis != ALL_AXES, {axis == ALL_AXES ? 0 : input->shape.sizes[!axis]}};
    ValueType type = strcmp(aggregator, "count") == 0 ? VALUE_I64 : input->type;
    return node_intern(
        graph,
        &(Node){
            NODE_REDUCE, type, shape, axis == ALL_AXES, .input_count = 1, {input}, .axis = axis, .text = aggregator});
}

Node *node_reduce(ExpressionGraph *graph, Node *input, unsigned axes, const char *aggregator) {
    /* A running sum in f32 stops growing after 2^24 terms, and is far off long before. */
    if (input->type == VALUE_F32 && strcmp(aggregator, "plus") == 0)
        return node_cast(graph, node_reduce(graph, node_cast(graph, input, VALUE_F64), axes, aggregator), VALUE_F32);
    if (node_is_number(input))
        return node_reduce(graph, node_view(graph, input, 1, (int8_t[]){NEW_AXIS}), 1, aggregator);
    if (axes == (1U << input->shape.order) - 1) return reduce_matrix(graph, input, ALL_AXES, aggregator);
    if (input->shape.order == 2 && axes) return reduce_matrix(graph, input, axes == 2, aggregator);
    int8_t order[MAX_ORDER];
    Node *vector = reduce_matrix(graph, unfold(graph, input, axes, order), 1, aggregator);
    Shape shape = {input->shape.order - __builtin_popcount(axes)};
    for (int axis = 0; axis < shape.order; axis++) shape.sizes[axis] = input->shape.sizes[order[axis]];
    return node_reshape(graph, vector, &shape);
}

Node *node_diagonal_matrix(ExpressionGraph *graph, Node *vector) {
    uint64_t size = vector->shape.sizes[0];
    return node_intern(
        graph, &(Node){NODE_DIAGONAL, vector->type, {2, {size, size}}, .input_count = 1, {node_sparse(graph, vector)}});
}

/* A sparse vector with an entry for each row in which the matrix may have one, found without computing a product. NULL
 * if any row may, or if finding out takes more than `steps`. */
static Node *occupied_rows(ExpressionGraph *graph, Node *matrix, int *steps) {
    if (matrix->is_dense || --*steps < 0) return NULL;
    if (!matrix->has_product) return node_reduce(graph, node_structure(matrix), 2, "count");
    if (matrix->kind == NODE_PRODUCT || matrix->kind == NODE_TOP) return occupied_rows(graph, matrix->inputs[0], steps);
    Node *all = NULL;
    for (uint32_t index = 0; index < matrix->input_count; index++) {
        Node *input = matrix->inputs[index];
        if (!node_covers(input, matrix) || (matrix->needs && !(matrix->needs >> index & 1))) continue;
        Node *rows = occupied_rows(graph, input, steps);
        if (!rows || matrix->needs) return rows;
        all = all ? node_binary(graph, FUNCTION_ADD, all, rows) : rows;
    }
    return all;
}

/* As a mask, the identity moves into a product, and only looks a slice's elements up. Where it would be far longer than
 * the operands, it has just the rows that a product may fill, or else each entry's position is tested instead. */
static Node *diagonal_entries(ExpressionGraph *graph, Node *matrix) {
    const uint64_t *sizes = matrix->shape.sizes;
    Node *rows = node_intern(graph, &(Node){NODE_POSITION, VALUE_I64, {2, {sizes[0], 1}}, true, .start = 1});
    bool is_long = size_is_known(sizes[0]) && (double)sizes[0] > small_entries(graph);
    if (matrix->is_dense || matrix->has_product || !is_long) {
        Node *mask = is_long ? occupied_rows(graph, matrix, &(int){MAX_RECURSION}) : NULL;
        if (!mask) mask = node_view(graph, rows, 1, (int8_t[]){0});
        return node_filter(graph, FUNCTION_WITHIN, node_dense(graph, matrix), node_diagonal_matrix(graph, mask));
    }
    Node *columns =
        node_intern(graph, &(Node){NODE_POSITION, VALUE_I64, {2, {1, sizes[1]}}, true, .axis = 1, .start = 1});
    return node_filter(graph, FUNCTION_WITHIN, matrix, node_binary(graph, FUNCTION_EQ, rows, columns));
}

Node *node_diagonal_of(ExpressionGraph *graph, Node *matrix) {
    return node_dense(graph, node_reduce(graph, diagonal_entries(graph, matrix), 2, "plus"));
}

/* Element-wise nodes: their types, and whether they are sparse. */
#include <math.h>

#include "core/frontend/expression/graph.h"

ValueType nodes_promote(Node *const *nodes, uint32_t count) {
    ValueKind kind = VALUE_KIND_INTEGER;
    bool has_single = false, needs_double = false;
    for (uint32_t index = 0; index < count; index++) {
        kind = MAXIMUM(kind, value_kind(nodes[index]->type));
        has_single |= nodes[index]->type == VALUE_F32;
        needs_double |= nodes[index]->type != VALUE_F32 && !nodes[index]->is_weak;
    }
    if (kind == VALUE_KIND_FLOAT) return has_single && !needs_double ? VALUE_F32 : VALUE_F64;
    return kind == VALUE_KIND_COMPLEX ? VALUE_C128 : VALUE_I64;
}

static bool is_map(const Node *node, ValueFunction function) {
    return node->kind == NODE_MAP && node->function == function;
}

static Node *change_form(ExpressionGraph *graph, ValueFunction function, Node *input, ValueType type, bool is_dense) {
    return node_intern_map(graph, &(Node){NODE_MAP,
                                          type,
                                          input->shape,
                                          is_dense,
                                          input->is_weak && function != FUNCTION_CAST,
                                          input->is_truth && function != FUNCTION_CAST,
                                          1,
                                          {input},
                                          function,
                                          type,
                                          .needs = !input->is_dense && !is_dense});
}

Node *node_cast(ExpressionGraph *graph, Node *input, ValueType type) {
    if (input->type == type) return input;
    /* Converting first lets a matrix and its transpose share the work. */
    if (input->kind == NODE_VIEW)
        return node_view(graph, node_cast(graph, input->inputs[0], type), input->shape.order, input->from);
    if (is_map(input, FUNCTION_CAST) && input->type == VALUE_I64) input = input->inputs[0];
    return change_form(graph, FUNCTION_CAST, input, type, input->is_dense);
}

Node *node_dense(ExpressionGraph *graph, Node *input) {
    return input->is_dense ? input : change_form(graph, FUNCTION_DENSE, input, input->type, true);
}

Node *node_sparse(ExpressionGraph *graph, Node *input) {
    if (!input->is_dense || node_is_number(input)) return input;
    if (is_map(input, FUNCTION_DENSE)) return input->inputs[0];
    for (uint32_t index = 0; input->kind == NODE_EINSUM && index < input->input_count; index++) {
        if (input->inputs[index]->is_dense) continue;
        Node *draft = arena_copy(&graph->context->arena, input, sizeof *input);
        draft->is_dense = false;
        return node_intern(graph, draft);
    }
    return change_form(graph, FUNCTION_SPARSE, input, input->type, false);
}

Node *node_structure(Node *input) { return is_map(input, FUNCTION_CAST) ? input->inputs[0] : input; }

/* ---- Shapes ---- */

/* Gives the inputs one order, and the draft their joint shape. */
static void broadcast(ExpressionGraph *graph, Node *draft) {
    Shape *shape = &draft->shape;
    for (uint32_t index = 0; index < draft->input_count; index++)
        shape->order = MAXIMUM(shape->order, draft->inputs[index]->shape.order);
    for (int axis = 0; axis < shape->order; axis++) shape->sizes[axis] = 1;
    for (Node **input = draft->inputs; input < draft->inputs + draft->input_count; input++) {
        if (node_is_number(*input)) continue;
        int8_t from[MAX_ORDER];
        for (int axis = 0; axis < shape->order; axis++)
            from[axis] = (int8_t)MAXIMUM(axis - shape->order + (*input)->shape.order, NEW_AXIS);
        *input = node_view(graph, *input, shape->order, from);
        for (int axis = 0; axis < shape->order; axis++)
            if (shape->sizes[axis] == 1) shape->sizes[axis] = (*input)->shape.sizes[axis];
    }
}

static Node *pattern_of(ExpressionGraph *graph, Node *input, ValueType type) {
    return node_cast(graph, node_binary(graph, FUNCTION_NE, input, node_integer(graph, 0)), type);
}

/* A row or a column repeated to a matrix's shape, as a product with ones, so that the work follows the entries. A line
 * across it that the map needs too stands in for the ones. */
static Node *repeat_line(ExpressionGraph *graph, Node *line, const Node *map, int axis) {
    Node draft = {NODE_POSITION, VALUE_I64, {2, {1, 1}}, true, .axis = axis, .start = 1};
    draft.shape.sizes[axis] = map->shape.sizes[axis];
    Node *filled = NULL;
    for (uint32_t index = 0; index < map->input_count; index++)
        if (map->needs >> index & 1 && shape_equal(&map->inputs[index]->shape, &draft.shape))
            filled = pattern_of(graph, map->inputs[index], line->type);
    if (!filled) filled = node_sparse(graph, node_cast(graph, node_intern(graph, &draft), line->type));
    return axis == 0 ? node_product(graph, filled, line, "any_second") : node_product(graph, line, filled, "any_first");
}

/* Gives an einsum the axes of `factor` that are not broadcast, if it has any. Returns a bit for each. */
static unsigned add_factor(ExpressionGraph *graph, Node *einsum, Node *factor) {
    char letters[MAX_ORDER + 1] = "";
    int8_t from[MAX_ORDER];
    unsigned axes = 0;
    int order = 0;
    for (int axis = 0; axis < einsum->shape.order; axis++) {
        if (factor->shape.sizes[axis] != einsum->shape.sizes[axis]) continue;
        axes |= 1U << axis;
        letters[order] = AXIS_LETTERS[axis];
        from[order++] = (int8_t)axis;
    }
    if (!axes) return 0;
    einsum->text =
        arena_format(&graph->context->arena, "%s%s%s", einsum->text, einsum->input_count ? "," : "", letters);
    einsum->inputs[einsum->input_count++] = node_view(graph, factor, order, from);
    return axes;
}

/* The positions of a map where `input` and all that the map needs have entries: their patterns times ones. */
static Node *joint_positions(ExpressionGraph *graph, const Node *input, const Node *map) {
    Node einsum = {NODE_EINSUM, VALUE_F64, map->shape, .text = ""};
    unsigned axes = 0;
    for (uint32_t index = 0; index < map->input_count; index++)
        if (map->needs >> index & 1 || map->inputs[index] == input)
            axes |= add_factor(graph, &einsum, pattern_of(graph, map->inputs[index], VALUE_F64));
    Node rest = {NODE_POSITION, VALUE_I64, map->shape, true, true, .start = 1};
    for (int axis = 0; axis < map->shape.order; axis++)
        if (axes >> axis & 1) rest.shape.sizes[axis] = 1;
    if (!axes) return node_sparse(graph, node_intern(graph, &rest));
    if (shape_elements(&rest.shape) != 1)
        add_factor(graph, &einsum, node_sparse(graph, node_cast(graph, node_intern(graph, &rest), VALUE_F64)));
    einsum.text = arena_format(&graph->context->arena, "%s->%.*s", einsum.text, map->shape.order, AXIS_LETTERS);
    return node_intern(graph, &einsum);
}

static Node *stretch(ExpressionGraph *graph, Node *input, const Node *draft) {
    if (node_covers(input, draft)) return input;
    if (draft->shape.order != 2)
        return node_filter(graph, FUNCTION_WITHIN, input, joint_positions(graph, input, draft));
    for (int axis = 0; axis < 2; axis++)
        if (!sizes_agree(input->shape.sizes[axis], draft->shape.sizes[axis]))
            input = repeat_line(graph, input, draft, axis);
    return input;
}

/* A sparse map runs over the entries of an input that it needs, or else over those of all its sparse inputs. */
static Node *finish(ExpressionGraph *graph, Node *draft) {
    bool has_driver = draft->is_dense;
    for (uint32_t index = 0; index < draft->input_count; index++)
        has_driver |= (draft->needs >> index & 1) && node_covers(draft->inputs[index], draft);
    for (uint32_t index = 0; index < draft->input_count && !has_driver; index++) {
        if (draft->needs ? !(draft->needs >> index & 1) : draft->inputs[index]->is_dense) continue;
        draft->inputs[index] = stretch(graph, draft->inputs[index], draft);
        has_driver = draft->needs;
    }
    return node_intern_map(graph, draft);
}

/* ---- Maps ---- */

static double real_value(const Node *constant) {
    Complex number;
    values_convert(CONVERSION_WRAPPING, constant->type, &constant->value, VALUE_C128, &number, 1);
    return number.imaginary == 0 ? number.real : hypot(number.real, number.imaginary);
}

_Noreturn static void refuse_filling(ExpressionGraph *graph, ValueFunction function) {
    const char *name = value_functions[function].name;
    if (function < FUNCTION_ADD)
        GRAPH_FAIL(graph,
                   "%s of 0 is not 0, so this would fill a sparse tensor; write apply(A, \"%s\") for just its entries, "
                   "or %s(dense(A)) for every position",
                   name, name, name);
    GRAPH_FAIL(
        graph,
        "this '%s' would fill a sparse tensor, as it does not give 0 where entries are absent; write dense(A) for "
        "every position, or within(..., A) around that for just the entries, as apply(A, \"exp\") does for a function",
        name);
}

static unsigned sparse_inputs(const Node *draft) {
    unsigned sparse = 0;
    for (uint32_t index = 0; index < draft->input_count; index++)
        sparse |= (unsigned)!draft->inputs[index]->is_dense << index;
    return sparse;
}

static unsigned needed_inputs(ValueFunction function) {
    unsigned traits = value_functions[function].traits;
    return (traits & NEEDS_FIRST ? 1 : 0) | (traits & NEEDS_SECOND ? 2 : 0);
}

static void decide_form(ExpressionGraph *graph, Node *draft) {
    ValueFunction function = draft->function;
    unsigned sparse = sparse_inputs(draft);
    bool has_dense = false, has_unknown = false, has_one_source = true;
    double at_zero[3] = {0};
    for (uint32_t index = 0; index < draft->input_count; index++) {
        const Node *input = draft->inputs[index];
        has_dense |= input->is_dense && !node_is_number(input);
        has_unknown |= input->is_dense && input->kind != NODE_CONSTANT;
        has_one_source &= input->is_dense || input == draft->inputs[__builtin_ctz(sparse)];
        if (input->kind == NODE_CONSTANT) at_zero[index] = real_value(input);
    }
    draft->needs = sparse & needed_inputs(function);
    if (function == FUNCTION_WHERE && draft->inputs[2]->kind == NODE_CONSTANT && at_zero[2] == 0)
        draft->needs = sparse & 1;
    draft->is_dense = !sparse || (has_dense && !draft->needs);
    if (draft->is_dense) return;
    /* A tensor divided by its own sums along an axis keeps its entries, though those sums are sparse too. */
    bool is_scaled = draft->needs && (has_unknown || (sparse == 3 && !node_covers(draft->inputs[1], draft)));
    draft->checks_zeros = has_unknown && !is_scaled;
    bool fills = draft->input_count == 1 ? !(value_functions[function].traits & KEEPS_ZERO)
                 : draft->checks_zeros   ? function == FUNCTION_ADD || function == FUNCTION_SUBTRACT
                                         : !is_scaled && value_function_compute(function, at_zero) != 0;
    if (fills) refuse_filling(graph, function);
    if (has_one_source) draft->needs = sparse;
}

static void decide_types(ExpressionGraph *graph, Node *draft) {
    ValueFunction function = draft->function;
    const ValueFunctionRow *row = &value_functions[function];
    bool has_condition = function == FUNCTION_WHERE;
    draft->domain = nodes_promote(draft->inputs + has_condition, draft->input_count - has_condition);
    bool is_fraction =
        function == FUNCTION_POWER && draft->inputs[1]->kind == NODE_CONSTANT && real_value(draft->inputs[1]) < 0;
    if (draft->domain == VALUE_I64 && (row->traits & NEEDS_FLOATS || is_fraction)) draft->domain = VALUE_F64;
    if (draft->domain == VALUE_C128 && !(row->traits & TAKES_COMPLEX))
        GRAPH_FAIL(graph, "'%s' needs real values, but these are complex", row->name);
    draft->type = row->traits & IS_TEST                                     ? VALUE_I64
                  : function == FUNCTION_ABS && draft->domain == VALUE_C128 ? VALUE_F64
                                                                            : draft->domain;
    draft->is_weak = true;
    draft->is_truth = function == FUNCTION_MULTIPLY || function == FUNCTION_MINIMUM || function == FUNCTION_MAXIMUM;
    for (uint32_t index = has_condition; index < draft->input_count; index++) {
        draft->is_weak &= draft->inputs[index]->is_weak;
        draft->is_truth &= draft->inputs[index]->is_truth;
    }
    draft->is_truth |= (row->traits & IS_TEST) != 0;
    draft->is_weak = draft->is_truth || (draft->is_weak && draft->shape.order == 0);
}

Node *node_map(ExpressionGraph *graph, ValueFunction function, Node *first, Node *second, Node *third) {
    if (function == FUNCTION_POWER && second->kind == NODE_CONSTANT && second->type != VALUE_C128 &&
        real_value(second) == 2) {
        first = node_cast(graph, first, nodes_promote((Node *[]){first, second}, 2));
        return node_binary(graph, FUNCTION_MULTIPLY, first, first);
    }
    Node draft = {NODE_MAP, .input_count = third ? 3 : second ? 2 : 1, {first, second, third}, function};
    broadcast(graph, &draft);
    decide_types(graph, &draft);
    decide_form(graph, &draft);
    return finish(graph, &draft);
}

Node *node_apply(ExpressionGraph *graph, ValueFunction function, Node *input) {
    if (node_is_number(input)) return node_filter(graph, FUNCTION_WITHIN, node_unary(graph, function, input), input);
    Node draft = {NODE_MAP, .shape = input->shape, .input_count = 1, {node_sparse(graph, input)}, function, .needs = 1};
    decide_types(graph, &draft);
    Node *result = node_intern_map(graph, &draft);
    return input->is_dense ? node_dense(graph, result) : result;
}

Node *node_filter(ExpressionGraph *graph, ValueFunction test, Node *input, Node *other) {
    Node draft = {
        NODE_FILTER, .input_count = 2, {input, test >= FUNCTION_WITHIN ? node_structure(other) : other}, test};
    broadcast(graph, &draft);
    decide_types(graph, &draft);
    draft.type = input->type;
    draft.is_weak = input->is_weak;
    draft.is_truth = input->is_truth;
    draft.needs = sparse_inputs(&draft) & (1 | needed_inputs(test));
    draft.is_dense = !draft.needs;
    return finish(graph, &draft);
}

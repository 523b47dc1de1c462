#include "core/frontend/expression/terms.h"

#include <inttypes.h>

ExpressionTerm *term_create(ExpressionGraph *graph, TermKind kind) {
    ExpressionTerm *term = ARENA_NEW(&graph->context->arena, ExpressionTerm);
    *term = (ExpressionTerm){kind, graph->location};
    return term;
}

ExpressionTerm *term_of_number(ExpressionGraph *graph, Number number) {
    ExpressionTerm *term = term_create(graph, TERM_NUMBER);
    term->number = number;
    return term;
}

ExpressionTerm *term_of_node(ExpressionGraph *graph, Node *node, const TermAxis *axes) {
    ExpressionTerm *term = term_create(graph, TERM_TENSOR);
    term->node = node;
    term->axes = ARENA_ARRAY(&graph->context->arena, TermAxis, (size_t)node->shape.order);
    for (int axis = 0; axis < node->shape.order; axis++) {
        if (axes) term->axes[axis] = axes[axis];
        term->axes[axis].size = node->shape.sizes[axis];
    }
    return term;
}

ExpressionTerm *term_of_operand(ExpressionGraph *graph, const ExpressionOperand *operand) {
    Number number;
    if (operand->number.data) {
        if (!number_from_text(operand->number, &number))
            GRAPH_FAIL(graph, "'%.*s' is '%.*s', which is no number; whole ones have 64 bits, and 1e30 is a float",
                       QUOTED_NAME(operand->name), QUOTED_NAME(operand->number));
        return term_of_number(graph, number);
    }
    const Tensor *tensor = operand->tensor;
    TermAxis axes[MAX_ORDER] = {0};
    for (int axis = 0; tensor && axis < tensor->shape.order; axis++) {
        if (labels_exist(&tensor->labels[axis])) axes[axis].labels = &tensor->labels[axis];
        axes[axis].is_inferred = tensor->inferred_modes >> axis & 1;
    }
    Node *node = node_operand(graph, operand);
    if (value_kind(node->type) == VALUE_KIND_INTEGER) node = node_cast(graph, node, VALUE_I64);
    ExpressionTerm *term = term_of_node(graph, node, axes);
    return operand->is_transposed ? term_transpose(graph, term) : term;
}

/* ---- Kinds ---- */

static const char *describe(const ExpressionTerm *term) {
    static const char *const names[] = {"a tensor", "a number", "a string", "None",
                                        "'...'",    "a slice",  "a list",   "a tuple"};
    if (term->kind == TERM_TENSOR && term_order(term) == 0) return "a number that is only known once it is computed";
    return term->kind == TERM_NUMBER && term->number.type != VALUE_I64 ? "a number with a fraction" : names[term->kind];
}

static Node *array_of_list(ExpressionGraph *graph, const ExpressionTerm *list) {
    ValueType type = VALUE_I64;
    for (uint32_t index = 0; index < list->items.count; index++) {
        const ExpressionTerm *item = list->items.items[index];
        if (item->kind != TERM_NUMBER)
            TERM_FAIL(graph, item, "a list that serves as a vector holds numbers, not %s", describe(item));
        type = MAXIMUM(type, item->number.type);
    }
    void *values = arena_allocate_zeroed(&graph->context->arena, list->items.count + 1, value_size(type));
    for (uint32_t index = 0; index < list->items.count; index++) {
        const Number *number = &list->items.items[index]->number;
        values_convert(CONVERSION_WRAPPING, number->type, &number->value, type, values_at(type, values, index), 1);
    }
    return node_array(graph, type, values, list->items.count);
}

ExpressionTerm *term_tensor(ExpressionGraph *graph, ExpressionTerm *term) {
    if (term->kind == TERM_TENSOR) return term;
    if (term->kind == TERM_LIST) return term_of_node(graph, array_of_list(graph, term), NULL);
    if (term->kind != TERM_NUMBER)
        TERM_FAIL(graph, term, "expected a tensor or a number, but this is %s", describe(term));
    return term_of_node(graph, node_constant(graph, term->number), NULL);
}

int64_t term_integer(ExpressionGraph *graph, const ExpressionTerm *term, const char *what) {
    if (term->kind != TERM_NUMBER || term->number.type != VALUE_I64)
        TERM_FAIL(graph, term, "%s must be a whole number, not %s", what, describe(term));
    return term->number.value.i64;
}

Text term_string(ExpressionGraph *graph, const ExpressionTerm *term, const char *what) {
    if (term->kind != TERM_STRING) TERM_FAIL(graph, term, "%s must be a string, not %s", what, describe(term));
    return term->text;
}

const char *term_shape_text(ExpressionGraph *graph, const ExpressionTerm *tensor) {
    Arena *arena = &graph->context->arena;
    const char *text = term_order(tensor) == 0 ? "a number" : term_order(tensor) == 1 ? "a vector of " : "";
    for (int axis = 0; axis < term_order(tensor); axis++) {
        uint64_t size = tensor->axes[axis].size;
        text = arena_format(arena, "%s%s%s", text, axis ? " x " : "",
                            size_is_known(size) ? arena_format(arena, "%" PRIu64, size) : "?");
    }
    return text;
}

/* ---- Axes ---- */

void graph_check(ExpressionGraph *graph, Status status) {
    if (status != STATUS_OK) context_escape(graph->context, status);
}

Labels *labels_for_expression(ExpressionGraph *graph) {
    Labels *labels = ARENA_NEW(&graph->context->arena, Labels);
    list_push(&graph->context->arena, &graph->expression->made_labels, labels);
    return labels;
}

bool axes_join(ExpressionGraph *graph, TermAxis *joint, TermAxis other) {
    if (!joint->labels != !other.labels)
        GRAPH_FAIL(graph,
                   "an axis with labels meets one without, so their positions need not mean the same; read both with "
                   "labels (labels=true), or neither");
    if (joint->labels && joint->labels != other.labels && !labels_equal(joint->labels, other.labels)) {
        Labels *both = labels_for_expression(graph);
        graph_check(graph, labels_union(graph->context->task, joint->labels, other.labels, both));
        *joint = (TermAxis){both->count, both};
    }
    if (joint->labels) return true;
    if (!size_is_known(joint->size) || !size_is_known(other.size)) {
        if (joint->size != other.size)
            list_push(&graph->context->arena, &graph->size_checks,
                      (SizeCheck){joint->size, other.size, graph->location});
        if (!sizes_agree(joint->size, other.size)) GRAPH_FAIL(graph, "this needs the operands' shapes to be given");
        return true;
    }
    if (joint->size != other.size && !(joint->size < other.size ? joint->is_inferred : other.is_inferred)) return false;
    *joint = (TermAxis){MAXIMUM(joint->size, other.size), NULL, joint->is_inferred && other.is_inferred};
    return true;
}

ExpressionTerm *term_conform(ExpressionGraph *graph, ExpressionTerm *tensor, int axis, TermAxis joint) {
    Context *context = graph->context;
    TermAxis own = tensor->axes[axis];
    if (sizes_agree(own.size, joint.size)) return tensor;
    Selection selection = {joint.size, 0, 1, .has_gaps = true};
    if (own.labels) {
        uint64_t *places = ARENA_ARRAY(&context->arena, uint64_t, own.size);
        int64_t *list = ARENA_ARRAY(&context->arena, int64_t, joint.size);
        labels_locate(own.labels, joint.labels, places);
        memset(list, 0xFF, joint.size * sizeof *list);
        for (uint64_t position = 0; position < own.size; position++) list[places[position]] = (int64_t)position;
        selection.list = list;
    } else if (!graph->expression->is_quiet) {
        context_report(context, SEVERITY_REMARK, graph->location,
                       "a size of %" PRIu64 " was inferred from the largest index, and is taken to be %" PRIu64,
                       own.size, joint.size);
    }
    ExpressionTerm *moved = term_of_node(graph, node_slice(graph, tensor->node, axis, selection), tensor->axes);
    moved->axes[axis] = joint;
    return moved;
}

ExpressionTerm *term_square(ExpressionGraph *graph, ExpressionTerm *matrix, bool must_be_square, const char *what) {
    if (term_order(matrix) != 2)
        GRAPH_FAIL(graph, "%s needs a matrix, but this is %s", what, term_shape_text(graph, matrix));
    TermAxis joint = matrix->axes[0];
    if (!must_be_square && !(joint.labels && matrix->axes[1].labels)) return matrix;
    if (!axes_join(graph, &joint, matrix->axes[1]))
        GRAPH_FAIL(graph, "%s needs a square matrix, but this is %s", what, term_shape_text(graph, matrix));
    return term_conform(graph, term_conform(graph, matrix, 0, joint), 1, joint);
}

ExpressionTerm *term_view(ExpressionGraph *graph, ExpressionTerm *tensor, int order, const int8_t *from) {
    TermAxis axes[MAX_ORDER] = {0};
    for (int axis = 0; axis < order; axis++)
        if (from[axis] != NEW_AXIS) axes[axis] = tensor->axes[from[axis]];
    return term_of_node(graph, node_view(graph, tensor->node, order, from), axes);
}

ExpressionTerm *term_transpose(ExpressionGraph *graph, ExpressionTerm *tensor) {
    int8_t from[MAX_ORDER];
    for (int axis = 0; axis < term_order(tensor); axis++) from[axis] = (int8_t)(term_order(tensor) - 1 - axis);
    return term_view(graph, tensor, term_order(tensor), from);
}

/* ---- Element-wise terms ---- */

/* Makes the terms tensors that broadcast to `axes`, which count from the last. Returns where the result's axes start.
 */
static const TermAxis *align(ExpressionGraph *graph, const char *what, ExpressionTerm **terms, int count,
                             TermAxis axes[MAX_ORDER]) {
    int order = 0;
    for (int index = 0; index < count; index++) {
        terms[index] = term_tensor(graph, terms[index]);
        order = MAXIMUM(order, term_order(terms[index]));
    }
    for (int back = 1; back <= order; back++) {
        TermAxis *joint = &axes[MAX_ORDER - back];
        const ExpressionTerm *first = NULL;
        *joint = (TermAxis){1};
        for (int index = 0; index < count; index++) {
            const ExpressionTerm *term = terms[index];
            if (back > term_order(term) || axis_is_broadcast(term->axes[term_order(term) - back])) continue;
            if (!first) first = term, *joint = term->axes[term_order(term) - back];
            if (!axes_join(graph, joint, term->axes[term_order(term) - back]))
                GRAPH_FAIL(graph, "the shapes do not fit for '%s': %s and %s", what, term_shape_text(graph, first),
                           term_shape_text(graph, term));
        }
        for (int index = 0; index < count; index++) {
            int axis = term_order(terms[index]) - back;
            if (axis >= 0 && !axis_is_broadcast(terms[index]->axes[axis]))
                terms[index] = term_conform(graph, terms[index], axis, *joint);
        }
    }
    return axes + MAX_ORDER - order;
}

static Complex as_complex(Number number) {
    Complex wide;
    values_convert(CONVERSION_WRAPPING, number.type, &number.value, VALUE_C128, &wide, 1);
    return wide;
}

/* False if it overflows, or is no integer. */
static bool fold_integers(ValueFunction function, int64_t left, int64_t right, int64_t *result) {
    switch (function) {
    case FUNCTION_ADD: return !__builtin_add_overflow(left, right, result);
    case FUNCTION_SUBTRACT: return !__builtin_sub_overflow(left, right, result);
    case FUNCTION_MULTIPLY: return !__builtin_mul_overflow(left, right, result);
    case FUNCTION_FLOOR_DIVIDE:
    case FUNCTION_REMAINDER: {
        if (right == 0 || (left == INT64_MIN && right == -1)) return false;
        bool goes_down = left % right && (left < 0) != (right < 0);
        *result = function == FUNCTION_REMAINDER ? left % right + (goes_down ? right : 0) : left / right - goes_down;
        return true;
    }
    case FUNCTION_POWER:
        if (right < 0 || right > 64) return false;
        for (*result = 1; right; right--)
            if (__builtin_mul_overflow(*result, left, result)) return false;
        return true;
    case FUNCTION_MINIMUM: *result = MINIMUM(left, right); return true;
    case FUNCTION_MAXIMUM: *result = MAXIMUM(left, right); return true;
    default: return false;
    }
}

/* So that -1, 1 / 3 and 2 ** 10 are constants. False if it is left to the program. */
static bool fold(ValueFunction function, Number left, Number right, Number *result) {
    Complex one = as_complex(left), other = as_complex(right);
    if (left.type == VALUE_C128 || right.type == VALUE_C128) {
        double sign = function == FUNCTION_ADD ? 1 : -1;
        *result =
            (Number){VALUE_C128, {.c128 = {one.real + sign * other.real, one.imaginary + sign * other.imaginary}}};
        return function == FUNCTION_ADD || function == FUNCTION_SUBTRACT;
    }
    if (left.type == VALUE_I64 && right.type == VALUE_I64 && function != FUNCTION_DIVIDE) {
        *result = (Number){VALUE_I64};
        return fold_integers(function, left.value.i64, right.value.i64, &result->value.i64);
    }
    *result = (Number){VALUE_F64, {.f64 = value_function_compute(function, (double[]){one.real, other.real, 0})}};
    return value_functions[function].traits & IS_EXACT;
}

static bool negate(Number *number) {
    if (number->type == VALUE_I64) return !__builtin_sub_overflow(0, number->value.i64, &number->value.i64);
    number->value.c128.real = -number->value.c128.real;
    if (number->type == VALUE_C128) number->value.c128.imaginary = -number->value.c128.imaginary;
    return true;
}

ExpressionTerm *term_map(ExpressionGraph *graph, ValueFunction function, ExpressionTerm *first, ExpressionTerm *second,
                         ExpressionTerm *third) {
    Number folded = first->number;
    if (first->kind == TERM_NUMBER && !third &&
        (second ? second->kind == TERM_NUMBER && fold(function, first->number, second->number, &folded)
                : function == FUNCTION_NEGATIVE && negate(&folded)))
        return term_of_number(graph, folded);
    ExpressionTerm *terms[] = {first, second, third};
    TermAxis room[MAX_ORDER];
    const TermAxis *axes = align(graph, value_functions[function].name, terms, third ? 3 : second ? 2 : 1, room);
    return term_of_node(
        graph, node_map(graph, function, terms[0]->node, second ? terms[1]->node : NULL, third ? terms[2]->node : NULL),
        axes);
}

ExpressionTerm *term_filter(ExpressionGraph *graph, ValueFunction test, ExpressionTerm *tensor, ExpressionTerm *other) {
    ExpressionTerm *terms[] = {tensor, other};
    TermAxis room[MAX_ORDER];
    const TermAxis *axes = align(graph, value_functions[test].name, terms, 2, room);
    return term_of_node(graph, node_filter(graph, test, terms[0]->node, terms[1]->node), axes);
}

ExpressionTerm *term_product(ExpressionGraph *graph, ExpressionTerm *left, ExpressionTerm *right,
                             const char *semiring) {
    left = term_tensor(graph, left);
    right = term_tensor(graph, right);
    int inner = term_order(left) - 1;
    const char *fault = inner < 0 || term_order(right) == 0  ? "a number is multiplied with *"
                        : inner > 1 || term_order(right) > 2 ? "tensors of higher order are multiplied with einsum"
                                                             : NULL;
    TermAxis joint = fault ? (TermAxis){0} : left->axes[inner];
    if (fault || !axes_join(graph, &joint, right->axes[0]))
        GRAPH_FAIL(graph, "cannot multiply %s by %s: %s", term_shape_text(graph, left), term_shape_text(graph, right),
                   fault ? fault : "the inner sizes differ");
    Node *one = term_conform(graph, left, inner, joint)->node, *other = term_conform(graph, right, 0, joint)->node;
    Node *product = semiring ? node_product(graph, node_sparse(graph, one), node_sparse(graph, other), semiring)
                             : node_product(graph, one, other, "plus_times");
    if (one->is_dense || other->is_dense) product = node_dense(graph, product);
    TermAxis axes[2] = {left->axes[0]};
    axes[inner] = right->axes[term_order(right) - 1];
    return term_of_node(graph, product, axes);
}

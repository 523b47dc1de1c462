#include "core/frontend/expression/emit.h"

#include "core/dialects/arith/arith.h"
#include "core/dialects/builtin/builtin.h"
#include "core/dialects/cf/cf.h"
#include "core/dialects/common/exact_integers.h"
#include "core/dialects/func/func.h"
#include "core/dialects/graphblas/operators.h"
#include "core/dialects/sparse_tensor/encoding.h"
#include "core/dialects/tensor/tensor.h"

/* A longer list is an argument, so that it is neither copied into the module nor printed with it. */
enum { LONGEST_CONSTANT = 64 };

/* ---- Types ---- */

static const Type *tensor_type_of(Context *context, const Shape *shape, ValueType type, bool is_dense) {
    const Type *element = element_type_of(context, type);
    uint32_t rank = (uint32_t)shape->order;
    int64_t extents[MAX_ORDER];
    for (uint32_t axis = 0; axis < rank; axis++)
        extents[axis] = size_is_known(shape->sizes[axis]) ? (int64_t)shape->sizes[axis] : DYNAMIC;
    const Attribute *encoding = is_dense ? NULL
                                : rank > 2
                                    ? graphblas_list_encoding(context, rank)
                                    : attribute_standard_encoding(context, rank == 1 ? SPARSE_VECTOR : SPARSE_CSR);
    return rank ? type_tensor(context, rank, extents, element, encoding) : element;
}

static uint64_t size_of_axes(const Shape *shape, int first, int end) {
    uint64_t size = 1;
    for (int axis = first; axis < end; axis++) size = saturating_multiply(size, shape->sizes[axis]);
    return size;
}

int flat_row_axes(NodeEmitter *emitter, const Node *node) {
    const Shape *shape = &node->shape;
    if (shape->order <= 2) return shape->order - 1;
    for (int count = shape->order - 1; count > 0; count--)
        if (size_is_known(size_of_axes(shape, 0, count)) && size_is_known(size_of_axes(shape, count, shape->order)))
            return count;
    if (!size_is_known(shape->sizes[0]))
        context_fail(emitter->context, STATUS_INVALID, node->location, "this needs the operands' shapes to be given");
    context_fail(emitter->context, STATUS_INVALID, node->location,
                 "a tensor of shape %s has too many positions for this; einsum has no such limit",
                 shape_text(shape).text);
}

static Shape flat_shape(NodeEmitter *emitter, const Node *node) {
    int rows = flat_row_axes(emitter, node), order = node->shape.order;
    return order <= 2 ? node->shape
                      : (Shape){2, {size_of_axes(&node->shape, 0, rows), size_of_axes(&node->shape, rows, order)}};
}

const Type *flat_type(NodeEmitter *emitter, const Node *node, bool is_dense) {
    Shape shape = flat_shape(emitter, node);
    return tensor_type_of(emitter->context, &shape, node->type, is_dense);
}

static const Type *own_type(const NodeEmitter *emitter, const Node *node) {
    return tensor_type_of(emitter->context, &node->shape, node->type, node->is_dense);
}

/* ---- Single ops ---- */

Value *emit_operation(NodeEmitter *emitter, const Node *node, OperationState state, const Type *type) {
    state.results = TYPES(type);
    emitter->builder.location = node->location;
    return result_of(builder_create(&emitter->builder, &state), 0);
}
#define EMIT(node, type, ...) emit_operation(emitter, node, (OperationState){.code = __VA_ARGS__}, type)

static const Attribute *string(const NodeEmitter *emitter, const char *text) {
    return attribute_string_of(emitter->context, text_from(text));
}
static const Attribute *flag(const NodeEmitter *emitter, bool is_set) {
    return is_set ? attribute_boolean(emitter->context, true) : NULL;
}

static Value *reshape(NodeEmitter *emitter, const Node *node, Value *value, const Type *type) {
    return value->type == type ? value : EMIT(node, type, GRAPHBLAS_RESHAPE, .operands = VALUES(value));
}

static Value *emit_size(NodeEmitter *emitter, uint64_t size) {
    Value *axis = build_index_constant(&emitter->builder, axis_of_size(size));
    return build_value(&emitter->builder, TENSOR_DIM, axis->type,
                       VALUES(emitter->operands[operand_of_size(size)], axis));
}

Entries emit_all_positions(NodeEmitter *emitter, const Node *node) {
    const Type *type = flat_type(emitter, node, false);
    Value *operands[3] = {build_number(&emitter->builder, (Number){VALUE_I64}, type->element)};
    uint32_t count = 1;
    for (uint32_t axis = 0; axis < type->rank; axis++)
        if (type->shape[axis] == DYNAMIC) operands[count++] = emit_size(emitter, node->shape.sizes[axis]);
    return (Entries){EMIT(node, type, GRAPHBLAS_FROM_DENSE, .operands = {operands, count}), true, true};
}

Entries without_zeros(NodeEmitter *emitter, const Node *node, Entries entries) {
    if (entries.unscanned) {
        Entries *known = &entries.unscanned->emitted->entries;
        if (known->unscanned)
            known->has_zeros = operand_range(emitter->graph, entries.unscanned->operand->tensor).has_zero;
        known->unscanned = NULL;
        entries.has_zeros = known->has_zeros;
    }
    if (!entries.has_zeros) return (Entries){entries.value};
    const Type *type = entries.value->type;
    Value *zero = build_number(&emitter->builder, (Number){VALUE_I64}, type->element);
    const char *selector = named_operator_name(named_operator_ieee(NAMED_NE, type->element));
    return (Entries){EMIT(node, type, GRAPHBLAS_SELECT, .operands = VALUES(entries.value, zero),
                          .properties = {string(emitter, selector)})};
}

/* ---- Flows ---- */

/* Parts that are repeated within repeated parts could otherwise make the module grow exponentially. */
bool is_held(NodeEmitter *emitter, Node *node) {
    return (node->emitted->entries.value && node->emitted->flow == 0) || node->emitted->dense ||
           node_is_kept(emitter->graph, node) || (node->uses > 1 && emitter->computed > MAX_EXPRESSION_PARTS);
}

static Entries compute_entries(NodeEmitter *emitter, Node *node);

static Entries in_new_flow(NodeEmitter *emitter, Node *node, Entries (*emit)(NodeEmitter *, Node *)) {
    uint32_t outer = emitter->flow;
    emitter->flow = ++emitter->flow_count;
    Entries entries = emit(emitter, node);
    emitter->flow = outer;
    return entries;
}

/* Zeros are dropped before a value is shared, so that this is part of its own chain and is done once. */
static Entries remember(NodeEmitter *emitter, Node *node, Entries entries, uint32_t flow) {
    if (node->uses > 1 && !node->is_dense && !entries.unscanned) entries = without_zeros(emitter, node, entries);
    node->emitted->flow = flow;
    return node->emitted->entries = entries;
}

static Entries entries_of_dense(NodeEmitter *emitter, Node *node) {
    Value *dense = emit_dense(emitter, node);
    return (Entries){EMIT(node, flat_type(emitter, node, false), GRAPHBLAS_FROM_DENSE, .operands = VALUES(dense)), true,
                     true};
}

static bool makes_dense(const Node *node) { return node->kind == NODE_MAP && node->function == FUNCTION_DENSE; }

/* What is read element by element is never worth holding in another form. */
static bool only_rearranges(const Node *node) {
    return makes_dense(node) || node->kind == NODE_POSITION || node->kind == NODE_SLICE || node->kind == NODE_VIEW;
}

Entries emit_entries(NodeEmitter *emitter, Node *node) {
    const NodeValues *values = node->emitted;
    if (node->is_dense && (values->dense || (is_held(emitter, node) && !only_rearranges(node))))
        return entries_of_dense(emitter, node);
    if (values->entries.value && (values->flow == 0 || values->flow == emitter->flow)) return values->entries;
    if (!node->is_dense && is_held(emitter, node)) return emit_whole_entries(emitter, node);
    return remember(emitter, node, compute_entries(emitter, node), emitter->flow);
}

Entries emit_whole_entries(NodeEmitter *emitter, Node *node) {
    if (node->is_dense) return in_new_flow(emitter, node, emit_entries);
    if (node->emitted->entries.value && node->emitted->flow == 0) return node->emitted->entries;
    return remember(emitter, node, in_new_flow(emitter, node, compute_entries), 0);
}

/* ---- Tensors in their own shape ---- */

static Value *emit_array(NodeEmitter *emitter, const Node *node) {
    Context *context = emitter->context;
    Expression *expression = emitter->graph->expression;
    const Type *type = own_type(emitter, node);
    if (node->shape.sizes[0] <= LONGEST_CONSTANT || !expression->has_all_data)
        return build_constant(
            &emitter->builder,
            attribute_dense_packed(context, type, (Text){node->values, node->shape.sizes[0] * value_size(node->type)}));
    Tensor list = tensor_from_dense((DenseArray){node->shape, node->type, (void *)node->values, true});
    list_push(&context->arena, &expression->arguments,
              (ExpressionArgument){.list = arena_copy(&context->arena, &list, sizeof list)});
    return block_add_argument(context, emitter->builder.block, type, node->location);
}

static bool is_made_whole(const Node *node) {
    return node->kind == NODE_OPERAND || node->kind == NODE_ARRAY || node->kind == NODE_EINSUM ||
           node->kind == NODE_ALGORITHM;
}

/* A sparse one may store zeros. */
static Value *emit_whole(NodeEmitter *emitter, Node *node) {
    if (node->emitted->whole) return node->emitted->whole;
    if (node_is_number(node) && !is_made_whole(node)) return emit_number(emitter, node);
    if (!is_made_whole(node))
        return reshape(emitter, node,
                       node->is_dense ? emit_dense(emitter, node) : emit_whole_entries(emitter, node).value,
                       own_type(emitter, node));
    if (node->kind == NODE_OPERAND) return emitter->operands[node->operand - emitter->graph->expression->operands];
    if (node->kind == NODE_ARRAY) return node->emitted->whole = emit_array(emitter, node);
    ValueList inputs = {0};
    for (uint32_t index = 0; index < node->input_count; index++)
        list_push(&emitter->context->arena, &inputs, emit_whole(emitter, node->inputs[index]));
    return node->emitted->whole =
               EMIT(node, own_type(emitter, node), node->kind == NODE_EINSUM ? GRAPHBLAS_EINSUM : GRAPHBLAS_ALGORITHM,
                    .operands = inputs, .properties = {string(emitter, node->text)});
}

/* ---- Products ---- */

static bool is_transposed_matrix(const Node *node) {
    return node->kind == NODE_VIEW && node->inputs[0]->shape.order == 2 && !view_keeps_order(node);
}

static Value *emit_dense_product(NodeEmitter *emitter, Node *node, Value *mask) {
    Value *operands[3] = {[2] = mask};
    bool is_transposed[2];
    for (size_t side = 2; side--;) {
        Node *factor = node->inputs[side];
        is_transposed[side] = factor->is_dense && is_transposed_matrix(factor);
        operands[side] = emit_whole(emitter, is_transposed[side] ? factor->inputs[0] : factor);
    }
    return EMIT(node, flat_type(emitter, node, !mask), GRAPHBLAS_DENSE_MULTIPLY, .operands = {operands, mask ? 3 : 2},
                .properties = {flag(emitter, is_transposed[0]), flag(emitter, is_transposed[1])});
}

static Entries factor_entries(NodeEmitter *emitter, Node *factor, Entries entries) {
    return factor->is_dense ? with_all_positions(emitter, factor, entries) : without_zeros(emitter, factor, entries);
}

/* The right operand comes first, so that a left one that is the same finds it whole. */
Entries emit_product(NodeEmitter *emitter, Node *node, Value *mask, bool is_complement, bool is_mask_large) {
    Node *left = node->inputs[0], *right = node->inputs[1];
    if (mask && !is_complement && !is_mask_large && left->is_dense && right->is_dense &&
        !node_is_large(emitter->graph, left))
        return (Entries){emit_dense_product(emitter, node, mask), false, true};
    Entries second = factor_entries(emitter, right, emit_whole_entries(emitter, right));
    if (!right->is_dense && right->kind != NODE_OPERAND) right->emitted->entries = second;
    Entries first = factor_entries(emitter, left, emit_entries(emitter, left));
    Value *product = EMIT(node, flat_type(emitter, node, false), GRAPHBLAS_MATRIX_MULTIPLY,
                          .operands = {(Value *[]){first.value, second.value, mask}, mask ? 3 : 2},
                          .properties = {string(emitter, node->text), flag(emitter, is_complement)});
    return (Entries){product, first.is_full && second.is_full && !mask && right->shape.sizes[0] > 0, true};
}

/* ---- The three ways ---- */

static Entries view_entries(NodeEmitter *emitter, Node *node) {
    Node *input = node->inputs[0];
    const Type *type = flat_type(emitter, node, false);
    if (node->kind == NODE_RESHAPE || view_keeps_order(node)) {
        Entries entries = input->shape.order > 2 && is_made_whole(input)
                              ? (Entries){emit_whole(emitter, input), false, true}
                              : emit_whole_entries(emitter, input);
        entries.value = reshape(emitter, node, entries.value, type);
        return entries;
    }
    if (input->shape.order == 2) {
        Entries entries = emit_whole_entries(emitter, input);
        if (!entries.unscanned) entries = input->emitted->entries = without_zeros(emitter, input, entries);
        const Type *turned = type_with_shape(emitter->context, type, 2,
                                             (int64_t[]){entries.value->type->shape[1], entries.value->type->shape[0]});
        entries.value =
            reshape(emitter, node, EMIT(node, turned, GRAPHBLAS_TRANSPOSE, .operands = VALUES(entries.value)), type);
        return entries;
    }
    char letters[MAX_ORDER + 1] = "";
    Shape shape = {0};
    for (int axis = 0; axis < node->shape.order; axis++) {
        if (node->from[axis] == NEW_AXIS) continue;
        letters[shape.order] = AXIS_LETTERS[node->from[axis]];
        shape.sizes[shape.order++] = node->shape.sizes[axis];
    }
    const char *subscripts =
        arena_format(&emitter->context->arena, "%.*s->%s", input->shape.order, AXIS_LETTERS, letters);
    Value *whole = emit_whole(emitter, input);
    Value *turned = EMIT(node, tensor_type_of(emitter->context, &shape, node->type, false), GRAPHBLAS_EINSUM,
                         .operands = VALUES(whole), .properties = {string(emitter, subscripts)});
    return (Entries){reshape(emitter, node, turned, type), false, true};
}

static Entries slice_entries(NodeEmitter *emitter, Node *node) {
    Context *context = emitter->context;
    Entries entries = emit_whole_entries(emitter, node->inputs[0]);
    bool is_listed = node->input_count == 2;
    Value *operands[] = {entries.value, is_listed ? emit_whole(emitter, node->inputs[1]) : NULL};
    Value *slice =
        EMIT(node, flat_type(emitter, node, false), GRAPHBLAS_SLICE, .operands = {operands, node->input_count},
             .properties = {attribute_i64(context, node->axis), is_listed ? NULL : attribute_i64(context, node->start),
                            is_listed ? NULL : attribute_i64(context, node->step)});
    return (Entries){slice, false, entries.has_zeros};
}

static Value *emit_reduction(NodeEmitter *emitter, Node *node) {
    Node *input = node->inputs[0];
    Entries entries = in_new_flow(emitter, input, emit_entries);
    if (strcmp(node->text, "plus") != 0) entries = without_zeros(emitter, input, entries);
    return EMIT(node, own_type(emitter, node),
                node->axis == ALL_AXES ? GRAPHBLAS_REDUCE_TO_SCALAR : GRAPHBLAS_REDUCE_TO_VECTOR,
                .operands = VALUES(entries.value),
                .properties = {string(emitter, node->text),
                               node->axis == ALL_AXES ? NULL : attribute_i64(emitter->context, node->axis)});
}

static Entries top_entries(NodeEmitter *emitter, Node *node) {
    if (flat_row_axes(emitter, node) != node->shape.order - 1)
        context_fail(emitter->context, STATUS_INVALID, node->location,
                     "a tensor of shape %s has too many rows for this", shape_text(&node->shape).text);
    Value *input = without_zeros(emitter, node, emit_entries(emitter, node->inputs[0])).value;
    Value *count = build_index_constant(&emitter->builder, node->start);
    return (Entries){EMIT(node, input->type, GRAPHBLAS_TOP_K, .operands = VALUES(input, count))};
}

static bool is_dense_reshape(const Node *node) {
    return node->is_dense && (node->kind == NODE_RESHAPE ||
                              (node->kind == NODE_VIEW && view_keeps_order(node) && !node_is_number(node->inputs[0])));
}

/* Whether a dense product is left to the kernels that take dense operands, which hold their operands and result whole.
 */
static bool is_plain_dense_product(NodeEmitter *emitter, Node *node) {
    return node->kind == NODE_PRODUCT && node->is_dense && !node_is_large(emitter->graph, node->inputs[0]);
}

static Entries compute_entries(NodeEmitter *emitter, Node *node) {
    emitter->computed++;
    if (is_dense_reshape(node) && !node->is_free) return entries_of_dense(emitter, node);
    if (is_plain_dense_product(emitter, node) && !node_is_large(emitter->graph, node))
        return entries_of_dense(emitter, node);
    if (node->kind == NODE_PRODUCT) return emit_product(emitter, node, NULL, false, false);
    if (node->is_dense || node->kind == NODE_MAP || node->kind == NODE_FILTER) return emit_elementwise(emitter, node);
    switch (node->kind) {
    case NODE_VIEW:
    case NODE_RESHAPE: return view_entries(emitter, node);
    case NODE_SLICE: return slice_entries(emitter, node);
    case NODE_REDUCE: return (Entries){emit_reduction(emitter, node), false, true};
    case NODE_TOP: return top_entries(emitter, node);
    case NODE_DIAGONAL: {
        Entries vector = without_zeros(emitter, node, emit_whole_entries(emitter, node->inputs[0]));
        return (Entries){EMIT(node, own_type(emitter, node), GRAPHBLAS_DIAG, .operands = VALUES(vector.value))};
    }
    default:
        return (Entries){reshape(emitter, node, emit_whole(emitter, node), flat_type(emitter, node, false)), false,
                         node->kind != NODE_ALGORITHM,
                         node->kind == NODE_OPERAND && node->operand->tensor ? node : NULL};
    }
}

Value *emit_dense(NodeEmitter *emitter, Node *node) {
    NodeValues *values = node->emitted;
    if (values->dense) return values->dense;
    const Type *type = flat_type(emitter, node, true);
    if (is_made_whole(node)) return values->dense = reshape(emitter, node, emit_whole(emitter, node), type);
    if (is_dense_reshape(node) && !node->is_free)
        return values->dense = reshape(emitter, node, emit_dense(emitter, node->inputs[0]), type);
    if (is_plain_dense_product(emitter, node)) return values->dense = emit_dense_product(emitter, node, NULL);
    Value *entries = in_new_flow(emitter, node, compute_entries).value;
    return values->dense = EMIT(node, type, GRAPHBLAS_TO_DENSE, .operands = VALUES(entries));
}

Value *emit_number(NodeEmitter *emitter, Node *node) {
    if (node->emitted->whole || is_made_whole(node)) return emit_whole(emitter, node);
    const Type *type = element_type_of(emitter->context, node->type);
    Value *number = node->kind == NODE_CONSTANT
                        ? build_number(&emitter->builder, (Number){node->type, node->value}, type)
                    : node->kind == NODE_SIZE   ? emit_size(emitter, (uint64_t)node->start)
                    : node->kind == NODE_REDUCE ? emit_reduction(emitter, node)
                                                : emit_single_element(emitter, node);
    return node->emitted->whole = build_conversion(&emitter->builder, number, type);
}

/* ---- The function ---- */

static void declare_operand(NodeEmitter *emitter, const Node *node) {
    Context *context = emitter->context;
    Expression *expression = emitter->graph->expression;
    const ExpressionOperand *operand = node->operand;
    const Type *stored = own_type(emitter, node), *type = stored;
    if (operand->is_transposed && !operand->tensor && !operand->is_dense)
        type = graphblas_with_layout(
            context, type_with_shape(context, stored, 2, (int64_t[]){stored->shape[1], stored->shape[0]}), true);
    Value *value = block_add_argument(context, emitter->builder.block, type, location_at_offset(0));
    list_push(&context->arena, &expression->arguments, (ExpressionArgument){operand});
    emitter->operands[operand - expression->operands] =
        type == stored ? value : EMIT(node, stored, GRAPHBLAS_TRANSPOSE, .operands = VALUES(value));
}

static void emit_size_checks(NodeEmitter *emitter) {
    for (uint32_t index = 0; index < emitter->graph->size_checks.count; index++) {
        SizeCheck check = emitter->graph->size_checks.items[index];
        emitter->builder.location = check.location;
        Value *left = emit_size(emitter, check.left);
        Value *agree = build_cmpi(&emitter->builder, CMPI_EQ, left, emit_size(emitter, check.right));
        BUILD(&emitter->builder, CF_ASSERT, .operands = VALUES(agree),
              .properties = {string(emitter, "the shapes do not fit")});
    }
}

/* Cuts a very long expression into parts, at small nodes where it can, and emits them in order. */
static void emit_deep_parts(NodeEmitter *emitter, NodeList nodes) {
    for (uint32_t index = 0; index < nodes.count; index++) {
        Node *node = nodes.items[index];
        uint32_t height = 0;
        for (uint32_t input = 0; input < node->input_count; input++)
            height = MAXIMUM(height, node->inputs[input]->emitted->height + 1);
        bool is_cut = height >= MAX_RECURSION || (height >= MAX_RECURSION / 2 &&
                                                  node_entries(emitter->graph, node) <= small_entries(emitter->graph));
        node->emitted->height = is_cut ? 0 : height;
        if (is_cut && node_is_number(node))
            emit_number(emitter, node);
        else if (is_cut && node->is_dense)
            emit_dense(emitter, node);
        else if (is_cut)
            emit_whole_entries(emitter, node);
    }
}

static Value *emit_result(NodeEmitter *emitter, Node *result) {
    if (result->is_dense) return emit_whole(emitter, result);
    return reshape(emitter, result, without_zeros(emitter, result, emit_whole_entries(emitter, result)).value,
                   own_type(emitter, result));
}

void emit_module(ExpressionGraph *graph, Node *result) {
    Context *context = graph->context;
    Expression *expression = graph->expression;
    NodeEmitter emitter = {graph,
                           context,
                           {context, .location = location_at_offset(0)},
                           ARENA_ARRAY(&context->arena, Value *, expression->operand_count)};
    Builder *builder = &emitter.builder;
    NodeList nodes = {0};
    count_uses(graph, result, &nodes);
    for (uint32_t index = 0; index < nodes.count; index++)
        nodes.items[index]->emitted = ARENA_NEW(&context->arena, NodeValues);

    expression->module = BUILD(builder, BUILTIN_MODULE);
    operation_set_attribute(context, expression->module, EXACT_INTEGERS_ATTRIBUTE, attribute_unit(context));
    builder_add_block(builder, region_of(expression->module, 0), NO_TYPES);
    Operation *function = build_function(builder, TEXT(EXPRESSION_ENTRY), NO_TYPES, NO_TYPES);
    for (const ExpressionOperand *operand = expression->operands;
         operand < expression->operands + expression->operand_count; operand++) {
        const Node *node = operand->number.data ? NULL : node_operand(graph, operand);
        if (node && (node->uses || !expression->has_all_data)) declare_operand(&emitter, node);
    }
    emit_size_checks(&emitter);
    emit_deep_parts(&emitter, nodes);
    Value *value = emit_result(&emitter, result);
    BUILD(builder, FUNC_RETURN, .operands = VALUES(value));
    const Type *type = type_function(context, value_types(context, builder->block->arguments), TYPES(value->type));
    properties_of(function)[FUNCTION_TYPE] = attribute_type(context, type);

    if (!expression->wants_estimate) return;
    expression->entries = node_entries(graph, result);
    for (uint32_t index = 0; index < nodes.count; index++)
        if (nodes.items[index]->kind == NODE_PRODUCT) expression->products += node_products(graph, nodes.items[index]);
}

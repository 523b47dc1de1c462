/* Element-wise nodes. Each is one step over the entries of an input that *drives* it, or over every position. The
 * step's region computes or looks up just those elements of the other inputs. */
#include "core/dialects/arith/arith.h"
#include "core/dialects/cf/cf.h"
#include "core/dialects/sparse_tensor/encoding.h"
#include "core/dialects/tensor/tensor.h"
#include "core/frontend/expression/emit.h"

/* Past this many nodes a region holds its inputs instead, and so keeps within a register program's registers. */
enum { MOST_INLINED = 200 };

typedef Value *const *Coordinates;

typedef struct StepRegion {
    NodeEmitter *emitter;
    Builder *builder;
    Node *root;
    Node *driver;    /* NULL if its values are no node's */
    Entries entries; /* that the step runs over */
    Block *body;     /* its arguments are the value, the row and the column; NULL for a number */
    Coordinates at;  /* of the root's element; a node that is asked for these very ones is in step with it */
    Table elements;
    uint32_t visited; /* elements begun */
} StepRegion;

typedef struct KnownElement {
    const Node *node;
    Coordinates at;
    Value *value;
} KnownElement;

static Value **new_coordinates(const StepRegion *region, const Node *node) {
    return ARENA_ARRAY(&region->emitter->context->arena, Value *, (size_t)node->shape.order + 1);
}

static Value *index_constant(const StepRegion *region, uint64_t number) {
    return build_index_constant(region->builder, (int64_t)number);
}

static Value *with_constant(const StepRegion *region, Opcode code, Value *value, uint64_t number) {
    bool changes_nothing = code == ARITH_ADDI ? number == 0 : number == 1 && code != ARITH_REMUI;
    return changes_nothing ? value : build_binary(region->builder, code, value, index_constant(region, number));
}

/* ---- Reading elements ---- */

static Value *flat_index(const StepRegion *region, const Node *node, Coordinates at, int first, int end) {
    Value *index = at[first];
    for (int axis = first + 1; axis < end; axis++)
        index = build_binary(region->builder, ARITH_ADDI,
                             with_constant(region, ARITH_MULI, index, node->shape.sizes[axis]), at[axis]);
    return index;
}

static Value *read_from(const StepRegion *region, const Node *node, Value *tensor, Coordinates at) {
    int rows = flat_row_axes(region->emitter, node);
    Value *operands[3] = {tensor};
    uint32_t count = 1;
    bool is_in_step = region->body && at == region->at;
    if (rows) operands[count++] = is_in_step ? argument_of(region->body, 1) : flat_index(region, node, at, 0, rows);
    operands[count++] =
        is_in_step ? argument_of(region->body, 2) : flat_index(region, node, at, rows, node->shape.order);
    region->builder->location = node->location;
    return build_value(region->builder, type_is_sparse(tensor->type) ? GRAPHBLAS_LOOKUP : TENSOR_EXTRACT,
                       tensor->type->element, (ValueList){operands, count});
}

/* A product that is in step with a sparse driver is computed only at the driver's entries. */
static Value *look_up(StepRegion *region, Node *node, Coordinates at) {
    NodeEmitter *emitter = region->emitter;
    bool flows = region->body && at == region->at && !is_held(emitter, node);
    bool is_masked = flows && node->kind == NODE_PRODUCT && !region->entries.is_full;
    if (node->is_dense && !is_masked && !(flows && node_is_large(emitter->graph, node)))
        return read_from(region, node, emit_dense(emitter, node), at);
    Entries entries = is_masked ? emit_product(emitter, node, region->entries.value, false,
                                               region->driver && node_is_large(emitter->graph, region->driver))
                      : flows   ? emit_entries(emitter, node)
                                : emit_whole_entries(emitter, node);
    return read_from(region, node, (node->is_dense ? entries : without_zeros(emitter, node, entries)).value, at);
}

/* ---- Computing elements ---- */

static Value *element(StepRegion *region, Node *node, Coordinates at);

/* Its own type is kept unless one is given; a truth value is then an i1, and a position an index. */
static Value *input_element(StepRegion *region, const Node *map, uint32_t index, Coordinates at, const Type *type) {
    Node *input = map->inputs[index];
    if (input->kind == NODE_CONSTANT && type)
        return build_number(region->builder, (Number){input->type, input->value}, type);
    if (!node_covers(input, map)) {
        Value **narrowed = new_coordinates(region, input);
        for (int axis = 0; axis < input->shape.order; axis++)
            narrowed[axis] = input->shape.sizes[axis] == 1 ? index_constant(region, 0) : at[axis];
        at = narrowed;
    }
    Value *value = element(region, input, at);
    return type ? build_conversion(region->builder, value, type) : value;
}

static Value *zero_of(const StepRegion *region, const Type *type) {
    return build_number(region->builder, (Number){VALUE_I64}, type);
}

/* That a map of sparse tensors and computed numbers leaves the absent entries absent. */
static void check_zeros(NodeEmitter *emitter, Node *map) {
    if (!map->checks_zeros || map->emitted->is_checked) return;
    map->emitted->is_checked = true;
    Builder *builder = &emitter->builder;
    const Type *domain = element_type_of(emitter->context, map->domain);
    Value *inputs[3];
    for (uint32_t index = 0; index < map->input_count; index++)
        inputs[index] = map->inputs[index]->is_dense
                            ? build_conversion(builder, emit_number(emitter, map->inputs[index]), domain)
                            : build_number(builder, (Number){VALUE_I64}, domain);
    builder->location = map->location;
    Value *fills = build_is_nonzero(builder, build_value_function(builder, map->function, inputs));
    const char *message = arena_format(&emitter->context->arena,
                                       "with this number, '%s' would fill a sparse tensor; write dense(A) for "
                                       "every position, or keep(A, gt=...) for just the entries",
                                       value_functions[map->function].name);
    BUILD(builder, CF_ASSERT,
          .operands = VALUES(build_binary(builder, ARITH_XORI, fills, build_boolean_constant(builder, true))),
          .properties = {attribute_string_of(emitter->context, text_from(message))});
}

static Value *function_element(StepRegion *region, Node *node, Coordinates at) {
    const Type *domain = element_type_of(region->emitter->context, node->domain);
    bool is_mask = node->function == FUNCTION_WITHIN || node->function == FUNCTION_WITHOUT;
    bool compares_positions = value_functions[node->function].traits & IS_TEST;
    for (uint32_t index = 0; index < node->input_count; index++)
        compares_positions &= node->inputs[index]->kind == NODE_POSITION;
    Value *inputs[3];
    for (uint32_t index = 0; index < node->input_count; index++) {
        bool keeps_type = is_mask || compares_positions || (node->function == FUNCTION_WHERE && index == 0);
        inputs[index] = input_element(region, node, index, at, keeps_type ? NULL : domain);
    }
    region->builder->location = node->location;
    return build_value_function(region->builder, node->function, inputs);
}

static Value *map_element(StepRegion *region, Node *node, Coordinates at) {
    Builder *builder = region->builder;
    const Type *type = element_type_of(region->emitter->context, node->type);
    check_zeros(region->emitter, node);
    Value *value = function_element(region, node, at);
    if (node->kind == NODE_FILTER) {
        Value *kept = input_element(region, node, 0, at, type);
        value = build_select(builder, value, kept, zero_of(region, type));
    }
    /* Where an entry is absent the result is a plain 0, not the NaN of 0 times infinity, nor a -0. */
    for (uint32_t index = 0; index < node->input_count && node->kind == NODE_MAP; index++) {
        if (!(node->needs >> index & 1) || (node->inputs[index] == region->driver && at == region->at) ||
            type->kind == TYPE_INTEGER)
            continue;
        Value *is_present = build_is_nonzero(builder, input_element(region, node, index, at, NULL));
        value = build_select(builder, is_present, value, zero_of(region, type));
    }
    if (node->is_dense || node == region->root || type->kind == TYPE_INTEGER) return value;
    Value *is_present = build_is_nonzero(builder, value);
    return build_select(builder, is_present, value, zero_of(region, type));
}

static Value *rearranged_element(StepRegion *region, const Node *node, Coordinates at) {
    Node *input = node->inputs[0];
    Value **moved = new_coordinates(region, input);
    if (node->kind == NODE_VIEW) {
        for (int axis = 0; axis < node->shape.order; axis++)
            if (node->from[axis] != NEW_AXIS) moved[node->from[axis]] = at[axis];
        for (int axis = 0; axis < input->shape.order; axis++)
            if (!moved[axis]) moved[axis] = index_constant(region, 0);
        return element(region, input, moved);
    }
    memcpy(moved, at, (size_t)input->shape.order * sizeof(Value *));
    Value *position = at[node->axis];
    if (node->input_count == 2)
        moved[node->axis] =
            build_conversion(region->builder, element(region, node->inputs[1], (Value *[]){position}), position->type);
    else
        moved[node->axis] =
            with_constant(region, ARITH_ADDI, with_constant(region, ARITH_MULI, position, (uint64_t)node->step),
                          (uint64_t)node->start);
    return element(region, input, moved);
}

/* A small input that is broadcast is computed once beforehand, rather than again for each entry that it meets. */
static bool is_computed_in_place(const StepRegion *region, Node *map) {
    ExpressionGraph *graph = region->emitter->graph;
    double elements = node_elements(map);
    if (map->is_free || (map->is_dense && elements > small_entries(graph) && !map->emitted->dense && map->uses == 1 &&
                         graph->expression->is_unfused))
        return true;
    if (is_held(region->emitter, map) || region->visited > MOST_INLINED) return false;
    return !region->body || elements >= node_elements(region->root) || elements > small_entries(graph) ||
           (elements > 1024 && elements >= node_entries(graph, region->root));
}

static Value *find_element(StepRegion *region, Node *node, Coordinates at) {
    if (node == region->driver && at == region->at) return argument_of(region->body, 0);
    if (node != region->root && node_is_number(node)) return emit_number(region->emitter, node);
    switch (node->kind) {
    case NODE_POSITION: return with_constant(region, ARITH_ADDI, at[node->axis], (uint64_t)node->start);
    case NODE_VIEW:
    case NODE_SLICE:
        if (node == region->root || (!node->has_gaps && region->visited <= MOST_INLINED))
            return rearranged_element(region, node, at);
        break;
    case NODE_MAP:
    case NODE_FILTER:
        if (node == region->root || is_computed_in_place(region, node)) return map_element(region, node, at);
        break;
    default: break;
    }
    return look_up(region, node, at);
}

static bool is_same_element(const void *item, const void *key) {
    const KnownElement *left = item, *right = key;
    return left->node == right->node &&
           memcmp(left->at, right->at, (size_t)left->node->shape.order * sizeof(Value *)) == 0;
}

static Value *element(StepRegion *region, Node *node, Coordinates at) {
    Arena *arena = &region->emitter->context->arena;
    size_t size = (size_t)node->shape.order * sizeof(Value *);
    uint64_t hash = hash_bytes(hash_pointer(0, node), at, size);
    KnownElement *known = table_find(&region->elements, hash, is_same_element, &(KnownElement){node, at});
    if (known) return known->value;
    context_step(region->emitter->context);
    region->visited++;
    known = ARENA_NEW(arena, KnownElement);
    *known = (KnownElement){node, arena_copy(arena, at, size), find_element(region, node, at)};
    table_insert(arena, &region->elements, hash, known);
    return known->value;
}

Value *emit_single_element(NodeEmitter *emitter, Node *node) {
    StepRegion region = {emitter, &emitter->builder, node};
    return element(&region, node, new_coordinates(&region, node));
}

/* ---- Steps ---- */

static void unflatten(const StepRegion *region, Value *index, int first, int end, Value **at) {
    for (int axis = end - 1; axis > first; axis--) {
        uint64_t size = MAXIMUM(region->root->shape.sizes[axis], 1);
        at[axis] = with_constant(region, ARITH_REMUI, index, size);
        index = with_constant(region, ARITH_DIVUI, index, size);
    }
    if (first < end) at[first] = index;
}

/* What the region needs from outside is emitted meanwhile, and so comes before the step. */
static void begin_step(StepRegion *region, Builder *builder) {
    NodeEmitter *emitter = region->emitter;
    const Type *index = type_index(emitter->context);
    *builder = (Builder){emitter->context, .location = region->root->location};
    region->builder = builder;
    region->body = builder_add_block(builder, region_create(emitter->context),
                                     TYPES(region->entries.value->type->element, index, index));
    Value **at = new_coordinates(region, region->root);
    int rows = flat_row_axes(emitter, region->root);
    unflatten(region, argument_of(region->body, 1), 0, rows, at);
    unflatten(region, argument_of(region->body, 2), rows, region->root->shape.order, at);
    region->at = at;
}

static Value *end_step(const StepRegion *region, YieldKind kind, Value *value) {
    NodeEmitter *emitter = region->emitter;
    Value *input = region->entries.value;
    BUILD(region->builder, GRAPHBLAS_YIELD, .operands = VALUES(value),
          .properties = {attribute_i64(emitter->context, kind)});
    bool selects = kind == YIELD_SELECT_OUT;
    return emit_operation(emitter, region->root,
                          (OperationState){selects ? GRAPHBLAS_SELECT_GENERIC : GRAPHBLAS_APPLY_GENERIC,
                                           .operands = VALUES(input), .regions = {&region->body->region, 1}},
                          selects ? input->type : type_with_element(emitter->context, input->type, value->type));
}

static Entries emit_step(NodeEmitter *emitter, Node *node, Node *driver, Entries entries) {
    Builder builder;
    StepRegion region = {emitter, .root = node, driver, entries};
    begin_step(&region, &builder);
    if (node->kind == NODE_FILTER && !node->is_dense && driver == node->inputs[0])
        return (Entries){end_step(&region, YIELD_SELECT_OUT, function_element(&region, node, region.at)), false,
                         entries.has_zeros};
    Value *value =
        build_conversion(&builder, element(&region, node, region.at), element_type_of(emitter->context, node->type));
    return (Entries){end_step(&region, YIELD_TRANSFORM_OUT, value), entries.is_full, true};
}

Entries with_all_positions(NodeEmitter *emitter, Node *node, Entries entries) {
    if (entries.is_full) return entries;
    Builder builder;
    StepRegion region = {emitter, .root = node, .entries = emit_all_positions(emitter, node)};
    begin_step(&region, &builder);
    return (Entries){end_step(&region, YIELD_TRANSFORM_OUT, read_from(&region, node, entries.value, region.at)), true,
                     true};
}

/* ---- Choosing what drives ---- */

static Entries nonzero_entries(NodeEmitter *emitter, Node *node) {
    return without_zeros(emitter, node, emit_entries(emitter, node));
}

static Value *named_operation(NodeEmitter *emitter, const Node *node, Opcode code, const char *name,
                              ValueList operands) {
    return emit_operation(emitter, node,
                          (OperationState){code, .operands = operands,
                                           .properties = {attribute_string_of(emitter->context, text_from(name))}},
                          operands.items[0]->type);
}

static Value *cast(NodeEmitter *emitter, const Node *node, Value *value, ValueType type) {
    const Type *wanted = type_with_element(emitter->context, value->type, element_type_of(emitter->context, type));
    return wanted == value->type
               ? value
               : emit_operation(emitter, node, (OperationState){GRAPHBLAS_CAST, .operands = VALUES(value)}, wanted);
}

static Entries emit_dense_step(NodeEmitter *emitter, Node *node) {
    for (uint32_t index = 0; index < node->input_count && (node->kind == NODE_MAP || node->kind == NODE_FILTER);
         index++) {
        Node *input = node->inputs[index];
        bool is_sparse_within = input->kind == NODE_MAP && input->function == FUNCTION_DENSE;
        if (!input->is_dense || !node_covers(input, node) || input->is_free || is_sparse_within) continue;
        Entries entries = emit_entries(emitter, input);
        return emit_step(emitter, node, input, with_all_positions(emitter, input, entries));
    }
    return emit_step(emitter, node, NULL, emit_all_positions(emitter, node));
}

/* Two sparse inputs that a kernel of its own can merge. The value is NULL for any others. */
static Entries emit_merge(NodeEmitter *emitter, Node *node) {
    Node *left = node->inputs[0], *right = node->inputs[1];
    ValueFunction function = node->function;
    if (node->input_count != 2 || right->is_dense || left == right || !node_covers(left, node) ||
        !node_covers(right, node))
        return (Entries){0};
    bool is_complement = function == FUNCTION_WITHOUT, is_mask = is_complement || function == FUNCTION_WITHIN;
    if (is_mask && left->kind == NODE_PRODUCT && !node->is_dense && !is_held(emitter, left)) {
        Value *mask = nonzero_entries(emitter, right).value;
        return emit_product(emitter, left, mask, is_complement, left->is_dense && node_is_large(emitter->graph, right));
    }
    if (left->is_dense) return (Entries){0};
    if (is_mask && (!left->has_product || is_held(emitter, left))) {
        Entries entries = emit_entries(emitter, left);
        OperationState select = {GRAPHBLAS_SELECT_MASK,
                                 .operands = VALUES(entries.value, nonzero_entries(emitter, right).value),
                                 .properties = {attribute_boolean(emitter->context, is_complement)}};
        return (Entries){emit_operation(emitter, node, select, entries.value->type), false, entries.has_zeros};
    }
    bool multiplies = function == FUNCTION_MULTIPLY && !node->has_product;
    if (!multiplies && function != FUNCTION_ADD && function != FUNCTION_SUBTRACT) return (Entries){0};
    Value *first = cast(emitter, node, (multiplies ? nonzero_entries : emit_entries)(emitter, left).value, node->type);
    Value *second =
        cast(emitter, node, (multiplies ? nonzero_entries : emit_entries)(emitter, right).value, node->type);
    if (function == FUNCTION_SUBTRACT) second = named_operation(emitter, node, GRAPHBLAS_APPLY, "ainv", VALUES(second));
    return (Entries){named_operation(emitter, node, multiplies ? GRAPHBLAS_INTERSECT : GRAPHBLAS_UNION,
                                     multiplies ? "times" : "plus", VALUES(first, second)),
                     false, true};
}

/* Entries wherever any sparse input has one; their values mean nothing. */
static Entries emit_union_of_inputs(NodeEmitter *emitter, const Node *node) {
    ValueType widest = nodes_promote(node->inputs, node->input_count);
    Value *all = NULL;
    for (uint32_t index = 0; index < node->input_count; index++) {
        if (node->inputs[index]->is_dense) continue;
        Value *entries = cast(emitter, node, emit_entries(emitter, node->inputs[index]).value, widest);
        all = all ? named_operation(emitter, node, GRAPHBLAS_UNION, "first", VALUES(all, entries)) : entries;
    }
    return (Entries){all, false, true};
}

/* An input with no product is preferred, since its entries are then a mask for any product in the others. */
static Node *choose_driver(const Node *node) {
    Node *driver = NULL;
    for (uint32_t index = 0; index < node->input_count; index++) {
        Node *input = node->inputs[index];
        if (node->needs >> index & 1 && node_covers(input, node) &&
            (!driver || (driver->has_product && !input->has_product)))
            driver = input;
    }
    return driver;
}

/* Whether a stored zero of the driver may be left in, since it can only give another. */
static bool passes_zeros(const Node *node, const Node *driver) {
    if (node->kind == NODE_FILTER) return driver == node->inputs[0];
    if (node->input_count == 1) return value_functions[node->function].traits & KEEPS_ZERO;
    for (uint32_t index = 0; index < node->input_count; index++)
        if (node->inputs[index] != driver && node->inputs[index]->kind != NODE_CONSTANT) return false;
    return true;
}

Entries emit_elementwise(NodeEmitter *emitter, Node *node) {
    if (node->kind == NODE_MAP && node->function != FUNCTION_CAST && node->function <= FUNCTION_SPARSE)
        return nonzero_entries(emitter, node->inputs[0]);
    if (node->kind == NODE_MAP && node->function == FUNCTION_CAST) {
        Entries entries = emit_entries(emitter, node->inputs[0]);
        entries.value = cast(emitter, node, entries.value, node->type);
        return entries;
    }
    if (node->is_dense) return emit_dense_step(emitter, node);
    Entries merged = emit_merge(emitter, node);
    if (merged.value) return merged;
    Node *driver = choose_driver(node);
    if (!driver) return emit_step(emitter, node, NULL, emit_union_of_inputs(emitter, node));
    return emit_step(emitter, node, driver,
                     (passes_zeros(node, driver) ? emit_entries : nonzero_entries)(emitter, driver));
}

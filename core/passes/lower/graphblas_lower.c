/* Walks each function once, from the outside in, and hands each op to its family. */
#include "core/passes/lower/graphblas_lower.h"

#include "core/dialects/builtin/builtin.h"
#include "core/dialects/common/exact_integers.h"
#include "core/dialects/func/func.h"
#include "core/dialects/llvm/llvm.h"
#include "core/dialects/memref/memref.h"
#include "core/dialects/scf/scf.h"
#include "core/dialects/sparse_tensor/sparse_tensor.h"
#include "core/dialects/tensor/tensor.h"
#include "core/passes/lower/boundary.h"
#include "core/passes/lower/lifetimes.h"
#include "core/passes/lower/operations.h"

enum { OPTION_THREADS, OPTION_BLOCK_WORK };

static bool any_type(TypeList types, bool (*holds)(const Type *)) {
    for (uint32_t index = 0; index < types.count; index++)
        if (holds(types.items[index])) return true;
    return false;
}

static bool signature_has(const Type *type, bool (*holds)(const Type *)) {
    return any_type(type->inputs, holds) || any_type(type->results, holds);
}

static bool has_counted_value(Emitter *out, const Operation *op) {
    for (uint32_t index = 0; index < op->operand_count; index++)
        if (is_counted(out, operand_of(op, index))) return true;
    for (uint32_t index = 0; index < op->result_count; index++)
        if (is_counted(out, result_of(op, index))) return true;
    return false;
}

/* Views. */

static Value *viewed_array(Emitter *out, Value *value) {
    const TensorView *view = view_of(out, value);
    Compressed matrix = raw_arrays(out, parts_of(out, value), view->tensor);
    return view->array == VIEWED_VALUES      ? matrix.values
           : view->array == VIEWED_POSITIONS ? matrix.positions
                                             : matrix.coordinates;
}

/* A view may call its positions and coordinates by any integer type. */
static void lower_view_access(Emitter *out, const Operation *op) {
    bool stores = op->code == MEMREF_STORE;
    Value *array = viewed_array(out, operand_of(op, stores)), *length = length_of(out, array);
    if (op->code == MEMREF_DIM) {
        define_parts(out, result_of(op, 0), VALUES(length));
        return;
    }
    Value *at = operand_of(op, stores + 1);
    require_in_bounds(out, at, length);
    if (stores)
        store(out, resized(out, operand_of(op, 0), array->type->element), array, at);
    else
        define_parts(out, result_of(op, 0), VALUES(resized(out, load(out, array, at), result_type(op, 0))));
}

static void lower_view_copy(Emitter *out, const Operation *op) {
    Value *arrays[2];
    for (size_t index = 0; index < COUNT_OF(arrays); index++) {
        Value *given = operand_of(op, index);
        if (given->type->is_unranked) refuse_to_lower(out, op, "a view is copied only between ranked memrefs");
        arrays[index] = view_of(out, given) ? viewed_array(out, given) : given;
    }
    Value *length = length_of(out, arrays[0]);
    require_equal_extents(out, VALUES(length), VALUES(length_of(out, arrays[1])), "the shapes of a copy do not match");
    Value *at = begin_for(out, number(out, 0), length);
    store(out, resized(out, load(out, arrays[0], at), arrays[1]->type->element), arrays[1], at);
    end(out);
}

static void pass_viewed_arrays(Emitter *out, Operation *op) {
    for (uint32_t index = 0; index < op->operand_count; index++) {
        Value *view = operand_of(op, index);
        if (!view_of(out, view)) continue;
        Value *array = viewed_array(out, view);
        if (op->code != FUNC_CALL)
            refuse_to_lower(out, op, "a view of a sparse tensor may only be read, written, copied or passed to a call");
        if (array->type->element != view->type->element)
            refuse_to_lower(out, op,
                            "positions and coordinates are held as index, and a call cannot take them as another type");
        if (!view->type->is_unranked) require_type_extents(out, VALUES(length_of(out, array)), view->type);
        operation_set_operand(op, index,
                              array->type == view->type ? array : unary(out, MEMREF_CAST, view->type, array));
    }
}

/* Ops that only carry tensors. */

static const Attribute *callee_with_handles(Emitter *out, const Operation *call) {
    LoweredModule *module = out->module;
    const Operation *callee = symbol_resolve(&module->symbols, call, call_callee(call));
    if (!symbol_is_public(callee)) return call_callee(call);
    const Attribute *name = map_get(&module->bodies, callee);
    if (!name)
        name = unused_name(out, arena_format(&out->context->arena, "sinter.body.%s", function_name(callee).data));
    map_put(&out->context->arena, &module->bodies, callee, name);
    return attribute_get(out->context, &(Attribute){ATTRIBUTE_SYMBOL, .items = ATTRIBUTES(name)});
}

/* The same op on the parts of its tensors. Its regions move. */
static void rebuild_with_parts(Emitter *out, Operation *op) {
    Context *context = out->context;
    OperationState state = {op->code, .attributes = op->attributes,
                            .results = all_part_types(out, result_types(context, op))};
    for (uint32_t index = 0; index < op->operand_count; index++)
        append_values(context, &state.operands, parts_of(out, operand_of(op, index)));
    for (uint32_t index = 0; index < op->region_count; index++)
        list_push(&context->arena, &state.regions, region_of(op, index));
    for (uint32_t index = 0; index < op->successor_count; index++)
        list_push(&context->arena, &state.successors, successor_of(op, index));
    if (op->code == FUNC_CALL)
        state.properties[CALL_CALLEE] = callee_with_handles(out, op);
    else
        for (uint32_t index = 0; index < op->property_count; index++) state.properties[index] = property_of(op, index);
    ValueList results = result_list(context, builder_create(&out->builder, &state));
    for (uint32_t index = 0, next = 0; index < op->result_count; index++) {
        uint32_t count = part_types(out, result_type(op, index)).count;
        define_parts(out, result_of(op, index), (ValueList){results.items + next, count});
        next += count;
    }
}

static void lower_selection(Emitter *out, const Operation *op) {
    ValueList chosen = {0}, if_true = parts_of(out, operand_of(op, 1)), if_false = parts_of(out, operand_of(op, 2));
    for (uint32_t index = 0; index < if_true.count; index++)
        list_push(&out->context->arena, &chosen,
                  choose(out, operand_of(op, 0), if_true.items[index], if_false.items[index]));
    retain(out, chosen);
    define_parts(out, result_of(op, 0), chosen);
}

static void lower_region(Emitter *out, Region *region);

static void lower_regions(Emitter *out, Operation *op) {
    Builder outside = out->builder;
    for (uint32_t index = 0; index < op->region_count; index++) lower_region(out, region_of(op, index));
    out->builder = outside;
}

/* Returns whether the op has been replaced. */
static bool lower_operation(Emitter *out, Operation *op) {
    DialectIndex dialect = opcode_dialect(op->code);
    if (op->code == GRAPHBLAS_YIELD || has_trait(op, TRAIT_ISOLATED)) return false;
    if (dialect == DIALECT_GRAPHBLAS || dialect == DIALECT_SPARSE_TENSOR) {
        lower_sparse_operation(out, op);
        return true;
    }
    bool accesses = op->code == MEMREF_LOAD || op->code == MEMREF_STORE || op->code == MEMREF_DIM;
    if (accesses && view_of(out, operand_of(op, op->code == MEMREF_STORE))) {
        lower_view_access(out, op);
        return true;
    }
    if (op->code == MEMREF_CAST && view_of(out, operand_of(op, 0))) {
        define_alias(out, result_of(op, 0), operand_of(op, 0));
        return true;
    }
    if (op->code == MEMREF_COPY && has_counted_value(out, op)) {
        lower_view_copy(out, op);
        return true;
    }
    pass_viewed_arrays(out, op);
    if (!has_counted_value(out, op)) {
        check_scalar_operation(out, op);
        lower_regions(out, op);
        return false;
    }
    bool only_carries = op->code == SCF_IF || op->code == SCF_INDEX_SWITCH || op->code == SCF_EXECUTE_REGION ||
                        (operation_takes_references(op) && dialect != DIALECT_TENSOR);
    if (only_carries) {
        lower_regions(out, op);
        rebuild_with_parts(out, op);
    } else if (op->code == ARITH_SELECT && !type_is_tensor(operand_type(op, 0))) {
        lower_selection(out, op);
    } else if (!lower_dense_operation(out, op)) {
        if (dialect != DIALECT_TENSOR && op->code != ARITH_CONSTANT)
            refuse_to_lower(out, op, "there are no loops for it on tensors");
        lower_sparse_operation(out, op);
    }
    return true;
}

static bool is_used_inside(const Value *value, const Operation *op) {
    if (op->region_count == 0) return false;
    FOR_EACH_USE (use, value)
        if (use->owner != op && operation_is_within(use->owner, op)) return true;
    return false;
}

/* A value that ends here hands on its own reference, and is struck from `ending`. */
static void hand_on_references(Emitter *out, const Operation *op, ValueList ending) {
    for (uint32_t operand = 0; operand < op->operand_count; operand++) {
        Value *value = operand_of(op, operand);
        if (!type_is_tensor(value->type)) continue;
        uint32_t index = 0;
        while (index < ending.count && ending.items[index] != value) index++;
        if (index < ending.count && !is_used_inside(value, op))
            ending.items[index] = NULL;
        else
            retain(out, parts_of(out, value));
    }
}

static ValueList ending_at(const Map *ends, const void *place) {
    const ValueList *values = map_get(ends, place);
    return values ? *values : NO_VALUES;
}

static void release_all(Emitter *out, ValueList values) {
    for (uint32_t index = 0; index < values.count; index++)
        if (values.items[index]) release(out, parts_of(out, values.items[index]));
}

static void lower_arguments(Emitter *out, Block *block) {
    ValueList old = kept_values(out, block->arguments);
    if (!any_type(value_types(out->context, old), type_is_tensor)) return;
    for (uint32_t index = 0; index < old.count; index++) {
        TypeList types = part_types(out, old.items[index]->type);
        for (uint32_t part = 0; part < types.count; part++)
            block_add_argument(out->context, block, types.items[part], value_location(old.items[index]));
        define_parts(out, old.items[index],
                     (ValueList){block->arguments.items + block->arguments.count - types.count, types.count});
    }
    bool *is_old = ARENA_ARRAY(&out->context->arena, bool, block->arguments.count);
    memset(is_old, true, old.count);
    block_erase_arguments(block, is_old);
}

static void lower_block(Emitter *out, Block *block, const Map *ends) {
    Operation *first = block->first;
    lower_arguments(out, block);
    for (Operation *op = first, *next; op; op = next) {
        context_step(out->context);
        next = op->next;
        out->builder = (Builder){out->context, block, op, op->location};
        if (op == first) release_all(out, ending_at(ends, block));
        ValueList ending = ending_at(ends, op);
        if (operation_takes_references(op)) hand_on_references(out, op, ending);
        if (!next) release_all(out, ending);

        uint32_t variables = out->variables.count, temporaries = out->temporaries.count;
        Value *running = out->block;
        bool is_replaced = lower_operation(out, op);
        while (out->temporaries.count > temporaries) deallocate(out, list_pop(&out->temporaries));
        out->variables.count = variables;
        out->block = running;
        builder_move_after(&out->builder, op);
        if (is_replaced) operation_erase(op);
        if (next) release_all(out, ending);
    }
}

static void lower_region(Emitter *out, Region *region) {
    Builder outside = out->builder;
    Map ends = find_last_uses(out, region);
    FOR_EACH_BLOCK (block, region) lower_block(out, block, &ends);
    map_release(&out->context->arena, &ends);
    out->builder = outside;
}

/* Before any change. */

static bool belongs_to_runtime(const Type *type) { return type_is_tensor(type) || type_is_llvm_pointer(type); }

static bool is_runtime_function(const Operation *function) {
    return !function_entry(function) && signature_has(function_type(function), belongs_to_runtime);
}

static void require_supported_type(Emitter *out, const Operation *op, const Type *type) {
    const char *obstacle = type_is_tensor(type) ? tensor_obstacle(out->context, type) : NULL;
    if (obstacle) refuse_to_lower(out, op, obstacle);
    if (type->kind == TYPE_FUNCTION && signature_has(type, type_is_tensor))
        refuse_to_lower(out, op, "a function of tensors cannot be a value");
}

/* These are named before the calls and types that come with them. */
static void refuse_runtime_work(Emitter *out, const Operation *function) {
    FOR_EACH_NESTED (op, function)
        if (op->code == GRAPHBLAS_EINSUM)
            refuse_to_lower(out, op,
                            "the runtime chooses the order of its sums as it runs; write it as products and sums");
        else if (op->code == GRAPHBLAS_MATRIX_SELECT_RANDOM ||
                 (op->code == GRAPHBLAS_SELECT && text_is(property_of(op, 0)->text, "probability")))
            refuse_to_lower(out, op,
                            op->code == GRAPHBLAS_SELECT ? "\"probability\" calls the runtime's random generators"
                                                         : "it calls the runtime's random generators");
}

static void survey_operation(Emitter *out, const Operation *op) {
    for (uint32_t index = 0; index < op->result_count; index++) require_supported_type(out, op, result_type(op, index));
    for (uint32_t region = 0; region < op->region_count; region++)
        FOR_EACH_BLOCK (block, region_of(op, region))
            for (uint32_t index = 0; index < block->arguments.count; index++)
                require_supported_type(out, op, argument_of(block, index)->type);
    if (op->code == FUNC_CALL || op->code == FUNC_CONSTANT) {
        const Operation *callee = symbol_resolve(&out->module->symbols, op, property_of(op, 0));
        if (callee && is_runtime_function(callee))
            refuse_to_lower(out, op,
                            arena_format(&out->context->arena, "@%s has no body, and compiled code has no runtime",
                                         function_name(callee).data));
    }
    if (op->code == ARITH_CONSTANT && type_is_tensor(result_type(op, 0)) &&
        property_of(op, 0)->kind != ATTRIBUTE_DENSE && property_of(op, 0)->kind != ATTRIBUTE_SPARSE)
        refuse_to_lower(out, op, "its elements are not written out");
    if (opcode_dialect(op->code) == DIALECT_SPARSE_TENSOR && op->result_count && op->code != SPARSE_TENSOR_VALUES &&
        result_type(op, 0)->kind == TYPE_MEMREF && view_may_be_written(out->context, result_of(op, 0)))
        out->module->has_raw_writes = true;
}

/* A sparse attribute that is converted goes straight into a sparse tensor, zeros and all, and is never dense. Any other
 * dense constant is built once, at the top. */
static void prepare_constants(Emitter *out, const Operation *function) {
    OperationList constants = {0};
    FOR_EACH_NESTED (op, function)
        if (op->code == ARITH_CONSTANT && type_is_tensor(result_type(op, 0)) && !type_is_sparse(result_type(op, 0)))
            list_push(&out->context->arena, &constants, op);
    while (constants.count) {
        Operation *op = list_pop(&constants);
        const Attribute *value = property_of(op, 0);
        for (Use *use = result_of(op, 0)->uses, *next; value->kind == ATTRIBUTE_SPARSE && use; use = next) {
            Operation *user = use->owner;
            next = use->next;
            if (user->code != SPARSE_TENSOR_CONVERT || !type_is_sparse(result_type(user, 0))) continue;
            Builder builder = {out->context, user->block, user, op->location};
            const Type *type = type_with_element(out->context, result_type(user, 0), value->type->element);
            use_set(use, result_of(BUILD(&builder, ARITH_CONSTANT, .results = TYPES(type), .properties = {value}), 0));
        }
        if (operation_is_unused(op))
            operation_erase(op);
        else if (op->block != out->entry)
            operation_insert(op, out->entry, out->entry->first);
    }
}

/* Bands of rows only bound the runtime's memory. */
static void inline_bands(Context *context, const Operation *function) {
    for (Operation *op = walk_first_post_order(function), *next; op; op = next) {
        context_step(context);
        next = walk_next_post_order(op, function);
        if (op->code != GRAPHBLAS_BY_ROWS) continue;
        Block *body = body_of(op, 0);
        for (uint32_t index = 0; index < op->operand_count; index++)
            value_replace_uses(argument_of(body, index), operand_of(op, index));
        value_replace_uses(result_of(op, 0), graphblas_yielded(body));
        while (body->first != body->last) operation_insert(body->first, op->block, op);
        operation_erase(op);
    }
}

typedef struct FunctionPlan {
    Operation *function;
    const bool *is_changed; /* for each argument, if it is public and has tensors */
} FunctionPlan;

static void lower_module(Context *context, Operation *op, LoweredModule module) {
    module.op = op;
    module.is_exact = operation_wants_exact_integers(op);
    module.symbols = (SymbolTables){context};
    symbol_find(&module.symbols, op, attribute_unit(context)); /* indexes them now */
    LIST_OF(FunctionPlan) plans = {0};
    OperationList unused = {0};
    Emitter surveyor = {.context = context, .module = &module};
    FOR_EACH_OPERATION (member, body_of(op, 0)) {
        if (member->code == BUILTIN_MODULE) continue;
        if (member->code != FUNC_FUNC) {
            if (needs_graphblas_lowering(context, member)) refuse_to_lower(&surveyor, member, "it is in no function");
            continue;
        }
        if (is_runtime_function(member)) list_push(&context->arena, &unused, member);
        if (!function_entry(member)) continue;
        refuse_runtime_work(&surveyor, member);
        bool has_boundary = symbol_is_public(member) && signature_has(function_type(member), type_is_tensor);
        list_push(
            &context->arena, &plans,
            (FunctionPlan){member, has_boundary ? find_changed_arguments(context, &module.symbols, member) : NULL});
    }
    for (const FunctionPlan *plan = plans.items; plan != plans.items + plans.count; plan++)
        for (const Operation *inner = plan->function; inner; inner = walk_next(inner, plan->function))
            survey_operation(&surveyor, inner);

    for (const FunctionPlan *plan = plans.items; plan != plans.items + plans.count; plan++) {
        Emitter out = emitter_for(context, &module, plan->function);
        out.lower_region = lower_region;
        inline_bands(context, plan->function);
        prepare_constants(&out, plan->function);
        lower_region(&out, region_of(plan->function, 0));
        if (!plan->is_changed && signature_has(function_type(plan->function), type_is_tensor))
            give_handle_signature(&out, plan->function);
    }
    for (const FunctionPlan *plan = plans.items; plan != plans.items + plans.count; plan++)
        if (plan->is_changed) give_public_signature(context, &module, plan->function, plan->is_changed);
    while (unused.count) operation_erase(list_pop(&unused));
}

bool needs_graphblas_lowering(Context *context, const Operation *root) {
    for (const Operation *op = root; op; op = walk_next(op, root)) {
        context_step(context);
        if (opcode_dialect(op->code) == DIALECT_GRAPHBLAS || opcode_dialect(op->code) == DIALECT_SPARSE_TENSOR ||
            (op->code == BUILTIN_MODULE && operation_attribute(op, EXACT_INTEGERS_ATTRIBUTE)) ||
            (op->code == FUNC_FUNC && signature_has(function_type(op), type_is_sparse)) ||
            (op->result_count && type_is_sparse(result_type(op, 0))))
            return true;
    }
    return false;
}

static int64_t bounded_option(Context *context, const Pass *pass, size_t index, int64_t least, int64_t most) {
    int64_t value = pass_integer_option(context, pass, index);
    if (value < least || value > most)
        context_fail(context, STATUS_MALFORMED, UNKNOWN_LOCATION, "option '%s' of pass '%s' must be from %ld to %ld",
                     pass->definition->options[index].name, pass->definition->name, (long)least, (long)most);
    return value;
}

static void run(Context *context, Operation *root, const Pass *pass) {
    LoweredModule options = {.threads = bounded_option(context, pass, OPTION_THREADS, 0, MAX_LOWERED_THREADS),
                             .block_work = bounded_option(context, pass, OPTION_BLOCK_WORK, 1, INT32_MAX)};
    if (root->code != BUILTIN_MODULE)
        context_fail(context, STATUS_MALFORMED, UNKNOWN_LOCATION, "pass 'graphblas-lower' must run on a module");
    if (!needs_graphblas_lowering(context, root)) return;
    OperationList modules = {0};
    for (Operation *op = root; op; op = walk_next(op, root))
        if (op->code == BUILTIN_MODULE && body_of(op, 0)) list_push(&context->arena, &modules, op);
    for (uint32_t index = 0; index < modules.count; index++) lower_module(context, modules.items[index], options);
    /* The checks are now written out, and what is left may wrap. */
    for (uint32_t index = 0; index < modules.count; index++)
        operation_set_attribute(context, modules.items[index], EXACT_INTEGERS_ATTRIBUTE, NULL);
}

const PassDefinition graphblas_lower_pass = {
    "graphblas-lower", "Lower graphblas and sparse_tensor ops to loops over memrefs",
    PASS_OPTIONS({"threads", "4", "How many blocks of rows each scf.parallel has; 0 asks OpenMP as the code runs"},
                 {"block-work", "32768", "About how many terms or entries make a block"}),
    run};

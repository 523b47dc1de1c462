#include "core/passes/graphblas/graphblas_writes.h"

#include "core/dialects/func/func.h"
#include "core/dialects/graphblas/graphblas.h"
#include "core/dialects/sparse_tensor/sparse_tensor.h"
#include "core/ir/analysis/effects.h"
#include "core/ir/types.h"

typedef struct Write {
    Operation *op;
    TensorAliases *storage;
} Write;

typedef struct Analysis {
    Writes *writes;
    LIST_OF(Write) found;
} Analysis;

/* Anything but a plain number may refer to storage. */
static bool is_handle(const Value *value) {
    TypeKind kind = value->type->kind;
    return kind != TYPE_INTEGER && kind != TYPE_INDEX && kind != TYPE_FLOAT && kind != TYPE_COMPLEX;
}

/* A value that is used above its definition, as blocks in any order allow, stays unknown. */
static TensorAliases *storage_of(Writes *writes, const Value *value) {
    TensorAliases *storage = map_get(&writes->storage_of, value);
    if (!storage) map_put(&writes->context->arena, &writes->storage_of, value, storage = &writes->unknown);
    return storage;
}

/* `storage` is NULL for a new object. */
static void define(Writes *writes, const Value *value, TensorAliases *storage) {
    Arena *arena = &writes->context->arena;
    if (!map_get(&writes->storage_of, value))
        map_put(arena, &writes->storage_of, value, storage ? storage : ARENA_NEW(arena, TensorAliases));
    else if (storage)
        storage->escapes = true;
}

static void add_write(Analysis *analysis, Operation *op, TensorAliases *storage) {
    list_push(&analysis->writes->context->arena, &analysis->found, (Write){op, storage});
}

static void visit_graphblas(Analysis *analysis, Operation *op) {
    Writes *writes = analysis->writes;
    if (op->code == GRAPHBLAS_UPDATE || op->code == GRAPHBLAS_UPDATE_GENERIC)
        add_write(analysis, op, storage_of(writes, operand_of(op, 1)));
    if (graphblas_flag(op, "in_place")) add_write(analysis, op, storage_of(writes, graphblas_input(op)));
    if (op->code == GRAPHBLAS_MATRIX_SELECT_RANDOM) { /* it calls a function, with a view of its input */
        storage_of(writes, operand_of(op, 0))->escapes = true;
        storage_of(writes, operand_of(op, 2))->escapes = true;
        add_write(analysis, op, &writes->unknown);
    }
    if (op->result_count == 1 && is_handle(result_of(op, 0)))
        define(writes, result_of(op, 0), graphblas_returns_input(op) ? storage_of(writes, graphblas_input(op)) : NULL);
}

/* A view of a sparse tensor's arrays, or its conversion to the same type. */
static bool aliases_operand(const Operation *op) {
    return opcode_dialect(op->code) == DIALECT_SPARSE_TENSOR && op->operand_count && op->result_count == 1 &&
           is_handle(operand_of(op, 0)) &&
           (result_type(op, 0)->kind == TYPE_MEMREF || result_type(op, 0) == operand_type(op, 0));
}

static void visit_other(Analysis *analysis, Operation *op) {
    Writes *writes = analysis->writes;
    /* The walk comes to the ops inside by itself. */
    Traits effects =
        has_trait(op, TRAIT_RECURSIVE_EFFECTS) ? op->definition->traits & EFFECTS_UNKNOWN : operation_effects(op);
    bool is_opaque = effects == EFFECTS_UNKNOWN, changes = effects & (TRAIT_WRITES | TRAIT_FREES);
    if (aliases_operand(op) && !changes) {
        define(writes, result_of(op, 0), storage_of(writes, operand_of(op, 0)));
        return;
    }
    bool gives_handle = op->result_count > 1 || (op->result_count == 1 && is_handle(result_of(op, 0)));
    bool creates = op->code == SPARSE_TENSOR_INIT || op->code == SPARSE_TENSOR_CONVERT;
    uint32_t handles = 0;
    for (uint32_t index = 0; index < op->operand_count; index++) handles += is_handle(operand_of(op, index));
    bool passes_on = is_opaque || (gives_handle && !creates) || op->region_count || has_trait(op, TRAIT_TERMINATOR) ||
                     (changes && handles > 1);
    for (uint32_t index = 0; index < op->operand_count; index++) {
        if (!is_handle(operand_of(op, index))) continue;
        TensorAliases *storage = storage_of(writes, operand_of(op, index));
        if (passes_on && op->code != FUNC_RETURN) storage->escapes = true;
        if (changes) add_write(analysis, op, storage);
    }
    if (is_opaque) add_write(analysis, op, &writes->unknown);
    if (creates) define(writes, result_of(op, 0), NULL);
}

void writes_analyze(Context *context, Operation *root, Writes *writes) {
    scratch_claim(context, SCRATCH_OF_OPERATIONS);
    *writes = (Writes){context, .unknown.escapes = true};
    Analysis analysis = {writes};
    uint32_t position = 0;
    FOR_EACH_NESTED (op, root) {
        context_step(context);
        op->scratch = position++;
        if (opcode_dialect(op->code) == DIALECT_GRAPHBLAS)
            visit_graphblas(&analysis, op);
        else
            visit_other(&analysis, op);
    }
    /* Only now is it known what escapes: in a loop, an alias made below a write is there on the next round. */
    for (uint32_t index = 0; index < analysis.found.count; index++) {
        Write write = analysis.found.items[index];
        list_push(&context->arena, &write.storage->writers, write.op);
        list_push(&context->arena, &writes->all_writers, write.op);
        if (write.storage->escapes) list_push(&context->arena, &writes->shared_writers, write.op);
    }
    list_release(&context->arena, &analysis.found);
}

static const Operation *first_between(OperationList writers, const Operation *first, const Operation *last) {
    uint32_t low = 0, high = writers.count;
    while (low < high) {
        uint32_t middle = low + (high - low) / 2;
        if (writers.items[middle]->scratch <= first->scratch)
            low = middle + 1;
        else
            high = middle;
    }
    return low < writers.count && writers.items[low]->scratch < last->scratch ? writers.items[low] : NULL;
}

const Operation *any_writer_between(const Writes *writes, const Operation *first, const Operation *last) {
    return first_between(writes->all_writers, first, last);
}

const Operation *writer_between(const Writes *writes, const Value *tensor, const Operation *first,
                                const Operation *last) {
    const TensorAliases *storage = map_get(&writes->storage_of, tensor);
    if (!storage || storage == &writes->unknown) return first_between(writes->shared_writers, first, last);
    const Operation *writer = first_between(storage->writers, first, last);
    return writer || !storage->escapes ? writer : first_between(writes->unknown.writers, first, last);
}

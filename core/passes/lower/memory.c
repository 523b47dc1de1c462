/* The arrays of emit.h. */
#include "core/dialects/memref/memref.h"
#include "core/passes/lower/emit.h"

/* Far past any machine's memory; times the widest element and the most blocks, still within 64 bits. */
#define LONGEST_ARRAY ((int64_t)1 << 48)
/* Keeps two blocks' rows of a workspace out of one cache line. */
enum { WORKSPACE_GAP = 64 };

const Type *array_type(Emitter *out, const Type *element, int64_t length) {
    return type_get(out->context, &(Type){TYPE_MEMREF, .element = element, .rank = 1, .shape = &length});
}

void require_allocatable(Emitter *out, Value *length) {
    if (!value_constant(length) || (uint64_t)attribute_int64(value_constant(length)) > LONGEST_ARRAY)
        require(out, is_at_most(out, length, number(out, LONGEST_ARRAY)), FAILURE_MEMORY,
                "an array would be too large for any memory");
}

Value *allocate(Emitter *out, const Type *element, Value *length) {
    require_allocatable(out, length);
    return build_allocation(&out->builder, MEMREF_ALLOC, array_type(out, element, DYNAMIC), VALUES(length));
}

Value *allocate_fixed(Emitter *out, const Type *element, int64_t length) {
    return build_allocation(&out->builder, MEMREF_ALLOC, array_type(out, element, length), NO_VALUES);
}

Value *allocate_workspace(Emitter *out, const Type *element, Value *blocks, Value *length, Value *initial) {
    require_allocatable(out, length);
    const Type *type = type_get(
        out->context, &(Type){TYPE_MEMREF, .element = element, .rank = 2, .shape = (int64_t[]){DYNAMIC, DYNAMIC}});
    Value *width = plus(out, length, number(out, WORKSPACE_GAP));
    Value *workspace = temporary(out, build_allocation(&out->builder, MEMREF_ALLOC, type, VALUES(blocks, width)));
    if (!initial) return workspace;
    Value *running = out->block;
    out->block = begin_parallel(out, number(out, 0), blocks);
    store(out, initial, workspace, begin_for(out, number(out, 0), length));
    end(out);
    end(out);
    out->block = running;
    return workspace;
}

Value *reallocate(Emitter *out, Value *array, Value *length) {
    require_allocatable(out, length);
    return build_value(&out->builder, MEMREF_REALLOC, array->type, VALUES(array, length));
}

void deallocate(Emitter *out, Value *array) { BUILD(&out->builder, MEMREF_DEALLOC, .operands = VALUES(array)); }

Value *temporary(Emitter *out, Value *array) {
    list_push(&out->context->arena, &out->temporaries, array);
    return array;
}

void copy_array(Emitter *out, Value *source, Value *target) {
    BUILD(&out->builder, MEMREF_COPY, .operands = VALUES(source, target));
}

Value *copied(Emitter *out, Value *array) {
    Value *copy = build_allocation(&out->builder, MEMREF_ALLOC, array->type, VALUES(length_of(out, array)));
    copy_array(out, array, copy);
    return copy;
}

void fill(Emitter *out, Value *array, Value *value) {
    store(out, value, array, begin_for(out, number(out, 0), length_of(out, array)));
    end(out);
}

Value *length_of(Emitter *out, Value *array) {
    return build_value(&out->builder, MEMREF_DIM, index_type(out), VALUES(array, number(out, 0)));
}

Value *load(Emitter *out, Value *array, Value *at) {
    return build_value(&out->builder, MEMREF_LOAD, array->type->element,
                       array->type->rank == 2 ? VALUES(array, out->block, at) : VALUES(array, at));
}

void store(Emitter *out, Value *value, Value *array, Value *at) {
    BUILD(&out->builder, MEMREF_STORE,
          .operands = array->type->rank == 2 ? VALUES(value, array, out->block, at) : VALUES(value, array, at));
}

Value *array_from_attribute(Emitter *out, const Attribute *attribute, const Type *element) {
    Context *context = out->context;
    int64_t count = type_element_count(attribute->type), stored = attribute->is_splat ? 1 : count;
    Value *array = allocate(out, element, number(out, count));
    if (count == 0) return array;
    const Attribute *name =
        unused_name(out, arena_format(&context->arena, "sinter.constant.%u", out->module->constant_count++));
    const Attribute *elements =
        attribute_dense_packed(context, type_tensor(context, 1, &stored, element, NULL), attribute->text);
    Builder top = {context, body_of(out->module->op, 0), NULL, out->builder.location};
    Operation *global = build_constant_global(&top, name, array_type(out, element, stored), elements);
    Value *source = build_global_address(&out->builder, global);
    if (attribute->is_splat)
        fill(out, array, load(out, source, number(out, 0)));
    else
        copy_array(out, source, array);
    return array;
}

void sift_down(Emitter *out, Value *heap, Value *size, Value *at, Value *item, HeapOrder *order, const void *user) {
    uint32_t variables = out->variables.count;
    Variable *hole = declare(out, at), *child = declare(out, plus_one(out, plus(out, at, at)));
    begin_while(out);
    begin_while_body(out, is_below(out, child->value, size));
    Value *sibling = plus_one_if(out, child->value, is_below(out, plus_one(out, child->value), size));
    Value *left = load(out, heap, child->value), *right = load(out, heap, sibling);
    Value *takes_right = order(out, user, right, left), *rising = choose(out, takes_right, right, left);
    begin_if(out, order(out, user, rising, item));
    store(out, rising, heap, hole->value);
    hole->value = choose(out, takes_right, sibling, child->value);
    child->value = plus_one(out, plus(out, hole->value, hole->value));
    begin_else(out);
    child->value = size;
    end(out);
    end(out);
    store(out, item, heap, hole->value);
    out->variables.count = variables;
}

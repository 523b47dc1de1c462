#include "core/ir/analysis/equivalence.h"

static uint64_t hash_header(uint64_t hash, const Operation *op) {
    hash = hash_pointer(hash + (uintptr_t)op->attributes, op->definition);
    for (size_t index = 0; index < op->property_count; index++) hash = hash_pointer(hash, property_of(op, index));
    return op->result_count ? hash_pointer(hash, result_type(op, 0)) : hash;
}

/* Values made inside `root` differ between two equivalent ops, so they are left out. */
static uint64_t hash_operands(uint64_t hash, const Operation *op, const Operation *root) {
    uint64_t operands = 0;
    for (uint32_t index = 0; index < op->operand_count; index++) {
        const Value *value = operand_of(op, index);
        if (op != root && operation_is_within(block_owner(value_block(value)), root)) continue;
        operands += hash_pointer(has_trait(op, TRAIT_COMMUTATIVE) ? 0 : index, value);
    }
    return hash_combine(hash, operands);
}

/* The first ops inside tell apart loops over the same bounds, without making a nest cost its depth times its size. */
enum { HASHED_NESTED_OPERATIONS = 16 };

uint64_t operation_hash(const Operation *root) {
    uint64_t hash = hash_operands(hash_header(0, root), root, root);
    size_t left = root->region_count ? HASHED_NESTED_OPERATIONS : 0;
    for (const Operation *op = root; left-- > 0 && (op = walk_next(op, root));)
        hash = hash_operands(hash_header(hash, op), op, root);
    return hash;
}

typedef struct Equivalence {
    Context *context;
    const Operation *root;
    Map counterparts; /* from the left's values and blocks to the right's */
} Equivalence;

static const void *counterpart(const Equivalence *comparison, const void *left) {
    const void *right = map_get(&comparison->counterparts, left);
    return right ? right : left;
}

static bool same_headers(const Operation *left, const Operation *right) {
    if (left->definition != right->definition || left->attributes != right->attributes ||
        left->operand_count != right->operand_count || left->result_count != right->result_count ||
        left->region_count != right->region_count || left->successor_count != right->successor_count)
        return false;
    for (size_t index = 0; index < left->property_count; index++)
        if (property_of(left, index) != property_of(right, index)) return false;
    for (uint32_t index = 0; index < left->result_count; index++)
        if (result_type(left, index) != result_type(right, index)) return false;
    return true;
}

/* Counts each operand up for the left and down for the right. */
static bool same_operands_in_any_order(Equivalence *comparison, const Operation *left, const Operation *right) {
    Arena *arena = &comparison->context->arena;
    Map counts = {0};
    for (uint32_t index = 0; index < 2 * left->operand_count; index++) {
        const void *value =
            index % 2 ? operand_of(right, index / 2) : counterpart(comparison, operand_of(left, index / 2));
        map_put(arena, &counts, value, (void *)((intptr_t)map_get(&counts, value) + (index % 2 ? -1 : 1)));
    }
    bool is_same = counts.table.count == 0;
    map_release(arena, &counts);
    return is_same;
}

static bool same_operands(Equivalence *comparison, const Operation *left, const Operation *right) {
    for (uint32_t index = 0; index < left->operand_count; index++)
        if (counterpart(comparison, operand_of(left, index)) != operand_of(right, index))
            return left == comparison->root && has_trait(left, TRAIT_COMMUTATIVE) &&
                   same_operands_in_any_order(comparison, left, right);
    return true;
}

static bool same_operations(Equivalence *comparison, const Operation *left, const Operation *right);

static bool pair_blocks(Equivalence *comparison, const Block *left, const Block *right) {
    Arena *arena = &comparison->context->arena;
    for (; left && right; left = left->next, right = right->next) {
        if (left->arguments.count != right->arguments.count) return false;
        map_put(arena, &comparison->counterparts, left, right);
        for (uint32_t index = 0; index < left->arguments.count; index++) {
            if (argument_of(left, index)->type != argument_of(right, index)->type) return false;
            map_put(arena, &comparison->counterparts, argument_of(left, index), argument_of(right, index));
        }
    }
    return left == right;
}

static bool same_blocks(Equivalence *comparison, const Block *left_block, const Block *right_block) {
    const Operation *left = left_block->first, *right = right_block->first;
    for (; left && right; left = left->next, right = right->next) {
        context_step(comparison->context);
        if (!same_operations(comparison, left, right)) return false;
        for (uint32_t index = 0; index < left->result_count; index++)
            map_put(&comparison->context->arena, &comparison->counterparts, result_of(left, index),
                    result_of(right, index));
    }
    return left == right;
}

static bool same_operations(Equivalence *comparison, const Operation *left, const Operation *right) {
    if (!same_headers(left, right) || !same_operands(comparison, left, right)) return false;
    for (uint32_t index = 0; index < left->successor_count; index++)
        if (counterpart(comparison, successor_of(left, index)) != successor_of(right, index)) return false;
    for (size_t index = 0; index < left->region_count; index++) {
        const Block *left_block = body_of(left, index), *right_block = body_of(right, index);
        if (!pair_blocks(comparison, left_block, right_block)) return false;
        for (; left_block; left_block = left_block->next, right_block = right_block->next)
            if (!same_blocks(comparison, left_block, right_block)) return false;
    }
    return true;
}

bool operations_are_equivalent(Context *context, const Operation *left, const Operation *right) {
    Equivalence comparison = {context, left};
    bool is_same = same_operations(&comparison, left, right);
    map_release(&context->arena, &comparison.counterparts);
    return is_same;
}

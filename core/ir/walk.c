/* Moving through the tree of ops. */
#include "core/ir/operation.h"

/* The first op in `block` or after it, among the regions of `owner` from `region` on. */
static Operation *first_from(const Operation *owner, const Region *region, const Block *block) {
    const Region *last = region_of(owner, owner->region_count - 1U);
    while (true) {
        for (; block; block = block->next)
            if (block->first) return block->first;
        if (region == last) return NULL;
        block = (++region)->first;
    }
}

static Operation *first_child(const Operation *op) {
    return op->region_count ? first_from(op, region_of(op, 0), body_of(op, 0)) : NULL;
}

static Operation *next_sibling(const Operation *op) {
    return op->next ? op->next : first_from(operation_parent(op), op->block->region, block_next(op->block));
}

Operation *walk_skip(const Operation *op, const Operation *root) {
    for (; op != root; op = operation_parent(op)) {
        Operation *sibling = next_sibling(op);
        if (sibling) return sibling;
    }
    return NULL;
}

Operation *walk_next_across_regions(const Operation *op, const Operation *root) {
    Operation *child = first_child(op);
    return child ? child : walk_skip(op, root);
}

static Operation *deepest_first(Operation *op) {
    for (Operation *child; (child = first_child(op));) op = child;
    return op;
}

Operation *walk_first_post_order(const Operation *root) {
    Operation *child = first_child(root);
    return child ? deepest_first(child) : NULL;
}

Operation *walk_next_post_order(const Operation *op, const Operation *root) {
    Operation *sibling = next_sibling(op);
    if (sibling) return deepest_first(sibling);
    Operation *parent = operation_parent(op);
    return parent == root ? NULL : parent;
}

bool operation_is_within(const Operation *op, const Operation *ancestor) {
    while (op && op != ancestor) op = operation_parent(op);
    return op != NULL;
}

Operation *region_find_ancestor(const Region *region, const Operation *op) {
    while (op && op->block && op->block->region != region) op = operation_parent(op);
    return op && op->block ? (Operation *)op : NULL;
}

bool value_is_within(const Value *value, const Region *region) {
    const Block *block = value_block(value);
    return block && (block->region == region || region_find_ancestor(region, block_owner(block)));
}

#include "core/ir/analysis/control_flow.h"

Range successor_operands(const Operation *op, uint32_t successor) {
    const OperationDefinition *definition = op->definition;
    if (definition->successor_operands) return definition->successor_operands(op, successor);
    return definition->successor_group ? operand_group(op, definition->successor_group(successor)) : (Range){0};
}

bool region_has_dominance(const Region *region) {
    return !region_has_one_block(region) || !region->owner ||
           !has_trait(region->owner, TRAIT_GRAPH_REGIONS | TRAIT_UNREGISTERED);
}

/* Whether each block but the entry has a predecessor above it: a quick proof that all are reachable. */
static bool flows_forward(const Region *region, uint32_t reached) {
    region->first->scratch = reached;
    FOR_EACH_BLOCK (block, region) {
        if (block->scratch != reached) return false;
        for (uint32_t index = 0; block->last && index < block->last->successor_count; index++)
            successor_of(block->last, index)->scratch = reached;
    }
    return true;
}

/* A depth-first search from the entry. Afterwards a block's `scratch` is its index in `entered` plus one, or 0. */
typedef struct BlockSearch {
    BlockList entered;
    NumberList parents; /* of each entered block, by index */
} BlockSearch;

static BlockSearch search_region(Context *context, const Region *region, uint32_t dominance_mark) {
    typedef struct SearchStep {
        Block *block;
        uint32_t next_successor;
    } SearchStep;
    Arena *arena = &context->arena;
    LIST_OF(SearchStep) stack = {0};
    BlockSearch search = {0};
    FOR_EACH_BLOCK (block, region) {
        block->scratch = 0;
        block->dominance_mark = dominance_mark;
        block->dominator_node = NULL;
    }
    for (Block *found = region->first; found || stack.count;) {
        context_step(context);
        if (found && !found->scratch) {
            list_push(arena, &search.parents, stack.count ? list_last(&stack).block->scratch - 1 : 0);
            prefetch_lines(found, PREFETCH_DISTANCE, LINES_A_BLOCK);
            list_push(arena, &search.entered, found);
            found->scratch = search.entered.count;
            list_push(arena, &stack, (SearchStep){found, 0});
        }
        SearchStep *top = &list_last(&stack);
        const Operation *terminator = top->block->last;
        bool has_more = terminator && top->next_successor < terminator->successor_count;
        found = has_more ? successor_of(terminator, top->next_successor++) : NULL;
        if (!has_more) stack.count--;
    }
    list_release(arena, &stack);
    return search;
}

BlockList region_unreachable_blocks(Context *context, const Region *region) {
    BlockList unreachable = {0};
    if (!flows_forward(region, scratch_claim(context, SCRATCH_OF_BLOCKS))) {
        BlockSearch search = search_region(context, region, 0);
        list_release(&context->arena, &search.entered);
        list_release(&context->arena, &search.parents);
        FOR_EACH_BLOCK (block, region)
            if (!block->scratch) list_push(&context->arena, &unreachable, block);
    }
    scratch_release(context, SCRATCH_OF_BLOCKS);
    return unreachable;
}

bool block_may_repeat(Context *context, Block *block) {
    enum { MAX_EDGES_FOLLOWED = 1024 }; /* it may be asked of every block in turn */
    uint32_t seen = scratch_claim(context, SCRATCH_OF_BLOCKS), followed = 0;
    BlockList pending = BLOCKS(block);
    bool repeats = false;
    while (pending.count && !repeats) {
        const Block *later = list_pop(&pending);
        for (const Edge *edge = later->predecessors; edge && !repeats; edge = edge->next) {
            Block *earlier = edge->owner->block;
            repeats = earlier == block || ++followed > MAX_EDGES_FOLLOWED;
            if (earlier->scratch != seen) list_push(&context->arena, &pending, earlier);
            earlier->scratch = seen;
        }
    }
    list_release(&context->arena, &pending);
    scratch_release(context, SCRATCH_OF_BLOCKS);
    return repeats;
}

/* Lengauer and Tarjan's algorithm with path compression, which stays near linear on any graph. Blocks go by their
 * index in the search. */

enum { NO_VERTEX = UINT32_MAX / 2 };

typedef struct Vertex {
    uint32_t semidominator, dominator, ancestor, best, bucket, next_in_bucket;
} Vertex;

/* The vertex with the lowest semidominator on the forest path to `start`. */
static uint32_t best_on_path(Arena *arena, Vertex *vertices, uint32_t start, NumberList *path) {
    if (vertices[start].ancestor == NO_VERTEX) return start;
    for (uint32_t at = start; vertices[vertices[at].ancestor].ancestor != NO_VERTEX; at = vertices[at].ancestor)
        list_push(arena, path, at);
    while (path->count) {
        Vertex *vertex = &vertices[list_pop(path)], *above = &vertices[vertex->ancestor];
        if (vertices[above->best].semidominator < vertices[vertex->best].semidominator) vertex->best = above->best;
        vertex->ancestor = above->ancestor;
    }
    return vertices[start].best;
}

static void find_dominators(Context *context, const BlockSearch *search, Vertex *vertices) {
    Arena *arena = &context->arena;
    uint32_t count = search->entered.count;
    NumberList path = {0};
    for (uint32_t index = 0; index < count; index++) vertices[index] = (Vertex){index, 0, NO_VERTEX, index, NO_VERTEX};
    for (uint32_t index = count - 1; index > 0; index--) {
        Vertex *vertex = &vertices[index];
        for (const Edge *edge = search->entered.items[index]->predecessors; edge; edge = edge->next) {
            context_step(context);
            uint32_t number = edge->owner->block->scratch;
            if (number == 0) continue;
            uint32_t candidate = vertices[best_on_path(arena, vertices, number - 1, &path)].semidominator;
            vertex->semidominator = MINIMUM(vertex->semidominator, candidate);
        }
        vertex->next_in_bucket = vertices[vertex->semidominator].bucket;
        vertices[vertex->semidominator].bucket = index;
        uint32_t parent = vertex->ancestor = (uint32_t)search->parents.items[index];
        for (uint32_t at = vertices[parent].bucket; at != NO_VERTEX; at = vertices[at].next_in_bucket) {
            uint32_t best = best_on_path(arena, vertices, at, &path);
            vertices[at].dominator = vertices[best].semidominator < vertices[at].semidominator ? best : parent;
        }
        vertices[parent].bucket = NO_VERTEX;
    }
    for (Vertex *vertex = vertices + 1; vertex < vertices + count; vertex++)
        if (vertex->dominator != vertex->semidominator) vertex->dominator = vertices[vertex->dominator].dominator;
    list_release(arena, &path);
}

static void build_tree(Dominance *dominance, const Region *region) {
    Context *context = dominance->context;
    Arena *arena = &context->arena;
    scratch_claim(context, SCRATCH_OF_BLOCKS);
    BlockSearch search = search_region(context, region, dominance->mark);
    uint32_t count = search.entered.count;
    Vertex *vertices = arena_borrow(arena, count * sizeof *vertices);
    find_dominators(context, &search, vertices);

    /* A dominator is entered before those it dominates: sizes add up backwards, and intervals are dealt forwards. */
    DominatorNode *nodes = ARENA_ARRAY(arena, DominatorNode, count);
    for (uint32_t index = count - 1; index > 0; index--) {
        DominatorNode *node = &nodes[index], *parent = node->parent = &nodes[vertices[index].dominator];
        node->next_sibling = parent->first_child;
        parent->first_child = node;
        parent->leave += node->leave + 1;
    }
    for (uint32_t index = 0; index < count; index++) {
        DominatorNode *node = &nodes[index];
        node->block = search.entered.items[index];
        node->block->dominator_node = node;
        uint32_t next = node->enter + 1;
        for (DominatorNode *child = node->first_child; child; child = child->next_sibling) {
            child->enter = next;
            child->leave += next;
            next = child->leave + 1;
        }
    }
    arena_give_back(arena, vertices, count * sizeof *vertices);
    list_release(arena, &search.entered);
    list_release(arena, &search.parents);
    scratch_release(context, SCRATCH_OF_BLOCKS);
}

const DominatorNode *dominator_node(Dominance *dominance, const Block *block) {
    if (!dominance->mark) dominance->mark = context_new_mark(dominance->context);
    if (block->dominance_mark != dominance->mark) build_tree(dominance, block->region);
    return block->dominator_node;
}

bool block_dominates(Dominance *dominance, const Block *first, const Block *second) {
    if (first == second || !first->previous) return true;
    const DominatorNode *upper = dominator_node(dominance, first), *lower = dominator_node(dominance, second);
    return !lower || (upper && upper->enter <= lower->enter && lower->leave <= upper->leave);
}

bool value_dominates(Dominance *dominance, const Value *value, const Operation *user) {
    const Block *home = value_block(value);
    const Operation *ancestor = home && home->region ? region_find_ancestor(home->region, user) : NULL;
    if (!ancestor) return false;
    if (ancestor->block != home) return block_dominates(dominance, home, ancestor->block);
    return value->is_argument || operation_is_before(value_definition(value), ancestor) ||
           !region_has_dominance(home->region);
}

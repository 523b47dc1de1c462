/* Operations, values, blocks and regions. Inside a pattern, edit through rewriter.h instead. */
#pragma once

#include "core/ir/context.h"
#include "core/ir/definition.h"

/* One operand. A value's newest use comes first. */
typedef struct Use {
    Value *value;
    struct Use *next, **link;
    Operation *owner;
} Use;

struct Value {
    const Type *type;
    Use *uses;
    void *owner; /* see value_definition and value_block */
    uint32_t index : 31, is_argument : 1;
    uint32_t scratch; /* see scratch_claim */
};

typedef struct BlockArgument {
    Value value;
    Location location;
} BlockArgument;

/* One successor of a terminator. */
typedef struct Edge {
    Block *target;
    struct Edge *next, **link;
    Operation *owner;
    uint32_t first_operand; /* remembered by an op that splits its operands itself; 0 until then */
} Edge;

struct Block {
    Block *previous, *next;
    Region *region;
    Operation *first, *last;
    ValueList arguments;
    Edge *predecessors;
    const struct DominatorNode *dominator_node; /* for the Dominance with this mark */
    uint32_t dominance_mark;
    uint32_t scratch; /* see scratch_claim */
    bool order_is_valid;
};

struct Region {
    Block *first, *last;
    Operation *owner;
};

/* One allocation: this header, then results, properties, regions, successors and operands. Erased ops stay readable. */
struct Operation {
    Operation *previous, *next;
    Block *block; /* NULL when detached or erased */
    const OperationDefinition *definition;
    Use *operands;
    const Attribute *attributes; /* a dictionary of those that are not properties, or NULL */
    Location location;
    uint32_t operand_count, result_count, successor_count;
    uint32_t order;         /* see operation_is_before */
    uint32_t worklist_mark; /* the rewriter's */
    uint32_t scratch;       /* see scratch_claim */
    Opcode code;
    uint16_t region_count;
    uint8_t property_count;
    bool erased;
    Value results[];
};

enum { MAX_PROPERTIES = 8 };

/* Everything that an op is made from. Properties are in the order of the definition; those left NULL get their
 * defaults. The blocks of `regions` move into the op; regions that the definition fixes are added if missing. */
struct OperationState {
    Opcode code;
    const OperationDefinition *definition; /* instead of `code`, as an unregistered op needs */
    Location location;
    ValueList operands;
    TypeList results;
    const Attribute *properties[MAX_PROPERTIES];
    const Attribute *attributes;
    RegionList regions;
    BlockList successors;
};

/* Reading an op. An unregistered op has one property: its whole `<{...}>`. */

static inline Value *operand_of(const Operation *op, size_t index) { return op->operands[index].value; }
static inline Value *result_of(const Operation *op, size_t index) { return (Value *)&op->results[index]; }
static inline const Type *operand_type(const Operation *op, size_t index) { return operand_of(op, index)->type; }
static inline const Type *result_type(const Operation *op, size_t index) { return op->results[index].type; }
static inline const Attribute **properties_of(const Operation *op) {
    return (const Attribute **)(op->results + op->result_count);
}
static inline const Attribute *property_of(const Operation *op, size_t index) { return properties_of(op)[index]; }
static inline Region *region_of(const Operation *op, size_t index) {
    return (Region *)(properties_of(op) + op->property_count) + index;
}
static inline Block *body_of(const Operation *op, size_t region) { return region_of(op, region)->first; }
static inline Edge *edge_of(const Operation *op, size_t index) {
    return (Edge *)region_of(op, op->region_count) + index;
}
static inline Block *successor_of(const Operation *op, size_t index) { return edge_of(op, index)->target; }
static inline Value *argument_of(const Block *block, size_t index) { return block->arguments.items[index]; }
static inline const char *operation_name(const Operation *op) { return op->definition->name; }
static inline bool has_trait(const Operation *op, Traits traits) { return (op->definition->traits & traits) != 0; }
static inline Operation *block_owner(const Block *block) { return block->region ? block->region->owner : NULL; }
static inline Operation *operation_parent(const Operation *op) { return op->block ? block_owner(op->block) : NULL; }

/* A property or another attribute, by name; NULL if absent. Setting NULL removes it. */
const Attribute *operation_attribute(const Operation *op, const char *name);
void operation_set_attribute(Context *context, Operation *op, const char *name, const Attribute *value);

/* Where the definition's operand or result number `group` lies, given its variadic neighbours. */
Range operand_group(const Operation *op, size_t group);
Range result_group(const Operation *op, size_t group);
static inline Range all_operands(const Operation *op) { return (Range){0, op->operand_count}; }

/* Fresh lists in the arena. */
ValueList operand_list(Context *context, const Operation *op, Range range);
ValueList result_list(Context *context, const Operation *op);
TypeList result_types(Context *context, const Operation *op);
TypeList value_types(Context *context, ValueList values);
static inline void append_values(Context *context, ValueList *list, ValueList more) {
    for (uint32_t index = 0; index < more.count; index++) list_push(&context->arena, list, more.items[index]);
}

/* Values. */

/* NULL for a block argument. */
static inline Operation *value_definition(const Value *value) { return value->is_argument ? NULL : value->owner; }
/* The op that defines `value` if it has this code, else NULL. */
static inline Operation *defined_by(const Value *value, Opcode code) {
    Operation *op = value_definition(value);
    return op && op->code == code ? op : NULL;
}
static inline Block *value_block(const Value *value) {
    return value->is_argument ? value->owner : ((Operation *)value->owner)->block;
}
/* The value of the constant op that defines `value`, else NULL. */
static inline const Attribute *value_constant(const Value *value) {
    Operation *op = value_definition(value);
    return op && has_trait(op, TRAIT_CONSTANT) ? property_of(op, 0) : NULL;
}
static inline bool value_has_one_use(const Value *value) { return value->uses && !value->uses->next; }
static inline uint32_t use_index(const Use *use) { return (uint32_t)(use - use->owner->operands); }
static inline uint32_t edge_index(const Edge *edge) { return (uint32_t)(edge - edge_of(edge->owner, 0)); }
Location value_location(const Value *value);
static inline bool operation_is_unused(const Operation *op) {
    for (uint32_t index = 0; index < op->result_count; index++)
        if (op->results[index].uses) return false;
    return true;
}

static inline void use_unlink(Use *use) {
    if (!use->value) return;
    *use->link = use->next;
    if (use->next) use->next->link = use->link;
    use->value = NULL;
}
static inline void use_link(Use *use, Value *value) {
    use->value = value;
    use->next = value->uses;
    use->link = &value->uses;
    if (use->next) use->next->link = &use->next;
    value->uses = use;
}
static inline void use_set(Use *use, Value *value) {
    use_unlink(use);
    if (value) use_link(use, value);
}
void value_replace_uses(Value *from, Value *to);

/* Making and editing ops. */

/* The op is detached. */
Operation *operation_create(Context *context, const OperationState *state);
/* An op with no regions or successors, apart from its operands: making another from it is little more than a copy. */
typedef struct OperationImage {
    const Operation *operation;
    size_t size;
} OperationImage;
enum { IMAGE_STEP = 32 }; /* copying in fixed steps needs no call */
static inline size_t operation_image_room(size_t size) { return (size + IMAGE_STEP - 1) / IMAGE_STEP * IMAGE_STEP; }
OperationImage operation_take_image(Context *context, const Operation *op);
/* The caller gives each operand its owner and links it. */
static inline Operation *operation_from_image(Context *context, OperationImage image) {
    size_t size = image.size + image.operation->operand_count * sizeof(Use);
    Operation *op = arena_allocate(&context->arena, MAXIMUM(size, operation_image_room(image.size)));
    for (size_t offset = 0; offset < image.size; offset += IMAGE_STEP)
        memcpy((char *)op + offset, (const char *)image.operation + offset, IMAGE_STEP);
    op->operands = (Use *)((char *)op + image.size);
    for (uint32_t index = 0; index < op->result_count; index++) op->results[index].owner = op;
    return op;
}
/* A module around the detached `body`, located at the whole source. */
Operation *module_create(Context *context, Block *body);
/* A detached copy with empty regions and no successors, whose operands are stand-ins of the same types. */
Operation *operation_outline(Context *context, const Operation *op);
/* A deep, detached copy. `mapping` takes old values and blocks to new ones, and gains what the op defines. */
Operation *operation_clone(Context *context, const Operation *op, Map *mapping);
/* Before `before`, or at the end of `block` if that is NULL. An attached op moves. */
void operation_insert(Operation *op, Block *block, Operation *before);
/* Numbers are spread out, so that an insertion seldom forces them to be given again. */
enum { ORDER_GAP = 16 };
/* Of a detached op. */
static inline void operation_append(Operation *op, Block *block) {
    Operation *last = block->last;
    op->block = block;
    op->previous = last;
    op->order = (last ? last->order : 0) + ORDER_GAP;
    block->order_is_valid = !last || (block->order_is_valid && op->order > last->order);
    *(last ? &last->next : &block->first) = block->last = op;
}
void operation_detach(Operation *op);
/* Also drops every use that it and its regions make. Its results must be unused by the time anyone looks. */
void operation_erase(Operation *op);
static inline void operation_set_operand(Operation *op, size_t index, Value *value) {
    use_set(&op->operands[index], value);
}
/* Puts `values` in place of the operands in `range`. Segment sizes are the caller's to keep. */
void operation_splice_operands(Context *context, Operation *op, Range range, ValueList values);
/* The same within one group, keeping segment sizes right; `range` counts from the group's start. */
void operation_splice_group(Context *context, Operation *op, size_t group, Range range, ValueList values);
void operation_set_successor(Operation *op, size_t index, Block *target);

void block_number_operations(Block *block);
/* Both in one block. Constant time, amortized. */
static inline bool operation_is_before(const Operation *first, const Operation *second) {
    if (UNLIKELY(!first->block->order_is_valid)) block_number_operations(first->block);
    return first->order < second->order;
}
/* Whether `op` is `ancestor` or lies inside it. */
bool operation_is_within(const Operation *op, const Operation *ancestor);
bool value_is_within(const Value *value, const Region *region);
/* The ancestor of `op`, or `op` itself, that sits directly in `region`; NULL if there is none. */
Operation *region_find_ancestor(const Region *region, const Operation *op);

/* Blocks and regions. */

Region *region_create(Context *context);
/* The block is detached. */
Block *block_create(Context *context, TypeList argument_types, Location location);
Value *block_add_argument(Context *context, Block *block, const Type *type, Location location);
/* Removes each argument whose flag is set. They must be unused. */
void block_erase_arguments(Block *block, const bool *erased);
/* Before `before`, or at the end of `region` if that is NULL. An attached block moves. */
void block_insert(Block *block, Region *region, Block *before);
void block_detach(Block *block);
void region_move_blocks(Region *from, Region *to, Block *before);
static inline bool region_has_one_block(const Region *region) { return region->first && !region->first->next; }

/* Walking. None of these recurses. */

/* Ops and blocks lie in memory much as they do in the text, so what a walk will soon want can be fetched without
 * following it. Each step fetches about as much as it passes. */
enum { PREFETCH_DISTANCE = 4096, LINES_AN_OP = 3, LINES_A_BLOCK = 10 };
static ALWAYS_INLINE void prefetch_lines(const void *place, intptr_t distance, intptr_t count) {
#pragma GCC unroll 16
    for (intptr_t line = 0; line < count; line++)
        __builtin_prefetch((const void *)((uintptr_t)place + distance + 64 * line));
}
static inline Operation *operation_next(const Operation *op) {
    prefetch_lines(op, PREFETCH_DISTANCE, LINES_AN_OP);
    return op->next;
}
static inline Block *block_next(const Block *block) {
    if (block->next) prefetch_lines(block, PREFETCH_DISTANCE, LINES_A_BLOCK);
    return block->next;
}

#define FOR_EACH_OPERATION(op, block) for (Operation *op = (block)->first; op; op = operation_next(op))
/* The body may erase or move `op`. */
#define FOR_EACH_OPERATION_SAFELY(op, block)                                                                           \
    for (Operation *op = (block)->first, *op##_next; op && (op##_next = op->next, true); op = op##_next)
#define FOR_EACH_BLOCK(block, region) for (Block *block = (region)->first; block; block = block_next(block))
#define FOR_EACH_USE(use, value) for (Use *use = (value)->uses; use; use = use->next)
/* Every op inside `root`, in the order of the text. The body must not erase or move `op`. */
#define FOR_EACH_NESTED(op, root) for (Operation *op = walk_next(root, root); op; op = walk_next(op, root))

Operation *walk_next_across_regions(const Operation *op, const Operation *root);
static inline Operation *walk_next(const Operation *op, const Operation *root) {
    return op->next && !op->region_count && op != root ? operation_next(op) : walk_next_across_regions(op, root);
}
/* As walk_next, passing over what is inside `op`. */
Operation *walk_skip(const Operation *op, const Operation *root);
/* Children before their parent, `root` left out. Take the next op before erasing the current one. */
Operation *walk_first_post_order(const Operation *root);
Operation *walk_next_post_order(const Operation *op, const Operation *root);

/* A number that no op, block or value holds as a mark yet, so a set of them costs nothing to clear. */
static inline uint32_t context_new_mark(Context *context) { return --context->last_mark; }

/* Values, ops and blocks each have a `scratch` number, which spares an analysis a hash table. Each kind has one user at
 * a time: a second claim is an internal error. What a field holds means nothing before a claim or after its release,
 * and an escape releases the claims made since its context_run began. Returns a new mark. */
enum { SCRATCH_OF_VALUES = 1, SCRATCH_OF_OPERATIONS = 2, SCRATCH_OF_BLOCKS = 4 };
static inline uint32_t scratch_claim(Context *context, unsigned kinds) {
    if (UNLIKELY(context->claimed_scratch & kinds))
        context_fail(context, STATUS_INTERNAL, UNKNOWN_LOCATION, "two analyses want the IR's scratch fields at once");
    context->claimed_scratch |= kinds;
    return context_new_mark(context);
}
static inline void scratch_release(Context *context, unsigned kinds) { context->claimed_scratch &= ~kinds; }

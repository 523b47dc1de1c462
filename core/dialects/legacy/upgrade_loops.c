#include "core/dialects/legacy/upgrade_loops.h"

#include "core/dialects/arith/arith.h"
#include "core/dialects/scf/scf.h"
#include "core/dialects/scf/syntax.h"

void parse_old_parallel(Parser *parser, OperationState *state) {
    ReferenceList initial = parse_parallel_loop(parser, state);
    if (state->results.count == 0 && accept_token(parser, ':')) parse_types(parser, &state->results);
    resolve_initial_values(parser, state, initial, initial.count ? state->results : NO_TYPES);
}

/* The module has not been verified yet, so whatever is not plainly the old form is left for the verifier. */

static bool is_lone_reduction(const Operation *op) {
    return op->code == SCF_REDUCE && op->operand_count == 1 && op->region_count == 1;
}

static bool is_empty_terminator(const Operation *op) {
    return (op->code == SCF_YIELD || op->code == SCF_REDUCE) && op->operand_count == 0 && op->region_count == 0 &&
           op->result_count == 0;
}

static void gather_reductions(Context *context, Block *body) {
    OperationState reduce = {.code = SCF_REDUCE, .location = body->last->location};
    OperationList old = {0};
    FOR_EACH_OPERATION (op, body) {
        if (!is_lone_reduction(op) || op->result_count) continue;
        list_push(&context->arena, &reduce.operands, operand_of(op, 0));
        list_push(&context->arena, &reduce.regions, region_of(op, 0));
        list_push(&context->arena, &old, op);
    }
    bool ends_in_reduction = old.count && list_last(&old) == body->last;
    if (!ends_in_reduction && !is_empty_terminator(body->last)) return;
    if (!ends_in_reduction) list_push(&context->arena, &old, body->last);
    if (old.count == 1 && body->last->code == SCF_REDUCE) return;
    context_note_older_spelling(context);
    operation_insert(operation_create(context, &reduce), body, NULL);
    for (uint32_t index = 0; index < old.count; index++) operation_erase(old.items[index]);
}

typedef enum Identity {
    IDENTITY_ZERO,
    IDENTITY_ONE,
    IDENTITY_ALL_ONES,
    IDENTITY_LOWEST,
    IDENTITY_HIGHEST,
    IDENTITY_NAN,
} Identity;

/* A float sum starts from +0, as a loop that never runs must give; so -0 alone sums to +0. */
static const struct {
    Opcode code;
    Identity identity;
} monoids[] = {
    {ARITH_ADDI, IDENTITY_ZERO},        {ARITH_ADDF, IDENTITY_ZERO},     {ARITH_ORI, IDENTITY_ZERO},
    {ARITH_XORI, IDENTITY_ZERO},        {ARITH_MAXUI, IDENTITY_ZERO},    {ARITH_MULI, IDENTITY_ONE},
    {ARITH_MULF, IDENTITY_ONE},         {ARITH_ANDI, IDENTITY_ALL_ONES}, {ARITH_MINUI, IDENTITY_ALL_ONES},
    {ARITH_MAXSI, IDENTITY_LOWEST},     {ARITH_MINSI, IDENTITY_HIGHEST}, {ARITH_MAXIMUMF, IDENTITY_LOWEST},
    {ARITH_MINIMUMF, IDENTITY_HIGHEST}, {ARITH_MAXNUMF, IDENTITY_NAN},   {ARITH_MINNUMF, IDENTITY_NAN},
};

static Value *build_identity(Builder *builder, Identity identity, const Type *type) {
    static const double floats[] = {[IDENTITY_ONE] = 1,
                                    [IDENTITY_LOWEST] = -__builtin_inf(),
                                    [IDENTITY_HIGHEST] = __builtin_inf(),
                                    [IDENTITY_NAN] = __builtin_nan("")};
    const Type *lane = type_lane(type);
    if (type_is_float(lane)) return build_float_constant(builder, type, floats[identity]);
    if (identity != IDENTITY_LOWEST && identity != IDENTITY_HIGHEST)
        return build_integer_constant(builder, type, identity == IDENTITY_ALL_ONES ? -1 : identity == IDENTITY_ONE);
    Integer bits = (identity == IDENTITY_LOWEST ? integer_signed_minimum
                                                : integer_signed_maximum)(&builder->context->arena, lane->width);
    return build_constant(builder, attribute_splat(builder->context, type, bits));
}

/* The op, if the block only returns one op's result on its two arguments; else NULL. */
static const Operation *only_combiner(const Block *block) {
    const Operation *op = block ? block->first : NULL;
    if (!op || op->next != block->last || block->arguments.count != 2) return NULL;
    if (op->operand_count != 2 || op->result_count != 1 || block->last->operand_count != 1) return NULL;
    const Value *left = operand_of(op, 0), *right = operand_of(op, 1);
    bool takes_both = left != right && left->owner == block && right->owner == block;
    return takes_both && operand_of(block->last, 0) == result_of(op, 0) ? op : NULL;
}

static bool has_constants(const Type *type) {
    const Type *lane = type_lane(type);
    if (type_is_shaped(type) && (type->kind == TYPE_MEMREF || !type_has_static_shape(type))) return false;
    return (type_is_signless(lane) || type_is_index(lane) || type_is_float(lane)) && lane->width > 0;
}

static Value *infer_initial_value(Builder *builder, const Operation *reduce, uint32_t index, const Type *type) {
    const Operation *combiner = has_constants(type) ? only_combiner(body_of(reduce, index)) : NULL;
    for (size_t row = 0; combiner && row < COUNT_OF(monoids); row++)
        if (monoids[row].code == combiner->code) return build_identity(builder, monoids[row].identity, type);
    context_fail(builder->context, STATUS_INVALID, builder->location,
                 "this parallel loop has no initial values, and that of reduction #%u cannot be inferred: it is not "
                 "one add, multiply, and, or, xor, minimum or maximum of its two arguments; give them with init(...)",
                 index);
}

/* The first parallel loops had none. Today's syntax cannot leave them out. */
static void add_initial_values(Context *context, Operation *loop) {
    const Operation *reduce = terminator_of(loop, 0);
    const Attribute *sizes = property_of(loop, 0);
    uint32_t dimensions = loop->operand_count / 3;
    if (loop->operand_count % 3 || sizes != parallel_segment_sizes(context, dimensions, 0)) return;
    if (reduce->code != SCF_REDUCE || reduce->region_count != loop->result_count) return;
    context_note_older_spelling(context);
    Builder builder = {context, loop->block, loop, loop->location};
    ValueList initial = {0};
    for (uint32_t index = 0; index < loop->result_count; index++)
        list_push(&context->arena, &initial, infer_initial_value(&builder, reduce, index, result_type(loop, index)));
    operation_splice_group(context, loop, PARALLEL_INITIAL, (Range){0}, initial);
}

void upgrade_parallel(Context *context, Operation *loop) {
    if (loop->region_count != 1 || !body_of(loop, 0) || !terminator_of(loop, 0)) return;
    gather_reductions(context, body_of(loop, 0));
    if (loop->result_count) add_initial_values(context, loop);
}

/* The regions of the generic ops. The ops inside have not been verified yet, so nothing about them is assumed. */
#include "core/dialects/graphblas/hooks.h"
#include "core/ir/attributes.h"
#include "core/ir/syntax/printer.h"
#include "core/ir/verify/verifier.h"

/* A region that an op takes. `argument_counts` has bit n set if its block may have n arguments. */
typedef struct RegionRule {
    YieldKind kind;
    unsigned argument_counts;
    bool optional;
} RegionRule;

#define EXACTLY(count) (1u << (count))
#define UP_TO(count) ((2u << (count)) - 1)
#define SEMIRING                                                                                                       \
    {YIELD_ADD_IDENTITY, EXACTLY(0)}, {YIELD_ADD, EXACTLY(2)}, { YIELD_MULT, UP_TO(5) }
#define MONOID                                                                                                         \
    {YIELD_AGG_IDENTITY, EXACTLY(0)}, { YIELD_AGG, EXACTLY(2) }

enum { MAX_ROLES = 5 };

typedef struct GenericOperation {
    Opcode code;
    uint32_t least_regions;
    const char *too_few;
    RegionRule roles[MAX_ROLES + 1];
} GenericOperation;

static const GenericOperation generic_operations[] = {
    {GRAPHBLAS_APPLY_GENERIC, 1, "region: transform_out", {{YIELD_TRANSFORM_OUT, EXACTLY(1) | EXACTLY(3)}}},
    {GRAPHBLAS_SELECT_GENERIC, 1, "region: select_out", {{YIELD_SELECT_OUT, UP_TO(3)}}},
    {GRAPHBLAS_REDUCE_TO_VECTOR_GENERIC, 2, "regions: agg_identity, agg", {MONOID}},
    {GRAPHBLAS_REDUCE_TO_SCALAR_GENERIC, 2, "regions: agg_identity, agg", {MONOID}},
    {GRAPHBLAS_MATRIX_MULTIPLY_GENERIC,
     3,
     "regions: add_identity, add, mult",
     {SEMIRING, {YIELD_TRANSFORM_OUT, EXACTLY(1), .optional = true}}},
    {GRAPHBLAS_MULTIPLY_REDUCE_GENERIC, 4, "regions: add_identity, add, mult, agg", {SEMIRING, MONOID}},
    {GRAPHBLAS_UNION_GENERIC, 1, "region: mult", {{YIELD_MULT, EXACTLY(2) | EXACTLY(4)}}},
    {GRAPHBLAS_INTERSECT_GENERIC, 1, "region: mult", {{YIELD_MULT, EXACTLY(2) | EXACTLY(4)}}},
    {GRAPHBLAS_UPDATE_GENERIC, 1, "region: accumulate", {{YIELD_ACCUMULATE, EXACTLY(2) | EXACTLY(4)}}},
};

static const GenericOperation *generic_operation(const Operation *op) {
    const GenericOperation *row = generic_operations;
    while (row->code != op->code) row++;
    return row;
}

void graphblas_verify_region_count(Context *context, const Operation *op) {
    const GenericOperation *row = generic_operation(op);
    if (op->region_count < row->least_regions)
        operation_plain_error(context, op, "Must have at least %u %s.", row->least_regions, row->too_few);
}

static YieldKind region_kind(Context *context, const Operation *op, const Region *region) {
    const Operation *yield = region->last ? region->last->last : NULL;
    const Attribute *kind = yield && yield->code == GRAPHBLAS_YIELD ? property_of(yield, 0) : NULL;
    if (!attribute_is(kind, ATTRIBUTE_INTEGER) || integer_unsigned_saturated(kind->bits) >= YIELD_KIND_COUNT)
        operation_plain_error(context, op, "extension blocks must have a graphblas.yield terminator");
    if (!region_has_one_block(region)) operation_plain_error(context, op, "each region must have exactly one block");
    return (YieldKind)integer_unsigned(kind->bits);
}

static void verify_body(Context *context, const Operation *op, const RegionRule *role, const Block *body) {
    const char *name = yield_kind_names[role->kind];
    RoleSignature signature = graphblas_signature(context, op, role->kind);
    uint32_t count = body->arguments.count;
    if (count >= 32 || !(role->argument_counts >> count & 1))
        operation_plain_error(context, op, "extension block %s cannot take %u argument%s", name, count,
                              count == 1 ? "" : "s");
    for (uint32_t index = 0; index < count; index++) {
        const Type *wanted = index < signature.values ? signature.element : type_index(context);
        if (argument_of(body, index)->type != wanted)
            operation_plain_error(context, op, "argument #%u of extension block %s must be '%s', but got '%s'", index,
                                  name, type_string(context, wanted),
                                  type_string(context, argument_of(body, index)->type));
    }
    if (body->last->operand_count != 1 || graphblas_yielded(body)->type != signature.result)
        operation_plain_error(context, op, "extension block %s must yield one value of type '%s'", name,
                              type_string(context, signature.result));
}

void graphblas_verify_regions(Context *context, const Operation *op) {
    graphblas_verify_region_count(context, op);
    const RegionRule *roles = generic_operation(op)->roles;
    const Block *bodies[MAX_ROLES] = {0};
    for (uint32_t index = 0; index < op->region_count; index++) {
        YieldKind kind = region_kind(context, op, region_of(op, index));
        const RegionRule *role = roles;
        while (role->argument_counts && role->kind != kind) role++;
        if (!role->argument_counts)
            operation_plain_error(context, op, "extension block %s not allowed for this op", yield_kind_names[kind]);
        if (bodies[role - roles])
            operation_plain_error(context, op, "extension block %s given more than once", yield_kind_names[kind]);
        bodies[role - roles] = body_of(op, index);
    }
    for (const RegionRule *role = roles; role->argument_counts; role++) {
        if (bodies[role - roles])
            verify_body(context, op, role, bodies[role - roles]);
        else if (!role->optional)
            operation_plain_error(context, op, "required extension block %s not found", yield_kind_names[role->kind]);
    }
}

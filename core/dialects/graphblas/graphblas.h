/* The graphblas dialect: its ops, and what they hold. docs/reference/graphblas.md describes it. */
#pragma once

#include "core/dialects/registry.h"
#include "core/ir/operation.h"

enum {
    GRAPHBLAS_BEFORE_FIRST = DIALECT_GRAPHBLAS * OPCODES_PER_DIALECT,
#define OP OP_AS_OPCODE
#include "core/dialects/graphblas/graphblas.def"
#undef OP
};

extern const Dialect graphblas_dialect;

/* The role of a region, in the order of the `kind` property. */
typedef enum YieldKind {
    YIELD_TRANSFORM_IN_A,
    YIELD_TRANSFORM_IN_B,
    YIELD_TRANSFORM_OUT,
    YIELD_SELECT_IN_A,
    YIELD_SELECT_IN_B,
    YIELD_SELECT_OUT,
    YIELD_ADD_IDENTITY,
    YIELD_ADD,
    YIELD_MULT,
    YIELD_AGG_IDENTITY,
    YIELD_AGG,
    YIELD_ACCUMULATE,
    YIELD_KIND_COUNT,
} YieldKind;
/* Ends in NULL. */
extern const char *const yield_kind_names[];

/* The accessors take verified ops, named or generic. */

/* The block of the region that yields `kind`; NULL if there is none, as in every named op. */
Block *graphblas_body(const Operation *op, YieldKind kind);
static inline Value *graphblas_yielded(const Block *body) { return operand_of(body->last, 0); }
/* The first tensor operand, which an `apply` may have second. */
Value *graphblas_input(const Operation *op);
/* Each is NULL if the op has none. The thunk is that of a named `apply` or `select`. */
Value *graphblas_thunk(const Operation *op);
Value *graphblas_mask(const Operation *op);
/* "mask_complement", "in_place" or "replace"; false when left out. */
bool graphblas_flag(const Operation *op, const char *name);
/* Of a reduction to a vector: 1 gives an entry for each row, 0 for each column. */
int64_t graphblas_axis(const Operation *op);
/* Whether the result is the input itself and not a copy. */
bool graphblas_returns_input(const Operation *op);
/* The name that a named op holds for that role: for a semiring, its part. Empty if there is none. */
Text graphblas_operator_name(const Operation *op, YieldKind kind);

/* What the region of that role takes and yields. */
typedef struct RoleSignature {
    uint32_t values; /* how many elements come before the coordinates */
    const Type *element, *result;
} RoleSignature;
RoleSignature graphblas_signature(Context *context, const Operation *op, YieldKind kind);

/* The layouts of sparse tensors. */

/* Whether a verified operand is a CSC matrix. */
bool graphblas_is_by_columns(const Type *type);
/* The same matrix type as CSC or CSR. */
const Type *graphblas_with_layout(Context *context, const Type *type, bool by_columns);
/* The encoding of a sparse tensor of rank 3 or more: every level is compressed. */
const Attribute *graphblas_list_encoding(Context *context, uint32_t rank);
/* With dynamic extents and 64-bit pointers and indices: a vector, or a CSR or CSC matrix. */
const Type *graphblas_tensor_type(Context *context, uint32_t rank, const Type *element, bool by_columns);

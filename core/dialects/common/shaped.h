/* What the tensor, memref and sparse_tensor dialects share. */
#pragma once

#include "core/ir/attributes.h"
#include "core/ir/builder.h"

#define WRITTEN_AS_RANKED_TENSOR .written = {type_is_ranked_tensor, "builtin.tensor"}
extern const TypeConstraint ranked_tensor_constraint;
/* For `derive`: the element of a shaped type. */
const Type *derive_element(Context *context, const Type *source);

/* The ops below that make a tensor or memref take an operand for each `?` of its shape, before any others. */

/* The operand that gives the extent of `dimension`, which is `?`. */
static inline Value *dynamic_extent_of(const Operation *maker, uint32_t dimension) {
    return operand_of(maker, type_dynamic_extent_count(result_type(maker, 0), dimension));
}
/* The result's type with the extents that are constants, and not negative, written in; NULL if there are none.
 * `remaining` gets the operands for the other extents. */
const Type *type_with_constant_extents(Context *context, const Operation *maker, ValueList *remaining);

/* Of a `dim` op: whether its index is a constant that the source's rank has. */
bool dim_has_known_dimension(const Operation *op, uint32_t *dimension);
/* For rows: whether the types and constants show that the op cannot fail. An access ends in a tensor and indices. */
bool dim_is_speculatable(const Operation *op);
bool cast_is_speculatable(const Operation *op);
bool maker_is_speculatable(const Operation *op);
bool access_is_speculatable(const Operation *op);
/* Folds a `dim` op whose extent is in its source's type. */
FoldOutcome fold_static_dim(Fold *fold, uint32_t dimension);

/* Checks that an index for each dimension follows operand `container`; the error starts with `fault`. */
void verify_indices_after(Context *context, const Operation *op, uint32_t container, const char *fault);
_Noreturn void refuse_cast(Context *context, const Operation *op);
/* Whether `vague` is `precise`, or has forgotten it. */
static inline bool extent_refines(int64_t precise, int64_t vague) { return precise == vague || vague == DYNAMIC; }
/* Whether both are ranked, and each extent of `precise` refines that of `vague`. */
bool shape_refines(const Type *precise, const Type *vague);

/* For rows. */
#define INDICES(name)                                                                                                  \
    { name, &index_constraint, ARITY_VARIADIC }
#define ELEMENT_OF(container, wording) .type_from = container, .derive = derive_element, .rule = wording
#define NAMED_RESULT(...) .results = VALUE_GROUPS({__VA_ARGS__}), .name_result = name_result_by_group

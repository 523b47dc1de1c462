/* Builds the module that an expression stands for. docs/reference/expressions.md describes the language.
 *
 *   text -> syntax -> terms, which have shapes and labels -> a graph of nodes -> graphblas ops */
#pragma once

#include "core/frontend/language.h"
#include "core/ir/operation.h"
#include "core/sparse/tensor.h"

#define EXPRESSION_ENTRY "evaluate"
/* What a fused module is meant to go through. */
#define EXPRESSION_PASSES "graphblas-by-rows,graphblas-fuse"

typedef struct ExpressionOperand {
    Text name;
    Text number; /* if its data is set, the operand is this constant, and nothing below counts */
    ValueType type;
    Shape shape; /* as it is stored */
    bool is_dense;
    bool is_transposed;     /* the operand is the transpose of what is stored; with no `tensor`, a sparse one is CSC */
    bool has_unknown_sizes; /* only the order of `shape` counts. It holds for all operands or for none */
    const Tensor *tensor;   /* optional: gives labels, lists of indices and estimates */
} ExpressionOperand;

/* An argument of the function: an operand, or else a long list of indices. */
typedef struct ExpressionArgument {
    const ExpressionOperand *operand;
    Tensor *list;
} ExpressionArgument;

typedef struct Expression {
    Text text;
    const ExpressionOperand *operands;
    size_t operand_count;
    bool is_unfused;   /* every part is computed as written, and held whole */
    bool is_quiet;     /* no remarks */
    bool has_all_data; /* the module will run on these very tensors, so unused operands are left out and long lists put
                          in */
    bool wants_estimate;
    uint64_t small_entries; /* for tests: a part with more entries counts as large; 0 for the default */

    /* Set by expression_build, and as lasting as the context. */
    Operation *module;
    LIST_OF(ExpressionArgument) arguments;
    Shape shape; /* of the result, as are the next four */
    ValueType type;
    bool is_dense;
    const Labels *labels[MAX_ORDER]; /* NULL for a bare axis */
    double entries;
    double products; /* this and `entries` only if it `wants_estimate` */
    LIST_OF(Labels *) made_labels;
} Expression;

/* Sets the context's source, and fails by escaping. Call expression_release in either case, before the context ends. */
void expression_build(Context *context, Expression *expression);
void expression_release(Expression *expression);

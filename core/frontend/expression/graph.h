/* What an expression computes, as a graph of a few kinds of node, each with its type and shape.
 *
 * Equal nodes are one pointer. The constructors take inputs that fit each other; terms.h checks that. In a graph that
 * is fused they also move slices and transposes towards the operands. All fail by escaping. */
#pragma once

#include "core/dialects/graphblas/arrays.h"
#include "core/frontend/expression.h"
#include "core/frontend/expression/functions_of_values.h"
#include "core/sparse/memo.h"

/* A size past MAX_EXTENT stands for one that is known only when the program runs: see unknown_size. It is not 1. */
static inline bool size_is_known(uint64_t size) { return size <= MAX_EXTENT; }
static inline uint64_t unknown_size(size_t operand, int axis) {
    return MAX_EXTENT + 1 + operand * MAX_ORDER + (size_t)axis;
}
static inline size_t operand_of_size(uint64_t size) { return (size - MAX_EXTENT - 1) / MAX_ORDER; }
static inline int axis_of_size(uint64_t size) { return (int)((size - MAX_EXTENT - 1) % MAX_ORDER); }
static inline bool sizes_agree(uint64_t left, uint64_t right) {
    return left == right || (!size_is_known(left) && !size_is_known(right));
}

typedef enum NodeKind {
    NODE_OPERAND,   /* as it is stored */
    NODE_CONSTANT,  /* `value` */
    NODE_SIZE,      /* the unknown size `start`, as a number */
    NODE_ARRAY,     /* a dense vector of `values` */
    NODE_POSITION,  /* a matrix of one row or column: the position along `axis`, plus `start` */
    NODE_MAP,       /* `function` of its inputs' elements; each input is a number, or has its order and is broadcast */
    NODE_FILTER,    /* the same, but the function is a test, and where it holds the first input is kept */
    NODE_VIEW,      /* axis i is the input's axis from[i], or a new one of size 1; the input's others have size 1 */
    NODE_RESHAPE,   /* the same elements in the same order */
    NODE_SLICE,     /* along `axis`, position p is the input's start + p * step, or the one that a second input lists */
    NODE_PRODUCT,   /* of two matrices, over the semiring `text` */
    NODE_REDUCE,    /* the entries of a matrix along `axis`, or ALL_AXES of a vector too, by the aggregator `text` */
    NODE_TOP,       /* the `start` largest entries along the last axis */
    NODE_DIAGONAL,  /* the matrix with a vector on its diagonal */
    NODE_EINSUM,    /* with the subscripts `text` */
    NODE_ALGORITHM, /* named `text`, on a graph and some numbers */
} NodeKind;

/* Rewriting and emitting recurse through at most this many nodes, which keeps them within a megabyte of stack. */
enum { MAX_RECURSION = 200 };

enum { ALL_AXES = -1, NEW_AXIS = -1, MAX_INPUTS = GRAPHBLAS_MAX_FACTORS };

/* For the subscripts of an einsum that was not written. */
#define AXIS_LETTERS "ijklmnopqrstuvwx"

typedef struct Node {
    NodeKind kind;
    ValueType type;
    Shape shape;
    bool is_dense; /* a number is dense too. A sparse node has no entry where it is 0 */
    bool is_weak;  /* as for Python's numbers, its type gives way to another's of the same kind */
    bool is_truth; /* 0 or 1 */
    uint32_t input_count;
    struct Node *inputs[MAX_INPUTS];

    ValueFunction function;
    ValueType domain;  /* what the function's inputs are converted to */
    unsigned needs;    /* a bit for each sparse input whose absent entries are absent here too */
    bool checks_zeros; /* whether the function keeps 0 depends on a number that is known only when it runs */
    int axis;
    int8_t from[MAX_ORDER];
    int64_t start, step;
    bool has_gaps; /* some positions of a slice are none of its input's, and empty */
    Element value;
    const void *values;
    const char *text;
    const ExpressionOperand *operand;

    /* The rest follows from the above, or is worked out later. */
    Location location;
    uint32_t depth;
    bool has_product; /* itself, or behind maps, filters and tops */
    bool needs_rows;  /* that product can only be computed by rows */
    bool is_free;     /* it reads no tensor */
    struct Node *rewritten;
    uint32_t uses;
    struct NodeEstimate *estimate;
    struct NodeValues *emitted;
} Node;

typedef struct SizeCheck {
    uint64_t left, right;
    Location location;
} SizeCheck;

typedef struct ExpressionGraph {
    Context *context;
    Expression *expression;
    Location location; /* of what is being built */
    Table nodes;
    LIST_OF(SizeCheck) size_checks; /* unknown sizes that must agree */
} ExpressionGraph;

#define GRAPH_FAIL(graph, ...) context_fail((graph)->context, STATUS_INVALID, (graph)->location, __VA_ARGS__)

static inline bool node_is_number(const Node *node) { return node->shape.order == 0; }
/* Whether the input of a map has its shape, with nothing to broadcast. */
bool node_covers(const Node *input, const Node *map);
/* Whether a view leaves the elements in their order. */
bool view_keeps_order(const Node *view);

/* The one node that equals the draft. */
Node *node_intern(ExpressionGraph *graph, const Node *draft);

/* The same for a map or a filter. */
Node *node_intern_map(ExpressionGraph *graph, const Node *draft);

ValueRange operand_range(ExpressionGraph *graph, const Tensor *tensor);
/* Whether it is an operand of booleans, or part of one. They are stored as i8. */
bool node_holds_booleans(ExpressionGraph *graph, const Node *node);
Node *node_operand(ExpressionGraph *graph, const ExpressionOperand *operand);
Node *node_constant(ExpressionGraph *graph, Number number);
Node *node_integer(ExpressionGraph *graph, int64_t number);
Node *node_size(ExpressionGraph *graph, uint64_t size);
Node *node_array(ExpressionGraph *graph, ValueType type, const void *values, uint64_t count);

Node *node_view(ExpressionGraph *graph, Node *input, int order, const int8_t *from);
Node *node_transpose(ExpressionGraph *graph, Node *input);
Node *node_reshape(ExpressionGraph *graph, Node *input, const Shape *shape);

typedef struct Selection {
    uint64_t count;
    int64_t start, step;
    const int64_t *list; /* instead of those two */
    bool has_gaps;
} Selection;
Node *node_slice(ExpressionGraph *graph, Node *input, int axis, Selection selection);

/* Vectors are taken as in numpy. */
Node *node_product(ExpressionGraph *graph, Node *left, Node *right, const char *semiring);
/* Over the axes whose bits are set. The result is a number, or else sparse. */
Node *node_reduce(ExpressionGraph *graph, Node *input, unsigned axes, const char *aggregator);
/* Of a matrix whose sizes agree; dense. */
Node *node_diagonal_of(ExpressionGraph *graph, Node *matrix);
Node *node_diagonal_matrix(ExpressionGraph *graph, Node *vector);

/* maps.c. The inputs' shapes must broadcast. What would fill a sparse tensor is refused. */

Node *node_map(ExpressionGraph *graph, ValueFunction function, Node *first, Node *second, Node *third);
static inline Node *node_unary(ExpressionGraph *graph, ValueFunction function, Node *input) {
    return node_map(graph, function, input, NULL, NULL);
}
static inline Node *node_binary(ExpressionGraph *graph, ValueFunction function, Node *left, Node *right) {
    return node_map(graph, function, left, right, NULL);
}
Node *node_filter(ExpressionGraph *graph, ValueFunction test, Node *input, Node *other);
/* The function of each entry that is not 0. */
Node *node_apply(ExpressionGraph *graph, ValueFunction function, Node *input);
Node *node_cast(ExpressionGraph *graph, Node *input, ValueType type);
Node *node_dense(ExpressionGraph *graph, Node *input);
Node *node_sparse(ExpressionGraph *graph, Node *input);
/* A node with entries in the same places, and less to compute. */
Node *node_structure(Node *input);
/* The type in which the nodes are computed together. */
ValueType nodes_promote(Node *const *nodes, uint32_t count);

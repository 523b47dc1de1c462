/* What a part of an expression stands for: a tensor with its axes' labels, a number, a string and so on. This is where
 * shapes are checked and labels are joined. All fail by escaping, at the graph's location. */
#pragma once

#include "core/frontend/expression/graph.h"

typedef struct TermAxis {
    uint64_t size;
    const Labels *labels; /* NULL for a bare axis */
    bool is_inferred;     /* a file left the size unstated, so it may grow */
} TermAxis;

typedef enum TermKind {
    TERM_TENSOR,
    TERM_NUMBER,
    TERM_STRING,
    TERM_NOTHING,
    TERM_ELLIPSIS,
    TERM_SLICE,
    TERM_LIST,
    TERM_TUPLE
} TermKind;

typedef struct ExpressionTerm {
    TermKind kind;
    Location location;
    Node *node;
    TermAxis *axes;
    Number number;
    bool is_truth;
    Text text;
    LIST_OF(struct ExpressionTerm *) items;
} ExpressionTerm;

static inline int term_order(const ExpressionTerm *tensor) { return tensor->node->shape.order; }
#define TERM_FAIL(graph, term, ...) context_fail((graph)->context, STATUS_INVALID, (term)->location, __VA_ARGS__)

ExpressionTerm *term_create(ExpressionGraph *graph, TermKind kind);
ExpressionTerm *term_of_number(ExpressionGraph *graph, Number number);
/* The axes are copied, and given the node's sizes. They may be NULL. */
ExpressionTerm *term_of_node(ExpressionGraph *graph, Node *node, const TermAxis *axes);
ExpressionTerm *term_of_operand(ExpressionGraph *graph, const ExpressionOperand *operand);

/* Each refuses a term of another kind. A number and a list of numbers are tensors too. */
ExpressionTerm *term_tensor(ExpressionGraph *graph, ExpressionTerm *term);
int64_t term_integer(ExpressionGraph *graph, const ExpressionTerm *term, const char *what);
Text term_string(ExpressionGraph *graph, const ExpressionTerm *term, const char *what);
/* Of a tensor, such as "23 x 17". */
const char *term_shape_text(ExpressionGraph *graph, const ExpressionTerm *tensor);

/* Labels that last as long as the expression, for a function of labels.h to fill. */
Labels *labels_for_expression(ExpressionGraph *graph);
void graph_check(ExpressionGraph *graph, Status status);

static inline bool axis_is_broadcast(TermAxis axis) { return axis.size == 1 && !axis.labels && !axis.is_inferred; }
/* Makes `joint` an axis that both fit on; false if their sizes differ. Labelled against bare is refused. */
bool axes_join(ExpressionGraph *graph, TermAxis *joint, TermAxis other);
/* Moves an axis onto one that it was joined into. */
ExpressionTerm *term_conform(ExpressionGraph *graph, ExpressionTerm *tensor, int axis, TermAxis joint);
/* Joins a matrix's rows with its columns. Unless it must be square, only if both have labels. */
ExpressionTerm *term_square(ExpressionGraph *graph, ExpressionTerm *matrix, bool must_be_square, const char *what);

ExpressionTerm *term_view(ExpressionGraph *graph, ExpressionTerm *tensor, int order, const int8_t *from);
ExpressionTerm *term_transpose(ExpressionGraph *graph, ExpressionTerm *tensor);
/* Of one to three terms, broadcast. */
ExpressionTerm *term_map(ExpressionGraph *graph, ValueFunction function, ExpressionTerm *first, ExpressionTerm *second,
                         ExpressionTerm *third);
ExpressionTerm *term_filter(ExpressionGraph *graph, ValueFunction test, ExpressionTerm *tensor, ExpressionTerm *other);
/* Plus-times if `semiring` is NULL. */
ExpressionTerm *term_product(ExpressionGraph *graph, ExpressionTerm *left, ExpressionTerm *right, const char *semiring);

/* indices.c */
ExpressionTerm *term_index(ExpressionGraph *graph, ExpressionTerm *tensor, ExpressionTerm *const *indices,
                           uint32_t count);
/* Of a whole number, which may count from the end, or a label. */
int64_t term_position(ExpressionGraph *graph, const ExpressionTerm *index, TermAxis axis);

/* einsum.c */
ExpressionTerm *term_einsum(ExpressionGraph *graph, const ExpressionTerm *subscripts, ExpressionTerm **operands,
                            uint32_t count);

/* functions.c. The arguments that `call` names have a text. */
ExpressionTerm *term_call(ExpressionGraph *graph, const Syntax *call, ExpressionTerm **arguments);
/* Refuses a call of any other name, suggesting the nearest. */
void function_require(ExpressionGraph *graph, Text name);
bool function_exists(Text name);

/* interpret.c */
ExpressionTerm *term_of_program(ExpressionGraph *graph, const Syntax *program);

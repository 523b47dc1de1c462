/* What is done to values: the dialect's named operators, and custom ones. All work on batches. */
#pragma once

#include "core/sparse/value.h"
#include "core/support/task.h"

typedef enum OperatorTrait {
    OPERATOR_ON_INTEGERS = 1 << VALUE_KIND_INTEGER,
    OPERATOR_ON_FLOATS = 1 << VALUE_KIND_FLOAT,
    OPERATOR_ON_COMPLEX = 1 << VALUE_KIND_COMPLEX,
    OPERATOR_ON_REALS = OPERATOR_ON_INTEGERS | OPERATOR_ON_FLOATS,
    OPERATOR_ON_FRACTIONS = OPERATOR_ON_FLOATS | OPERATOR_ON_COMPLEX,
    OPERATOR_ON_ALL = OPERATOR_ON_REALS | OPERATOR_ON_COMPLEX,
    OPERATOR_IS_BINARY = 1 << 3,
    OPERATOR_IS_MONOID = 1 << 4,
    OPERATOR_GIVES_TRUTH = 1 << 5,      /* 0 or 1 in i8 */
    OPERATOR_GIVES_COORDINATE = 1 << 6, /* in i64 */
    OPERATOR_READS_ROW = 1 << 7,
    OPERATOR_READS_COLUMN = 1 << 8,
    OPERATOR_READS_MIDDLE = 1 << 9, /* the k of a product */
} OperatorTrait;

#define OPERATOR(kind, name, traits) OPERATOR_##kind,
typedef enum OperatorKind {
#include "core/sparse/operator.def"
    OPERATOR_CUSTOM,
} OperatorKind;
#undef OPERATOR

typedef struct OperatorInfo {
    const char *name;
    unsigned traits;
} OperatorInfo;
extern const OperatorInfo operator_table[OPERATOR_CUSTOM];

bool operator_kind_from_name(Text name, OperatorKind *kind);
static inline bool operator_takes(OperatorKind kind, ValueType type) {
    return type != VALUE_U64 && (operator_table[kind].traits & (1U << value_kind(type)));
}

/* Long enough to hide an interpreter's dispatch, short enough for its registers to stay in the first-level cache. */
enum { BATCH_SIZE = 256 };

/* Arrays of `count`. `result` may be `left` or `right` itself if their types have one size; else none overlap. */
typedef struct Batch {
    size_t count;
    const void *left, *right;                 /* a unary operator has only `left`; a fold has its accumulator there */
    const uint64_t *rows, *columns, *middles; /* logical coordinates; set only if the operator reads them */
    void *result;
} Batch;

/* Why an operator failed; NULL if it did not. Only the operator that gave it can read it. */
typedef const void *Fault;

/* Called from many threads at once, each with scratch memory of its own. */
typedef struct CustomOperator {
    const void *program;
    unsigned traits; /* the OPERATOR_READS_ flags */
    size_t scratch_size;
    /* Optional; once for each scratch, which starts zeroed and is aligned to 16. The place to spread constants. */
    void (*prepare)(const void *program, void *scratch);
    /* 1 <= count <= BATCH_SIZE. */
    Fault (*evaluate)(const void *program, void *scratch, const Batch *batch);
    /* Adds the error, outside any parallel region. The fault must not point into scratch. */
    Status (*report)(const void *program, Task *task, Fault fault);
    bool is_serial; /* has effects, such as drawing random numbers: its chain runs on one thread, in order */
} CustomOperator;

/* Makes a known binary operator unary: the batch's `left` becomes its other operand. */
typedef enum ThunkSide { THUNK_NONE, THUNK_LEFT, THUNK_RIGHT } ThunkSide;

typedef struct Operator {
    OperatorKind kind;
    ValueType type;        /* of the operands */
    ValueType result_type; /* a known operator's own result is cast to it */
    ThunkSide thunk_side;
    Element thunk;
    CustomOperator custom; /* for OPERATOR_CUSTOM */
    Place place;           /* where a known operator's fault is reported */
    bool is_checked;       /* a known operator faults where its integer result would wrap */
} Operator;

/* With the operator's own result type. Needs operator_takes(kind, type). */
Operator operator_known(OperatorKind kind, ValueType type);
static inline unsigned operator_traits(const Operator *op) {
    return op->kind == OPERATOR_CUSTOM ? op->custom.traits : operator_table[op->kind].traits;
}
static inline bool operator_reads_coordinates(const Operator *op) {
    return operator_traits(op) & (OPERATOR_READS_ROW | OPERATOR_READS_COLUMN | OPERATOR_READS_MIDDLE);
}
bool operator_may_fail(const Operator *op);

/* The fault of a checked operator, which is also its message. */
extern const char integer_overflow[];
/* What to tell this task's user of why an operator failed. */
static inline const char *reason_for_user(const Task *task, const char *reason) {
    return reason == integer_overflow && task->overflow_message ? task->overflow_message : reason;
}

/* One thread's use of an operator. All zeros is safe to free. */
typedef struct Evaluator {
    const Operator *op;
    void *scratch;
    bool use_avx2;
    Fault fault; /* the first */
} Evaluator;

/* False if memory was refused. Safe in a parallel region. */
bool evaluator_start(Evaluator *evaluator, Budget *budget, const Operator *op);
void evaluator_free(Evaluator *evaluator);
/* A batch of any length. False on a fault, which is kept in the evaluator. */
bool evaluator_run(Evaluator *evaluator, const Batch *batch);
Status operator_report(Task *task, const Operator *op, Fault fault);

/* A left fold: accumulator = combine(accumulator, value), from `identity`. `combine` is any binary operator that reads
 * no coordinates and keeps its type. */
typedef struct Monoid {
    Operator combine;
    Element identity;
} Monoid;

/* With the true identity: infinite for min and max of floats, and NaN for fmin and fmax. Needs OPERATOR_IS_MONOID. */
Monoid monoid_known(OperatorKind kind, ValueType type);
/* Whether it is what monoid_known gives. Only those reduce a matrix row by row; any other folds serially. */
bool monoid_is_known(const Monoid *monoid);

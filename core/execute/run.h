/* Text and matrices in, results out: what /run, /multiply and `sinter-opt --run` share. */
#pragma once

#include "core/ir/context.h"
#include "core/sparse/chain.h"

#define DEFAULT_RUN_PASSES "graphblas-structuralize,graphblas-optimize,graphblas-fuse"
enum { DEFAULT_MAX_OUTPUT = 16 << 20 };

/* A matrix, or else a scalar as text: `3`, `-2.5`, `inf`, `true`. The parameter's type says what it becomes: a matrix
 * is converted to its element type and layout, a single row or column serves as a vector, and a number seeds the
 * generator behind a pointer. The matrix is never changed, and is copied only when it is converted or written to. */
typedef struct RunArgument {
    const Matrix *matrix;
    Text text;
    const char *type_advice; /* for a matrix whose values do not fit: what goes before the name of a type that does */
} RunArgument;

typedef struct RunRequest {
    Source program;
    Text entry;  /* empty for `main`, or else the only public function */
    Text passes; /* DEFAULT_RUN_PASSES if its data is NULL */
    const RunArgument *arguments;
    size_t argument_count;
    size_t max_output; /* printing more bytes than this is STATUS_TOO_LARGE; 0 for DEFAULT_MAX_OUTPUT */
} RunRequest;

typedef enum RunValueKind { RUN_VALUE_SCALAR, RUN_VALUE_VECTOR, RUN_VALUE_MATRIX } RunValueKind;

typedef struct RunValue {
    RunValueKind kind;
    ValueType type;
    Element scalar;
    bool is_boolean; /* an i1, held as an i8 */
    /* By rows, whatever its layout in the program; a vector is 1 x n; a dense tensor stores every element. It may
     * borrow arrays from the arguments or from an earlier result. */
    Matrix matrix;
} RunValue;

/* Remarks, such as why a chain was not fused, are among the task's diagnostics. */
typedef struct RunResult {
    RunValue *values;
    size_t value_count;
    Buffer output; /* what the program printed, also on failure */
    double optimize_seconds, compute_seconds;
} RunResult;

/* Free the result whatever the status, and before the arguments. */
Status run_program(Task *task, const RunRequest *request, RunResult *result);
void run_result_free(RunResult *result);

/* The parameters of /multiply. Texts are as the user gave them, and empty for their defaults. */
typedef struct MultiplyRequest {
    const Matrix *left, *right; /* borrowed, and may be the same */
    const Matrix *mask;         /* or NULL */
    Text semiring, then, type, overflow;
    bool transpose_left, transpose_right, mask_complement;
} MultiplyRequest;

/* Is offered the chain that gives a matrix result, just before it would run. It may run the chain itself, as often as
 * it likes (chain_estimate, chain_write), and then sets `taken`. A reduction is never offered. */
typedef struct ChainConsumer {
    Status (*offer)(void *context, Task *task, const Chain *chain, bool *taken);
    void *context;
} ChainConsumer;

/* Gives one value, or none if `consumer`, which may be NULL, took the chain. optimize_seconds is set before that. */
Status run_multiply(Task *task, const MultiplyRequest *request, const ChainConsumer *consumer, RunResult *result);

typedef struct MultiplyExplanation {
    Buffer before, after; /* the IR, before and after the passes */
    RunValueKind kind;
    ValueType type; /* of the result */
    uint64_t rows, columns;
    uint64_t products;
    uint64_t estimated_entries, estimated_bytes; /* of the result */
    double optimize_seconds;
} MultiplyExplanation;

/* Computes nothing. Free the explanation whatever the status. */
Status explain_multiply(Task *task, const MultiplyRequest *request, MultiplyExplanation *explanation);
void multiply_explanation_free(MultiplyExplanation *explanation);

/* OptimizeHooks.finish for `--run`: runs the function named by `entry`, a const Text *, and appends what it prints and
 * then each result on a line. */
void run_and_print(Context *context, Operation *module, Buffer *output, void *entry);

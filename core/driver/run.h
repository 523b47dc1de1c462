/* The job `run`: parses a program, optimizes it and calls one of its functions. */
#pragma once

#include "core/ir/context.h"
#include "core/sparse/chain.h"
#include "core/sparse/tensor.h"

#define DEFAULT_RUN_PASSES "graphblas-structuralize,graphblas-optimize,graphblas-fuse"
enum { DEFAULT_MAX_OUTPUT = 16 << 20 };

/* A matrix, or else a scalar as text: `3`, `-2.5`, `inf`, `true`. The parameter's type says what it becomes: a matrix
 * is converted to its element type and layout, a single row or column serves as a vector, and a number seeds the
 * generator behind a pointer. The matrix is never changed, and is copied only when it is converted or written to. */
typedef struct RunArgument {
    const Matrix *matrix;
    Text text;
    const char *type_advice; /* for a matrix whose values do not fit: what goes before the name of a type that does */
    const Tensor *tensor;    /* instead of `matrix`: one that is dense, or of order 3 or more */
} RunArgument;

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

typedef struct RunRequest {
    Source program;
    Text entry;  /* empty for `main`, or else the only public function */
    Text passes; /* DEFAULT_RUN_PASSES if its data is NULL */
    const RunArgument *arguments;
    size_t argument_count;
    size_t max_output; /* printing more bytes than this is STATUS_TOO_LARGE; 0 for DEFAULT_MAX_OUTPUT */
} RunRequest;

/* Free the result whatever the status, and before the arguments. */
Status run_program(Task *task, const RunRequest *request, RunResult *result);
void run_result_free(RunResult *result);

/* Borrows the tensor. Its labels are left behind, with a remark under `name`. */
Status run_argument_from_tensor(Task *task, Tensor *tensor, Text name, RunArgument *argument);
/* Borrows the matrix of a value that is no scalar. */
Tensor run_value_tensor(const RunValue *value);

/* For the other jobs that run a module. */
Status run_in_context(Task *task, void (*work)(Context *, void *), void *argument);
/* Verifies before and after, and fails by escaping. DEFAULT_RUN_PASSES if the text's data is NULL. */
void run_passes(Context *context, Operation *module, Text passes);

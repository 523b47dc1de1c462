/* The computational parameters of /multiply, and the graphblas function that they stand for. Value types go by their
 * names: "i8", "i32", "i64", "f32", "f64" and "c128", and for an operand as its file gave it also "u64". */
#pragma once

#include "core/dialects/graphblas/operators.h"

#define MULTIPLY_ENTRY "multiply"
#define DEFAULT_SEMIRING "plus_times"
enum { MAX_MULTIPLY_STEPS = 64 };

typedef enum ThenKind {
    THEN_APPLY,
    THEN_SELECT,
    THEN_TOP,
    THEN_REDUCE,
    THEN_REDUCE_ROWS,
    THEN_REDUCE_COLUMNS,
    THEN_KIND_COUNT,
} ThenKind;

/* A constant's kind is how it was written, as an operand's is its file's field: 2.0 is real. */
typedef struct ThenConstant {
    enum { CONSTANT_ABSENT, CONSTANT_INTEGER, CONSTANT_REAL, CONSTANT_COMPLEX } kind;
    int64_t integer;
    double real, imaginary;
} ThenConstant;

typedef struct ThenStep {
    ThenKind kind;
    NamedOperator named;
    ThenConstant constant;
} ThenStep;

/* Plain data, which borrows nothing. */
typedef struct MultiplyProgram {
    NamedOperator add, multiply;
    const char *type; /* NULL until it is given or chosen */
    bool transpose_a, transpose_b, has_mask, mask_complement;
    bool wraps; /* overflow=wrap; otherwise an integer result is exact or refused */
    /* A product of sparse operands with no labels that is well formed with each vector as n x 1 is a matrix, unless
     * this is set. Otherwise, the result has no axis for a vector, as in numpy. */
    bool gives_vectors;
    size_t step_count;
    ThenStep steps[MAX_MULTIPLY_STEPS];
} MultiplyProgram;

/* Each reads one parameter, and needs no operand. An empty text is the default. STATUS_MALFORMED names the wrong part
 * and lists the choices. */
Status multiply_program_set_semiring(Task *task, Text semiring, MultiplyProgram *program);
Status multiply_program_set_type(Task *task, Text name, MultiplyProgram *program);
Status multiply_program_set_steps(Task *task, Text then, MultiplyProgram *program);
/* One spelling for all the texts that give these steps. */
void multiply_program_format_steps(const MultiplyProgram *program, Buffer *output);

/* Sets `type`, unless the request gave it, from the types of the two operands; a pattern counts as "i64". */
void multiply_program_choose_type(MultiplyProgram *program, const char *a_type, const char *b_type);

/* How the operands lie in memory. The caller converts the values of `a` and `b` to the program's type. */
typedef struct MultiplyOperands {
    bool a_by_columns, b_by_columns, mask_by_columns;
    const char *mask_type;
    bool is_multiplied; /* the function takes the product itself, and has only the steps to do */
} MultiplyOperands;

/* A module of named ops with one function, MULTIPLY_ENTRY(a, b[, mask]), whose extents are dynamic. It gives a CSR
 * matrix, a vector or a scalar. Sets the context's source to the steps, so that a diagnostic points at its step.
 * Escapes with STATUS_INVALID if an operator or a constant does not suit the type. */
Operation *multiply_program_build(Context *context, const MultiplyProgram *program, const MultiplyOperands *operands);

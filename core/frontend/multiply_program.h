/* The computational parameters of /multiply, and the graphblas function that they stand for. Value types go by their
 * names: "i8", "i32", "i64", "f32", "f64" and "c128", and for an operand as its file gave it also "u64". */
#pragma once

#include "core/dialects/graphblas/operators.h"

#define MULTIPLY_ENTRY "multiply"
enum { MAX_MULTIPLY_STEPS = 64 };

/* As the request gave them; an empty text is the default. */
typedef struct MultiplyParameters {
    Text semiring, then, type, overflow;
    bool transpose_a, transpose_b, has_mask, mask_complement;
} MultiplyParameters;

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
    size_t step_count;
    ThenStep steps[MAX_MULTIPLY_STEPS];
} MultiplyProgram;

/* STATUS_MALFORMED names the wrong part and lists the choices. Needs no operand, so it can run before any is read. */
Status multiply_program_parse(Task *task, const MultiplyParameters *parameters, MultiplyProgram *program);
/* One spelling for all requests that mean the same, for the cache key. */
void multiply_program_normalize(const MultiplyProgram *program, Buffer *output);
/* Whether the result is one number and not a tensor. */
static inline bool multiply_program_gives_scalar(const MultiplyProgram *program) {
    return program->step_count && program->steps[program->step_count - 1].kind == THEN_REDUCE;
}

/* Sets `type`, unless the request gave it, from the types of the two operands; a pattern counts as "i64". */
void multiply_program_choose_type(MultiplyProgram *program, const char *a_type, const char *b_type);

/* How the operands lie in memory. The caller converts the values of `a` and `b` to the program's type. */
typedef struct MultiplyOperands {
    bool a_by_columns, b_by_columns, mask_by_columns;
    const char *mask_type;
} MultiplyOperands;

/* A module of named ops with one function, MULTIPLY_ENTRY(a, b[, mask]), whose extents are dynamic. It gives a CSR
 * matrix, a vector or a scalar. Sets the context's source to the steps, so that a diagnostic points at its step.
 * Escapes with STATUS_INVALID if an operator or a constant does not suit the type. */
Operation *multiply_program_build(Context *context, const MultiplyProgram *program, const MultiplyOperands *operands);

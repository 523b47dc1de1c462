/* The job `compile`, as far as it is ours: it gives the IR and the flags with which sinter-mlir does the rest. */
#pragma once

#include "core/driver/compile/flags.h"
#include "core/driver/parameters.h"

extern const Parameter compile_parameters[]; /* fills a CompileOptions */

#define COMPILED_LAYOUT_NAMES "csr", "csc", "vector", "dense", "dense_vector"

/* Texts are borrowed. */
typedef struct CompileOptions {
    Text passes; /* the default ones if its data is NULL */
    Text cpu, file_name, entry;
    uint8_t emit; /* of EMIT_NAMES */
    uint8_t uses_openmp;
} CompileOptions;

/* A name of an expression, with the values of its parameters. One that was not given is empty. */
typedef struct CompileOperand {
    Text name, type, layout, shape;
} CompileOperand;

typedef struct CompileJob {
    CompileOptions options;
    Text ir, expression; /* the data of just one is set */
    const CompileOperand *operands;
    size_t operand_count;
} CompileJob;

typedef struct CompileInput {
    Text name, text; /* the job's own IR, or `lowered` */
    Buffer flags;    /* each ends in a NUL */
    Buffer lowered;
    bool has_upstream_passes; /* the job's passes are among the flags */
} CompileInput;

/* Free the input whatever the status. */
Status compile_prepare(Task *task, const CompileJob *job, CompileInput *input);
void compile_input_free(CompileInput *input);

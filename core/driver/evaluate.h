/* The job `evaluate`. An expression is a small program: built from its text and its operands' shapes, optimized, and
 * run like any other. docs/reference/expressions.md describes the language. */
#pragma once

#include "core/driver/parameters.h"
#include "core/driver/run.h"
#include "core/frontend/language.h"

/* Fills an EvaluateOptions. Any other name that the language allows is an operand's. */
extern const Parameter evaluate_parameters[];

typedef struct EvaluateOptions {
    Text expression; /* an input, so the table does not fill it */
    bool is_unfused; /* every part is computed as written, and held whole */
} EvaluateOptions;

/* All of it is borrowed, and never written. One that the expression does not name is ignored. What its owner keeps
 * about a matrix is found through the budget's loans; see memo.h. */
typedef struct EvaluateOperand {
    Text name;
    const Tensor *tensor; /* NULL for a number */
    Text number;          /* as the language writes it: 3, -2.5, 1e-6, inf, 1+2j, True */
    bool is_transposed;   /* the operand is the transpose of this tensor of order 2: CSC, or Fortran's order */
} EvaluateOperand;

typedef struct EvaluateJob {
    EvaluateOptions options;
    const EvaluateOperand *operands;
    size_t operand_count;

    /* Optional, and as in a ResultReceiver: a sparse matrix that does not fit in memory is handed over
     * as the chain that makes it, with the labels of its two axes. The result then stays empty. */
    void *context;
    void (*restart)(void *context);
    Status (*take_chain)(void *context, const Chain *chain, const Labels *labels, const Diagnostic *remarks);

    /* Optional. Hears that the budget's `progress` will now measure the work from where the last stage ended up to this
     * share of the whole. */
    void (*begin_stage)(void *context, double end);
    uint64_t band_entries; /* for tests: about how many entries a part may hold at a time; 0 for the default */

    double optimize_seconds, compute_seconds; /* set by the run */
} EvaluateJob;

/* A number is a dense tensor of order 0, and a sparse result stores no zero. The result may borrow arrays and labels
 * from the operands: tensor_own copies just those. It is set only on success.
 *
 * An error in the text is placed in the file "expression". */
Status evaluate_run(Task *task, EvaluateJob *job, Tensor *result);

typedef struct EvaluateExplanation {
    Buffer before, after; /* the IR as written, and as it would run */
    Shape shape;          /* of the result, as are the next four */
    ValueType type;
    bool is_dense;
    uint64_t entries, bytes;            /* estimated, unless it is dense */
    uint64_t products;                  /* estimated, of all the products together */
    const char *method, *method_reason; /* as in an Estimate, if it has just one product; otherwise NULL */
} EvaluateExplanation;

/* Computes nothing. Free the explanation whatever the status. */
Status evaluate_explain(Task *task, EvaluateJob *job, EvaluateExplanation *explanation);
void evaluate_explanation_free(EvaluateExplanation *explanation);

/* False if the expression certainly does not use the operand, which then need not be read. */
bool evaluate_uses(const EvaluateJob *job, Text name);
/* The language's functions. NULL past the last. */
const FunctionDescription *evaluate_function_at(size_t index);

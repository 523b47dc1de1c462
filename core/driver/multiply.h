/* The job `multiply`. A product is a small program: built from its parameters, optimized, and run like any other. */
#pragma once

#include "core/driver/run.h"
#include "core/frontend/multiply_program.h"

/* Of a product of matrices: 2 for a matrix, 1 for a vector and 0 for a number. */
int multiply_result_order(const MultiplyProgram *program);

enum { OPERAND_A, OPERAND_B, OPERAND_MASK, MULTIPLY_OPERAND_COUNT };
extern const char *const multiply_operand_names[MULTIPLY_OPERAND_COUNT];

typedef struct MultiplyJob {
    MultiplyProgram program;
    Tensor views[MULTIPLY_OPERAND_COUNT];     /* the caller's arrays, as matrices whose sizes fit each other */
    Tensor *operands[MULTIPLY_OPERAND_COUNT]; /* into `views`; two may be one, and the mask may be NULL */
    bool lacks_axis[2]; /* the result's rows, or columns: there a vector was made a row, or a column */
    Labels labels[2];   /* of the product's rows and columns */
    bool gives_dense;
    double optimize_seconds, compute_seconds; /* so far */
} MultiplyJob;

/* Borrows the tensors, and never changes them. `b` is `a` if it is NULL. A size that a file left unstated grows to fit
 * the other operands, with a remark, and labelled axes are joined. End the job whatever the status. */
Status multiply_begin(Task *task, const MultiplyProgram *program, const Tensor *const *tensors, MultiplyJob *job);
void multiply_end(MultiplyJob *job);

/* Where a result goes. */
typedef struct ResultReceiver {
    void *context;
    /* A number is a dense tensor of order 0. The result may borrow from the job and its operands, and is freed
     * afterwards. */
    Status (*take_result)(void *context, Tensor *result);
    /* Unless `take_chain` is NULL: if a sparse matrix result does not fit in memory, `restart` is called, and
     * `take_chain` is then given the chain that makes it, to run as often as it likes. The task's earlier diagnostics
     * are out of its sight, so `remarks` has them. */
    void (*restart)(void *context);
    Status (*take_chain)(void *context, const Chain *chain, const Diagnostic *remarks);
} ResultReceiver;

Status multiply_run(Task *task, MultiplyJob *job, const ResultReceiver *receiver);

typedef struct MultiplyExplanation {
    Buffer before, after; /* the IR, before and after the passes */
    Shape shape;          /* of the result, as are the type and the estimated entries and bytes */
    ValueType type;
    Estimate estimate;
} MultiplyExplanation;

/* Computes nothing. Free the explanation whatever the status. */
Status multiply_explain(Task *task, MultiplyJob *job, MultiplyExplanation *explanation);
void multiply_explanation_free(MultiplyExplanation *explanation);

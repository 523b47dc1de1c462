/* Makes the operands of a product matrices that fit each other. */
#include "core/driver/multiply/parts.h"

const char *const multiply_operand_names[MULTIPLY_OPERAND_COUNT] = {"a", "b", "mask"};

static bool is_sparse_and_bare(const Tensor *tensor) {
    return !tensor || (!tensor_is_dense(tensor) && !tensor_has_labels(tensor));
}

/* A vector that is transposed, or that fits the right operand only as a column, counts as an n x 1 matrix. */
static void choose_vector_roles(MultiplyJob *job, const Tensor *a, const Tensor *b, const Tensor *mask) {
    const MultiplyProgram *program = &job->program;
    int b_inner = program->transpose_b;
    bool a_is_vector = a->shape.order == 1 && !program->transpose_a;
    bool fits_as_column =
        (b_inner >= b->shape.order || b->shape.sizes[b_inner] == 1) && !labels_exist(&b->labels[b_inner]);
    if (!program->gives_vectors && (!a_is_vector || fits_as_column) && is_sparse_and_bare(a) && is_sparse_and_bare(b) &&
        is_sparse_and_bare(mask))
        return;
    job->lacks_axis[0] = a_is_vector && (!fits_as_column || a->shape.sizes[0] == 1);
    job->lacks_axis[1] = b->shape.order == 1 && !program->transpose_b;
}

static void make_row(Tensor *vector) {
    vector->shape = (Shape){2, {1, vector->shape.sizes[0]}};
    if (tensor_is_dense(vector)) vector->dense.shape = vector->shape;
    vector->inferred_modes <<= 1;
    vector->labels[1] = vector->labels[0];
    vector->labels[0] = (Labels){0};
}

/* A sparse matrix that is given twice has one view, and so one shape. */
static Status add_view(Task *task, MultiplyJob *job, const Tensor *const *tensors, int operand) {
    const Tensor *tensor = tensors[operand];
    if (!tensor) return STATUS_OK;
    bool may_be_row = tensor->shape.order == 1 && job->lacks_axis[0];
    int first = may_be_row || tensor_is_dense(tensor) ? operand : 0;
    while (tensors[first] != tensor) first++;
    Tensor *view = job->operands[operand] = &job->views[first];
    if (first < operand) return STATUS_OK;
    *view = tensor_borrow(tensor);
    if (may_be_row && operand != OPERAND_B) make_row(view);
    TRY(tensor_require_order(task, view, 2, (Place){.file = text_from(multiply_operand_names[operand])}));
    return operand == OPERAND_MASK ? tensor_make_sparse(task, view, ZEROS_ARE_ABSENT) : STATUS_OK;
}

static Status reconcile(Task *task, MultiplyJob *job, int one, int one_mode, int other, int other_mode) {
    return tensor_reconcile(task, job->operands[one], one_mode, text_from(multiply_operand_names[one]),
                            job->operands[other], other_mode, text_from(multiply_operand_names[other]));
}

static bool uses_either(const MultiplyProgram *program, NamedOperator one, NamedOperator other) {
    for (size_t index = 0; index < program->step_count; index++)
        if (program->steps[index].named == one || program->steps[index].named == other) return true;
    return program->multiply == one || program->multiply == other;
}

static uint64_t sum_of_sizes(const MultiplyJob *job) {
    uint64_t sum = 0;
    for (const Tensor *view = job->views; view < job->views + MULTIPLY_OPERAND_COUNT; view++)
        sum += view->shape.sizes[0] + view->shape.sizes[1];
    return sum;
}

/* Where two operands are one, growing a size for one of them changes the other's, so this goes round again. */
static Status reconcile_axes(Task *task, MultiplyJob *job) {
    int a_outer = job->program.transpose_a, b_outer = !job->program.transpose_b;
    const Labels *rows = &job->operands[OPERAND_A]->labels[a_outer],
                 *columns = &job->operands[OPERAND_B]->labels[b_outer];
    bool has_labels = labels_exist(rows) || labels_exist(columns);
    /* The diagonal is where a row and a column have the same label. */
    bool needs_square = has_labels && uses_either(&job->program, NAMED_TRIL, NAMED_TRIU);
    for (uint64_t sum = UINT64_MAX; sum != sum_of_sizes(job);) {
        sum = sum_of_sizes(job);
        TRY(reconcile(task, job, OPERAND_A, !a_outer, OPERAND_B, !b_outer));
        if (needs_square) TRY(reconcile(task, job, OPERAND_A, a_outer, OPERAND_B, b_outer));
        if (!job->program.has_mask) continue;
        TRY(reconcile(task, job, OPERAND_A, a_outer, OPERAND_MASK, 0));
        TRY(reconcile(task, job, OPERAND_B, b_outer, OPERAND_MASK, 1));
    }
    job->labels[0] = labels_borrow(rows);
    job->labels[1] = labels_borrow(columns);
    if (has_labels && (uses_either(&job->program, NAMED_ROW, NAMED_COLUMN) ||
                       uses_either(&job->program, NAMED_INDEX, NAMED_OVERLAPI) ||
                       uses_either(&job->program, NAMED_ARGMIN, NAMED_ARGMAX)))
        diagnostics_add(&task->diagnostics, SEVERITY_REMARK, NO_PLACE,
                        "a value that is a position counts, from 0, the labels of its axis in byte order; an axis "
                        "that was joined with another has the labels of both");
    return STATUS_OK;
}

Status multiply_fit_operands(Task *task, const Tensor *const *given, MultiplyJob *job) {
    const Tensor *tensors[] = {given[OPERAND_A], given[given[OPERAND_B] ? OPERAND_B : OPERAND_A], given[OPERAND_MASK]};
    choose_vector_roles(job, tensors[OPERAND_A], tensors[OPERAND_B], tensors[OPERAND_MASK]);
    for (int operand = 0; operand < MULTIPLY_OPERAND_COUNT; operand++) TRY(add_view(task, job, tensors, operand));
    return reconcile_axes(task, job);
}

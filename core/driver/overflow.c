#include "core/driver/overflow.h"

#include <math.h>

#include "core/frontend/multiply_program.h"

enum { BATCH = 2048, BATCHES_PER_POLL = 256 };

static Status find_largest_magnitude(Task *task, const Matrix *matrix, double *largest) {
    int64_t batch[BATCH], low = 0, high = 0;
    for (Offset first = 0; first < matrix_entries(matrix); first += BATCH) {
        if (first / BATCH % BATCHES_PER_POLL == 0) TRY(task_check(task));
        size_t count = MINIMUM((Offset)BATCH, matrix_entries(matrix) - first);
        /* An operand that does not fit is refused later. */
        count = values_convert(CONVERSION_CHECKED, matrix->type, values_at(matrix->type, matrix->values, first),
                               VALUE_I64, batch, count);
        for (size_t index = 0; index < count; index++) {
            low = MINIMUM(low, batch[index]);
            high = MAXIMUM(high, batch[index]);
        }
    }
    *largest = fmax(-(double)low, (double)high);
    return STATUS_OK;
}

/* The most that a row, or else a column, can hold. */
static Offset most_entries(const Matrix *matrix, bool by_rows) {
    if (!by_rows) return MINIMUM((Offset)matrix->rows.count, matrix_entries(matrix));
    Offset most = 0;
    for (Index row = 0; row < matrix->rows.count; row++)
        most = MAXIMUM(most, matrix->row_start[row + 1] - matrix->row_start[row]);
    return most;
}

/* The other operators give truth values or positions. */
static bool passes_values_on(NamedOperator multiply) {
    static const bool passes[NAMED_OPERATOR_COUNT] = {
        [NAMED_FIRST] = true, [NAMED_SECOND] = true, [NAMED_PLUS] = true, [NAMED_MINUS] = true, [NAMED_TIMES] = true,
        [NAMED_DIV] = true,   [NAMED_RDIV] = true,   [NAMED_MIN] = true,  [NAMED_MAX] = true};
    return passes[multiply];
}

static double bound_entry(const MultiplyProgram *program, double left, double right, double terms) {
    NamedOperator multiply = program->multiply;
    double term = multiply == NAMED_TIMES                             ? left * right
                  : multiply == NAMED_PLUS || multiply == NAMED_MINUS ? left + right
                                                                      : fmax(left, right);
    return program->add == NAMED_TIMES ? pow(term, terms) : term * (program->add == NAMED_PLUS ? terms : terms > 0);
}

Status remark_on_overflow(Task *task, const MultiplyRequest *request) {
    const Matrix *a = request->left, *b = request->right;
    MultiplyParameters parameters = {.semiring = request->semiring, .then = request->then, .type = request->type};
    MultiplyProgram program;
    TRY(multiply_program_parse(task, &parameters, &program));
    multiply_program_choose_type(&program, value_type_name(a->type), value_type_name(b->type));
    ValueType type;
    if (!value_type_from_name(text_from(program.type), &type) || value_kind(type) != VALUE_KIND_INTEGER ||
        !passes_values_on(program.multiply))
        return STATUS_OK;
    double left, right;
    TRY(find_largest_magnitude(task, a, &left));
    right = left;
    if (b != a) TRY(find_largest_magnitude(task, b, &right));
    double terms =
        fmin((double)most_entries(a, !request->transpose_left), (double)most_entries(b, request->transpose_right));
    if (bound_entry(&program, left, right, terms) >= ldexp(1, 8 * (int)value_size(type) - 1))
        diagnostics_add(&task->diagnostics, SEVERITY_REMARK, NO_PLACE,
                        "the values are large enough that the product may overflow %s, which wraps around; type=f64 "
                        "rounds instead",
                        program.type);
    return STATUS_OK;
}

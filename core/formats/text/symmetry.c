/* Each row is merged with the same row of the transpose: once to count, and once to fill. */
#include "core/formats/text/symmetry.h"

#include <inttypes.h>
#include <math.h>

#include "core/sparse/parallel.h"

unsigned matrix_triangles(const Matrix *matrix) {
    unsigned triangles = 0;
    for (Index row = 0; row < matrix->rows.count && triangles != TRIANGLES_BOTH; row++) {
        if (matrix_row_length(matrix, row) == 0) continue;
        Index first = matrix->indices[matrix->row_start[row]], last = matrix->indices[matrix->row_start[row + 1] - 1];
        uint64_t coordinate = axis_coordinate(&matrix->rows, row);
        triangles |= triangle_of(coordinate, axis_coordinate(&matrix->columns, first)) |
                     triangle_of(coordinate, axis_coordinate(&matrix->columns, last));
    }
    return triangles;
}

#define NO_PAIR UINT64_MAX

typedef struct Mirroring {
    const TextLayout *layout;
    Matrix listed, flipped; /* over common axes, which are alike for rows and columns */
    Matrix whole;
    bool is_filling;
    atomic_bool has_single;
    _Atomic uint64_t first_pair, first_unequal; /* listed both ways, as row << 32 | column */
} Mirroring;

static bool is_same_number(double left, double right) { return left == right || (isnan(left) && isnan(right)); }

static bool is_same_value(ValueType type, Element left, Element right) {
    switch (type) {
    case VALUE_F32: return is_same_number(left.f32, right.f32);
    case VALUE_F64: return is_same_number(left.f64, right.f64);
    case VALUE_C128:
        return is_same_number(left.c128.real, right.c128.real) &&
               is_same_number(left.c128.imaginary, right.c128.imaginary);
    default: return memcmp(&left, &right, value_size(type)) == 0;
    }
}

static void lower_to(_Atomic uint64_t *least, uint64_t candidate) {
    uint64_t known = *least;
    while (candidate < known && !atomic_compare_exchange_weak(least, &known, candidate)) continue;
}

static Element mirrored(const Mirroring *job, Offset entry) {
    return mirror_value(job->layout, element_load(job->flipped.type, job->flipped.values, entry));
}

static void note_pair(Mirroring *job, Index row, Offset own, Offset other) {
    const Matrix *listed = &job->listed;
    uint64_t pair = (uint64_t)row << 32 | listed->indices[own];
    lower_to(&job->first_pair, pair);
    if (!is_same_value(listed->type, element_load(listed->type, listed->values, own), mirrored(job, other)))
        lower_to(&job->first_unequal, pair);
}

static void merge_row(Mirroring *job, Index row) {
    const Matrix *listed = &job->listed, *flipped = &job->flipped;
    Matrix *whole = &job->whole;
    Offset own = listed->row_start[row], own_end = listed->row_start[row + 1];
    Offset other = flipped->row_start[row], other_end = flipped->row_start[row + 1];
    Offset target = job->is_filling ? whole->row_start[row] : 0;
    size_t size = value_size(whole->type);
    bool has_single = false;
    for (; own < own_end || other < other_end; target++) {
        Index own_column = own < own_end ? listed->indices[own] : NO_INDEX;
        Index other_column = other < other_end ? flipped->indices[other] : NO_INDEX;
        if (job->is_filling) {
            whole->indices[target] = MINIMUM(own_column, other_column);
            if (own_column <= other_column)
                value_copy(size, whole->values, target, listed->values, own);
            else
                element_store(whole->type, whole->values, target, mirrored(job, other));
        } else if (own_column != other_column) {
            has_single = true;
        } else if (own_column < row) {
            note_pair(job, row, own, other);
        }
        own += own_column <= other_column;
        other += other_column <= own_column;
    }
    if (!job->is_filling) whole->row_start[row + 1] = target;
    if (has_single && !job->has_single) job->has_single = true;
}

static void merge_rows(void *context, size_t begin, size_t end, UNUSED int worker) {
    for (size_t row = begin; row < end; row++) merge_row(context, (Index)row);
}

static Status check_pairs(Task *task, const Mirroring *job, const AssembleOptions *options) {
    if (job->first_pair == NO_PAIR) return STATUS_OK;
    bool is_unequal = job->first_unequal != NO_PAIR;
    if (!is_unequal && (!job->has_single || job->layout->use != VALUES_READ)) {
        diagnostics_add(&task->diagnostics, SEVERITY_REMARK, options->place,
                        "the file declares a symmetry but lists both triangles; each entry was taken once");
        return STATUS_OK;
    }
    uint64_t pair = is_unequal ? job->first_unequal : job->first_pair;
    uint64_t coordinates[] = {axis_coordinate(&job->listed.rows, (Index)(pair >> 32)),
                              axis_coordinate(&job->listed.columns, (Index)pair)};
    uint64_t row = coordinates[0] + options->index_base, column = coordinates[1] + options->index_base;
    return task_fail(task, STATUS_INVALID, options->locate(options->context, coordinates, 1),
                     "the banner declares a symmetry, but (%" PRIu64 ", %" PRIu64 ") and (%" PRIu64 ", %" PRIu64
                     ") are both listed, %s; list one triangle, or declare the matrix general",
                     row, column, column, row,
                     is_unequal ? "with values that do not mirror each other" : "while other entries are listed once");
}

static Status merge_matrices(Task *task, Mirroring *job, const AssembleOptions *options) {
    Matrix *whole = &job->whole;
    Index row_count = job->listed.rows.count;
    size_t grain = 1 + (size_t)LIGHT_GRAIN * row_count / (matrix_entries(&job->listed) + row_count + 1);
    TRY(matrix_create(task, job->listed.type, job->listed.rows, job->listed.columns, 0, whole));
    TRY(parallel_for(task, row_count, grain, merge_rows, job));
    TRY(check_pairs(task, job, options));
    for (Index row = 0; row < row_count; row++) whole->row_start[row + 1] += whole->row_start[row];
    TRY(matrix_set_capacity(task, whole, matrix_entries(whole)));
    job->is_filling = true;
    return parallel_for(task, row_count, grain, merge_rows, job);
}

/* Reading has refused each listed value that has no negative, but duplicates may sum to one. */
static Status check_negatives(Task *task, const Matrix *matrix, const AssembleOptions *options) {
    Element least = element_from_integer(matrix->type, domains[matrix->type].minimum);
    for (Offset entry = 0; entry < matrix_entries(matrix); entry++)
        if (is_same_value(matrix->type, element_load(matrix->type, matrix->values, entry), least))
            return task_fail(task, STATUS_INVALID, options->place,
                             "the mirror of a sum of duplicates is out of range for %s; set %stype=f64",
                             value_type_name(matrix->type), options->prefix);
    return STATUS_OK;
}

Status mirror_matrix(Task *task, const TextLayout *layout, const AssembleOptions *options, Matrix *matrix) {
    if (layout->symmetry == SYMMETRY_SKEW && value_kind(matrix->type) == VALUE_KIND_INTEGER)
        TRY(check_negatives(task, matrix, options));
    TextLayout summed = *layout;
    summed.values.domain.type = matrix->type; /* a sum of duplicates may have widened it */
    Mirroring job = {&summed, .first_pair = NO_PAIR, .first_unequal = NO_PAIR};
    Matrix transposed;
    TRY(matrix_transpose(task, matrix, &transposed));
    Status status = matrix_align(task, matrix, &transposed, &job.listed, &job.flipped);
    if (status == STATUS_OK) status = merge_matrices(task, &job, options);
    matrix_free(&job.listed);
    matrix_free(&job.flipped);
    matrix_free(&transposed);
    if (status == STATUS_OK) matrix_free(matrix);
    return matrix_deliver(status, &job.whole, matrix);
}

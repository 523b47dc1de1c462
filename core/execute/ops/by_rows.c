/* Runs the body of a graphblas.by_rows on one band of rows after another.
 *
 * A band's values keep their whole shape and true coordinates, so every op runs as it always does. The first band is
 * all the rows. One in which a chain would give too many entries is abandoned before that chain runs, and tried
 * narrower. */
#include "core/dialects/graphblas/fused.h"
#include "core/execute/kernels/chains.h"
#include "core/execute/ops/operations.h"
#include "core/execute/stages.h"
#include "core/sparse/elementwise/rearrange.h"

/* Enough to repay a chain's setting up, and few enough to stay in the last-level cache. */
enum { BAND_ENTRIES = 1 << 19 };

/* The results of the bands so far. */
typedef struct FinishedBands {
    Object object;
    Matrix *matrices;
    size_t count, bytes;
} FinishedBands;

static void clear_finished(Object *object) {
    FinishedBands *finished = (FinishedBands *)object;
    while (finished->count) matrix_free(&finished->matrices[--finished->count]);
    memory_free(finished->matrices);
    finished->matrices = NULL;
}

static const ObjectClass finished_class = {"list of bands", clear_finished};

/* A chain may make a pass over an operand in each band, so a band is never smaller than the operands. */
static uint64_t operand_entries(Machine *machine, const Operation *op) {
    uint64_t entries = 0;
    for (const Operation *user = op; user; user = walk_next(user, op))
        for (uint32_t index = 0; index < user->operand_count; index++) {
            const Value *value = operand_of(user, index);
            if (!type_is_sparse(value->type) || value_is_within(value, region_of(op, 0))) continue;
            const Matrix *matrix = &sparse_storage(machine, value_sparse(machine, value))->matrix;
            entries = MAXIMUM(entries, matrix_entries(matrix));
        }
    return entries;
}

static uint64_t count_rows(Machine *machine, const Operation *op) {
    uint64_t rows = 0;
    bool is_known = false;
    for (const Operation *user = op; user; user = walk_next(user, op))
        for (uint32_t index = 0; index < (user == op ? op->operand_count : user->code == GRAPHBLAS_FROM_DENSE);
             index++) {
            uint64_t own =
                user == op ? operand_sparse(machine, op, index)->rows : from_dense_shape(machine, user).sizes[0];
            if (is_known && own != rows) machine_fail(machine, "the operands differ in their number of rows");
            rows = own;
            is_known = true;
        }
    return rows;
}

static void bind_arguments(Machine *machine, const Operation *op, const RowBand *band) {
    for (uint32_t index = 0; index < op->operand_count; index++) {
        Sparse *sparse = operand_sparse(machine, op, index);
        if (!band_is_whole(band)) {
            const Matrix *matrix = sparse_matrix(machine, sparse, false);
            Storage *storage = storage_create(machine);
            machine_check(machine,
                          matrix_band(machine->task, matrix, band->first_row, band->end_row, &storage->matrix));
            sparse = sparse_create(machine, operand_type(op, index), storage, false);
        }
        machine_set(machine, argument_of(body_of(op, 0), index), datum_of_object(sparse));
    }
}

static void run_band(Machine *machine, const Operation *op, RowBand *band) {
    uint32_t temporaries = machine->temporaries.count;
    band->largest = 0;
    band->is_abandoned = false;
    bind_arguments(machine, op, band);
    double weight = block_weight(body_of(op, 0)), weight_done = 0;
    for (Operation *member = body_of(op, 0)->first; member != band->last->next && !band->is_abandoned;
         member = member->next) {
        weight_done += operation_weight(member);
        double rows_done = (double)band->first_row + (double)(band->end_row - band->first_row) * weight_done / weight;
        band->share_done = rows_done / (double)MAXIMUM(band->rows, 1);
        machine->op = member;
        machine->operations->dialects[DIALECT_GRAPHBLAS](machine, member);
        machine_finish(machine, member);
        machine_release_temporaries(machine, temporaries);
    }
    machine->op = op;
}

/* A vector has an entry for each row, so it is kept as a column. */
static void keep_band(Machine *machine, Sparse *sparse, const RowBand *band, FinishedBands *finished) {
    Budget *budget = &machine->task->budget;
    if ((finished->count & (finished->count - 1)) == 0) {
        Matrix *grown = memory_resize(budget, finished->matrices, 2 * finished->count + 1, sizeof *grown);
        if (!grown) context_fail_memory(machine->context);
        finished->matrices = grown;
    }
    Matrix *matrix = sparse_matrix(machine, sparse, sparse_is_vector(sparse));
    finished->matrices[finished->count++] = *matrix;
    *matrix = matrix_borrow(matrix);
    machine_check(machine, matrix_own(machine->task, &finished->matrices[finished->count - 1]));
    finished->bytes += matrix_entries(matrix) * (sizeof(Index) + value_size(matrix->type));
    if (budget->max_result && finished->bytes > budget->max_result)
        machine_fail_limit(machine, "the result would take about %.0f bytes; the limit is %zu bytes (--max-result)",
                           (double)finished->bytes / (double)band->end_row * (double)band->rows, budget->max_result);
}

static Sparse *join(Machine *machine, const Type *type, FinishedBands *finished) {
    Storage *storage = storage_create(machine);
    machine_check(machine, matrix_join_bands(machine->task, finished->matrices, finished->count, &storage->matrix));
    if (type->rank == 1) {
        const Matrix *column = &storage->matrix;
        storage = storage_create(machine);
        machine_check(machine, matrix_transpose(machine->task, column, &storage->matrix));
    }
    return sparse_create(machine, type, storage, false);
}

/* Aims at the limit, but widens slowly, since the rows ahead may be fuller. */
static uint64_t next_width(const RowBand *band) {
    double width = (double)(band->end_row - band->first_row);
    double factor = MINIMUM((double)band->limit / (double)(band->largest + 1), 4);
    return (uint64_t)MAXIMUM(MINIMUM(width * factor, (double)band->rows), 1);
}

void execute_by_rows(Machine *machine, Operation *op) {
    const Value *yielded = graphblas_yielded(body_of(op, 0));
    RowBand *band = temporary_array(machine, 1, sizeof *band);
    *band = (RowBand){value_definition(yielded), count_rows(machine, op), .totals = storage_create(machine)};
    uint64_t least_limit = MAXIMUM(machine->band_entries ? machine->band_entries : BAND_ENTRIES,
                                   machine->band_entries ? 0 : operand_entries(machine, op));
    FinishedBands *finished = object_create(machine, &finished_class, sizeof *finished);
    uint32_t temporaries = machine->temporaries.count;
    RowBand *outer = machine->band;
    machine->band = band;
    for (uint64_t width = band->rows;; width = next_width(band)) {
        if (!band->is_abandoned) band->first_row = band->end_row;
        band->end_row = MINIMUM(band->first_row + width, band->rows);
        band->limit = MAXIMUM(least_limit, band->totals->matrix.row_start ? matrix_entries(&band->totals->matrix) : 0);
        run_band(machine, op, band);
        if (band->is_abandoned) continue;
        if (!band_is_whole(band) && !band->is_gathered)
            keep_band(machine, value_sparse(machine, yielded), band, finished);
        machine_release_temporaries(machine, temporaries);
        if (band->end_row == band->rows) break;
    }
    machine->band = outer;
    set_result(machine, op,
               finished->count ? datum_of_object(join(machine, result_type(op, 0), finished))
                               : machine_get(machine, yielded));
    machine_finish(machine, body_of(op, 0)->last);
}

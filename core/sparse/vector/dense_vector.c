#include "core/sparse/vector/dense_vector.h"

#include "core/sparse/parallel.h"
#include "core/sparse/rows.h"
#include "core/sparse/vector/marks.h"

/* A thread takes this many entries at a time: some 20 microseconds of work. */
enum { PIECE_LENGTH = 64 * BATCH_SIZE };

typedef struct VectorPiece {
    Offset before; /* entries of the result */
    bool lacks_memory;
    Fault fault;
} VectorPiece;

/* A pass over the entries of `list`, or with no list over the positions of `dense`. */
typedef struct VectorPass {
    Budget *budget;
    const Matrix *list;
    const DenseVector *dense;
    bool complement, dense_is_left;
    const Operator *combine; /* with none, a result has the left one's values */
    /* Returns the number of entries that it has given or added. `entry` is where the result's go. */
    size_t (*run_batch)(const struct VectorPass *pass, Evaluator *evaluator, size_t first, size_t count, Offset entry);
    VectorPiece *pieces;
    Matrix result;
    _Atomic Offset total;
} VectorPass;

static size_t pass_length(const VectorPass *pass) {
    return pass->list ? matrix_entries(pass->list) : pass->dense->length;
}

static ALWAYS_INLINE void gather_sized(size_t size, void *target, const void *source, const Index *places,
                                       size_t count) {
    for (size_t at = 0; at < count; at++) value_copy(size, target, at, source, places[at]);
}

static bool are_consecutive(const Index *places, size_t count) { return places[count - 1] - places[0] == count - 1; }

/* The values at some ascending places, of which there is at least one: where they lie if they are together, and
 * otherwise in `room`. */
static const void *values_together(ValueType type, const void *source, const Index *places, size_t count, void *room) {
    if (are_consecutive(places, count)) return values_at(type, source, places[0]);
    WITH_VALUE_SIZE(type, gather_sized(size, room, source, places, count))
    return room;
}

static void gather(ValueType type, void *target, const void *source, const Index *places, size_t count) {
    const void *values = values_together(type, source, places, count, target);
    if (values != target) memcpy(target, values, count * value_size(type));
}

static ALWAYS_INLINE void scatter_sized(size_t size, void *target, const void *source, const Index *places,
                                        size_t count) {
    if (are_consecutive(places, count))
        memcpy((char *)target + places[0] * size, source, count * size);
    else
        for (size_t at = 0; at < count; at++) value_copy(size, target, places[at], source, at);
}

static void scatter(ValueType type, void *target, const void *source, const Index *places, size_t count) {
    WITH_VALUE_SIZE(type, scatter_sized(size, target, source, places, count))
}

/* Which of a batch of the list's entries pass. Gives their places in the list, and their positions. */
static size_t pick(const VectorPass *pass, size_t first, size_t count, Index *entries, Index *positions) {
    const uint8_t *present = pass->dense->present, complement = pass->complement;
    const Index *indices = pass->list->indices + first;
    uint8_t marks[BATCH_SIZE] = {0};
    if (present)
        for (size_t at = 0; at < count; at++) marks[at] = present[indices[at]] ^ complement;
    else
        memset(marks, !complement, count);
    size_t picked = marks_list(marks, count, (Index)first, entries);
    if (picked) gather(VALUE_I32, positions, pass->list->indices, entries, picked);
    return picked;
}

static bool combine_picked(const VectorPass *pass, Evaluator *evaluator, const Index *entries, const Index *positions,
                           size_t count, void *results) {
    Element of_list[BATCH_SIZE], of_dense[BATCH_SIZE];
    uint64_t coordinates[BATCH_SIZE];
    const void *operands[] = {values_together(pass->list->type, pass->list->values, entries, count, of_list),
                              values_together(pass->dense->type, pass->dense->values, positions, count, of_dense)};
    if (operator_reads_coordinates(pass->combine))
        for (size_t at = 0; at < count; at++) coordinates[at] = positions[at];
    return evaluator_run(evaluator, &(Batch){count, operands[pass->dense_is_left], operands[!pass->dense_is_left],
                                             coordinates, coordinates, NULL, results});
}

static size_t list_batch(const VectorPass *pass, UNUSED Evaluator *evaluator, size_t first, size_t count,
                         Offset entry) {
    const Matrix *result = &pass->result;
    size_t found = marks_list(pass->dense->present + first, count, (Index)first, result->indices + entry);
    if (found)
        gather(result->type, values_at(result->type, result->values, entry), pass->dense->values,
               result->indices + entry, found);
    return found;
}

static size_t filter_batch(const VectorPass *pass, Evaluator *evaluator, size_t first, size_t count, Offset entry) {
    Index entries[BATCH_SIZE], *positions = pass->result.indices + entry;
    void *values = values_at(pass->result.type, pass->result.values, entry);
    size_t picked = pick(pass, first, count, entries, positions);
    if (picked && pass->combine)
        combine_picked(pass, evaluator, entries, positions, picked, values);
    else if (picked && pass->dense_is_left)
        gather(pass->dense->type, values, pass->dense->values, positions, picked);
    else if (picked)
        gather(pass->list->type, values, pass->list->values, entries, picked);
    return picked;
}

static size_t update_batch(const VectorPass *pass, Evaluator *evaluator, size_t first, size_t count,
                           UNUSED Offset entry) {
    const DenseVector *dense = pass->dense;
    Index entries[BATCH_SIZE], positions[BATCH_SIZE];
    Element combined[BATCH_SIZE];
    size_t met = pick(pass, first, count, entries, positions);
    bool combines = met && pass->combine;
    bool is_direct = met == count && are_consecutive(positions, met);
    void *results = is_direct ? values_at(dense->type, dense->values, positions[0]) : combined;
    if (combines && (!combine_picked(pass, evaluator, entries, positions, met, results) || is_direct)) return 0;
    const Index *indices = pass->list->indices + first;
    if (!combines || met < count)
        scatter(dense->type, dense->values, values_at(dense->type, pass->list->values, first), indices, count);
    if (combines) scatter(dense->type, dense->values, combined, positions, met);
    uint8_t *present = dense->present;
    for (size_t at = 0; met < count && at < count; at++) present[indices[at]] = 1;
    return count - met;
}

static size_t apply_batch(const VectorPass *pass, Evaluator *evaluator, size_t first, size_t count,
                          UNUSED Offset entry) {
    uint64_t coordinates[BATCH_SIZE];
    void *values = values_at(pass->list->type, pass->list->values, first);
    if (operator_reads_coordinates(pass->combine))
        for (size_t at = 0; at < count; at++) coordinates[at] = pass->list->indices[first + at];
    evaluator_run(evaluator, &(Batch){count, values, NULL, coordinates, coordinates, NULL, values});
    return 0;
}

static void run_piece(void *context, size_t begin, size_t end, UNUSED int worker) {
    VectorPass *pass = context;
    VectorPiece *piece = &pass->pieces[begin / PIECE_LENGTH];
    Evaluator evaluator = {0};
    piece->lacks_memory = pass->combine && !evaluator_start(&evaluator, pass->budget, pass->combine);
    Offset done = 0;
    for (size_t first = begin; first < end && !piece->lacks_memory && !evaluator.fault; first += BATCH_SIZE)
        done += pass->run_batch(pass, &evaluator, first, MINIMUM(end - first, BATCH_SIZE), piece->before + done);
    piece->fault = evaluator.fault;
    pass->total += done;
    evaluator_free(&evaluator);
}

/* Leaves the piece's count in the next one. */
static void count_piece(void *context, size_t begin, size_t end, UNUSED int worker) {
    const VectorPass *pass = context;
    const uint8_t *present = pass->dense->present;
    uint32_t count = 0;
    if (!present) {
        count = (uint32_t)(end - begin);
    } else if (pass->list) {
        for (const Index *at = pass->list->indices + begin; at < pass->list->indices + end; at++) count += present[*at];
    } else {
        PRAGMA(omp simd reduction(+ : count))
        for (size_t at = begin; at < end; at++) count += present[at];
    }
    pass->pieces[begin / PIECE_LENGTH + 1].before = pass->complement ? end - begin - count : count;
}

/* One piece needs no count, since room for all its entries is little. */
static Status make_room(Task *task, VectorPass *pass, size_t piece_count) {
    if (piece_count > 1) TRY(parallel_for(task, pass_length(pass), PIECE_LENGTH, count_piece, pass));
    for (size_t piece = 1; piece <= piece_count; piece++) pass->pieces[piece].before += pass->pieces[piece - 1].before;
    ValueType type = pass->combine         ? pass->combine->result_type
                     : pass->dense_is_left ? pass->dense->type
                                           : pass->list->type;
    return matrix_create(task, type, axis_plain(1), axis_plain(pass->dense->length),
                         piece_count > 1 ? pass->pieces[piece_count].before : pass_length(pass), &pass->result);
}

/* `result` is NULL for a pass that gives none. */
static Status run_pass(Task *task, VectorPass *pass, Matrix *result) {
    size_t piece_count = (pass_length(pass) + PIECE_LENGTH - 1) / PIECE_LENGTH;
    pass->budget = &task->budget;
    pass->pieces = memory_allocate_zeroed(pass->budget, piece_count + 1, sizeof *pass->pieces);
    if (!pass->pieces) return task_fail_memory(task);
    Status status = result ? make_room(task, pass, piece_count) : STATUS_OK;
    if (status == STATUS_OK) status = parallel_for(task, pass_length(pass), PIECE_LENGTH, run_piece, pass);
    for (const VectorPiece *piece = pass->pieces; status == STATUS_OK && piece < pass->pieces + piece_count; piece++) {
        if (piece->lacks_memory) status = task_fail_memory(task);
        if (piece->fault) status = operator_report(task, pass->combine, piece->fault);
    }
    memory_free(pass->pieces);
    if (!result) return status;
    if (status == STATUS_OK) pass->result.row_start[1] = pass->total;
    return matrix_deliver(status, &pass->result, result);
}

Status dense_vector_list(Task *task, const DenseVector *dense, Matrix *result) {
    return run_pass(task, &(VectorPass){.dense = dense, .dense_is_left = true, .run_batch = list_batch}, result);
}

Status vector_select(Task *task, const Matrix *list, const DenseVector *mask, bool complement, Matrix *result) {
    VectorPass pass = {.list = list, .dense = mask, .complement = complement, .run_batch = filter_batch};
    return run_pass(task, &pass, result);
}

Status vector_intersect(Task *task, const Matrix *list, const DenseVector *dense, bool dense_is_left,
                        const Operator *combine, Matrix *result) {
    VectorPass pass = {
        .list = list, .dense = dense, .dense_is_left = dense_is_left, .combine = combine, .run_batch = filter_batch};
    return run_pass(task, &pass, result);
}

Status vector_apply(Task *task, Matrix *list, const Operator *op) {
    return run_pass(task, &(VectorPass){.list = list, .combine = op, .run_batch = apply_batch}, NULL);
}

Status dense_vector_update(Task *task, DenseVector *dense, const Matrix *list, bool dense_is_left,
                           const Operator *combine) {
    VectorPass pass = {
        .list = list, .dense = dense, .dense_is_left = dense_is_left, .combine = combine, .run_batch = update_batch};
    TRY(run_pass(task, &pass, NULL));
    dense->count += (Index)pass.total;
    return STATUS_OK;
}

void dense_vector_remove(DenseVector *dense, const Matrix *list) {
    for (Offset entry = 0, end = matrix_entries(list); entry < end; entry++) {
        dense->count -= dense->present[list->indices[entry]];
        dense->present[list->indices[entry]] = 0;
    }
}

static void write_coordinates(void *context, size_t begin, size_t end, UNUSED int worker) {
    const Matrix *const *pair = context, vector = *pair[0];
    Index *indices = pair[1]->indices;
    for (size_t at = begin; at < end; at++) indices[at] = (Index)vector.columns.coordinates[vector.indices[at]];
}

Status vector_as_list(Task *task, const Matrix *vector, Matrix *result) {
    Matrix list = matrix_borrow(vector);
    if (vector->columns.coordinates) {
        list.columns = axis_plain(vector->columns.extent);
        list.indices = memory_allocate(&task->budget, matrix_entries(vector), sizeof(Index));
        list.borrowed &= ~MATRIX_INDICES;
        if (!list.indices) return task_fail_memory(task);
    }
    Status status = parallel_for(task, vector->columns.coordinates ? matrix_entries(vector) : 0, LIGHT_GRAIN,
                                 write_coordinates, (const Matrix *[]){vector, &list});
    static const Offset no_entries[2];
    if (vector->rows.count == 0) list.row_start = (Offset *)no_entries;
    list.rows = axis_plain(1);
    return matrix_deliver(status, &list, result);
}

bool dense_vector_create(Budget *budget, const Matrix *list, DenseVector *result) {
    Index length = list->columns.count, count = (Index)matrix_entries(list);
    if (!can_spare_memory(budget, length * (value_size(list->type) + 1))) return false;
    DenseVector dense = {list->type, length, count, memory_allocate_zeroed(budget, mark_groups(length), MARK_GROUP),
                         memory_allocate(budget, length, value_size(list->type))};
    if (!dense.present || !dense.values) {
        dense_vector_free(&dense);
        return false;
    }
    if (count) scatter(dense.type, dense.values, list->values, list->indices, count);
    for (Index entry = 0; entry < count; entry++) dense.present[list->indices[entry]] = 1;
    *result = dense;
    return true;
}

void dense_vector_free(DenseVector *dense) {
    memory_free(dense->present);
    memory_free(dense->values);
    *dense = (DenseVector){0};
}

/* Tensors over the caller's arrays, and the arrays of our own. Nothing of the caller's is used before it is checked. */
#include <inttypes.h>

#include "clients/library/context.h"
#include "core/sparse/duplicates.h"
#include "core/sparse/parallel.h"

typedef struct ArrayImport {
    Task *task;
    const SinterArrays *arrays;
    Shape shape;
    ValueType type;
    Offset count; /* of entries; arrays with starts may be longer */
    AssembleOptions assembly;
} ArrayImport;

#define REFUSE(import, ...) task_fail((import)->task, STATUS_INVALID, (import)->assembly.place, __VA_ARGS__)

static inline int64_t integer_at(const void *array, int size, size_t index) {
    return size == 4 ? ((const int32_t *)array)[index] : ((const int64_t *)array)[index];
}

/* ---- What the caller claims ---- */

static Status check_array(const ArrayImport *import, const char *name, const void *array, uint64_t length,
                          size_t alignment) {
    if (length && !array) return REFUSE(import, "the array of %s is NULL", name);
    if ((uintptr_t)array % alignment) return REFUSE(import, "the array of %s is not aligned to its elements", name);
    return STATUS_OK;
}

static Status check_integers(const ArrayImport *import, const char *name, const void *array, uint64_t length,
                             int size) {
    if (size != 4 && size != 8) return REFUSE(import, "%s must have 4 or 8 bytes each, not %d", name, size);
    return check_array(import, name, array, length, size);
}

static Status read_header(ArrayImport *import) {
    const SinterHeader *header = &import->arrays->header;
    SinterLayout layout = import->arrays->layout;
    if ((unsigned)layout > SINTER_COORDINATES) return REFUSE(import, "there is no layout %d", (int)layout);
    int least = layout == SINTER_DENSE ? 0 : layout == SINTER_COORDINATES ? 1 : 2, most = least == 2 ? 2 : MAX_ORDER;
    if (header->order < least || header->order > most)
        return REFUSE(import, "the order is %d; this layout takes %d to %d", header->order, least, most);
    import->shape.order = header->order;
    for (int mode = 0; mode < header->order; mode++)
        if ((import->shape.sizes[mode] = (uint64_t)header->sizes[mode]) > MAX_EXTENT)
            return REFUSE(import, "axis %d has the size %" PRId64 "; the range is 0 to 2^60", mode,
                          header->sizes[mode]);
    if (header->entries < 0) return REFUSE(import, "the number of entries is negative");
    import->count = (Offset)header->entries;
    Text type = text_from(header->type ? header->type : "");
    import->assembly.is_boolean = text_is(type, "bool");
    if (!value_type_from_name(import->assembly.is_boolean ? TEXT("i8") : type, &import->type))
        return REFUSE(import, "'%.*s' is no type: bool, i8, i32, i64, u64, f32, f64 or c128", TEXT_ARGUMENTS(type));
    return check_array(import, "values", import->arrays->values, import->count, MINIMUM(value_size(import->type), 8));
}

/* ---- Indices ---- */

typedef struct IndexScan {
    const void *source;
    int source_size;
    uint64_t extent;
    void *target;
    size_t target_size;
    atomic_bool is_out_of_range;
} IndexScan;

/* For an extent of at most 2^60, the sign bit says that the index is negative or too large. Unlike a comparison of 64
 * bits, this has vector instructions on every x86-64. */
static inline uint64_t range_fault(uint64_t index, uint64_t extent) { return index | (extent - 1 - index); }

static ALWAYS_INLINE uint64_t copy_run(const IndexScan *scan, size_t begin, size_t end, int from, size_t to) {
    const void *source = scan->source;
    void *target = scan->target;
    uint64_t faults = 0, extent = scan->extent;
#pragma omp simd reduction(| : faults)
    for (size_t entry = begin; entry < end; entry++) {
        uint64_t index = (uint64_t)integer_at(source, from, entry);
        faults |= range_fault(index, extent);
        if (to == 4) ((Index *)target)[entry] = (Index)index;
        if (to == 8) ((uint64_t *)target)[entry] = index;
    }
    return faults;
}

static void copy_index_range(void *context, size_t begin, size_t end, UNUSED int worker) {
    IndexScan *scan = context;
    uint64_t faults = scan->target_size == 8   ? copy_run(scan, begin, end, scan->source_size, 8)
                      : scan->source_size == 8 ? copy_run(scan, begin, end, 8, 4)
                                               : copy_run(scan, begin, end, 4, 4);
    if (faults >> 63) scan->is_out_of_range = true;
}

static Status refuse_indices(const ArrayImport *import, const void *indices, int mode) {
    int size = import->arrays->index_size;
    uint64_t extent = import->shape.sizes[mode];
    Offset entry = 0;
    while (entry + 1 < import->count && (uint64_t)integer_at(indices, size, entry) < extent) entry++;
    return REFUSE(import, "entry %" PRIu64 " has the index %" PRId64 " on axis %d, whose size is %" PRIu64, entry,
                  integer_at(indices, size, entry), mode, extent);
}

static Status copy_indices(const ArrayImport *import, const void *indices, int mode, void *target, size_t size) {
    IndexScan scan = {indices, import->arrays->index_size, import->shape.sizes[mode], target, size};
    TRY(parallel_for(import->task, import->count, LIGHT_GRAIN, copy_index_range, &scan));
    return scan.is_out_of_range ? refuse_indices(import, indices, mode) : STATUS_OK;
}

/* ---- Lists of entries ---- */

static Status start_list(const ArrayImport *import, EntryList *list) {
    *list = entry_list_start(&import->shape, import->type);
    TRY(entry_list_set_capacity(import->task, list, list->count = import->count));
    return parallel_copy(import->task, list->values, import->arrays->values, list->count * value_size(list->type));
}

static Status list_mode(const ArrayImport *import, const void *indices, int mode, EntryList *list) {
    TRY(check_integers(import, "indices", indices, import->count, import->arrays->index_size));
    return copy_indices(import, indices, mode, list->coordinates[mode], entry_list_coordinate_size(list));
}

static Status import_coordinates(const ArrayImport *import, Tensor *tensor) {
    TRY(start_list(import, &tensor->list));
    for (int mode = 0; mode < import->shape.order; mode++)
        TRY(list_mode(import, import->arrays->indices[mode], mode, &tensor->list));
    return assemble_tensor(import->task, &tensor->list, &import->assembly, tensor);
}

/* ---- Compressed rows and columns ---- */

/* Also sets the count, and fills `copy` unless it is NULL. */
static Status check_starts(ArrayImport *import, uint64_t lines, Offset *copy) {
    const void *starts = import->arrays->starts;
    int size = import->arrays->start_size;
    int64_t before = integer_at(starts, size, 0);
    if (before != 0) return REFUSE(import, "the first start is %" PRId64 ", not 0", before);
    for (uint64_t line = 0; line <= lines; line++) {
        int64_t start = integer_at(starts, size, line);
        if (start < before) return REFUSE(import, "start %" PRIu64 " is less than the one before it", line);
        if (copy) copy[line] = (Offset)start;
        before = start;
    }
    if ((Offset)before > import->count)
        return REFUSE(import, "the last start is %" PRId64 ", but there are %" PRIu64 " entries", before,
                      import->count);
    import->count = (Offset)before;
    return STATUS_OK;
}

/* For unsorted columns, and for a matrix so empty that arrays over its axes would outweigh its entries. */
static Status import_as_list(ArrayImport *import, int outer, Tensor *tensor) {
    const SinterArrays *arrays = import->arrays;
    TRY(check_starts(import, import->shape.sizes[outer], NULL));
    TRY(start_list(import, &tensor->list));
    TRY(list_mode(import, arrays->indices[0], !outer, &tensor->list));
    for (Offset entry = 0, line = 0; entry < import->count; entry++) {
        while ((Offset)integer_at(arrays->starts, arrays->start_size, line + 1) <= entry) line++;
        entry_list_set_coordinate(&tensor->list, outer, entry, line);
    }
    return assemble_tensor(import->task, &tensor->list, &import->assembly, tensor);
}

typedef struct RowCheck {
    const Matrix *matrix;
    atomic_bool is_out_of_range, is_unsorted;
} RowCheck;

/* Rows are sorted if the indices fail to rise only where a row starts. Counting both needs no loop for each row. */
static void check_row_range(void *context, size_t begin, size_t end, UNUSED int worker) {
    RowCheck *check = context;
    const Matrix *matrix = check->matrix;
    const int32_t *indices = (const int32_t *)matrix->indices;
    int32_t extent = (int32_t)matrix->columns.count, falls = 0, faults = indices[begin] < 0 || indices[begin] >= extent;
    begin = MAXIMUM(begin, 1);
#pragma omp simd reduction(+ : falls) reduction(| : faults)
    for (size_t entry = begin; entry < end; entry++) {
        faults |= (indices[entry] < 0) | (indices[entry] >= extent);
        falls += indices[entry - 1] >= indices[entry];
    }
    const Offset *start = matrix->row_start + matrix_row_of(matrix, begin - 1) + 1;
    for (; *start < end; start++) falls -= (start[0] != start[1]) & (indices[*start - 1] >= indices[*start]);
    if (faults) check->is_out_of_range = true;
    if (falls) check->is_unsorted = true;
}

/* Columns are taken as the rows of the transpose. */
static Status borrow_lines(ArrayImport *import, int outer, Matrix *matrix) {
    const SinterArrays *arrays = import->arrays;
    Budget *budget = &import->task->budget;
    *matrix = (Matrix){import->type, axis_plain(import->shape.sizes[outer]), axis_plain(import->shape.sizes[!outer]),
                       .values = (void *)arrays->values, .borrowed = MATRIX_VALUES};
    matrix->row_start = memory_allocate(budget, (size_t)matrix->rows.count + 1, sizeof(Offset));
    if (!matrix->row_start) return task_fail_memory(import->task);
    TRY(check_starts(import, matrix->rows.count, matrix->row_start));
    if (arrays->index_size == sizeof(Index)) {
        matrix->indices = (Index *)arrays->indices[0];
        matrix->borrowed |= MATRIX_INDICES;
        return STATUS_OK;
    }
    matrix->indices = memory_allocate(budget, import->count, sizeof(Index));
    if (!matrix->indices) return task_fail_memory(import->task);
    return copy_indices(import, arrays->indices[0], !outer, matrix->indices, sizeof(Index));
}

static Status import_compressed(ArrayImport *import, int outer, Tensor *tensor) {
    Task *task = import->task;
    const SinterArrays *arrays = import->arrays;
    const uint64_t *sizes = import->shape.sizes;
    TRY(check_integers(import, "starts", arrays->starts, sizes[outer] + 1, arrays->start_size));
    TRY(check_integers(import, "indices", arrays->indices[0], import->count, arrays->index_size));
    if (import->count == 0 || axis_wants_compression(sizes[0], import->count) ||
        axis_wants_compression(sizes[1], import->count))
        return import_as_list(import, outer, tensor);
    Matrix *matrix = &tensor->matrix;
    TRY(borrow_lines(import, outer, matrix));
    RowCheck check = {matrix};
    TRY(parallel_for(task, import->count, LIGHT_GRAIN, check_row_range, &check));
    if (check.is_out_of_range) return refuse_indices(import, arrays->indices[0], !outer);
    if (outer == 1 && check.is_unsorted) return matrix_free(matrix), import_as_list(import, outer, tensor);
    if (outer == 1) {
        Matrix columns = *matrix;
        *matrix = (Matrix){0};
        Status status = matrix_transpose(task, &columns, matrix);
        matrix_free(&columns);
        TRY(status);
    }
    *tensor = tensor_from_matrix(*matrix);
    if (!check.is_unsorted) return STATUS_OK;
    TRY(matrix_own(task, matrix));
    return assemble_rows(task, matrix, &import->assembly, tensor);
}

/* ---- The whole ---- */

static Status import_dense(const ArrayImport *import, Tensor *tensor) {
    if (import->count != shape_elements(&import->shape))
        return REFUSE(import, "%" PRIu64 " values do not fill the shape %s", import->count,
                      shape_text(&import->shape).text);
    DenseArray array = {import->shape, import->type, (void *)import->arrays->values, .is_borrowed = true};
    if (import->count == 0) TRY(dense_array_create(import->task, &import->shape, import->type, &array));
    *tensor = tensor_from_dense(array);
    return STATUS_OK;
}

/* The caller frees the tensor, even on failure. */
static Status import_tensor(ArrayImport *import, Tensor *tensor) {
    TRY(read_header(import));
    SinterLayout layout = import->arrays->layout;
    if (layout == SINTER_DENSE) return import_dense(import, tensor);
    TRY(layout == SINTER_COORDINATES ? import_coordinates(import, tensor)
                                     : import_compressed(import, layout == SINTER_CSC, tensor));
    if (!import->assembly.is_boolean || !memchr(tensor_values(tensor), 0, tensor_entries(tensor))) return STATUS_OK;
    TRY(tensor_own(import->task, tensor));
    return merge_duplicates(import->task, tensor, &(AssembleOptions){.drops_zeros = true});
}

static SinterStatus take_arrays(SinterContext *context, const SinterArrays *arrays, const char *name, bool copies,
                                SinterTensor **tensor) {
    Task *task = call_begin(context);
    ArrayImport import = {task, arrays, .assembly = {.may_widen = true, .place.file = text_from(name ? name : "")}};
    Tensor content = {0};
    *tensor = NULL;
    Status status = import_tensor(&import, &content);
    if (status == STATUS_OK && copies) status = tensor_own(task, &content);
    if (status == STATUS_OK)
        status = tensor_publish(task, content, tensor);
    else
        tensor_free(&content);
    return call_end(context, status);
}

SinterStatus sinter_tensor_borrow(SinterContext *context, const SinterArrays *arrays, const char *name,
                                  SinterTensor **tensor) {
    return take_arrays(context, arrays, name, false, tensor);
}

SinterStatus sinter_tensor_copy(SinterContext *context, const SinterArrays *arrays, const char *name,
                                SinterTensor **tensor) {
    return take_arrays(context, arrays, name, true, tensor);
}

/* ---- Our own arrays ---- */

/* Two threads may get here at once, and then one list is kept. */
static Status keep_list(Task *task, SinterTensor *tensor) {
    EntryList *list = memory_allocate_zeroed(&task->budget, 1, sizeof *list);
    if (!list) return task_fail_memory(task);
    Status status = tensor_list_entries(task, &tensor->tensor, list);
    if (status == STATUS_OK && atomic_compare_exchange_strong(&tensor->listed, &(EntryList *){NULL}, list))
        return STATUS_OK;
    entry_list_free(list);
    memory_free(list);
    return status;
}

static Status describe_arrays(Task *task, const SinterTensor *tensor, SinterArrays *arrays) {
    const Tensor *content = &tensor->tensor;
    const Matrix *matrix = &content->matrix;
    *arrays = (SinterArrays){SINTER_DENSE, .values = tensor_values(content)};
    sinter_tensor_header(tensor, &arrays->header);
    if (tensor_is_dense(content)) return STATUS_OK;
    arrays->layout = SINTER_COORDINATES;
    if (tensor_has_matrix(content) && !matrix->rows.coordinates && !matrix->columns.coordinates) {
        arrays->indices[0] = matrix->indices;
        arrays->index_size = sizeof(Index);
        if (content->shape.order == 1) return STATUS_OK;
        arrays->layout = SINTER_CSR;
        arrays->starts = matrix->row_start;
        arrays->start_size = sizeof(Offset);
        return STATUS_OK;
    }
    if (tensor_has_matrix(content) && !tensor->listed) TRY(keep_list(task, (SinterTensor *)tensor));
    const EntryList *list = tensor_has_matrix(content) ? tensor->listed : &content->list;
    for (int mode = 0; mode < content->shape.order; mode++) arrays->indices[mode] = list->coordinates[mode];
    arrays->index_size = (int)entry_list_coordinate_size(list);
    return STATUS_OK;
}

SinterStatus sinter_tensor_arrays(SinterContext *context, const SinterTensor *tensor, SinterArrays *arrays) {
    return call_end(context, describe_arrays(call_begin(context), tensor, arrays));
}

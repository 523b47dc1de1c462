#include "core/sparse/matrix.h"

#include <inttypes.h>

#include "core/sparse/parallel.h"

typedef struct MatrixArray {
    MatrixPart flag;
    void *array;
    size_t bytes;
} MatrixArray;
enum { PART_COUNT = 5 };

static size_t coordinate_bytes(const Axis *axis) {
    return axis->coordinates ? axis->count * sizeof *axis->coordinates : 0;
}

static void list_parts(const Matrix *matrix, Offset entries, MatrixArray parts[PART_COUNT]) {
    parts[0] = (MatrixArray){MATRIX_ROW_COORDINATES, matrix->rows.coordinates, coordinate_bytes(&matrix->rows)};
    parts[1] =
        (MatrixArray){MATRIX_COLUMN_COORDINATES, matrix->columns.coordinates, coordinate_bytes(&matrix->columns)};
    parts[2] = (MatrixArray){MATRIX_ROW_START, matrix->row_start, ((size_t)matrix->rows.count + 1) * sizeof(Offset)};
    parts[3] = (MatrixArray){MATRIX_INDICES, matrix->indices, entries * sizeof(Index)};
    parts[4] = (MatrixArray){MATRIX_VALUES, matrix->values, entries * value_size(matrix->type)};
}

static void adopt_part(Matrix *matrix, MatrixPart flag, void *array) {
    switch (flag) {
    case MATRIX_ROW_COORDINATES: matrix->rows.coordinates = array; break;
    case MATRIX_COLUMN_COORDINATES: matrix->columns.coordinates = array; break;
    case MATRIX_ROW_START: matrix->row_start = array; break;
    case MATRIX_INDICES: matrix->indices = array; break;
    default: matrix->values = array; break;
    }
    matrix->borrowed &= ~flag;
}

size_t matrix_bytes(const Matrix *matrix) {
    MatrixArray parts[PART_COUNT];
    list_parts(matrix, matrix_entries(matrix), parts);
    size_t bytes = 0;
    for (size_t index = 0; index < PART_COUNT; index++) bytes += parts[index].bytes;
    return bytes;
}

Index matrix_row_of(const Matrix *matrix, Offset entry) {
    Index low = 0, high = matrix->rows.count;
    while (low < high) {
        Index middle = low + (high - low) / 2;
        if (matrix->row_start[middle + 1] <= entry)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

void matrix_free(Matrix *matrix) {
    MatrixArray parts[PART_COUNT];
    list_parts(matrix, 0, parts);
    for (size_t index = 0; index < PART_COUNT; index++)
        if (!(matrix->borrowed & parts[index].flag)) memory_free(parts[index].array);
    *matrix = (Matrix){0};
}

Status matrix_own(Task *task, Matrix *matrix) {
    MatrixArray parts[PART_COUNT];
    list_parts(matrix, matrix_entries(matrix), parts);
    for (const MatrixArray *part = parts; part < parts + PART_COUNT; part++) {
        if (!(matrix->borrowed & part->flag) || !part->array) continue;
        void *copy = memory_allocate(&task->budget, part->bytes, 1);
        if (!copy) return task_fail_memory(task);
        Status status = parallel_copy(task, copy, part->array, part->bytes);
        if (status != STATUS_OK) {
            memory_free(copy);
            return status;
        }
        adopt_part(matrix, part->flag, copy);
    }
    matrix->borrowed = 0;
    return STATUS_OK;
}

bool matrix_transfer(const Matrix *matrix, Budget *budget) {
    MatrixArray parts[PART_COUNT];
    list_parts(matrix, 0, parts);
    for (const MatrixArray *part = parts; part < parts + PART_COUNT; part++)
        if (!(matrix->borrowed & part->flag) && !memory_transfer(part->array, budget)) return false;
    return true;
}

Status matrix_copy(Task *task, const Matrix *matrix, Matrix *result) {
    Matrix copy = matrix_borrow(matrix);
    return matrix_deliver(matrix_own(task, &copy), &copy, result);
}

Status matrix_set_capacity(Task *task, Matrix *matrix, Offset capacity) {
    Index *indices = memory_resize(&task->budget, matrix->indices, capacity, sizeof *indices);
    if (!indices) return task_fail_memory(task);
    matrix->indices = indices;
    void *values = memory_resize(&task->budget, matrix->values, capacity, value_size(matrix->type));
    if (!values) return task_fail_memory(task);
    matrix->values = values;
    return STATUS_OK;
}

Status matrix_create(Task *task, ValueType type, Axis rows, Axis columns, Offset capacity, Matrix *result) {
    Matrix matrix = {.type = type, .rows = rows, .columns = columns};
    matrix.borrowed = MATRIX_ROW_COORDINATES | MATRIX_COLUMN_COORDINATES;
    matrix.row_start = memory_allocate_zeroed(&task->budget, (size_t)rows.count + 1, sizeof(Offset));
    if (!matrix.row_start) return task_fail_memory(task);
    Status status = matrix_own(task, &matrix);
    if (status == STATUS_OK) status = matrix_set_capacity(task, &matrix, capacity);
    return matrix_deliver(status, &matrix, result);
}

Status matrix_create_empty(Task *task, ValueType type, uint64_t row_extent, uint64_t column_extent, Matrix *result) {
    uint64_t none = 0;
    Axis rows = axis_wants_compression(row_extent, 0) ? (Axis){row_extent, 0, &none} : axis_plain(row_extent);
    Axis columns = column_extent > MAX_AXIS_COUNT ? (Axis){column_extent, 0, &none} : axis_plain(column_extent);
    return matrix_create(task, type, rows, columns, 0, result);
}

static bool axis_is_valid(const Axis *axis) {
    if (axis->extent > MAX_EXTENT || axis->count > MAX_AXIS_COUNT) return false;
    if (!axis->coordinates) return axis->count == axis->extent;
    for (Index position = 0; position < axis->count; position++)
        if (axis->coordinates[position] >=
            (position + 1 < axis->count ? axis->coordinates[position + 1] : axis->extent))
            return false;
    return true;
}

static Status validate_row(Task *task, const Matrix *matrix, Index row, Offset capacity, Place place) {
    Offset begin = matrix->row_start[row], end = matrix->row_start[row + 1];
    uint64_t coordinate = axis_coordinate(&matrix->rows, row);
    if (end < begin || end > capacity)
        return task_fail(task, STATUS_INVALID, place,
                         "the pointers of row %" PRIu64 " run from %" PRIu64 " to %" PRIu64 ", with %" PRIu64
                         " entries stored",
                         coordinate, begin, end, capacity);
    for (Offset entry = begin; entry < end; entry++) {
        if (matrix->indices[entry] >= matrix->columns.count)
            return task_fail(task, STATUS_INVALID, place, "row %" PRIu64 " has index %u, but there are %u columns",
                             coordinate, matrix->indices[entry], matrix->columns.count);
        if (entry > begin && matrix->indices[entry] <= matrix->indices[entry - 1])
            return task_fail(task, STATUS_INVALID, place, "the indices of row %" PRIu64 " do not ascend: %u follows %u",
                             coordinate, matrix->indices[entry], matrix->indices[entry - 1]);
    }
    return STATUS_OK;
}

Status matrix_validate(Task *task, const Matrix *matrix, Offset capacity, Place place) {
    if (!axis_is_valid(&matrix->rows) || !axis_is_valid(&matrix->columns))
        return task_fail(task, STATUS_INVALID, place, "the coordinates of an axis are out of range or out of order");
    if (matrix->row_start[0] != 0) return task_fail(task, STATUS_INVALID, place, "the first pointer is not 0");
    uint64_t next_check = LIGHT_GRAIN;
    for (Index row = 0; row < matrix->rows.count; row++) {
        TRY(validate_row(task, matrix, row, capacity, place));
        if (matrix->row_start[row + 1] + row < next_check) continue;
        next_check = matrix->row_start[row + 1] + row + LIGHT_GRAIN;
        TRY(task_check(task));
    }
    return STATUS_OK;
}

typedef struct Converter {
    const Matrix *source;
    Matrix *target;
    Conversion conversion;
    atomic_size_t first_misfit;
} Converter;

static void convert_range(void *context, size_t begin, size_t end, UNUSED int worker) {
    Converter *converter = context;
    const Matrix *source = converter->source, *target = converter->target;
    size_t stop =
        begin + values_convert(converter->conversion, source->type, values_at(source->type, source->values, begin),
                               target->type, values_at(target->type, target->values, begin), end - begin);
    size_t first = converter->first_misfit;
    while (stop < MINIMUM(end, first) && !atomic_compare_exchange_weak(&converter->first_misfit, &first, stop))
        continue;
}

static Status refuse_misfit(Task *task, const Matrix *matrix, Offset entry, ValueType type, Place place,
                            const char *advice) {
    return task_fail(task, STATUS_INVALID, place,
                     "the %s value in row %" PRIu64 ", column %" PRIu64 " (counting from 1) does not fit in %s; "
                     "%s%s",
                     value_type_name(matrix->type), axis_coordinate(&matrix->rows, matrix_row_of(matrix, entry)) + 1,
                     axis_coordinate(&matrix->columns, matrix->indices[entry]) + 1, value_type_name(type),
                     advice ? advice : "it would fit in ",
                     value_type_name(matrix->type == VALUE_C128 ? VALUE_C128 : VALUE_F64));
}

Status matrix_convert(Task *task, const Matrix *matrix, ValueType type, Conversion conversion, Place place,
                      const char *advice, Matrix *result) {
    Matrix converted = matrix_borrow(matrix);
    if (type == matrix->type) return matrix_deliver(STATUS_OK, &converted, result);
    void *values = memory_allocate(&task->budget, matrix_entries(matrix), value_size(type));
    if (!values) return task_fail_memory(task);
    converted.type = type;
    adopt_part(&converted, MATRIX_VALUES, values);
    Converter converter = {matrix, &converted, conversion, SIZE_MAX};
    Status status = parallel_for(task, matrix_entries(matrix), LIGHT_GRAIN, convert_range, &converter);
    if (status == STATUS_OK && converter.first_misfit != SIZE_MAX)
        status = refuse_misfit(task, matrix, converter.first_misfit, type, place, advice);
    return matrix_deliver(status, &converted, result);
}

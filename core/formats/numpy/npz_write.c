/* A zip of stored .npy members, as scipy.sparse.load_npz reads it. */
#include "core/formats/containers/zip_write.h"
#include "core/formats/numpy/npy.h"
#include "core/formats/numpy/npz.h"

typedef struct NpzWriter {
    Task *task;
    const Contents *contents;
    ZipWriter zip;

    Matrix row_index; /* only its rows and row_start */
    Offset count;
    size_t index_size;
} NpzWriter;

/* ---- Members ---- */

static Status append(void *writer, Text bytes) { return zip_append(&((NpzWriter *)writer)->zip, bytes); }

/* One of the tensor's own, as it lies. */
static Status append_array(NpzWriter *writer, const void *items, size_t item_size) {
    return zip_append_in_parallel(&writer->zip, (Text){items, writer->count * item_size});
}

static Status begin_member(NpzWriter *writer, const char *name, const char *dtype, size_t item_size, Shape shape) {
    NpyHeader header = npy_header(dtype, &shape);
    TRY(zip_begin_member(&writer->zip, name, header.length + shape_elements(&shape) * item_size));
    return append(writer, (Text){header.bytes, header.length});
}

static Status begin_indices(NpzWriter *writer, const char *name, uint64_t count) {
    const char *dtype = domains[writer->index_size == 4 ? VALUE_I32 : VALUE_I64].dtype;
    return begin_member(writer, name, dtype, writer->index_size, (Shape){1, {count}});
}

/* ---- Rows, from the row_index ---- */

typedef struct IndexBatch {
    NpzWriter *writer;
    size_t count;
    uint64_t items[4096];
} IndexBatch;

static Status flush_batch(IndexBatch *batch) {
    Text bytes = {(const char *)batch->items, batch->count * batch->writer->index_size};
    batch->count = 0;
    return append(batch->writer, bytes);
}

static Status repeat_index(IndexBatch *batch, uint64_t index, uint64_t times) {
    for (; times; times--) {
        value_copy(batch->writer->index_size == 4 ? 4 : 8, batch->items, batch->count++, &index, 0);
        if (batch->count == COUNT_OF(batch->items)) TRY(flush_batch(batch));
    }
    return STATUS_OK;
}

static Status write_rows(NpzWriter *writer, bool is_compressed) {
    const Matrix *row_index = &writer->row_index;
    const Axis *rows = &row_index->rows;
    TRY(is_compressed ? begin_indices(writer, "indptr.npy", rows->extent + 1)
                      : begin_indices(writer, "row.npy", writer->count));
    IndexBatch batch = {writer};
    uint64_t next = 0;
    for (Index row = 0; row < rows->count; row++) {
        uint64_t coordinate = axis_coordinate(rows, row);
        TRY(is_compressed ? repeat_index(&batch, row_index->row_start[row], coordinate + 1 - next)
                          : repeat_index(&batch, coordinate, matrix_row_length(row_index, row)));
        next = coordinate + 1;
    }
    if (is_compressed) TRY(repeat_index(&batch, writer->count, rows->extent + 1 - next));
    return flush_batch(&batch);
}

static Status count_block_rows(void *context, const RowBlock *block, UNUSED Text none) {
    Matrix *row_index = &((NpzWriter *)context)->row_index;
    Budget *budget = &((NpzWriter *)context)->task->budget;
    if (!row_index->row_start) {
        const Axis *rows = block->rows;
        row_index->rows = (Axis){rows->extent, rows->count};
        row_index->row_start = memory_allocate_zeroed(budget, (size_t)rows->count + 1, sizeof(Offset));
        if (rows->coordinates)
            row_index->rows.coordinates = memory_allocate(budget, rows->count, sizeof *rows->coordinates);
        if (!row_index->row_start || (rows->coordinates && !row_index->rows.coordinates)) return budget->memory_failure;
        if (rows->coordinates)
            memcpy(row_index->rows.coordinates, rows->coordinates, rows->count * sizeof *rows->coordinates);
    }
    for (Index row = 0; row < block->row_count; row++)
        row_index->row_start[block->first_row + row + 1] = block->row_start[row + 1] - block->row_start[row];
    return STATUS_OK;
}

static Status make_row_index(NpzWriter *writer) {
    const Contents *contents = writer->contents;
    Matrix *row_index = &writer->row_index;
    if (contents->tensor) {
        *row_index = matrix_borrow(&contents->tensor->matrix);
        writer->count = tensor_entries(contents->tensor);
        return STATUS_OK;
    }
    row_index->rows.extent = contents->shape.sizes[0];
    TRY(visit_chain_blocks(writer->task, contents->chain, count_block_rows, writer));
    for (Index row = 0; row < row_index->rows.count; row++)
        writer->count = row_index->row_start[row + 1] += row_index->row_start[row];
    return STATUS_OK;
}

/* ---- Columns and values, from the runs ---- */

static void format_columns(const void *context, const Run *run, Buffer *bytes) {
    size_t size = ((const NpzWriter *)context)->index_size, count = run->end - run->begin;
    const RowBlock *block = run->rows;
    if (size == sizeof(Index) && !block->columns->coordinates) {
        buffer_append(bytes, block->indices + run->begin, count * size);
        return;
    }
    for (Offset entry = run->begin; entry < run->end; entry++)
        buffer_append(bytes, &(uint64_t){axis_coordinate(block->columns, block->indices[entry])}, size == 4 ? 4 : 8);
}

static void format_values(const void *context, const Run *run, Buffer *bytes) {
    ValueType type = ((const NpzWriter *)context)->contents->type;
    buffer_append(bytes, values_at(type, run->rows->values, run->begin), (run->end - run->begin) * value_size(type));
}

static Status write_values(NpzWriter *writer) {
    const Contents *contents = writer->contents;
    size_t size = value_size(contents->type);
    TRY(begin_member(writer, "data.npy", domains[contents->type].dtype, size, (Shape){1, {writer->count}}));
    if (contents->tensor) return append_array(writer, tensor_values(contents->tensor), size);
    return write_runs(writer->task, contents, writer->count, &(RunWriter){writer, format_values, append});
}

static Status write_matrix_indices(NpzWriter *writer, bool is_compressed) {
    const uint64_t *sizes = writer->contents->shape.sizes;
    writer->index_size = MAXIMUM(MAXIMUM(sizes[0], sizes[1]), writer->count) > INT32_MAX ? 8 : 4;
    TRY(write_rows(writer, is_compressed));
    TRY(begin_indices(writer, is_compressed ? "indices.npy" : "col.npy", writer->count));
    const Tensor *tensor = writer->contents->tensor;
    if (tensor && writer->index_size == sizeof(Index) && !tensor->matrix.columns.coordinates)
        return append_array(writer, tensor->matrix.indices, sizeof(Index));
    return write_runs(writer->task, writer->contents, writer->count, &(RunWriter){writer, format_columns, append});
}

static Status write_list_indices(NpzWriter *writer) {
    const EntryList *list = &writer->contents->tensor->list;
    int order = writer->contents->shape.order;
    TRY(begin_member(writer, "_is_array.npy", "|b1", 1, (Shape){0}));
    TRY(append(writer, TEXT("\1")));
    TRY(begin_member(writer, "coords.npy", domains[VALUE_I64].dtype, 8, (Shape){2, {order, writer->count}}));
    writer->index_size = 8;
    if (order == 1)
        return write_runs(writer->task, writer->contents, writer->count, &(RunWriter){writer, format_columns, append});
    for (int mode = 0; mode < list->shape.order; mode++)
        TRY(append_array(writer, list->coordinates[mode], sizeof(uint64_t)));
    return STATUS_OK;
}

/* Past this many rows, nearly all of them empty, `indptr` would dwarf the entries. */
enum { MOST_EMPTY_ROWS = 1 << 24 };

static Status write_members(NpzWriter *writer) {
    const Contents *contents = writer->contents;
    const Shape *shape = &contents->shape;
    TRY(make_row_index(writer));
    bool is_compressed = shape->order == 2 && (shape->sizes[0] <= MOST_EMPTY_ROWS ||
                                               !axis_wants_compression(shape->sizes[0], writer->count));
    TRY(begin_member(writer, "format.npy", "|S3", 3, (Shape){0}));
    TRY(append(writer, is_compressed ? TEXT("csr") : TEXT("coo")));
    TRY(begin_member(writer, "shape.npy", domains[VALUE_I64].dtype, 8, (Shape){1, {shape->order}}));
    TRY(append(writer, (Text){(const char *)shape->sizes, shape->order * sizeof *shape->sizes}));
    TRY(shape->order == 2 ? write_matrix_indices(writer, is_compressed) : write_list_indices(writer));
    TRY(write_values(writer));
    return zip_finish(&writer->zip);
}

Status write_npz(Task *task, const Contents *contents, Output output) {
    NpzWriter writer = {task, contents, .zip = {task, output}};
    Status status = write_members(&writer);
    matrix_free(&writer.row_index);
    return status;
}

#include "core/formats/runs.h"

/* A run's text, a few hundred KiB, is still in its core's cache when it is delivered. */
enum { RUN_ENTRIES = 1 << 13 };

static void format_run(const Tensor *tensor, Offset begin, const RunWriter *writer, Buffer *bytes) {
    Run run = {.list = &tensor->list, .begin = begin, .end = MINIMUM(begin + RUN_ENTRIES, tensor_entries(tensor))};
    const Matrix *matrix = &tensor->matrix;
    RowBlock block = {matrix->type, &matrix->rows, &matrix->columns, .indices = matrix->indices, matrix->values};
    if (tensor_has_matrix(tensor)) {
        block.first_row = matrix_row_of(matrix, begin);
        block.row_count = matrix->rows.count - block.first_row;
        block.row_start = matrix->row_start + block.first_row;
        run.rows = &block;
    }
    bytes->length = 0;
    writer->format(writer->context, &run, bytes);
}

static Status write_tensor_runs(Task *task, const Tensor *tensor, const RunWriter *writer) {
    size_t run_count = (tensor_entries(tensor) + RUN_ENTRIES - 1) / RUN_ENTRIES;
    _Atomic Status status = STATUS_OK;
    atomic_bool lacks_memory = false;
#pragma omp parallel num_threads(budget_threads(&task->budget)) if (run_count > 1)
    {
        Buffer bytes = {.budget = &task->budget};
#pragma omp for ordered schedule(dynamic)
        for (size_t run = 0; run < run_count; run++) {
            if (status != STATUS_OK || lacks_memory || budget_check(&task->budget) != STATUS_OK) continue;
            format_run(tensor, run * RUN_ENTRIES, writer, &bytes);
            if (bytes.failed) lacks_memory = true;
#pragma omp ordered
            if (status == STATUS_OK && !lacks_memory && budget_check(&task->budget) == STATUS_OK)
                status = writer->deliver(writer->context, buffer_text(&bytes));
        }
        buffer_free(&bytes);
    }
    if (lacks_memory) return task_fail_memory(task);
    return status == STATUS_OK ? task_check(task) : status;
}

typedef struct ChainRuns {
    const RunWriter *writer;
    Offset count;
} ChainRuns;

static void format_block(void *context, const RowBlock *block, Buffer *bytes) {
    const RunWriter *writer = ((const ChainRuns *)context)->writer;
    writer->format(writer->context, &(Run){block, NULL, block->row_start[0], block->row_start[block->row_count]},
                   bytes);
}

static Status deliver_block(void *context, const RowBlock *block, Text bytes) {
    ChainRuns *runs = context;
    runs->count += row_block_entries(block);
    return bytes.length ? runs->writer->deliver(runs->writer->context, bytes) : STATUS_OK;
}

Status write_runs(Task *task, const Contents *contents, Offset expected, const RunWriter *writer) {
    if (contents->tensor) return write_tensor_runs(task, contents->tensor, writer);
    ChainRuns runs = {writer};
    TRY(chain_write(task, contents->chain, &(BlockWriter){&runs, format_block, deliver_block}));
    if (expected == UNCOUNTED || runs.count == expected) return STATUS_OK;
    return task_fail(task, STATUS_INTERNAL, NO_PLACE, "the result changed between being counted and being written");
}

static void format_nothing(UNUSED void *context, UNUSED const RowBlock *block, UNUSED Buffer *bytes) {}

Status survey_chain(Task *task, const Chain *chain, Status (*visit)(void *context, const RowBlock *block, Text none),
                    void *context) {
    return chain_write(task, chain, &(BlockWriter){context, format_nothing, visit});
}

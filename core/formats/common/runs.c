#include "core/formats/common/runs.h"

#include "core/sparse/parallel.h"

/* A run is about 250 KB of text. Several for each thread make the wait at a round's end small. */
enum { RUN_ENTRIES = 1 << 13, RUNS_PER_THREAD = 8, LARGEST_ROUND = 64 };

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

/* In each round one thread delivers the runs of the round before, and then joins the others in formatting. */
typedef struct Round {
    const Tensor *tensor;
    const RunWriter *writer;
    Offset first_entry;
    Buffer *fresh, *due;
    size_t due_count;
    Status delivery;
} Round;

static void take_turn(void *context, size_t turn, UNUSED size_t end, UNUSED int worker) {
    Round *round = context;
    if (turn > 0) {
        /* A copy, since neighbouring buffers share a cache line. */
        Buffer bytes = round->fresh[turn - 1];
        format_run(round->tensor, round->first_entry + (turn - 1) * RUN_ENTRIES, round->writer, &bytes);
        round->fresh[turn - 1] = bytes;
        return;
    }
    for (size_t run = 0; run < round->due_count && round->delivery == STATUS_OK; run++)
        round->delivery = round->writer->deliver(round->writer->context, buffer_text(&round->due[run]));
}

static Status run_rounds(Task *task, Round *round, size_t round_size) {
    size_t remaining = (tensor_entries(round->tensor) + RUN_ENTRIES - 1) / RUN_ENTRIES;
    while (remaining || round->due_count) {
        size_t count = MINIMUM(remaining, round_size);
        /* A lone run is not worth waking a thread for. */
        if (count == 1 && round->due_count == 0)
            take_turn(round, 1, 2, 0);
        else
            TRY(parallel_for(task, count + 1, 1, take_turn, round));
        TRY(round->delivery);
        for (size_t run = 0; run < count; run++)
            if (round->fresh[run].failed) return task_fail_memory(task);
        *round = (Round){round->tensor, round->writer, round->first_entry + count * RUN_ENTRIES,
                         round->due,    round->fresh,  count};
        remaining -= count;
        task->budget.progress = MINIMUM(1, (double)round->first_entry / (double)tensor_entries(round->tensor));
    }
    return STATUS_OK;
}

static Status write_tensor_runs(Task *task, const Tensor *tensor, const RunWriter *writer) {
    Buffer buffers[2 * LARGEST_ROUND];
    for (size_t index = 0; index < COUNT_OF(buffers); index++) buffers[index] = (Buffer){.budget = &task->budget};
    Round round = {tensor, writer, 0, buffers, buffers + LARGEST_ROUND};
    Status status = run_rounds(task, &round, MINIMUM(RUNS_PER_THREAD * budget_threads(&task->budget), LARGEST_ROUND));
    for (size_t index = 0; index < COUNT_OF(buffers); index++) buffer_free(&buffers[index]);
    return status;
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

Status visit_chain_blocks(Task *task, const Chain *chain,
                          Status (*visit)(void *context, const RowBlock *block, Text none), void *context) {
    return chain_write(task, chain, &(BlockWriter){context, NULL, visit});
}

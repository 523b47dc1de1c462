/* Writes a chain's entries into a dense array. Each has a place of its own, so blocks need not wait their turn. */
#include "core/sparse/chain/flow.h"

static ALWAYS_INLINE void scatter_row(const RowBlock *block, Index row, void *target, size_t size) {
    Offset begin = block->row_start[row], end = block->row_start[row + 1];
    if (end - begin == block->columns->extent) {
        memcpy(target, values_at(block->type, block->values, begin), (end - begin) * size);
        return;
    }
    for (Offset entry = begin; entry < end; entry++)
        value_copy(size, target, axis_coordinate(block->columns, block->indices[entry]), block->values, entry);
}

static Status scatter_block(void *values, UNUSED Worker *worker, PendingBlock *pending) {
    const RowBlock *block = &pending->block;
    for (Index row = 0; row < block->row_count; row++) {
        size_t first = axis_coordinate(block->rows, block->first_row + row) * block->columns->extent;
        WITH_VALUE_SIZE(block->type, scatter_row(block, row, values_at(block->type, values, first), size))
    }
    return STATUS_OK;
}

static Status commit_nothing(UNUSED void *context, UNUSED Worker *worker, UNUSED PendingBlock *pending) {
    return STATUS_OK;
}

Status chain_to_dense(Task *task, const Chain *chain, void *values) {
    Plan plan;
    Status status = plan_create(task, chain, (PlanOptions){0}, &plan);
    if (status == STATUS_OK)
        status = flow_run(task, &plan,
                          &(Sink){values, .takes_pieces = true, .prepare = scatter_block, .commit = commit_nothing});
    plan_free(&plan);
    return status;
}

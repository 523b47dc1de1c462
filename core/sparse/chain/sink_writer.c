/* Hands a chain's blocks to a writer as they are computed. */
#include "core/sparse/chain/estimate.h"
#include "core/sparse/chain/flow.h"

typedef struct WriterSink {
    const Plan *plan;
    const BlockWriter *writer;
    uint64_t entries, refused_entries;
    Status write_status;
} WriterSink;

static Status format_block(void *context, UNUSED Worker *worker, PendingBlock *pending) {
    const BlockWriter *writer = ((WriterSink *)context)->writer;
    if (writer->format) writer->format(writer->context, &pending->block, &pending->bytes);
    return pending->bytes.failed ? STATUS_OUT_OF_MEMORY : STATUS_OK;
}

static Status write_block(void *context, UNUSED Worker *worker, PendingBlock *pending) {
    WriterSink *sink = context;
    sink->entries += row_block_entries(&pending->block);
    if (plan_passes_max_result(sink->plan, sink->entries)) {
        sink->refused_entries = plan_extrapolate(sink->plan, pending->span, sink->entries) + !sink->entries;
        return STATUS_TOO_LARGE;
    }
    return sink->write_status =
               sink->writer->write(sink->writer->context, &pending->block, buffer_text(&pending->bytes));
}

static Status report_failure(void *context, Task *task) {
    const WriterSink *sink = context;
    return sink->refused_entries ? plan_refuse_result(task, sink->plan, sink->refused_entries) : sink->write_status;
}

Status chain_write(Task *task, const Chain *chain, const BlockWriter *writer) {
    Plan plan;
    WriterSink sink = {&plan, writer};
    Status status = plan_create(task, chain, (PlanOptions){0}, &plan);
    if (status == STATUS_OK) status = plan_check_result(task, &plan);
    if (status == STATUS_OK)
        status = flow_run(task, &plan,
                          &(Sink){&sink, .prepare = format_block, .commit = write_block, .report = report_failure});
    plan_free(&plan);
    return status;
}

/* Hands a chain's blocks to a writer as they are computed. */
#include "core/sparse/chain/estimate.h"
#include "core/sparse/chain/flow.h"

typedef struct WriterSink {
    const BlockWriter *writer;
    Status write_status;
} WriterSink;

static Status format_block(void *context, UNUSED Worker *worker, PendingBlock *pending) {
    const BlockWriter *writer = ((WriterSink *)context)->writer;
    if (writer->format) writer->format(writer->context, &pending->block, &pending->bytes);
    return pending->bytes.failed ? STATUS_OUT_OF_MEMORY : STATUS_OK;
}

static Status write_block(void *context, UNUSED Worker *worker, PendingBlock *pending) {
    WriterSink *sink = context;
    return sink->write_status =
               sink->writer->write(sink->writer->context, &pending->block, buffer_text(&pending->bytes));
}

Status chain_write(Task *task, const Chain *chain, const BlockWriter *writer) {
    Plan plan;
    WriterSink sink = {writer};
    Status status = plan_create(task, chain, (PlanOptions){0}, &plan);
    if (status == STATUS_OK) status = plan_check_result(task, &plan);
    if (status == STATUS_OK)
        status = flow_run(task, &plan,
                          &(Sink){&sink, .prepare = format_block, .commit = write_block, .heeds_max_result = true,
                                  .own_failure = &sink.write_status});
    plan_free(&plan);
    return status;
}

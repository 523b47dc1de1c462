/* Hands a chain's blocks to a writer as they are computed. */
#include "core/sparse/chain/estimate.h"
#include "core/sparse/chain/flow.h"

typedef struct Stream {
    const Plan *plan;
    const BlockWriter *writer;
    uint64_t entries, refused_entries;
    Status write_status;
} Stream;

static Status format_block(void *context, UNUSED Worker *worker, Parcel *parcel) {
    const BlockWriter *writer = ((Stream *)context)->writer;
    if (writer->format) writer->format(writer->context, &parcel->block, &parcel->bytes);
    return parcel->bytes.failed ? STATUS_OUT_OF_MEMORY : STATUS_OK;
}

static Status write_block(void *context, UNUSED Worker *worker, Parcel *parcel) {
    Stream *stream = context;
    stream->entries += row_block_entries(&parcel->block);
    if (plan_passes_max_result(stream->plan, stream->entries)) {
        stream->refused_entries = plan_extrapolate(stream->plan, parcel->span, stream->entries) + !stream->entries;
        return STATUS_TOO_LARGE;
    }
    return stream->write_status =
               stream->writer->write(stream->writer->context, &parcel->block, buffer_text(&parcel->bytes));
}

static Status report_failure(void *context, Task *task) {
    const Stream *stream = context;
    return stream->refused_entries ? plan_refuse_result(task, stream->plan, stream->refused_entries)
                                   : stream->write_status;
}

Status chain_write(Task *task, const Chain *chain, const BlockWriter *writer) {
    Plan plan;
    Stream stream = {&plan, writer};
    Status status = plan_create(task, chain, (PlanOptions){0}, &plan);
    if (status == STATUS_OK) status = plan_check_result(task, &plan);
    if (status == STATUS_OK)
        status = flow_run(task, &plan,
                          &(Sink){&stream, .prepare = format_block, .commit = write_block, .report = report_failure});
    plan_free(&plan);
    return status;
}

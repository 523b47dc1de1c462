#include "core/execute/validate.h"
void validate_pipeline(Context *context, const PipelineStep *steps, Operation *module, const PipelineObserver *observer,
                       UNUSED void *user) {
    pipeline_run(context, steps, module, observer);
}

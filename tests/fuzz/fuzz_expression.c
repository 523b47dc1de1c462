/* The input is an expression on a few small operands. It may be refused, but never by the verifier of what it was built
 * into, and nothing may leak. */
#include <stdlib.h>

#include "core/driver/evaluate.h"
#include "core/formats/read.h"

typedef struct Sample {
    const char *name, *file_name, *content;
    bool is_dense;
} Sample;

static const Sample samples[] = {
    {"A", "a.tns", "1 1 2\n1 3 0\n2 1 -1\n3 2 4\n3 3 1\n"},
    {"X", "x.tns", "1 1 0.5\n2 2 -1.5\n3 1 2\n", true},
    {"x", "x.tns", "1 1.5\n3 2.5\n", true},
    {"T", "t.tns", "1 1 1 1.5\n2 3 2 -2\n3 3 1 1\n"},
    {"G", "g.csv", "from,to,weight\nann,bob,1\nbob,cy,2\ncy,dee,-1\n"},
};

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    static Task reading;
    static Tensor tensors[COUNT_OF(samples)];
    static EvaluateOperand operands[COUNT_OF(samples)];
    for (size_t index = 0; index < COUNT_OF(samples) && !operands[index].tensor; index++) {
        Text content = text_from(samples[index].content);
        TensorFile file = {
            .content = content, .length = content.length, .file_name = text_from(samples[index].file_name)};
        if (tensor_read(&reading, &file, &tensors[index], NULL) != STATUS_OK) abort();
        if (samples[index].is_dense && tensor_make_dense(&reading, &tensors[index]) != STATUS_OK) abort();
        operands[index] = (EvaluateOperand){text_from(samples[index].name), &tensors[index]};
    }
    MemoryPool pool = {.limit = 64 * MEBIBYTE};
    Task task = {.budget = {.pool = &pool, .deadline = clock_seconds() + 2}};
    EvaluateJob job = {{{(const char *)data, size}, .is_unfused = size % 3 == 0},
                       operands,
                       COUNT_OF(samples),
                       .band_entries = size % 2};
    Tensor result = {0};
    Status status = evaluate_run(&task, &job, &result);
    const Diagnostic *error = diagnostics_first_error(&task.diagnostics);
    if (status == STATUS_INTERNAL || (status == STATUS_OK) == (error != NULL)) abort();
    if (error && (strncmp(error->message, "'graphblas.", 11) == 0 || strncmp(error->message, "'arith.", 7) == 0))
        abort();
    tensor_free(&result);
    if (task.budget.used) abort();
    diagnostics_clear(&task.diagnostics);
    memory_pool_trim(&pool);
    return 0;
}

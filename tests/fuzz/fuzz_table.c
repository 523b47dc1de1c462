/* An upload named .csv. Its content may also make it an .npy. Whatever is read must survive being written as a table.
 */
#include "tests/fuzz/tensor_file.h"

/* Reading may drop labels that have no entry, which changes no row. */
static void check_table_round_trip(Task *task, const Tensor *tensor) {
    Buffer first = {.budget = &task->budget}, second = first;
    Tensor copy = {0};
    ReadOptions options = {FORMAT_CSV, true, tensor_type(tensor), .header = CHOICE_TRUE};
    options.labels = tensor_has_labels(tensor) ? CHOICE_TRUE : CHOICE_FALSE;
    Status status = tensor_write(task, tensor, FORMAT_CSV, output_to_buffer(&first));
    if (status == STATUS_OK)
        status = tensor_read(task, &(TensorFile){buffer_text(&first), .options = options}, &copy, NULL);
    if (status == STATUS_OK) status = tensor_write(task, &copy, FORMAT_CSV, output_to_buffer(&second));
    fuzz_require(status == STATUS_OK ? text_equal(buffer_text(&first), buffer_text(&second))
                                     : status == STATUS_TOO_LARGE);
    tensor_free(&copy);
    buffer_free(&first);
    buffer_free(&second);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    Text content = {(const char *)data, size};
    fuzz_tensor_file(content, "a.csv");

    const Text columns[] = {TEXT(""), TEXT(""), TEXT("2,1"), TEXT("from,to,3"), TEXT("")};
    ReadOptions options = {.max_inflated = MEBIBYTE,
                           .header = size % 3,
                           .labels = size % 4 ? CHOICE_UNSET : CHOICE_TRUE,
                           .columns = columns[size % COUNT_OF(columns)],
                           .symmetric = size % 7 < 2};
    MemoryPool pool = {.limit = 64 * MEBIBYTE};
    Task task = {.budget.pool = &pool};
    Tensor tensor;
    ReadReport report;
    if (tensor_read(&task, &(TensorFile){content, .file_name = TEXT("a.csv"), options}, &tensor, &report) ==
        STATUS_OK) {
        if (report.format == FORMAT_CSV && tensor_entries(&tensor)) check_table_round_trip(&task, &tensor);
        tensor_free(&tensor);
    }
    diagnostics_clear(&task.diagnostics);
    fuzz_require(task.budget.used == 0);
    memory_pool_trim(&pool);
    return 0;
}

/* What the fuzz targets of tensor files share: whatever is read must be valid, and must survive being written. */
#pragma once

#include <stdlib.h>

#include "core/formats/read.h"
#include "core/formats/write.h"

static inline void fuzz_require(bool holds) {
    if (!holds) abort();
}

static inline void fuzz_round_trip(Task *task, const Tensor *tensor) {
    Buffer first = {.budget = &task->budget}, second = first;
    Tensor copy = {0};
    Status status = tensor_write(task, tensor, FORMAT_TNS, output_to_buffer(&first));
    if (status == STATUS_OK) status = tensor_read(task, &(TensorFile){buffer_text(&first)}, &copy, NULL);
    if (status == STATUS_OK) status = tensor_write(task, &copy, FORMAT_TNS, output_to_buffer(&second));
    fuzz_require(status == STATUS_OK ? text_equal(buffer_text(&first), buffer_text(&second))
                                     : status == STATUS_TOO_LARGE);
    tensor_free(&copy);
    buffer_free(&first);
    buffer_free(&second);
}

/* The portable path must read and write it as the vectors do. */
static inline void fuzz_portable(Task *task, const TensorFile *file, const Tensor *tensor) {
    Task portable = {.budget = {.pool = task->budget.pool, .portable = true}};
    Buffer first = {.budget = &task->budget}, second = first;
    Tensor copy = {0};
    Status status = tensor_write(task, tensor, FORMAT_TNS, output_to_buffer(&first));
    if (status == STATUS_OK) status = tensor_read(&portable, file, &copy, NULL);
    if (status == STATUS_OK) status = tensor_write(&portable, &copy, FORMAT_TNS, output_to_buffer(&second));
    fuzz_require(status == STATUS_OK ? text_equal(buffer_text(&first), buffer_text(&second))
                                     : status == STATUS_TOO_LARGE || status == STATUS_MEMORY_BUSY);
    tensor_free(&copy);
    buffer_free(&first);
    buffer_free(&second);
    diagnostics_clear(&portable.diagnostics);
}

static inline Status fuzz_elements(Task *task, const TensorFile *file) {
    TensorReader *reader;
    TensorHeader header;
    TensorElement element;
    TRY(tensor_reader_open(task, file, &reader, &header));
    Status status = STATUS_OK;
    for (bool found = true; status == STATUS_OK && found;) status = tensor_reader_next(reader, &element, &found);
    tensor_reader_close(reader);
    return status;
}

/* The options follow from the length, so that any real file is a seed. */
static inline void fuzz_tensor_file(Text content, const char *name) {
    size_t choice = content.length;
    TensorFile file = {content, .file_name = text_from(name), .options.max_inflated = MEBIBYTE};
    file.options.has_type = choice % 3 == 0;
    file.options.type = choice / 3 % VALUE_TYPE_COUNT;
    file.options.drops_values = choice % 15 == 1;
    file.options.drops_zeros = choice % 7 == 1;
    file.options.duplicates = choice / 2 % (DUPLICATES_ERROR + 1);
    file.options.permute_count = choice % 11 == 0 ? 2 : 0;
    file.options.permute[0] = 1;

    MemoryPool pool = {.limit = 64 * MEBIBYTE};
    Task task = {.budget.pool = &pool};
    Tensor tensor;
    Status status = tensor_read(&task, &file, &tensor, NULL);
    fuzz_require((status == STATUS_OK) == (task.diagnostics.error_count == 0));
    if (status == STATUS_OK) {
        if (tensor_has_matrix(&tensor))
            fuzz_require(matrix_validate(&task, &tensor.matrix, tensor_entries(&tensor), NO_PLACE) == STATUS_OK);
        fuzz_round_trip(&task, &tensor);
        fuzz_portable(&task, &file, &tensor);
        tensor_free(&tensor);
    }
    Status streamed = fuzz_elements(&task, &file);
    fuzz_require(status != STATUS_OK || streamed == STATUS_OK);
    diagnostics_clear(&task.diagnostics);
    fuzz_require(task.budget.used == 0);
    memory_pool_trim(&pool);
}

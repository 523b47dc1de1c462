#include "core/formats/numpy/dense.h"

#include <stdio.h>

#include "core/formats/numpy/npy.h"

static Status read_array(Input *input, NpyArray *array, ValueRules *rules, DenseArray *result) {
    Task *task = input->task;
    TRY(npy_load(input, array));
    const ValueDomain *domain = npy_domain(array);
    if (!domain)
        return input_refuse(input, "the array's dtype is %s, which is not a number",
                            quote(text_from(array->dtype)).text);
    if (array->dimensions == 0) return input_refuse(input, "the array has no dimensions: it is a single number");
    Shape shape = {array->dimensions};
    memcpy(shape.sizes, array->shape, sizeof shape.sizes);
    TRY(options_check_shape(input, &shape));
    TRY(options_choose_values(input, *domain, false, rules));
    const ReadOptions *options = &input->file->options;
    /* Every element is there, so only its being other than zero can make a pattern. */
    rules->drops_zeros = options->drops_zeros || options->drops_values;
    int targets[MAX_ORDER];
    TRY(options_choose_targets(input, shape.order, targets));
    if (options->permute_count) TRY(npy_permute(task, array, targets));
    *result = (DenseArray){permute_shape(&shape, targets), domain->type};
    TRY(npy_take_values(input, array, domain->type, &result->values));
    result->is_borrowed = array->is_borrowed;
    if (!options->has_type || options->type == result->type) return STATUS_OK;
    char advice[128];
    snprintf(advice, sizeof advice, "set %stype=", input_prefix(input));
    DenseArray converted;
    TRY(dense_array_convert(task, result, options->type, input_place(input), advice, &converted));
    dense_array_free(result);
    *result = converted;
    return STATUS_OK;
}

Status npy_read(Input *input, ValueRules *rules, DenseArray *result) {
    NpyArray array = {0};
    Status status = read_array(input, &array, rules, result);
    npy_free(&array);
    return status;
}

Status write_npy(Task *task, const DenseArray *array, Output output) {
    NpyHeader header = npy_header(domains[array->type].dtype, &array->shape);
    TRY(output_write(output, header.bytes, header.length));
    size_t length = shape_elements(&array->shape) * value_size(array->type);
    for (size_t done = 0; done < length; done += OUTPUT_PIECE) {
        TRY(task_check(task));
        TRY(output_write(output, (const char *)array->values + done, MINIMUM(length - done, OUTPUT_PIECE)));
        task->budget.progress = (double)done / (double)length;
    }
    return STATUS_OK;
}

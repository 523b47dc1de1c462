#include "core/formats/write.h"

#include "core/formats/numpy/npz.h"
#include "core/formats/text/text_write.h"

Status tensor_check_writable(Task *task, const Shape *shape, ValueType type, Format format) {
    if (format == FORMAT_UNKNOWN) return task_fail(task, STATUS_INVALID, NO_PLACE, "no format was chosen");
    if (format == FORMAT_MTX && shape->order > 2)
        return task_fail(task, STATUS_INVALID, NO_PLACE,
                         "Matrix Market cannot hold a tensor of order %d; use format=tns, npz or json", shape->order);
    if (format == FORMAT_TNS_PLAIN && type == VALUE_C128)
        return task_fail(task, STATUS_INVALID, NO_PLACE,
                         "without a header, a complex value's real part would read as an index; use format=tns");
    return STATUS_OK;
}

static Status write_contents(Task *task, const Contents *contents, Format format, Output output) {
    TRY(tensor_check_writable(task, &contents->shape, contents->type, format));
    return format == FORMAT_NPZ ? write_npz(task, contents, output) : write_text(task, contents, format, output);
}

Status tensor_write(Task *task, const Tensor *tensor, Format format, Output output) {
    if (tensor->shape.order > 1 || (format != FORMAT_MTX && format != FORMAT_NPZ))
        return write_contents(task, &(Contents){tensor->shape, tensor_type(tensor), tensor}, format, output);
    /* scipy reads no vector object, and its older versions no array of one dimension. */
    Tensor column = tensor_from_vector(matrix_borrow(&tensor->matrix));
    Status status = tensor_require_order(task, &column, 2, NO_PLACE);
    if (status == STATUS_OK) status = tensor_write(task, &column, format, output);
    tensor_free(&column);
    return status;
}

Status chain_write_file(Task *task, const Chain *chain, Format format, Output output) {
    Estimate estimate;
    TRY(chain_estimate(task, chain, &estimate));
    Contents contents = {{2, {estimate.row_extent, estimate.column_extent}}, chain_type(chain), .chain = chain};
    return write_contents(task, &contents, format, output);
}

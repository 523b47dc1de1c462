#include "core/formats/write.h"

#include "core/formats/numpy/dense.h"
#include "core/formats/numpy/npz.h"
#include "core/formats/table/table.h"
#include "core/formats/text/text_write.h"

static Status refuse_dense(Task *task, const Shape *shape, ValueType type) {
    return task_fail(task, STATUS_TOO_LARGE, NO_PLACE,
                     "the result, %s values of type %s, is too large for a dense array; use format=npz or csv",
                     shape_text(shape).text, value_type_name(type));
}

Status tensor_check_writable(Task *task, const Shape *shape, ValueType type, Format format) {
    if (format == FORMAT_UNKNOWN) return task_fail(task, STATUS_INVALID, NO_PLACE, "no format was chosen");
    if (format == FORMAT_NPY)
        return dense_array_fits(&task->budget, shape, type) ? STATUS_OK : refuse_dense(task, shape, type);
    if (shape->order == 0) return task_fail(task, STATUS_INVALID, NO_PLACE, "only format=npy can hold a single number");
    if (format == FORMAT_MTX && shape->order > 2)
        return task_fail(task, STATUS_INVALID, NO_PLACE,
                         "Matrix Market cannot hold a tensor of order %d; use format=tns, npz or json", shape->order);
    if (format == FORMAT_TNS_PLAIN && type == VALUE_C128)
        return task_fail(task, STATUS_INVALID, NO_PLACE,
                         "without a header, a complex value's real part would read as an index; use format=tns");
    return STATUS_OK;
}

Format tensor_choose_format(const Tensor *tensor, Format wanted) {
    if (wanted == FORMAT_NUMPY) return tensor_is_dense(tensor) ? FORMAT_NPY : FORMAT_NUMPY;
    if (wanted != FORMAT_UNKNOWN) return wanted;
    return tensor_has_labels(tensor) ? FORMAT_CSV
           : tensor_is_dense(tensor) ? FORMAT_NPY
           : tensor->shape.order > 2 ? FORMAT_TNS
                                     : FORMAT_MTX;
}

static Status write_contents(Task *task, const Contents *contents, Format format, Output output) {
    if (format == FORMAT_CSV) return write_table(task, contents, output);
    if (format == FORMAT_NPZ || format == FORMAT_NUMPY) return write_npz(task, contents, output);
    return write_text(task, contents, format, output);
}

static Status write_view(Task *task, Tensor *view, Format format, Output output) {
    TRY(tensor_check_writable(task, &view->shape, tensor_type(view), format));
    if (format == FORMAT_NPY) {
        TRY(tensor_make_dense(task, view));
        return write_npy(task, &view->dense, output);
    }
    /* scipy reads no vector object, and its older versions no array of one dimension. */
    if (view->shape.order == 1 && (format == FORMAT_MTX || format == FORMAT_NPZ))
        TRY(tensor_require_order(task, view, 2, NO_PLACE));
    TRY(tensor_make_sparse(task, view, ZEROS_ARE_ENTRIES));
    return write_contents(task, &(Contents){view->shape, tensor_type(view), view, .labels = view->labels}, format,
                          output);
}

Status tensor_write(Task *task, const Tensor *tensor, Format format, Output output) {
    Tensor view = tensor_borrow(tensor);
    Status status = write_view(task, &view, tensor_choose_format(tensor, format), output);
    tensor_free(&view);
    return status;
}

Status chain_write_file(Task *task, const Chain *chain, const Labels *labels, Format format, Output output) {
    Estimate estimate;
    TRY(chain_estimate(task, chain, &estimate));
    Contents contents = {{2, {estimate.row_extent, estimate.column_extent}}, chain_type(chain), .chain = chain, labels};
    TRY(tensor_check_writable(task, &contents.shape, contents.type, format));
    if (format == FORMAT_NPY) return refuse_dense(task, &contents.shape, contents.type);
    return write_contents(task, &contents, format, output);
}

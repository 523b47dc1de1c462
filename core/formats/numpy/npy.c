#include "core/formats/numpy/npy.h"

#include <inttypes.h>
#include <stdalign.h>
#include <stdio.h>

#include "core/formats/text/field.h"
#include "core/numbers/decimal.h"
#include "core/sparse/parallel.h"

const ValueDomain *npy_domain(const NpyArray *array) {
    for (size_t index = 0; array->kind && index < DOMAIN_COUNT; index++)
        if (strcmp(array->dtype + 1, domains[index].dtype + 1) == 0) return &domains[index];
    return NULL;
}

/* For a message: the two arguments of "%s%s". */
#define SUBJECT(array) (array)->name ? "the member " : "the file", (array)->name ? (array)->name : ""

/* ---- The header ---- */

NpyHeader npy_header(const char *dtype, const Shape *shape) {
    enum { PREFIX_SIZE = 10, ALIGNMENT = 64 };
    NpyHeader header = {NPY_MAGIC "\1\0"};
    char *text = header.bytes + PREFIX_SIZE, *at = stpcpy(stpcpy(text, "{'descr': '"), dtype);
    at = stpcpy(at, "', 'fortran_order': False, 'shape': (");
    for (int mode = 0; mode < shape->order; mode++) at = stpcpy(number_write_unsigned(at, shape->sizes[mode]), ",");
    at = stpcpy(at, "), }");
    while ((at + 1 - header.bytes) % ALIGNMENT) *at++ = ' ';
    *at++ = '\n';
    header.length = (size_t)(at - header.bytes);
    memcpy(text - sizeof(uint16_t), &(uint16_t){(uint16_t)(at - text)}, sizeof(uint16_t));
    return header;
}

static bool take(Text *text, const char *token) {
    while (text->length && ends_field(text->data[0])) *text = text_drop(*text, 1);
    if (!text_starts_with(*text, token)) return false;
    *text = text_drop(*text, strlen(token));
    return true;
}

static bool take_string(Text *text, Text *string) {
    if (!take(text, "'") && !take(text, "\"")) return false;
    const char *end = memchr(text->data, text->data[-1], text->length);
    if (!end) return false;
    *string = text_between(text->data, end);
    *text = text_drop(*text, string->length + 1);
    return true;
}

static bool take_number(Text *text, uint64_t *number) {
    take(text, "");
    bool is_number = decimal_take(text, number) && *number <= MAX_EXTENT;
    take(text, "L"); /* Python 2 */
    return is_number;
}

static bool take_shape(Text *text, NpyArray *array) {
    if (!take(text, "(")) return false;
    array->count = 1;
    for (array->dimensions = 0; !take(text, ")"); array->dimensions++) {
        if (array->dimensions == MAX_ORDER || !take_number(text, &array->shape[array->dimensions])) return false;
        array->count = saturating_multiply(array->count, array->shape[array->dimensions]);
        take(text, ",");
    }
    return true;
}

static void set_dtype(NpyArray *array, Text dtype) {
    snprintf(array->dtype, sizeof array->dtype, "%.*s", TEXT_ARGUMENTS(dtype));
    array->kind = 0;
    uint64_t size;
    if (dtype.length < 3 || !strchr("<>|=", dtype.data[0]) || !strchr("biufcSU", dtype.data[1])) return;
    if (!decimal_parse(text_drop(dtype, 2), 64, &size) || size == 0) return;
    array->kind = dtype.data[1];
    array->item_size = array->kind == 'U' ? 4 * size : size;
    array->is_big_endian = dtype.data[0] == '>';
}

static bool parse_header(Text header, NpyArray *array) {
    enum { HAS_DTYPE = 1, HAS_ORDER = 2, HAS_SHAPE = 4 };
    unsigned seen = 0;
    if (!take(&header, "{")) return false;
    while (!take(&header, "}")) {
        Text key, dtype;
        if (!take_string(&header, &key) || !take(&header, ":")) return false;
        if (text_is(key, "descr") && take(&header, "[")) {
            set_dtype(array, TEXT("(structured)"));
            return true;
        }
        if (text_is(key, "descr") && take_string(&header, &dtype)) {
            set_dtype(array, dtype);
            seen |= HAS_DTYPE;
        } else if (text_is(key, "fortran_order")) {
            array->is_fortran = take(&header, "True");
            if (!array->is_fortran && !take(&header, "False")) return false;
            seen |= HAS_ORDER;
        } else if (text_is(key, "shape") && take_shape(&header, array)) {
            seen |= HAS_SHAPE;
        } else {
            return false;
        }
        take(&header, ",");
    }
    return seen == (HAS_DTYPE | HAS_ORDER | HAS_SHAPE);
}

static Status read_header(Input *input, NpyArray *array) {
    enum { VERSION_OFFSET = sizeof NPY_MAGIC - 1, LENGTH_OFFSET = VERSION_OFFSET + 2, LONGEST_HEADER = 1 << 16 };
    TRY(input_fill(input, LONGEST_HEADER));
    Text head = input->window;
    uint32_t length = 0;
    if (head.length < LENGTH_OFFSET + sizeof length || !text_starts_with(head, NPY_MAGIC))
        return input_refuse(input, "%s%s is not a NumPy array", SUBJECT(array));
    size_t length_size = head.data[VERSION_OFFSET] == 1 ? 2 : 4;
    memcpy(&length, head.data + LENGTH_OFFSET, length_size);
    head = text_drop(head, LENGTH_OFFSET + length_size);
    Text header = {head.data, MINIMUM(length, head.length)};
    if (length > head.length || length > LONGEST_HEADER || !parse_header(header, array))
        return input_refuse(input, "%s%s has a header that cannot be read: %s", SUBJECT(array), quote(header).text);
    input_consume(input, LENGTH_OFFSET + length_size + length);
    return STATUS_OK;
}

/* ---- The data ---- */

/* Whether the rest of the input is the data, and can be used as it lies in the file. */
static bool can_borrow(const Input *input, const NpyArray *array, size_t claimed) {
    const TensorFile *file = input->file;
    uintptr_t start = (uintptr_t)input->window.data;
    return file->may_lend && input->is_complete && start - (uintptr_t)file->content.data < file->content.length &&
           input->window.length == claimed && start % alignof(max_align_t) == 0 && !array->is_big_endian;
}

/* The shape may be false, so memory grows with the upload's size and the data read so far. */
static Status read_data(Input *input, NpyArray *array) {
    size_t claimed = saturating_multiply(array->count, array->item_size), length = 0, capacity = 0;
    array->is_borrowed = can_borrow(input, array, claimed);
    if (array->is_borrowed) {
        array->data = (void *)input->window.data;
        input_consume(input, claimed);
        return STATUS_OK;
    }
    do {
        capacity = MINIMUM(claimed, MAXIMUM(4 * capacity, tensor_file_length(input->file)));
        void *data = memory_resize(&input->task->budget, array->data, capacity, 1);
        if (!data) return task_fail_memory(input->task);
        array->data = data;
        size_t more;
        TRY(input_read(input, (char *)data + length, capacity - length, &more));
        length += more;
    } while (length == capacity && length < claimed);
    TRY(input_fill(input, 1));
    if (length == claimed && input->window.length == 0) return STATUS_OK;
    return input_refuse(input, "%s%s is %s than the %" PRIu64 " elements that its header declares", SUBJECT(array),
                        length < claimed ? "shorter" : "longer", array->count);
}

typedef struct ArrayConversion {
    const NpyArray *array;
    ValueType type;
    void *target;
    uint64_t strides[MAX_ORDER]; /* for gather: the step in the data along each dimension */
    atomic_bool overflows;
} ArrayConversion;

static void swap_bytes(void *context, size_t begin, size_t end, UNUSED int worker) {
    const NpyArray *array = ((const ArrayConversion *)context)->array;
    size_t unit = array->kind == 'c' ? array->item_size / 2 : array->kind == 'U' ? 4 : array->item_size;
    char *data = array->data;
    for (char *first = data + begin * array->item_size; first < data + end * array->item_size; first += unit)
        for (size_t low = 0, high = unit - 1; low < high; low++, high--) {
            char byte = first[low];
            first[low] = first[high];
            first[high] = byte;
        }
}

static void gather(void *context, size_t begin, size_t end, UNUSED int worker) {
    const ArrayConversion *job = context;
    const NpyArray *array = job->array;
    size_t size = array->item_size, source = 0;
    uint64_t position[MAX_ORDER], rest = begin;
    for (int dimension = array->dimensions; dimension-- > 0; rest /= array->shape[dimension]) {
        position[dimension] = rest % array->shape[dimension];
        source += position[dimension] * job->strides[dimension];
    }
    for (size_t index = begin; index < end; index++) {
        if (size == 4 || size == 8)
            value_copy(size, job->target, index, array->data, source);
        else
            memcpy((char *)job->target + index * size, (const char *)array->data + source * size, size);
        for (int dimension = array->dimensions; dimension-- > 0; position[dimension] = 0) {
            source += job->strides[dimension];
            if (++position[dimension] < array->shape[dimension]) break;
            source -= position[dimension] * job->strides[dimension];
        }
    }
}

/* Replaces the data by what `function` makes of it. */
static Status convert_array(Task *task, NpyArray *array, ArrayConversion *job, size_t item_size,
                            RangeFunction *function) {
    job->target = memory_allocate(&task->budget, array->count, item_size);
    if (!job->target) return task_fail_memory(task);
    Status status = parallel_for(task, array->count, LIGHT_GRAIN, function, job);
    npy_free(array);
    array->data = job->target;
    return status;
}

static void copy_items(void *context, size_t begin, size_t end, UNUSED int worker) {
    const ArrayConversion *job = context;
    size_t size = job->array->item_size;
    memcpy((char *)job->target + begin * size, (const char *)job->array->data + begin * size, (end - begin) * size);
}

Status npy_own(Task *task, NpyArray *array) {
    if (!array->is_borrowed) return STATUS_OK;
    return convert_array(task, array, &(ArrayConversion){array}, array->item_size, copy_items);
}

void npy_free(NpyArray *array) {
    if (!array->is_borrowed) memory_free(array->data);
    array->data = NULL;
    array->is_borrowed = false;
}

Status npy_permute(Task *task, NpyArray *array, const int *targets) {
    ArrayConversion job = {array};
    uint64_t shape[MAX_ORDER] = {0}, stride = 1;
    for (int dimension = array->dimensions; dimension-- > 0; stride *= array->shape[dimension]) {
        shape[targets[dimension]] = array->shape[dimension];
        job.strides[targets[dimension]] = stride;
    }
    memcpy(array->shape, shape, sizeof shape);
    return convert_array(task, array, &job, array->item_size, gather);
}

Status npy_load(Input *input, NpyArray *array) {
    TRY(read_header(input, array));
    if (array->kind != 'S' && array->kind != 'U' && !npy_domain(array)) return STATUS_OK;
    TRY(read_data(input, array));
    if (array->is_big_endian && array->kind != 'S')
        TRY(parallel_for(input->task, array->count, LIGHT_GRAIN, swap_bytes, &(ArrayConversion){array}));
    if (!array->is_fortran || array->dimensions < 2) return STATUS_OK;
    ArrayConversion job = {array, .strides = {1}};
    for (int dimension = 1; dimension < array->dimensions; dimension++)
        job.strides[dimension] = job.strides[dimension - 1] * array->shape[dimension - 1];
    return convert_array(input->task, array, &job, array->item_size, gather);
}

static float half_to_float(uint16_t bits) {
    int exponent = bits >> 10 & 31, fraction = bits & 1023;
    float size = exponent == 31 ? (fraction ? NAN : INFINITY)
                                : ldexpf((float)(exponent ? fraction + 1024 : fraction), MAXIMUM(exponent, 1) - 25);
    return bits >> 15 ? -size : size;
}

/* A float, or a part of a complex number. As in NumPy, a long double is this machine's. */
static double read_real(ArrayConversion *job, size_t size, size_t index) {
    const void *data = job->array->data;
    if (size == sizeof(uint16_t)) return half_to_float(((const uint16_t *)data)[index]);
    if (size == sizeof(float)) return ((const float *)data)[index];
    long double wide = ((const long double *)data)[index];
    if (isfinite(wide) && isinf((double)wide)) job->overflows = true;
    return (double)wide;
}

static void convert_elements(void *context, size_t begin, size_t end, UNUSED int worker) {
    ArrayConversion *job = context;
    const NpyArray *array = job->array;
    for (size_t index = begin; index < end; index++) {
        Element value;
        if (array->kind == 'c') {
            size_t size = array->item_size / 2;
            value.c128 = (Complex){read_real(job, size, 2 * index), read_real(job, size, 2 * index + 1)};
        } else if (array->kind == 'f') {
            double real = read_real(job, array->item_size, index);
            value = job->type == VALUE_F32 ? (Element){.f32 = (float)real} : (Element){.f64 = real};
        } else {
            int64_t number = npy_integer(array, index);
            value = element_from_integer(job->type, array->kind == 'b' ? number != 0 : number);
        }
        element_store(job->type, job->target, index, value);
    }
}

/* Every `indptr` of scipy's takes this way. */
static void widen_integers(void *context, size_t begin, size_t end, UNUSED int worker) {
    const ArrayConversion *job = context;
    const NpyArray array = *job->array;
    for (size_t index = begin; index < end; index++) ((int64_t *)job->target)[index] = npy_integer(&array, index);
}

Status npy_take_values(const Input *input, NpyArray *array, ValueType type, void **values) {
    ArrayConversion job = {array, type};
    RangeFunction *convert = array->kind == 'i' && type == VALUE_I64 ? widen_integers : convert_elements;
    if (array->kind == 'b' || array->item_size != value_size(type))
        TRY(convert_array(input->task, array, &job, value_size(type), convert));
    if (job.overflows) return input_refuse(input, "%s%s has a long double that is too large for f64", SUBJECT(array));
    if (array->item_size > value_size(type) && value_kind(type) != VALUE_KIND_INTEGER)
        diagnostics_add(&input->task->diagnostics, SEVERITY_REMARK, input_place(input),
                        "long double values were rounded to %s", value_type_name(type));
    *values = array->data;
    array->data = NULL;
    return STATUS_OK;
}

#include "core/driver/boundary.h"

#include <inttypes.h>

#include "core/dialects/llvm/llvm.h"
#include "core/execute/arrays.h"
#include "core/execute/generator.h"
#include "core/execute/ops/operations.h"
#include "core/ir/syntax/printer.h"
#include "core/numbers/decimal.h"
#include "core/sparse/memo.h"

typedef struct ArgumentImport {
    Machine *machine;
    const Type *type;
    Place place;
    const char *type_advice;
} ArgumentImport;

_Noreturn static void refuse(const ArgumentImport *import, const char *found) {
    Context *context = import->machine->context;
    context_escape(context, task_fail(context->task, STATUS_INVALID, import->place,
                                      "the parameter's type is '%s', but the argument is %s",
                                      type_string(context, import->type), found));
}

static bool read_integer(Text text, uint32_t width, bool is_unsigned, uint64_t *bits) {
    if (width == 1 && (text_is(text, "true") || text_is(text, "false")))
        text = text.data[0] == 't' ? TEXT("1") : TEXT("0");
    bool is_negative = text_starts_with(text, "-");
    Text digits = text_drop(text, is_negative || text_starts_with(text, "+"));
    uint64_t limit = !is_unsigned  ? width_mask(width) / 2 + is_negative
                     : is_negative ? 0
                                   : width_mask(width),
             magnitude;
    if (!decimal_parse(digits, limit, &magnitude)) return false;
    *bits = (is_negative ? -magnitude : magnitude) & width_mask(width);
    return true;
}

/* Takes a number from the front of the text. */
static bool read_float(Machine *machine, Text *text, FloatKind kind, ScalarLane *lane) {
    const char *begin = text->data + text_starts_with(*text, "+"), *end = text->data + text->length;
    double value;
    float single;
    if (!decimal_take_double(text, &value)) return false;
    bool names_infinity = isinf(value);
    if (kind == FLOAT_F32 && number_scan_float(begin, end, &single)) value = single; /* so that it rounds once */
    lane->bits = float_from_double(&machine->context->arena, kind, value);
    return names_infinity || !float_is_infinite(kind, lane->bits);
}

static bool read_scalar(Machine *machine, Text text, const Type *type, Datum *scalar) {
    const Type *part = type_part(type);
    if (type_is_float(part)) {
        ScalarLane lanes[2] = {[1].bits = float_from_double(&machine->context->arena, part->float_kind, 0)};
        if (!read_float(machine, &text, part->float_kind, &lanes[0])) return false;
        bool has_imaginary = type != part && (text_starts_with(text, "+") || text_starts_with(text, "-"));
        if (has_imaginary && !read_float(machine, &text, part->float_kind, &lanes[1])) return false;
        *scalar = scalar_from_lanes(machine, type, lanes);
        return has_imaginary ? text_is(text, "i") || text_is(text, "j") : text.length == 0;
    }
    *scalar = datum_of_bits(0);
    /* A signless integer is signed, as it is in a result. */
    bool is_unsigned = type->signedness == UNSIGNED || type_is_boolean(type);
    if (type_fits_datum(type)) return read_integer(text, type->width, is_unsigned, &scalar->bits);
    if (!type_is_llvm_pointer(type) || !read_integer(text, 64, true, &scalar->bits)) return false;
    *scalar = datum_of_object(generator_create(machine, scalar->bits));
    return true;
}

/* Arguments that are one matrix share their storage, so that it is converted and transposed once. */
static Storage *import_storage(const ArgumentImport *import, const Matrix *matrix, ValueType type) {
    Machine *machine = import->machine;
    Storage *storage = map_get(&machine->constants, matrix);
    if (storage && storage->matrix.type == type) return storage;
    storage = storage_create(machine);
    machine_check(machine, matrix_memo_convert(machine->task, matrix, type, import->place, import->type_advice,
                                               &storage->matrix));
    map_put(&machine->context->arena, &machine->constants, matrix, storage);
    return storage;
}

static Datum import_matrix(const ArgumentImport *import, const Matrix *matrix) {
    Machine *machine = import->machine;
    const Type *type = import->type;
    uint64_t rows = matrix->rows.extent, columns = matrix->columns.extent;
    const char *found = arena_format(&machine->context->arena, "a %" PRIu64 " x %" PRIu64 " matrix", rows, columns);
    ValueType value_type;
    if (!type_is_shaped(type) || (type->rank != 1 && type->rank != 2) || !value_type_of(type->element, &value_type) ||
        (type->rank == 1 && rows != 1 && columns != 1))
        refuse(import, found);
    bool is_column = type->rank == 1 && rows != 1;
    uint64_t extents[] = {type->rank == 2 || is_column ? rows : columns, columns};
    for (uint32_t mode = 0; mode < type->rank; mode++)
        if (type->shape[mode] != DYNAMIC && (uint64_t)type->shape[mode] != extents[mode]) refuse(import, found);
    Storage *storage = import_storage(import, matrix, value_type);
    if (is_column) {
        const Matrix *column = &storage->matrix;
        storage = storage_create(machine);
        machine_check(machine, matrix_transpose(machine->task, column, &storage->matrix));
        machine_check(machine, matrix_own(machine->task, &storage->matrix));
    }
    if (type_is_sparse(type)) return datum_of_object(sparse_create(machine, type, storage, false));
    return datum_of_object(dense_from_matrix(machine, &storage->matrix, type));
}

/* Gives the tensor values of its own, in that type. */
static void convert_values(const ArgumentImport *import, Tensor *tensor, ValueType type) {
    Machine *machine = import->machine;
    bool is_dense = tensor_is_dense(tensor);
    if (!is_dense) machine_check(machine, tensor_own(machine->task, tensor));
    void **values = is_dense ? &tensor->dense.values : &tensor->list.values, *old = *values;
    ValueType *held_type = is_dense ? &tensor->dense.type : &tensor->list.type;
    ValueType given = *held_type;
    size_t count = tensor_entries(tensor);
    *values = machine_allocate(machine, count, value_size(type));
    size_t fitted = values_convert(CONVERSION_CHECKED, given, old, type, *values, count);
    if (!tensor->dense.is_borrowed) memory_free(old);
    tensor->dense.is_borrowed = false;
    *held_type = type;
    if (fitted < count)
        machine_check(machine,
                      task_fail(machine->task, STATUS_INVALID, import->place,
                                "entry %zu (by rows, from 0) does not fit in %s; %s%s", fitted, value_type_name(type),
                                import->type_advice ? import->type_advice : "it would fit in ",
                                value_type_name(given == VALUE_C128 ? VALUE_C128 : VALUE_F64)));
}

static Datum import_tensor(const ArgumentImport *import, const Tensor *given) {
    Machine *machine = import->machine;
    const Type *type = import->type;
    ValueType value_type;
    bool fits =
        value_type_of(type_lane(type), &value_type) && (int)type->rank == given->shape.order && !type->is_unranked;
    for (uint32_t mode = 0; fits && mode < type->rank; mode++)
        fits = extents_are_compatible(type->shape[mode], (int64_t)given->shape.sizes[mode]);
    if (!fits)
        refuse(import, arena_format(&machine->context->arena, "a tensor of order %d, %s", given->shape.order,
                                    shape_text(&given->shape).text));
    TensorObject *held = tensor_object_create(machine);
    held->tensor = tensor_borrow(given);
    /* A program may write to a memref. */
    if (tensor_type(given) != value_type || type->kind == TYPE_MEMREF)
        convert_values(import, &held->tensor, value_type);
    machine_check(machine, type_is_sparse(type) ? tensor_make_sparse(machine->task, &held->tensor, ZEROS_ARE_ABSENT)
                                                : tensor_make_dense(machine->task, &held->tensor));
    return datum_from_tensor(machine, held, type);
}

Datum import_argument(Machine *machine, const RunArgument *argument, const Type *type, const char *name) {
    ArgumentImport import = {machine, type, {.file = text_from(name)}, argument->type_advice};
    if (argument->tensor) return import_tensor(&import, argument->tensor);
    if (argument->matrix) return import_matrix(&import, argument->matrix);
    Datum scalar;
    Text text = text_trim(argument->text);
    if (text.length && read_scalar(machine, text, type, &scalar)) return scalar;
    refuse(&import, arena_format(&machine->context->arena, "\"%.*s\"", (int)MINIMUM(text.length, 64), text.data));
}

/* A number of a type that matrices do not have leaves as one that holds it. */
static ValueType exported_type(Machine *machine, const Type *type) {
    ValueType value_type;
    if (!type_fits_datum(type_part(type)) || (type->kind == TYPE_COMPLEX && !type_is_float(type->element)))
        machine_fail_unsupported(machine, "a value of type '%s' cannot be returned",
                                 type_string(machine->context, type));
    if (type->signedness == UNSIGNED) return type->width == 64 ? VALUE_U64 : VALUE_I64;
    if (value_type_of(type, &value_type)) return value_type;
    if (type->kind == TYPE_COMPLEX) return VALUE_C128;
    return type_is_float(type) ? VALUE_F64 : type_is_boolean(type) ? VALUE_I8 : VALUE_I64;
}

static Element export_number(Machine *machine, Datum datum, const Type *type, ValueType exported) {
    if (datum.kind == DATUM_POISON) machine_fail_poison(machine, datum.source);
    Integer bits = scalar_lane(datum, type, 0).bits;
    FloatKind kind = type_part(type)->float_kind;
    if (exported == VALUE_C128)
        return (Element){
            .c128 = {float_to_double(kind, bits), float_to_double(kind, scalar_lane(datum, type, 1).bits)}};
    if (exported == VALUE_F64 && kind != FLOAT_F64) return (Element){.f64 = float_to_double(kind, bits)};
    bool is_signed = exported == VALUE_I64 && type->signedness != UNSIGNED;
    return (Element){.u64 = is_signed ? (uint64_t)integer_signed(bits) : bits.word};
}

static void export_dense(Machine *machine, const Dense *dense, RunValue *value) {
    if (dense->rank > 2) machine_fail_unsupported(machine, "a tensor of rank %u cannot be returned", dense->rank);
    uint64_t rows = dense->rank == 2 ? (uint64_t)dense->shape[0] : 1, columns = (uint64_t)dense->shape[dense->rank - 1];
    if (rows > MAX_AXIS_COUNT || columns > MAX_AXIS_COUNT)
        machine_fail_limit(machine, "an extent of a dense result is at most %u", MAX_AXIS_COUNT);
    Matrix *matrix = &value->matrix;
    machine_check(machine, matrix_create(machine->task, value->type, axis_plain(rows), axis_plain(columns),
                                         dense->count, matrix));
    uint32_t temporaries = machine->temporaries.count;
    for (size_t index = 0; index < dense->count; index++) {
        context_step(machine->context);
        matrix->row_start[index / columns + 1] = index + 1;
        matrix->indices[index] = (Index)(index % columns);
        element_store(value->type, matrix->values, index,
                      export_number(machine, dense_element(machine, dense, index), dense->element, value->type));
        machine_release_temporaries(machine, temporaries);
    }
}

void export_result(Machine *machine, Datum datum, const Type *type, RunValue *value) {
    if (datum_is(datum, &sparse_class)) {
        Sparse *sparse = datum_sparse(machine, datum);
        Matrix *matrix = sparse_matrix(machine, sparse, false);
        *value =
            (RunValue){sparse_is_vector(sparse) ? RUN_VALUE_VECTOR : RUN_VALUE_MATRIX, matrix->type, .matrix = *matrix};
        *matrix = matrix_borrow(matrix);
        return;
    }
    const Type *element = type_lane(type);
    value->type = exported_type(machine, element);
    value->is_boolean = type_is_boolean(element);
    const Dense *dense = type_is_shaped(type) ? datum_contents(machine, datum, element) : NULL;
    if (dense && dense->rank) {
        value->kind = dense->rank == 1 ? RUN_VALUE_VECTOR : RUN_VALUE_MATRIX;
        export_dense(machine, dense, value);
    } else {
        value->scalar = export_number(machine, dense ? dense_element(machine, dense, 0) : datum, element, value->type);
    }
}

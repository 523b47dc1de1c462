/* What a program prints. */
#include "core/execute/ops/print.h"

#include <float.h>
#include <math.h>
#include <stdio.h>

#include "core/dialects/graphblas/graphblas.h"
#include "core/execute/ops/operations.h"
#include "core/ir/syntax/printer.h"

/* Called after each small write, so that no shape can keep it going. */
static void check_output(Machine *machine) {
    machine_spend(machine, 1);
    if (machine->output->failed) context_escape(machine->context, task_fail_memory(machine->task));
    if (machine->output->length <= machine->max_output) return;
    machine->output->length = machine->max_output;
    machine_fail_limit(machine, "the program prints more than the limit of %zu bytes (--max-output)",
                       machine->max_output);
}

void print_output(Machine *machine, Text text) {
    buffer_append_text(machine->output, text);
    check_output(machine);
}

static void write_string(Machine *machine, const char *string) { print_output(machine, text_from(string)); }

Text format_double(const Machine *machine, double value, int digits, char room[NUMBER_TEXT_ROOM]) {
    if (machine->is_strict) return text_between(room, number_write_double(room, value));
    return (Text){room, (size_t)snprintf(room, NUMBER_TEXT_ROOM, "%.*g", MINIMUM(digits, DBL_DECIMAL_DIG), value)};
}

static void write_float_exactly(Machine *machine, Integer bits, const Type *type, bool shows_sign) {
    double value = float_to_double(type->float_kind, bits);
    char text[NUMBER_TEXT_ROOM];
    /* A program prints a double, as it does once it is lowered. */
    bool is_double = type->width > 32 || (machine->op && opcode_dialect(machine->op->code) == DIALECT_GRAPHBLAS);
    char *end = is_double ? number_write_double(text, value) : number_write_float(text, (float)value);
    if (shows_sign && text[0] != '-') write_string(machine, "+");
    print_output(machine, text_between(text, end));
    if (type->width <= 64 || isnan(value)) return;
    write_string(machine, " with bits ");
    integer_print(machine_lane_arena(machine), bits, false, machine->output);
}

static void write_lane(Machine *machine, ScalarLane lane, const Type *type, bool shows_sign) {
    if (type_is_float(type) && machine->is_strict) {
        write_float_exactly(machine, lane.bits, type, shows_sign);
    } else if (type_is_float(type)) {
        double value = float_to_double(type->float_kind, lane.bits);
        buffer_format(machine->output, shows_sign ? "%+g" : "%g", isnan(value) ? NAN : value);
    } else {
        bool is_signed = !type_is_index(type) && type->signedness != UNSIGNED && !type_is_boolean(type);
        integer_print(machine_lane_arena(machine), lane.bits, is_signed, machine->output);
    }
    check_output(machine);
}

static void write_number(Machine *machine, const ScalarLane *lanes, const Type *type) {
    const Operation *poison = lanes[0].poison ? lanes[0].poison : lanes[1].poison;
    if (poison && !machine->is_strict) machine_fail_poison(machine, poison);
    if (poison) {
        write_string(machine, POISON_TEXT);
        return;
    }
    write_lane(machine, lanes[0], type_part(type), false);
    if (type->kind != TYPE_COMPLEX) return;
    write_lane(machine, lanes[1], type->element, true);
    write_string(machine, "i");
}

static void write_stored(Machine *machine, const void *values, size_t index, const Type *type) {
    uint32_t width = type_part(type)->width, parts = type_part_count(type);
    ScalarLane lanes[2] = {0};
    for (uint32_t part = 0; part < parts; part++)
        lanes[part].bits = (Integer){width, {bits_load(values, width / 8, index * parts + part)}};
    write_number(machine, lanes, type);
}

static void write_dense_element(Machine *machine, const Dense *dense, size_t index) {
    ScalarLane lanes[2] = {0};
    for (uint32_t part = 0; part < dense->parts; part++) lanes[part] = dense_lane(dense, index * dense->parts + part);
    write_number(machine, lanes, dense->element);
}

/* The outermost dimension of a grid has a line for each item. */
static void write_separator(Machine *machine, uint64_t position, bool on_lines) {
    write_string(machine, on_lines ? (position ? ",\n  " : "\n  ") : position ? ", " : "");
}

static void write_dense(Machine *machine, const Dense *dense) {
    size_t next = 0;
    int64_t *positions = temporary_array(machine, dense->rank + 1, sizeof *positions);
    for (uint32_t depth = 0;;) {
        bool on_lines = depth == 0 && dense->rank > 1;
        if (depth == dense->rank) {
            write_dense_element(machine, dense, next++);
        } else {
            if (positions[depth] == 0) write_string(machine, "[");
            if (positions[depth] < dense->shape[depth]) {
                write_separator(machine, (uint64_t)positions[depth]++, on_lines);
                positions[++depth] = 0;
                continue;
            }
            write_string(machine, on_lines ? "\n]" : "]");
        }
        if (depth-- == 0) return;
    }
}

static void write_sparse_row(Machine *machine, const Matrix *matrix, uint64_t row, const Type *element) {
    Index position = axis_find(&matrix->rows, row);
    Offset entry = position == NO_INDEX ? 0 : matrix->row_start[position];
    Offset end = position == NO_INDEX ? 0 : matrix->row_start[position + 1];
    write_string(machine, "[");
    for (uint64_t column = 0; column < matrix->columns.extent; column++) {
        write_separator(machine, column, false);
        if (entry < end && axis_coordinate(&matrix->columns, matrix->indices[entry]) == column)
            write_stored(machine, matrix->values, entry++, element);
        else
            write_string(machine, "_");
    }
    write_string(machine, "]");
}

static void write_sparse(Machine *machine, Sparse *sparse, const Type *element) {
    const Matrix *matrix = sparse_matrix(machine, sparse, false);
    bool is_matrix = !sparse_is_vector(sparse);
    if (is_matrix) write_string(machine, "[");
    for (uint64_t row = 0; row < matrix->rows.extent; row++) {
        write_separator(machine, row, is_matrix);
        write_sparse_row(machine, matrix, row, element);
    }
    if (is_matrix) write_string(machine, "\n]");
}

static void write_datum(Machine *machine, Datum datum, const Type *type) {
    if (type_fits_datum(type) || datum.kind == DATUM_POISON)
        write_number(machine, (ScalarLane[2]){scalar_lane(datum, type, 0)}, type);
    else if (type_is_sparse(type))
        write_sparse(machine, datum_sparse(machine, datum), type->element);
    else if (type_is_shaped(type) || type_is_number(type))
        write_dense(machine, datum_contents(machine, datum, type_lane(type)));
    else
        machine_fail_unsupported(machine, "a value of type '%s' cannot be printed",
                                 type_string(machine->context, type));
}

void print_datum_line(Machine *machine, Datum datum, const Type *type) {
    write_datum(machine, datum, type);
    write_string(machine, "\n");
}

static void write_values(Machine *machine, const Operation *op) {
    AttributeList strings = operation_attribute(op, "strings")->items;
    for (uint32_t index = 0; index < MAXIMUM(strings.count, op->operand_count); index++) {
        print_output(machine, index < strings.count ? strings.items[index]->text : index ? TEXT(" ") : TEXT(""));
        if (index < op->operand_count)
            write_datum(machine, operand_datum(machine, op, index), operand_type(op, index));
        else
            write_string(machine, " ");
    }
    write_string(machine, "\n");
}

static void write_array(Machine *machine, const char *name, const void *values, size_t count, const Type *element) {
    write_string(machine, name);
    write_string(machine, "=(");
    for (size_t index = 0; index < count; index++) {
        write_separator(machine, index, false);
        write_stored(machine, values, index, element);
    }
    write_string(machine, ")\n");
}

static void write_components(Machine *machine, Sparse *sparse, const Type *element, int64_t level) {
    const Type *index = type_index(machine->context);
    sparse_storage(machine, sparse);
    Shape shape = sparse_shape(sparse);
    bool is_reversed = sparse->layout == SPARSE_CSC;
    if (level >= 5) write_array(machine, "rev", (uint64_t[]){is_reversed, !is_reversed}, (size_t)shape.order, index);
    if (level >= 4) write_array(machine, "shape", shape.sizes, (size_t)shape.order, index);
    for (RawKind kind = RAW_POINTERS; kind < RAW_KIND_COUNT; kind++) {
        if (level < RAW_KIND_COUNT - kind) continue;
        const RawArray *array = sparse_raw(machine, sparse, kind);
        write_array(machine, raw_names[kind], array->data, array->length, kind == RAW_VALUES ? element : index);
    }
}

void execute_print(Machine *machine, const Operation *op) {
    if (op->code == GRAPHBLAS_PRINT) {
        write_values(machine, op);
        return;
    }
    int64_t level = attribute_int64(operation_attribute(op, "level"));
    if (level <= 0)
        print_datum_line(machine, operand_datum(machine, op, 0), operand_type(op, 0));
    else
        write_components(machine, value_sparse(machine, operand_of(op, 0)), operand_type(op, 0)->element, level);
}

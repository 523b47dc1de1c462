/* graphblas.matrix_select_random. */
#include <inttypes.h>

#include "core/dialects/func/func.h"
#include "core/execute/ops/operations.h"

static bool is_array_of(const Type *type, const Type *element) {
    return type->kind == TYPE_MEMREF && !type->is_unranked && type->rank == 1 && type->element == element;
}

static Operation *find_chooser(Machine *machine, const Operation *op) {
    const Attribute *symbol = operation_attribute(op, "choose_n");
    Operation *chooser = symbol_resolve(&machine->symbols, op, symbol);
    const char *name = symbol->items.items[0]->text.data;
    if (!chooser || chooser->code != FUNC_FUNC) machine_fail(machine, "there is no function @%s", name);
    const Type *i64 = type_integer(machine->context, 64), *type = function_type(chooser);
    const Type *const *inputs = type->inputs.items;
    if (type->inputs.count != 5 || type->results.count || inputs[0] != operand_type(op, 2) || inputs[1] != i64 ||
        inputs[2] != i64 || !is_array_of(inputs[3], i64) || !is_array_of(inputs[4], operand_type(op, 0)->element))
        machine_fail(machine, "@%s must take the context, i64, i64, memref<?xi64> and a memref of the values", name);
    return chooser;
}

/* Asks the chooser which `count` entries of a row stay. */
static const uint64_t *call_chooser(Machine *machine, const Operation *op, Operation *chooser, const Matrix *matrix,
                                    Index row, uint64_t count) {
    uint64_t length = matrix_row_length(matrix, row);
    Dense *offsets = dense_create(machine, type_integer(machine->context, 64), 1, &(int64_t){(int64_t)count});
    Dense *values = dense_create(machine, operand_type(op, 0)->element, 1, &(int64_t){(int64_t)length});
    memcpy(values->data, values_at(matrix->type, matrix->values, matrix->row_start[row]),
           length * value_size(matrix->type));
    Datum arguments[] = {operand_datum(machine, op, 2), datum_of_bits(count), datum_of_bits(length),
                         datum_of_object(offsets), datum_of_object(values)};
    if (function_entry(chooser))
        machine_call(machine, chooser, arguments, NULL);
    else
        call_runtime(machine, chooser, arguments, NULL);
    dense_require_defined(machine, datum_dense(machine, arguments[3]));
    const uint64_t *chosen = offsets->data;
    for (uint64_t index = 0; index < count; index++)
        if (chosen[index] >= length || (index && chosen[index] <= chosen[index - 1]))
            machine_fail(machine, "@%s chose offset %" PRId64 ": offsets must ascend and be below %" PRIu64,
                         function_name(chooser).data, (int64_t)chosen[index], length);
    return chosen;
}

void execute_select_random(Machine *machine, const Operation *op) {
    Operation *chooser = find_chooser(machine, op);
    const Matrix *matrix = sparse_matrix(machine, value_sparse(machine, operand_of(op, 0)), false);
    uint64_t limit = operand_bits(machine, op, 1);
    Offset entries = 0;
    for (Index row = 0; row < matrix->rows.count; row++) entries += MINIMUM(limit, matrix_row_length(matrix, row));
    Storage *storage = storage_create(machine);
    Matrix *result = &storage->matrix;
    machine_check(machine, matrix_create(machine->task, matrix->type, matrix->rows, matrix->columns, entries, result));
    uint32_t temporaries = machine->temporaries.count;
    for (Index row = 0; row < matrix->rows.count; row++) {
        context_step(machine->context);
        uint64_t length = matrix_row_length(matrix, row), count = MINIMUM(limit, length);
        const uint64_t *chosen = length > limit ? call_chooser(machine, op, chooser, matrix, row, count) : NULL;
        for (uint64_t index = 0; index < count; index++) {
            Offset from = matrix->row_start[row] + (chosen ? chosen[index] : index),
                   to = result->row_start[row] + index;
            result->indices[to] = matrix->indices[from];
            value_copy(value_size(matrix->type), result->values, to, matrix->values, from);
        }
        result->row_start[row + 1] = result->row_start[row] + count;
        machine_release_temporaries(machine, temporaries);
    }
    set_result(machine, op, datum_of_object(sparse_create(machine, result_type(op, 0), storage, false)));
}

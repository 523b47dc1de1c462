#include "core/execute/ops/random.h"

#include <inttypes.h>
#include <math.h>

#include "core/dialects/func/func.h"
#include "core/execute/sparse.h"

enum { STATE_WORDS = 312, MIDDLE_WORD = 156, LOW_BITS = 31 };

struct Generator {
    Object object;
    size_t position;
    uint64_t state[STATE_WORDS];
};

static const ObjectClass generator_class = {"random generator"};

Generator *generator_create(Machine *machine, uint64_t seed) {
    Generator *generator = object_create(machine, &generator_class, sizeof *generator);
    for (size_t index = 0; index < STATE_WORDS; index++) {
        generator->state[index] = seed;
        seed = 6364136223846793005U * (seed ^ seed >> 62) + index + 1;
    }
    return generator;
}

Generator *datum_generator(Machine *machine, Datum datum) { return datum_object(machine, datum, &generator_class); }

uint64_t generator_next(Generator *generator) {
    uint64_t *state = generator->state;
    size_t current = generator->position, next = (current + 1) % STATE_WORDS;
    uint64_t joined = (state[current] & ~width_mask(LOW_BITS)) | (state[next] & width_mask(LOW_BITS));
    uint64_t word = state[(current + MIDDLE_WORD) % STATE_WORDS] ^ joined >> 1 ^ (joined & 1 ? 0xB5026F5AA96619E9U : 0);
    state[current] = word;
    generator->position = next;
    word ^= word >> 29 & 0x5555555555555555U;
    word ^= word << 17 & 0x71D67FFFEDA60000U;
    word ^= word << 37 & 0xFFF7EEE000000000U;
    return word ^ word >> 43;
}

double generator_fraction(Generator *generator) {
    return fmin((double)generator_next(generator) * 0x1p-64, 1 - 0x1p-53);
}

typedef struct Selector {
    Generator *generator;
    double probability;
} Selector;

static Fault draw_batch(const void *program, UNUSED void *scratch, const Batch *batch) {
    const Selector *selector = program;
    for (size_t lane = 0; lane < batch->count; lane++)
        ((uint8_t *)batch->result)[lane] = generator_fraction(selector->generator) < selector->probability;
    return NULL;
}

CustomOperator random_selector(Machine *machine, Datum probability, Datum generator) {
    Selector *selector = temporary_array(machine, 1, sizeof *selector);
    selector->generator = datum_generator(machine, generator);
    selector->probability = (Element){.u64 = datum_bits(machine, probability)}.f64;
    return (CustomOperator){.program = selector, .evaluate = draw_batch, .is_serial = true};
}

static double weight_at(const Dense *weights, size_t index) {
    if (!weights) return 1;
    Integer bits = dense_lane(weights, index).bits;
    return type_is_float(weights->element) ? float_to_double(weights->element->float_kind, bits)
                                           : (double)integer_signed(bits);
}

/* A tree of sums: node i adds up nodes 2i and 2i + 1, and the weights are the leaves. A drawn offset leaves the tree,
 * which gives the same odds as drawing again until a new one comes, but always ends. */
static size_t draw_leaf(double *sums, size_t leaves, double fraction) {
    double target = fraction * sums[1];
    size_t node = 1;
    while (node < leaves) {
        node *= 2;
        if (sums[node + 1] > 0 && !(sums[node] > 0 && target < sums[node])) target -= sums[node++];
    }
    sums[node] = 0;
    for (size_t above = node / 2; above; above /= 2) sums[above] = sums[2 * above] + sums[2 * above + 1];
    return node - leaves;
}

void choose_offsets(Machine *machine, Generator *generator, size_t count, size_t length, const Dense *weights,
                    uint64_t *offsets) {
    machine_spend(machine, length);
    double *sums = temporary_array(machine, length, 2 * sizeof *sums);
    bool *chosen = temporary_array(machine, length, sizeof *chosen);
    size_t positive = 0;
    for (size_t index = length; index-- > 0;) {
        context_step(machine->context);
        sums[length + index] = fmax(weight_at(weights, index), 0);
        positive += sums[length + index] > 0;
    }
    if (positive < count)
        machine_fail(machine, "cannot choose %zu entries of a row that has only %zu positive weights", count, positive);
    for (size_t node = length; node-- > 1;) sums[node] = sums[2 * node] + sums[2 * node + 1];
    for (size_t draw = 0; draw < count; draw++) {
        context_step(machine->context);
        chosen[draw_leaf(sums, length, generator_fraction(generator))] = true;
    }
    for (size_t index = 0; index < length; index++)
        if (chosen[index]) *offsets++ = index;
}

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
    machine_call(machine, chooser, arguments, NULL);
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

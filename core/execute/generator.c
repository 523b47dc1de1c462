#include "core/execute/generator.h"

#include <math.h>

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

#include "core/driver/samples.h"

#include <math.h>

#include "core/dialects/llvm/llvm.h"
#include "core/execute/generator.h"
#include "core/execute/sparse.h"
#include "core/ir/syntax/printer.h"

enum { MAX_SAMPLE_CONSTANTS = 64, MAX_SAMPLED_EXTENT = 5, SMALL_LIMIT = 10 };

typedef enum Boundary {
    BOUNDARY_ZERO,
    BOUNDARY_ONE,
    BOUNDARY_TWO,
    BOUNDARY_MINUS_ONE,
    BOUNDARY_LOWEST,
    BOUNDARY_HIGHEST,
    BOUNDARY_NEAR_LOWEST,  /* for a float, -0 */
    BOUNDARY_NEAR_HIGHEST, /* for a float, NaN */
    BOUNDARY_TINY,         /* for an integer, -2 */
    BOUNDARY_COUNT,
} Boundary;

typedef enum Origin { FROM_SMALL, FROM_BOUNDARIES, FROM_CONSTANTS, FROM_RANDOM_BITS, FROM_ANY } Origin;

typedef struct Sampler {
    Machine *machine;
    const SampleConstants *constants;
    uint32_t trial;
    uint64_t state;
    int64_t extent; /* of every dynamic dimension, so that the arguments fit together */
} Sampler;

static void add_sample_constants(Context *context, SampleConstants *constants, const Attribute *constant) {
    if (constant->kind != ATTRIBUTE_INTEGER && constant->kind != ATTRIBUTE_FLOAT && constant->kind != ATTRIBUTE_DENSE)
        return;
    const Type *type = type_part(type_lane(constant->type));
    for (size_t index = 0; index < MINIMUM(constant->kind == ATTRIBUTE_DENSE ? constant->count : 1, 4); index++) {
        Integer bits = attribute_lane(context, constant, index);
        if (type_is_float(type) && constants->floats.count < MAX_SAMPLE_CONSTANTS)
            list_push(&context->arena, &constants->floats, float_to_double(type->float_kind, bits));
        else if (!type_is_float(type) && constants->integers.count < MAX_SAMPLE_CONSTANTS)
            list_push(&context->arena, &constants->integers, integer_signed(bits));
    }
}

SampleConstants sample_constants_of(Context *context, const Operation *function) {
    SampleConstants constants = {0};
    FOR_EACH_NESTED (op, function)
        if (has_trait(op, TRAIT_CONSTANT)) add_sample_constants(context, &constants, property_of(op, 0));
    return constants;
}

static uint64_t draw(Sampler *sampler) { return hash_combine(hash_combine(sampler->trial, ++sampler->state), 0); }

static Integer integer_boundary(Arena *arena, uint32_t width, Boundary boundary) {
    static const int64_t plain[BOUNDARY_COUNT] = {0, 1, 2, -1, [BOUNDARY_TINY] = -2};
    Integer one = integer_from_signed(arena, width, 1);
    switch (boundary) {
    case BOUNDARY_LOWEST: return integer_signed_minimum(arena, width);
    case BOUNDARY_HIGHEST: return integer_signed_maximum(arena, width);
    case BOUNDARY_NEAR_LOWEST: return integer_add(arena, integer_signed_minimum(arena, width), one);
    case BOUNDARY_NEAR_HIGHEST: return integer_subtract(arena, integer_signed_maximum(arena, width), one);
    default: return integer_from_signed(arena, width, plain[boundary]);
    }
}

static Integer sample_integer(Sampler *sampler, Arena *arena, uint32_t width, Origin origin, Boundary boundary) {
    const NumberList *constants = &sampler->constants->integers;
    uint64_t bits = draw(sampler);
    if (origin == FROM_BOUNDARIES) return integer_boundary(arena, width, boundary);
    if (origin == FROM_SMALL) return integer_from_unsigned(arena, width, bits % SMALL_LIMIT);
    if (origin == FROM_CONSTANTS && constants->count)
        return integer_from_signed(
            arena, width, (int64_t)((uint64_t)constants->items[bits % constants->count] + draw(sampler) % 3 - 1));
    /* Of every magnitude, and for a wide type at every height. */
    Integer value = integer_from_signed(arena, width, (int64_t)bits >> (draw(sampler) % 2 ? 0 : draw(sampler) % 64));
    return width > 64 ? integer_shift_left(arena, value, draw(sampler) % (width - 63)) : value;
}

static Integer sample_float(Sampler *sampler, Arena *arena, FloatKind kind, Origin origin, Boundary boundary) {
    static const double plain[BOUNDARY_COUNT] = {0, 1, 2, -1, -INFINITY, INFINITY, -0.0, NAN};
    const SampleConstants *constants = sampler->constants;
    uint64_t bits = draw(sampler);
    double value = ldexp((double)(int64_t)bits, (int)(draw(sampler) % 40) - 83);
    if (origin == FROM_BOUNDARIES && boundary == BOUNDARY_TINY)
        return integer_from_unsigned(arena, float_width(kind), 1);
    if (origin == FROM_BOUNDARIES) value = plain[boundary];
    if (origin == FROM_SMALL) value = (double)(bits % 33) / 4 - 4;
    if (origin == FROM_CONSTANTS && constants->floats.count)
        value = constants->floats.items[bits % constants->floats.count];
    return float_from_double(arena, kind, value);
}

static ScalarLane sample_lane(Sampler *sampler, const Type *type) {
    bool is_sweep = sampler->trial < BOUNDARY_COUNT;
    Origin origin = is_sweep ? FROM_BOUNDARIES : sampler->trial % (2 * FROM_ANY);
    if (origin >= FROM_ANY) origin = draw(sampler) % FROM_ANY;
    Boundary boundary = is_sweep ? sampler->trial : draw(sampler) % BOUNDARY_COUNT;
    Arena *arena = machine_lane_arena(sampler->machine);
    return (ScalarLane){type_is_float(type) ? sample_float(sampler, arena, type->float_kind, origin, boundary)
                                            : sample_integer(sampler, arena, type->width, origin, boundary)};
}

static Dense *sample_dense(Sampler *sampler, const Type *type) {
    uint32_t rank = type->is_unranked ? sampler->trial % 3 : type->rank;
    int64_t *shape = temporary_array(sampler->machine, rank, sizeof *shape);
    for (uint32_t mode = 0; mode < rank; mode++)
        shape[mode] = type->is_unranked || type->shape[mode] == DYNAMIC ? sampler->extent : type->shape[mode];
    Dense *dense = dense_create(sampler->machine, type_lane(type), rank, shape);
    for (size_t lane = 0; lane < dense->count * dense->parts; lane++)
        dense_set_lane(sampler->machine, dense, lane, sample_lane(sampler, type_part(dense->element)));
    return dense;
}

/* About half of the positions are stored, some of them as zeros. */
static Sparse *sample_sparse(Sampler *sampler, const Type *type) {
    Machine *machine = sampler->machine;
    sparse_value_type(machine, type);
    Dense *values = sample_dense(sampler, type);
    Dense *coordinates = dense_create(machine, type_index(machine->context), 1, &(int64_t){(int64_t)values->count * 2});
    uint64_t *coordinate = coordinates->data, columns = (uint64_t)values->shape[values->rank - 1];
    size_t kept = 0;
    for (size_t index = 0; index < values->count; index++) {
        if (draw(sampler) % 2) continue;
        if (values->rank == 2) *coordinate++ = index / columns;
        *coordinate++ = index % columns;
        kept++;
    }
    values->count = kept;
    return sparse_from_coordinates(machine, type, values->shape, coordinates, values, DUPLICATES_ERROR);
}

static Datum sample(Sampler *sampler, const Type *type) {
    Machine *machine = sampler->machine;
    if (type_is_sparse(type)) return datum_of_object(sample_sparse(sampler, type));
    if (type_is_llvm_pointer(type)) return datum_of_object(generator_create(machine, draw(sampler)));
    if (!type_is_number(type_lane(type)) || type->scalable)
        machine_fail_unsupported(machine, "there are no inputs of type '%s'", type_string(machine->context, type));
    Dense *dense = sample_dense(sampler, type);
    return type_is_shaped(type) ? datum_of_object(dense) : dense_element(machine, dense, 0);
}

void sample_arguments(Machine *machine, const SampleConstants *constants, uint32_t trial, TypeList types,
                      Datum *arguments) {
    Sampler sampler = {machine, constants, trial};
    sampler.extent = trial % 16 == 15 ? 0 : 1 + (int64_t)(draw(&sampler) % MAX_SAMPLED_EXTENT);
    for (uint32_t index = 0; index < types.count; index++) arguments[index] = sample(&sampler, types.items[index]);
}

/* The functions that a program may declare and leave to us. */
#include <inttypes.h>

#include "core/dialects/func/func.h"
#include "core/dialects/llvm/llvm.h"
#include "core/execute/generator.h"
#include "core/execute/ops/operations.h"
#include "core/execute/ops/print.h"
#include "core/ir/syntax/printer.h"
#include "core/sparse/arithmetic.h"

typedef struct RuntimeCall {
    Machine *machine;
    const Type *type;
    const Datum *arguments;
    int variant;
} RuntimeCall;

static uint64_t number(const RuntimeCall *call, size_t index) {
    return datum_bits(call->machine, call->arguments[index]);
}
static Sparse *tensor(const RuntimeCall *call) { return datum_sparse(call->machine, call->arguments[0]); }
static Generator *generator(const RuntimeCall *call) { return datum_generator(call->machine, call->arguments[0]); }

static Datum create_generator(const RuntimeCall *call) {
    return datum_of_object(generator_create(call->machine, number(call, 0)));
}

static Datum destroy_generator(const RuntimeCall *call) {
    object_release_explicitly(call->machine, (Object *)generator(call));
    return (Datum){0};
}

static Datum random_double(const RuntimeCall *call) {
    return datum_of_bits((Element){.f64 = generator_fraction(generator(call))}.u64);
}

enum { CHOOSE_FIRST, CHOOSE_UNIFORM, CHOOSE_WEIGHTED };

static Datum choose(const RuntimeCall *call) {
    Machine *machine = call->machine;
    uint64_t count = number(call, 1), length = number(call, 2);
    Dense *offsets = datum_dense(machine, call->arguments[3]);
    const Dense *weights = call->variant == CHOOSE_WEIGHTED ? datum_dense(machine, call->arguments[4]) : NULL;
    if (offsets->width != 64 || offsets->parts != 1 || (weights && !type_fits_datum(weights->element)))
        machine_fail(machine, "offsets must be i64, and weights real numbers");
    if (count > length || count > offsets->count || length > (weights ? weights->count : MAX_AXIS_COUNT))
        machine_fail(machine, "choosing %" PRId64 " of %" PRId64 " entries is out of bounds for these memrefs",
                     (int64_t)count, (int64_t)length);
    for (uint64_t index = 0; index < count; index++) dense_set_element(machine, offsets, index, datum_of_bits(index));
    if (call->variant != CHOOSE_FIRST) choose_offsets(machine, generator(call), count, length, weights, offsets->data);
    return (Datum){0};
}

static Datum resize_array(const RuntimeCall *call) {
    if (call->variant != RAW_VALUES) sparse_require_compressed_level(call->machine, tensor(call), number(call, 1));
    sparse_resize_raw(call->machine, tensor(call), call->variant, number(call, call->type->inputs.count - 1));
    return (Datum){0};
}

static Datum resize_dimension(const RuntimeCall *call) {
    sparse_resize_dimension(call->machine, tensor(call), number(call, 1), number(call, 2));
    return (Datum){0};
}

static Datum duplicate_tensor(const RuntimeCall *call) {
    return datum_of_object(sparse_duplicate(call->machine, tensor(call)));
}

static Datum delete_tensor(const RuntimeCall *call) {
    object_release_explicitly(call->machine, &tensor(call)->object);
    return (Datum){0};
}

static Datum to_pointer(const RuntimeCall *call) { return datum_of_object(tensor(call)); }

static Datum from_pointer(const RuntimeCall *call) {
    sparse_require_type(call->machine, tensor(call), call->type->results.items[0]);
    return call->arguments[0];
}

/* What lowered code calls in the C library and in OpenMP's. */

static Datum put_character(const RuntimeCall *call) {
    unsigned char character = (unsigned char)number(call, 0);
    print_output(call->machine, (Text){(const char *)&character, 1});
    return datum_of_bits(character);
}

static Datum write_double(const RuntimeCall *call) {
    Machine *machine = call->machine;
    char room[NUMBER_TEXT_ROOM];
    Text text = format_double(machine, (Element){.u64 = number(call, 0)}.f64, (int)number(call, 1), room);
    Dense *buffer = datum_dense(machine, call->arguments[2]);
    if (buffer->width != 8 || buffer->parts != 1 || buffer->count <= text.length)
        machine_fail(machine, "the memref has no room for %zu bytes", text.length + 1);
    for (size_t index = 0; index <= text.length; index++)
        dense_set_element(machine, buffer, index, datum_of_bits(index < text.length ? (uint8_t)text.data[index] : 0));
    return (Datum){0};
}

static Datum complex_tangent(const RuntimeCall *call) {
    const Type *type = call->type->inputs.items[0];
    Complex angle = datum_to_element(call->machine, call->arguments[0], type).c128;
    return datum_from_element(call->machine, (Element){.c128 = compute_c128(OPERATOR_TAN, angle, angle)}, type);
}

static Datum count_threads(UNUSED const RuntimeCall *call) { return datum_of_bits(1); }

/* A name's `*` stands for any text. A signature has a letter for each type: a pointer, an integer, a double, a complex
 * double, a sparse tensor, a memref, or anything. */
typedef struct RuntimeFunction {
    const char *name, *inputs, *results;
    Datum (*run)(const RuntimeCall *call);
    int variant;
} RuntimeFunction;

static const RuntimeFunction runtime_functions[] = {
    {"putchar", "i", "i", put_character},
    {"gcvt", "dim", "", write_double},
    {"ctan", "c", "c", complex_tangent},
    {"omp_get_max_threads", "", "i", count_threads},
    {"create_choose_uniform_context", "i", "p", create_generator},
    {"create_choose_weighted_context", "i", "p", create_generator},
    {"destroy_choose_uniform_context", "p", "", destroy_generator},
    {"destroy_choose_weighted_context", "p", "", destroy_generator},
    {"random_double", "p", "d", random_double},
    {"choose_first", "aiimm", "", choose, CHOOSE_FIRST},
    {"choose_uniform", "piimm", "", choose, CHOOSE_UNIFORM},
    {"choose_weighted", "piimm", "", choose, CHOOSE_WEIGHTED},
    {"resize_pointers", "pii", "", resize_array, RAW_POINTERS},
    {"resize_index", "pii", "", resize_array, RAW_INDICES},
    {"resize_values", "pi", "", resize_array, RAW_VALUES},
    {"resize_dim", "pii", "", resize_dimension},
    {"dup_tensor", "p", "p", duplicate_tensor},
    {"delSparseTensor", "p", "", delete_tensor},
    {"*_p64i64_to_ptr8", "t", "p", to_pointer},
    {"ptr8_to_*_p64i64", "p", "t", from_pointer},
};

static bool name_matches(Text name, const char *pattern) {
    Text suffix = text_from(pattern), prefix = text_split(&suffix, '*');
    if (!strchr(pattern, '*')) return text_equal(name, prefix);
    return name.length > prefix.length + suffix.length && text_equal((Text){name.data, prefix.length}, prefix) &&
           text_equal(text_drop(name, name.length - suffix.length), suffix);
}

static bool type_matches(const Type *type, char letter) {
    switch (letter) {
    case 'p': return type_is_llvm_pointer(type);
    case 'i': return type_fits_datum(type) && !type_is_float(type);
    case 'd': return type_is_float(type) && type->float_kind == FLOAT_F64;
    case 'c':
        return type->kind == TYPE_COMPLEX && type_is_float(type->element) && type->element->float_kind == FLOAT_F64;
    case 't': return type_is_sparse(type);
    case 'm': return type->kind == TYPE_MEMREF;
    default: return true;
    }
}

static bool types_match(TypeList types, const char *letters) {
    if (types.count != strlen(letters)) return false;
    for (uint32_t index = 0; index < types.count; index++)
        if (!type_matches(types.items[index], letters[index])) return false;
    return true;
}

void call_runtime(Machine *machine, const Operation *function, const Datum *arguments, Datum *results) {
    Text name = function_name(function);
    const Type *type = function_type(function);
    for (const RuntimeFunction *row = runtime_functions; row < runtime_functions + COUNT_OF(runtime_functions); row++) {
        if (!name_matches(name, row->name)) continue;
        if (!types_match(type->inputs, row->inputs) || !types_match(type->results, row->results))
            machine_fail_unsupported(machine, "the runtime's @%s does not have the type '%s'", name.data,
                                     type_string(machine->context, type));
        Datum result = row->run(&(RuntimeCall){machine, type, arguments, row->variant});
        if (type->results.count) results[0] = result;
        return;
    }
    machine_fail_unsupported(machine, "@%s has no body, and is not a function of the runtime", name.data);
}

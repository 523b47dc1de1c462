#include <inttypes.h>

#include "core/execute/machine.h"
#include "core/sparse/parallel.h"

void *machine_allocate(Machine *machine, size_t count, size_t size) {
    void *block = memory_allocate_zeroed(&machine->task->budget, count, size);
    if (!block) context_escape(machine->context, task_fail_memory(machine->task));
    return block;
}

void *object_create(Machine *machine, const ObjectClass *class, size_t size) {
    list_push(&machine->context->arena, &machine->temporaries, NULL);
    Object *object = machine_allocate(machine, 1, size);
    *object = (Object){class, machine->objects, &machine->objects, 1};
    if (object->next) object->next->link = &object->next;
    machine->objects = list_last(&machine->temporaries) = object;
    return object;
}

void object_destroy(Object *object) {
    if (object->class->clear) object->class->clear(object);
    *object->link = object->next;
    if (object->next) object->next->link = object->link;
    memory_free(object);
}

void object_hold(Machine *machine, void *object) {
    list_push(&machine->context->arena, &machine->temporaries, object);
    object_retain(object);
}

void *temporary_array(Machine *machine, size_t count, size_t size) {
    static const ObjectClass array_class = {"temporary array"};
    enum { HEADER = (sizeof(Object) + 15) / 16 * 16 };
    size_t bytes = MINIMUM(saturating_multiply(count, size), SIZE_MAX - HEADER);
    return (char *)object_create(machine, &array_class, HEADER + bytes) + HEADER;
}

void machine_release_temporaries(Machine *machine, uint32_t count) {
    while (machine->temporaries.count > count) object_release(list_pop(&machine->temporaries));
}

uint64_t datum_bits(Machine *machine, Datum datum) {
    if (datum.kind == DATUM_POISON) machine_fail_poison(machine, datum.source);
    if (datum.kind == DATUM_OBJECT) machine_fail_unsupported(machine, "expected a number of at most 64 bits");
    return datum.bits;
}

void *datum_object(Machine *machine, Datum datum, const ObjectClass *class) {
    if (datum.kind == DATUM_POISON) machine_fail_poison(machine, datum.source);
    if (!datum_is(datum, class))
        machine_fail_unsupported(machine, "expected a %s, but found a %s", class->name,
                                 datum.kind == DATUM_OBJECT ? datum.object->class->name : "scalar");
    if (datum.object->released_by)
        machine_fail(machine, "use after release: this %s was released on line %" PRIu64, class->name,
                     context_place(machine->context, datum.object->released_by->location).line);
    return datum.object;
}

void object_release_explicitly(Machine *machine, Object *object) {
    if (object->class->clear) object->class->clear(object);
    object->released_by = machine->op;
}

const char *describe_extents(Machine *machine, uint32_t rank, const int64_t *extents) {
    const char *text = rank ? "" : "()";
    for (uint32_t mode = 0; mode < MINIMUM(rank, 16); mode++)
        text = arena_format(&machine->context->arena, "%s%s%" PRId64, text, mode ? " x " : "", extents[mode]);
    return text;
}

uint64_t bits_load(const void *array, size_t size, size_t index) {
    uint64_t bits = 0;
    memcpy(&bits, (const char *)array + index * size, size);
    return bits;
}

void bits_store(void *array, size_t size, size_t index, uint64_t bits) {
    memcpy((char *)array + index * size, &bits, size);
}

static void clear_dense(Object *object) {
    Dense *dense = (Dense *)object;
    if (!dense->is_borrowed) memory_free(dense->data);
    object_release(dense->owner);
    dense->owner = NULL;
    memory_free((void *)dense->poison);
    dense->data = NULL;
    dense->poison = NULL;
}

const ObjectClass dense_class = {"dense value", clear_dense};

bool type_is_number(const Type *type) {
    TypeKind kind = type_part(type)->kind;
    return kind == TYPE_INTEGER || kind == TYPE_INDEX || kind == TYPE_FLOAT;
}

static size_t lane_size(uint32_t width) {
    return width <= 8 ? 1 : width <= 16 ? 2 : width <= 32 ? 4 : ((size_t)width + 63) / 64 * 8;
}

Dense *dense_create_bare(Machine *machine, const Type *element, uint32_t rank, const int64_t *shape) {
    if (!type_is_number(element)) machine_fail_unsupported(machine, "elements must be numbers");
    Dense *dense = object_create(machine, &dense_class, sizeof *dense + rank * sizeof *shape);
    dense->element = element;
    dense->width = type_part(element)->width;
    dense->parts = type_part_count(element);
    dense->lane_size = lane_size(dense->width);
    dense->rank = rank;
    dense->count = 1;
    for (uint32_t mode = 0; mode < rank; mode++) {
        if (shape[mode] < 0) machine_fail(machine, "the extent %" PRId64 " is negative", shape[mode]);
        dense->shape[mode] = shape[mode];
        dense->count = saturating_multiply(dense->count, (size_t)shape[mode]);
    }
    if (dense->count > INT64_MAX / (dense->parts * dense->lane_size))
        machine_fail_limit(machine, "a dense value of shape %s is too large", describe_extents(machine, rank, shape));
    return dense;
}

Dense *dense_create(Machine *machine, const Type *element, uint32_t rank, const int64_t *shape) {
    Dense *dense = dense_create_bare(machine, element, rank, shape);
    machine_spend(machine, dense->count);
    dense->data = machine_allocate(machine, dense->count, dense->parts * dense->lane_size);
    return dense;
}

static void make_room_for_poison(Machine *machine, Dense *dense) {
    if (!dense->poison)
        dense->poison = (const Operation **)machine_allocate(machine, dense->count * dense->parts, sizeof(void *));
}

void dense_assign(Machine *machine, Dense *target, const Dense *source) {
    if (target == source) return;
    size_t lanes = source->count * source->parts;
    machine_check(machine, parallel_copy(machine->task, target->data, source->data, lanes * source->lane_size));
    memory_free((void *)target->poison);
    target->poison = NULL;
    if (!source->poison) return;
    make_room_for_poison(machine, target);
    memcpy((void *)target->poison, (const void *)source->poison, lanes * sizeof(void *));
}

Dense *dense_copy(Machine *machine, const Dense *source) {
    Dense *copy = dense_create(machine, source->element, source->rank, source->shape);
    dense_assign(machine, copy, source);
    return copy;
}

bool dense_shapes_equal(const Dense *left, const Dense *right) {
    return left->rank == right->rank && memcmp(left->shape, right->shape, left->rank * sizeof *left->shape) == 0;
}

ScalarLane dense_lane(const Dense *dense, size_t index) {
    ScalarLane lane = {{dense->width}, dense->poison ? dense->poison[index] : NULL};
    if (dense->width <= 64)
        lane.bits.word = bits_load(dense->data, dense->lane_size, index);
    else
        lane.bits.words = (const uint64_t *)dense->data + index * (dense->lane_size / 8);
    return lane;
}

void dense_set_lane(Machine *machine, Dense *dense, size_t index, ScalarLane lane) {
    if (lane.poison) make_room_for_poison(machine, dense);
    if (dense->poison) dense->poison[index] = lane.poison;
    if (lane.poison) return;
    if (dense->width <= 64)
        bits_store(dense->data, dense->lane_size, index, lane.bits.word);
    else
        memcpy((char *)dense->data + index * dense->lane_size, lane.bits.words, dense->lane_size);
}

ScalarLane scalar_lane(Datum scalar, const Type *type, uint32_t part) {
    if (scalar.kind == DATUM_OBJECT) return dense_lane((const Dense *)scalar.object, part);
    if (scalar.kind == DATUM_POISON) return (ScalarLane){.poison = scalar.source};
    return (ScalarLane){{type->width, {scalar.bits}}};
}

Datum scalar_from_lanes(Machine *machine, const Type *type, const ScalarLane *lanes) {
    uint32_t parts = type_part_count(type);
    for (uint32_t part = 0; part < parts; part++)
        if (lanes[part].poison) return datum_of_poison(lanes[part].poison);
    if (type_fits_datum(type)) return datum_of_bits(lanes[0].bits.word);
    Dense *box = dense_create(machine, type, 0, NULL);
    for (uint32_t part = 0; part < parts; part++) dense_set_lane(machine, box, part, lanes[part]);
    return datum_of_object(box);
}

Datum dense_element(Machine *machine, const Dense *dense, size_t index) {
    ScalarLane lanes[2] = {0};
    for (uint32_t part = 0; part < dense->parts; part++) lanes[part] = dense_lane(dense, index * dense->parts + part);
    return scalar_from_lanes(machine, dense->element, lanes);
}

void dense_set_element(Machine *machine, Dense *dense, size_t index, Datum element) {
    for (uint32_t part = 0; part < dense->parts; part++)
        dense_set_lane(machine, dense, index * dense->parts + part, scalar_lane(element, dense->element, part));
}

void dense_fill(Machine *machine, Dense *dense, Datum element) {
    for (size_t index = 0; index < dense->count; index++) {
        context_step(machine->context);
        dense_set_element(machine, dense, index, element);
    }
}

void dense_require_defined(Machine *machine, const Dense *dense) {
    for (size_t index = 0; dense->poison && index < dense->count * dense->parts; index++)
        if (dense->poison[index]) machine_fail_poison(machine, dense->poison[index]);
}

bool value_type_of(const Type *type, ValueType *value_type) {
    const Type *part = type_part(type);
    if (type_is_float(part)) {
        *value_type = type != part ? VALUE_C128 : part->float_kind == FLOAT_F32 ? VALUE_F32 : VALUE_F64;
        return part->float_kind == FLOAT_F64 || *value_type == VALUE_F32;
    }
    *value_type = type->width == 64 ? VALUE_I64 : type->width == 32 ? VALUE_I32 : VALUE_I8;
    return type_fits_datum(type) && type->width == 8 * value_size(*value_type);
}

Element datum_to_element(Machine *machine, Datum datum, const Type *type) {
    Element element = {.c128 = {0, 0}};
    if (type->kind == TYPE_COMPLEX)
        memcpy(&element, datum_dense(machine, datum)->data, sizeof element.c128);
    else
        element.u64 = datum_bits(machine, datum);
    return element;
}

Datum datum_from_element(Machine *machine, Element element, const Type *type) {
    if (type->kind != TYPE_COMPLEX) return datum_of_bits(element.u64 & width_mask(type->width));
    Dense *box = dense_create(machine, type, 0, NULL);
    memcpy(box->data, &element, sizeof element.c128);
    return datum_of_object(box);
}

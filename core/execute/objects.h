/* The values of a running program: scalars, and counted references to everything else. */
#pragma once

#include "core/ir/attributes.h"
#include "core/ir/operation.h"
#include "core/sparse/value.h"

typedef struct Machine Machine;

/* Starts every kind of object. */
typedef struct Object {
    const struct ObjectClass *class;
    struct Object *next, **link;
    size_t references;
    const Operation *released_by; /* the op that freed it explicitly, after which any use is an error */
} Object;

typedef struct ObjectClass {
    const char *name;
    /* Optional. Frees what the object holds, and may be called again. */
    void (*clear)(Object *object);
} ObjectClass;

typedef struct Datum {
    enum { DATUM_BITS, DATUM_POISON, DATUM_OBJECT } kind;
    union {
        uint64_t bits;           /* a scalar's, zero past its width */
        const Operation *source; /* the op that made the poison */
        Object *object;
    };
} Datum;

static inline Datum datum_of_bits(uint64_t bits) { return (Datum){DATUM_BITS, {.bits = bits}}; }
static inline Datum datum_of_poison(const Operation *source) { return (Datum){DATUM_POISON, {.source = source}}; }
static inline Datum datum_of_object(void *object) { return (Datum){DATUM_OBJECT, {.object = object}}; }

/* Zeroed past its header. It is a temporary: see Machine. */
void *object_create(Machine *machine, const ObjectClass *class, size_t size);
void object_destroy(Object *object);
/* Keeps it alive until the running op ends. */
void object_hold(Machine *machine, void *object);
/* Zeroed memory that lasts as long. */
void *temporary_array(Machine *machine, size_t count, size_t size);
static inline void *object_retain(void *object) {
    ((Object *)object)->references++;
    return object;
}
/* `object` may be NULL. */
static inline void object_release(void *object) {
    if (object && --((Object *)object)->references == 0) object_destroy(object);
}
static inline Datum datum_retain(Datum datum) {
    if (datum.kind == DATUM_OBJECT) object_retain(datum.object);
    return datum;
}
static inline void datum_release(Datum datum) {
    if (datum.kind == DATUM_OBJECT) object_release(datum.object);
}
static inline bool datum_is(Datum datum, const ObjectClass *class) {
    return datum.kind == DATUM_OBJECT && datum.object->class == class;
}
/* An error unless it is a live object of that class. */
void *datum_object(Machine *machine, Datum datum, const ObjectClass *class);
/* What a program's own release does. */
void object_release_explicitly(Machine *machine, Object *object);
/* Zeroed memory for an object to hold. */
void *machine_allocate(Machine *machine, size_t count, size_t size);

/* The elements of a vector, tensor or memref, in row-major order. With rank 0 it also holds a scalar that does not fit
 * a datum: a complex number, which is two lanes, or a number wider than 64 bits. */
typedef struct Dense {
    Object object;
    const Type *element;
    uint32_t width, parts; /* of a lane, and lanes to an element */
    size_t lane_size, count;
    void *data;               /* as the kernels hold values of that type */
    const Operation **poison; /* for each lane, its source or NULL; NULL until there is any */
    bool is_borrowed;         /* `data` is a caller's or the owner's, and is never written */
    struct Dense *owner;      /* kept alive for it; or NULL */
    uint32_t rank;
    int64_t shape[];
} Dense;
extern const ObjectClass dense_class;

typedef struct ScalarLane {
    Integer bits;
    const Operation *poison;
} ScalarLane;

static inline bool type_fits_datum(const Type *type) {
    return (type->kind == TYPE_INTEGER || type->kind == TYPE_INDEX || type->kind == TYPE_FLOAT) && type->width <= 64;
}
/* An integer, index, float or complex type. */
bool type_is_number(const Type *type);
/* The type of a number's lanes. */
static inline const Type *type_part(const Type *type) { return type->kind == TYPE_COMPLEX ? type->element : type; }
static inline uint32_t type_part_count(const Type *type) { return type->kind == TYPE_COMPLEX ? 2 : 1; }

/* All zeros. */
Dense *dense_create(Machine *machine, const Type *element, uint32_t rank, const int64_t *shape);
/* The same with no data yet. */
Dense *dense_create_bare(Machine *machine, const Type *element, uint32_t rank, const int64_t *shape);
Dense *dense_copy(Machine *machine, const Dense *source);
/* Both have one element type and shape. */
void dense_assign(Machine *machine, Dense *target, const Dense *source);
bool dense_shapes_equal(const Dense *left, const Dense *right);
/* A wide lane points into the object. */
ScalarLane dense_lane(const Dense *dense, size_t index);
void dense_set_lane(Machine *machine, Dense *dense, size_t index, ScalarLane lane);
Datum dense_element(Machine *machine, const Dense *dense, size_t index);
void dense_set_element(Machine *machine, Dense *dense, size_t index, Datum element);
void dense_fill(Machine *machine, Dense *dense, Datum element);
/* An error if any lane is poison. */
void dense_require_defined(Machine *machine, const Dense *dense);
static inline Dense *datum_dense(Machine *machine, Datum datum) { return datum_object(machine, datum, &dense_class); }

/* ScalarLane `part` of a scalar of that type. */
ScalarLane scalar_lane(Datum scalar, const Type *type, uint32_t part);
Datum scalar_from_lanes(Machine *machine, const Type *type, const ScalarLane *lanes);
/* An array element of 1, 2, 4 or 8 bytes. */
uint64_t bits_load(const void *array, size_t size, size_t index);
void bits_store(void *array, size_t size, size_t index, uint64_t bits);

/* Between the program's scalars and the kernels'. An index is an i64. */
bool value_type_of(const Type *type, ValueType *value_type);
Element datum_to_element(Machine *machine, Datum datum, const Type *type);
Datum datum_from_element(Machine *machine, Element element, const Type *type);

/* For messages. */
const char *describe_extents(Machine *machine, uint32_t rank, const int64_t *extents);

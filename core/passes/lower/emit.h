/* Writes structured code in the order in which it reads:
 *
 *     Variable *sum = declare(out, zero);
 *     Value *at = begin_for(out, first, last);
 *     sum->value = plus(out, sum->value, load(out, array, at));
 *     end(out);
 *
 * A variable that is assigned inside a loop or a branch becomes its carried value or result. */
#pragma once

#include "core/dialects/arith/arith.h"
#include "core/ir/analysis/symbols.h"
#include "core/passes/lower/convention.h"

typedef struct Variable {
    Value *value;
} Variable;

enum { MAX_LOWERED_THREADS = 1024 };

/* What the functions of one module share. */
typedef struct LoweredModule {
    Operation *op;
    int64_t threads, block_work; /* the pass's options */
    bool is_exact;
    bool has_raw_writes;  /* some view could break a tensor's structure */
    SymbolTables symbols; /* as they were before the pass */
    Map helpers;          /* from the name that was asked for to the function */
    Map bodies;           /* from a public function that is also called to the name of its private part */
    uint32_t constant_count;
} LoweredModule;

/* One for each function. Start with emitter_for. */
typedef struct Emitter {
    Builder builder;
    Context *context;
    LoweredModule *module;
    Block *entry;
    Operation *last_constant;
    Map constants;
    LIST_OF(Variable *) variables;
    LIST_OF(struct OpenScope *) scopes;
    ValueList temporaries; /* arrays that are freed once the op being lowered is done */
    Value *block;          /* the number of the block of rows that is running */
    Map parts, views;      /* see tensors.h */
    /* Lowers the ops of a region that has been copied for inlining. */
    void (*lower_region)(struct Emitter *out, Region *region);
    bool is_unchecked; /* leaves integer arithmetic as it is */
} Emitter;

/* At the start of the function's body. */
Emitter emitter_for(Context *context, LoweredModule *module, const Operation *function);
_Noreturn void refuse_to_lower(Emitter *out, const Operation *op, const char *reason);

/* Control flow. A variable lasts until the end of the scope that declares it. */

Variable *declare(Emitter *out, Value *initial);
/* Each returns its counter, which runs from `first` up to but not including `last`. */
Value *begin_for(Emitter *out, Value *first, Value *last);
/* The body may not assign a variable from outside. */
Value *begin_parallel(Emitter *out, Value *first, Value *last);
void begin_if(Emitter *out, Value *condition);
void begin_else(Emitter *out);
/* Compute the condition between these two. Only variables carry values from there into the body. */
void begin_while(Emitter *out);
void begin_while_body(Emitter *out, Value *condition);
void end(Emitter *out);
/* Ends scopes until `depth` are open. */
void end_to(Emitter *out, uint32_t depth);
static inline uint32_t open_scopes(const Emitter *out) { return out->scopes.count; }
void require(Emitter *out, Value *condition, CompiledFailure failure, const char *message);

/* Functions. */

/* Writes a helper's body, and returns its results. */
typedef ValueList HelperBody(Emitter *out, Value *const *arguments);
/* Calls the module's private function "sinter.NAME", or "sinter.NAME.TYPE" if `variant` is not NULL, writing it first
 * if this is its first call. */
Operation *call_helper(Emitter *out, const char *name, const Type *variant, HelperBody *body, ValueList arguments);
/* A function of the C library, which takes a memref as a bare pointer. */
Operation *call_library(Emitter *out, const char *name, ValueList arguments, TypeList results);
Operation *call_named(Emitter *out, const Attribute *name, ValueList arguments, TypeList results);
/* A name that the module does not have, as a string attribute. */
const Attribute *unused_name(Emitter *out, const char *wanted);
/* A copy in the arena, which may be returned. */
ValueList kept_values(Emitter *out, ValueList values);

/* Arithmetic. Unless it says otherwise, it is on unsigned integers. */

/* At the top of the function, once. */
Value *constant(Emitter *out, const Attribute *value);
/* Of an integer, index, float or complex type. */
Value *typed_number(Emitter *out, const Type *type, int64_t value);
static inline const Type *index_type(Emitter *out) { return type_index(out->context); }
static inline Value *number(Emitter *out, int64_t value) { return typed_number(out, index_type(out), value); }
static inline Value *truth(Emitter *out, bool value) { return constant(out, attribute_boolean(out->context, value)); }

static inline Value *unary(Emitter *out, Opcode code, const Type *type, Value *value) {
    return build_value(&out->builder, code, type, VALUES(value));
}
#define DEFINE_BINARY(name, code)                                                                                      \
    static inline Value *name(Emitter *out, Value *left, Value *right) {                                               \
        return build_binary(&out->builder, code, left, right);                                                         \
    }
DEFINE_BINARY(plus, ARITH_ADDI)
DEFINE_BINARY(minus, ARITH_SUBI)
DEFINE_BINARY(times, ARITH_MULI)
DEFINE_BINARY(quotient, ARITH_DIVUI)
DEFINE_BINARY(modulo, ARITH_REMUI)
DEFINE_BINARY(least, ARITH_MINUI)
DEFINE_BINARY(most, ARITH_MAXUI)
DEFINE_BINARY(both, ARITH_ANDI)
DEFINE_BINARY(either, ARITH_ORI)
DEFINE_BINARY(shifted_left, ARITH_SHLI)
DEFINE_BINARY(shifted_right, ARITH_SHRUI)
#undef DEFINE_BINARY
#define DEFINE_COMPARISON(name, predicate)                                                                             \
    static inline Value *name(Emitter *out, Value *left, Value *right) {                                               \
        return build_cmpi(&out->builder, predicate, left, right);                                                      \
    }
DEFINE_COMPARISON(is_equal, CMPI_EQ)
DEFINE_COMPARISON(is_unequal, CMPI_NE)
DEFINE_COMPARISON(is_below, CMPI_ULT)
DEFINE_COMPARISON(is_at_most, CMPI_ULE)
DEFINE_COMPARISON(is_signed_below, CMPI_SLT)
#undef DEFINE_COMPARISON

static inline Value *plus_one(Emitter *out, Value *value) { return plus(out, value, number(out, 1)); }
static inline Value *negated(Emitter *out, Value *condition) {
    return build_binary(&out->builder, ARITH_XORI, condition, truth(out, true));
}
static inline Value *choose(Emitter *out, Value *condition, Value *if_true, Value *if_false) {
    return build_select(&out->builder, condition, if_true, if_false);
}
/* Adds 1 to an index if the condition holds. */
static inline Value *plus_one_if(Emitter *out, Value *value, Value *condition) {
    return plus(out, value, unary(out, ARITH_INDEX_CASTUI, value->type, condition));
}

/* Arrays. One of rank 2 is a workspace, with a row for each block of rows: loads and stores use the running block's. */

const Type *array_type(Emitter *out, const Type *element, int64_t length);
/* Refuses a length whose size in bytes could wrap. */
void require_allocatable(Emitter *out, Value *length);
Value *allocate(Emitter *out, const Type *element, Value *length);
Value *allocate_fixed(Emitter *out, const Type *element, int64_t length);
/* A temporary. `initial` may be NULL. */
Value *allocate_workspace(Emitter *out, const Type *element, Value *blocks, Value *length, Value *initial);
Value *reallocate(Emitter *out, Value *array, Value *length);
void deallocate(Emitter *out, Value *array);
Value *temporary(Emitter *out, Value *array);
Value *copied(Emitter *out, Value *array);
/* Of one length. */
void copy_array(Emitter *out, Value *source, Value *target);
void fill(Emitter *out, Value *array, Value *value);
Value *length_of(Emitter *out, Value *array);
Value *load(Emitter *out, Value *array, Value *at);
void store(Emitter *out, Value *value, Value *array, Value *at);
/* The elements of a dense attribute, as a new array of `element`, which has their width. */
Value *array_from_attribute(Emitter *out, const Attribute *attribute, const Type *element);

/* Whether `first` belongs nearer to the root of a heap than `second`. */
typedef Value *HeapOrder(Emitter *out, const void *user, Value *first, Value *second);
/* Puts `item` in place `at` of a binary heap of `size` items, and moves it down to where it belongs. */
void sift_down(Emitter *out, Value *heap, Value *size, Value *at, Value *item, HeapOrder *order, const void *user);

#include "core/sparse/operator.h"

#include "core/sparse/arithmetic.h"
#include "core/sparse/cpu.h"

#define OPERATOR(kind, name, traits) [OPERATOR_##kind] = {name, traits},
const OperatorInfo operator_table[OPERATOR_CUSTOM] = {
#include "core/sparse/operator.def"
};
#undef OPERATOR

bool operator_kind_from_name(Text name, OperatorKind *kind) {
    for (OperatorKind candidate = 0; candidate < OPERATOR_CUSTOM; candidate++) {
        if (!text_is(name, operator_table[candidate].name)) continue;
        *kind = candidate;
        return true;
    }
    return false;
}

static ValueType own_result_type(OperatorKind kind, ValueType type) {
    unsigned traits = operator_table[kind].traits;
    return traits & OPERATOR_GIVES_TRUTH ? VALUE_I8 : traits & OPERATOR_GIVES_COORDINATE ? VALUE_I64 : type;
}

Operator operator_known(OperatorKind kind, ValueType type) {
    return (Operator){.kind = kind, .type = type, .result_type = own_result_type(kind, type)};
}

static bool is_integer_division(const Operator *op) {
    return (op->kind == OPERATOR_DIV || op->kind == OPERATOR_RDIV) && value_kind(op->type) == VALUE_KIND_INTEGER;
}

bool operator_may_fail(const Operator *op) {
    return op->kind == OPERATOR_CUSTOM || op->is_checked || is_integer_division(op);
}

const char integer_overflow[] =
    "integer overflow: a value does not fit in its type; use type=f64, which rounds, or overflow=wrap";

Status operator_report(Task *task, const Operator *op, Fault fault) {
    if (op->kind == OPERATOR_CUSTOM) return op->custom.report(op->custom.program, task, fault);
    return task_fail(task, STATUS_INVALID, op->place, "%s", reason_for_user(task, fault));
}

Monoid monoid_known(OperatorKind kind, ValueType type) {
    Monoid monoid = {operator_known(kind, type),
                     element_from_integer(type, kind == OPERATOR_TIMES || kind == OPERATOR_LAND)};
    if (kind != OPERATOR_MIN && kind != OPERATOR_MAX && kind != OPERATOR_FMIN && kind != OPERATOR_FMAX) return monoid;
    bool is_integer = value_kind(type) == VALUE_KIND_INTEGER;
    Element extreme = {.f64 = kind == OPERATOR_MIN ? INFINITY : kind == OPERATOR_MAX ? -INFINITY : NAN};
    if (is_integer) extreme.i128 = kind == OPERATOR_MIN ? value_largest(type) : ~value_largest(type);
    values_convert(CONVERSION_WRAPPING, is_integer ? VALUE_I128 : VALUE_F64, &extreme, type, &monoid.identity, 1);
    return monoid;
}

bool monoid_is_known(const Monoid *monoid) {
    const Operator *combine = &monoid->combine;
    if (!(operator_traits(combine) & OPERATOR_IS_MONOID) || combine->is_checked) return false;
    Element identity = monoid_known(combine->kind, combine->type).identity;
    return memcmp(&identity, &monoid->identity, value_size(combine->type)) == 0;
}

/* One loop for each type and each operator that takes it; the rest are compiled away. */
#define DEFINE_BATCH_LOOP(enumerator, name, Native)                                                                    \
    static ALWAYS_INLINE void loop_##name(OperatorKind kind, unsigned traits, const Batch *batch) {                    \
        const Native *left = batch->left, *right = traits & OPERATOR_IS_BINARY ? batch->right : left;                  \
        size_t count = batch->count;                                                                                   \
        if (traits & OPERATOR_GIVES_TRUTH) {                                                                           \
            int8_t *result = batch->result;                                                                            \
            VECTORIZE for (size_t at = 0; at < count; at++) result[at] = compare_##name(kind, left[at], right[at]);    \
        } else {                                                                                                       \
            Native *result = batch->result;                                                                            \
            VECTORIZE for (size_t at = 0; at < count; at++) result[at] = compute_##name(kind, left[at], right[at]);    \
        }                                                                                                              \
    }
ARITHMETIC_TYPES(DEFINE_BATCH_LOOP)
DEFINE_BATCH_LOOP(VALUE_I128, i128, Int128)

static ALWAYS_INLINE void loop_coordinates(OperatorKind kind, const Batch *batch) {
    const uint64_t *rows = batch->rows, *columns = batch->columns;
    int8_t *truths = batch->result;
    size_t count = batch->count;
    if (kind == OPERATOR_TRIU || kind == OPERATOR_TRIL) {
        VECTORIZE for (size_t at = 0; at < count; at++) truths[at] =
            kind == OPERATOR_TRIU ? columns[at] > rows[at] : columns[at] < rows[at];
    } else {
        memcpy(batch->result,
               kind == OPERATOR_ROW      ? rows
               : kind == OPERATOR_COLUMN ? columns
                                         : batch->middles,
               count * sizeof *rows);
    }
}

static ALWAYS_INLINE void loop_operator(OperatorKind kind, unsigned traits, ValueType type, const Batch *batch) {
    if (traits & (OPERATOR_READS_ROW | OPERATOR_READS_COLUMN | OPERATOR_READS_MIDDLE))
        loop_coordinates(kind, batch);
    else if (type == VALUE_I8 && traits & OPERATOR_ON_INTEGERS)
        loop_i8(kind, traits, batch);
    else if (type == VALUE_I32 && traits & OPERATOR_ON_INTEGERS)
        loop_i32(kind, traits, batch);
    else if (type == VALUE_I64 && traits & OPERATOR_ON_INTEGERS)
        loop_i64(kind, traits, batch);
    else if (type == VALUE_I128 && traits & OPERATOR_ON_INTEGERS)
        loop_i128(kind, traits, batch);
    else if (type == VALUE_F32 && traits & OPERATOR_ON_FLOATS)
        loop_f32(kind, traits, batch);
    else if (type == VALUE_F64 && traits & OPERATOR_ON_FLOATS)
        loop_f64(kind, traits, batch);
    else if (type == VALUE_C128 && traits & OPERATOR_ON_COMPLEX)
        loop_c128(kind, traits, batch);
}

typedef void BatchLoop(ValueType type, const Batch *batch);

#define OPERATOR(kind, name, traits)                                                                                   \
    DEFINE_FOR_BOTH_TARGETS(void, loop_##kind, (ValueType type, const Batch *batch),                                   \
                            loop_operator(OPERATOR_##kind, traits, type, batch))
#include "core/sparse/operator.def"
#undef OPERATOR

static BatchLoop *find_loop(OperatorKind kind, bool use_avx2) {
    switch (kind) {
#define OPERATOR(kind, name, traits)                                                                                   \
    case OPERATOR_##kind:                                                                                              \
        return loop_##kind##_for(use_avx2);
#include "core/sparse/operator.def"
#undef OPERATOR
    default: return NULL;
    }
}

static int64_t integer_at(ValueType type, const void *values, size_t index) {
    Element element = element_load(type, values, index);
    return type == VALUE_I8 ? element.i8 : type == VALUE_I32 ? element.i32 : element.i64;
}

static Fault check_division(const Operator *op, const Batch *batch) {
    bool reversed = op->kind != OPERATOR_DIV;
    for (size_t at = 0; at < batch->count; at++) {
        int64_t divisor = integer_at(op->type, reversed ? batch->left : batch->right, at);
        if (divisor == 0) return "integer division by zero";
        if (divisor == -1 && !op->is_checked &&
            integer_at(op->type, reversed ? batch->right : batch->left, at) == ~value_largest(op->type))
            return "integer division overflows";
    }
    return NULL;
}

/* A known operator's scratch, where it has a thunk, a cast or a check. */
typedef struct KnownScratch {
    Element thunks[BATCH_SIZE], own_results[BATCH_SIZE];
    Int128 left[BATCH_SIZE], right[BATCH_SIZE];
} KnownScratch;

static bool needs_cast(const Operator *op) { return op->result_type != own_result_type(op->kind, op->type); }

bool evaluator_start(Evaluator *evaluator, Budget *budget, const Operator *op) {
    *evaluator = (Evaluator){.op = op, .use_avx2 = cpu_use_avx2(budget)};
    if (op->kind == OPERATOR_CUSTOM) {
        evaluator->scratch = memory_allocate_zeroed(budget, 1, op->custom.scratch_size);
        if (evaluator->scratch && op->custom.prepare) op->custom.prepare(op->custom.program, evaluator->scratch);
        return evaluator->scratch != NULL;
    }
    if (op->thunk_side == THUNK_NONE && !needs_cast(op) && !op->is_checked) return true;
    KnownScratch *scratch = evaluator->scratch = memory_allocate(budget, 1, sizeof *scratch);
    if (scratch) values_fill(op->type, scratch->thunks, BATCH_SIZE, op->thunk);
    return scratch != NULL;
}

void evaluator_free(Evaluator *evaluator) {
    memory_free(evaluator->scratch);
    evaluator->scratch = NULL;
}

/* A sum has fewer than 2^31 terms, so it cannot wrap in i128 if each is within 96 bits. */
static bool terms_can_be_summed(const Int128 *terms, size_t count) {
    bool fit = true;
    for (size_t at = 0; at < count; at++) fit &= terms[at] >> 96 == terms[at] >> 127;
    return fit;
}

/* Computes integers in i128, where no one operation on narrower ones can wrap. */
static Fault run_checked(const Evaluator *evaluator, Batch batch) {
    const Operator *op = evaluator->op;
    KnownScratch *scratch = evaluator->scratch;
    void *result = batch.result;
    ValueType type = op->type;
    if (value_kind(type) == VALUE_KIND_INTEGER && !operator_reads_coordinates(op)) {
        values_convert(CONVERSION_WRAPPING, type, batch.left, VALUE_I128, scratch->left, batch.count);
        if (operator_traits(op) & OPERATOR_IS_BINARY)
            values_convert(CONVERSION_WRAPPING, type, batch.right, VALUE_I128, scratch->right, batch.count);
        batch = (Batch){batch.count, scratch->left, scratch->right};
        type = VALUE_I128;
    }
    batch.result = scratch->own_results;
    find_loop(op->kind, evaluator->use_avx2)(type, &batch);
    size_t fitted = values_convert(CONVERSION_CHECKED, own_result_type(op->kind, type), batch.result, op->result_type,
                                   result, batch.count);
    if (op->result_type == VALUE_I128 && !terms_can_be_summed(result, fitted)) return integer_overflow;
    return fitted < batch.count ? integer_overflow : NULL;
}

static Fault run_known(const Evaluator *evaluator, Batch batch) {
    const Operator *op = evaluator->op;
    KnownScratch *scratch = evaluator->scratch;
    void *result = batch.result;
    if (op->thunk_side == THUNK_RIGHT) batch.right = scratch->thunks;
    if (op->thunk_side == THUNK_LEFT) {
        batch.right = batch.left;
        batch.left = scratch->thunks;
    }
    bool divides = is_integer_division(op) || (op->is_checked && op->kind == OPERATOR_MINV);
    Fault fault = divides ? check_division(op, &batch) : NULL;
    if (fault) return fault;
    if (op->is_checked) return run_checked(evaluator, batch);
    if (needs_cast(op)) batch.result = scratch->own_results;
    find_loop(op->kind, evaluator->use_avx2)(op->type, &batch);
    if (needs_cast(op))
        values_convert(CONVERSION_WRAPPING, own_result_type(op->kind, op->type), batch.result, op->result_type, result,
                       batch.count);
    return NULL;
}

static bool run_short(Evaluator *evaluator, const Batch *batch) {
    const Operator *op = evaluator->op;
    Fault fault = op->kind == OPERATOR_CUSTOM ? op->custom.evaluate(op->custom.program, evaluator->scratch, batch)
                                              : run_known(evaluator, *batch);
    if (fault && !evaluator->fault) evaluator->fault = fault;
    return !fault;
}

static const void *advance(const void *array, size_t bytes) { return array ? (const char *)array + bytes : NULL; }

bool evaluator_run(Evaluator *evaluator, const Batch *batch) {
    if (batch->count <= BATCH_SIZE) return batch->count == 0 || run_short(evaluator, batch);
    const Operator *op = evaluator->op;
    for (size_t done = 0; done < batch->count; done += BATCH_SIZE) {
        size_t value_bytes = done * value_size(op->type), coordinate_bytes = done * sizeof(uint64_t);
        Batch part = {.count = MINIMUM(batch->count - done, BATCH_SIZE),
                      .left = advance(batch->left, value_bytes),
                      .right = advance(batch->right, value_bytes),
                      .rows = advance(batch->rows, coordinate_bytes),
                      .columns = advance(batch->columns, coordinate_bytes),
                      .middles = advance(batch->middles, coordinate_bytes),
                      .result = values_at(op->result_type, batch->result, done)};
        if (!run_short(evaluator, &part)) return false;
    }
    return true;
}

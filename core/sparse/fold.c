#include "core/sparse/fold.h"

#include "core/sparse/arithmetic.h"
#include "core/sparse/cpu.h"
#include "core/sparse/rows.h"

typedef struct FoldLoops {
    void (*values)(Element *accumulator, const void *values, size_t count);
    void (*runs)(Element identity, const Offset *starts, size_t run_count, const void *values, void *results);
    void (*scattered)(void *accumulators, const Index *slots, const void *values, size_t count);
} FoldLoops;

/* A float sum may not be reordered, so each addition waits for the last. The processor overlaps short runs by itself;
 * from this length on, several runs advance together. */
enum { LANES = 4, LONG_RUN = 24 };
/* The end of each short run is mispredicted, which keeps the processor from reading ahead by itself. */
enum { BYTES_AHEAD = 2048 };

#define DEFINE_FOLD_LOOPS(kind, name, Native)                                                                          \
    static void fold_values_##kind##_##name(Element *accumulator, const void *values, size_t count) {                  \
        Native sum = accumulator->name;                                                                                \
        for (size_t at = 0; at < count; at++)                                                                          \
            sum = compute_##name(OPERATOR_##kind, sum, ((const Native *)values)[at]);                                  \
        accumulator->name = sum;                                                                                       \
    }                                                                                                                  \
    static void fold_runs_##kind##_##name(Element identity, const Offset *starts, size_t run_count,                    \
                                          const void *values, void *results) {                                         \
        const Native *source = values;                                                                                 \
        size_t run = 0;                                                                                                \
        for (; run + LANES <= run_count && starts[run_count] - starts[0] >= LONG_RUN * run_count; run += LANES) {      \
            Offset shortest = UINT64_MAX;                                                                              \
            Native sums[LANES];                                                                                        \
            for (size_t lane = 0; lane < LANES; lane++) {                                                              \
                shortest = MINIMUM(shortest, starts[run + lane + 1] - starts[run + lane]);                             \
                sums[lane] = identity.name;                                                                            \
            }                                                                                                          \
            for (Offset at = 0; at < shortest; at++) UNROLL(4)                                                         \
            for (size_t lane = 0; lane < LANES; lane++)                                                                \
                sums[lane] = compute_##name(OPERATOR_##kind, sums[lane], source[starts[run + lane] + at]);             \
            UNROLL(4) for (size_t lane = 0; lane < LANES; lane++) {                                                    \
                for (Offset at = starts[run + lane] + shortest; at < starts[run + lane + 1]; at++)                     \
                    sums[lane] = compute_##name(OPERATOR_##kind, sums[lane], source[at]);                              \
                ((Native *)results)[run + lane] = sums[lane];                                                          \
            }                                                                                                          \
        }                                                                                                              \
        for (; run < run_count; run++) {                                                                               \
            Element sum = identity;                                                                                    \
            prefetch_past(source + starts[run], BYTES_AHEAD);                                                          \
            prefetch_past(source + starts[run], BYTES_AHEAD + 64);                                                     \
            fold_values_##kind##_##name(&sum, source + starts[run], starts[run + 1] - starts[run]);                    \
            ((Native *)results)[run] = sum.name;                                                                       \
        }                                                                                                              \
    }                                                                                                                  \
    static ALWAYS_INLINE void fold_group_##kind##_##name(size_t width, size_t first, Native *sums,                     \
                                                         const Index *listed, const Native *values) {                  \
        size_t slots[GROUP_WIDTH];                                                                                     \
        load_group(width, listed + first, slots);                                                                      \
        FOR_LANES(width, sums[slots[lane]] = compute_##name(OPERATOR_##kind, sums[slots[lane]], values[first + lane])) \
    }                                                                                                                  \
    static void fold_scattered_##kind##_##name(void *accumulators, const Index *slots, const void *values,             \
                                               size_t count) {                                                         \
        IN_GROUPS(0, count, fold_group_##kind##_##name, accumulators, slots, values);                                  \
    }

#define MONOIDS_OF_ALL(ROW, ...) ROW(PLUS, __VA_ARGS__) ROW(TIMES, __VA_ARGS__) ROW(ANY, __VA_ARGS__)
#define MONOIDS_OF_REALS(ROW, ...) MONOIDS_OF_ALL(ROW, __VA_ARGS__) ROW(MIN, __VA_ARGS__) ROW(MAX, __VA_ARGS__)
#define MONOIDS_OF_FLOATS(ROW, ...) MONOIDS_OF_REALS(ROW, __VA_ARGS__) ROW(FMIN, __VA_ARGS__) ROW(FMAX, __VA_ARGS__)
#define MONOIDS_OF_INTEGERS(ROW, ...) MONOIDS_OF_REALS(ROW, __VA_ARGS__) ROW(LAND, __VA_ARGS__) ROW(LOR, __VA_ARGS__)
// clang-format off
#define TYPED_MONOIDS(ROW)                                                                                             \
    MONOIDS_OF_INTEGERS(ROW, VALUE_I8, i8, int8_t)                                                                     \
    MONOIDS_OF_INTEGERS(ROW, VALUE_I32, i32, int32_t)                                                                  \
    MONOIDS_OF_INTEGERS(ROW, VALUE_I64, i64, int64_t)                                                                  \
    MONOIDS_OF_INTEGERS(ROW, VALUE_I128, i128, Int128)                                                                 \
    MONOIDS_OF_FLOATS(ROW, VALUE_F32, f32, float)                                                                      \
    MONOIDS_OF_FLOATS(ROW, VALUE_F64, f64, double)                                                                     \
    MONOIDS_OF_ALL(ROW, VALUE_C128, c128, Complex)
// clang-format on

#define DEFINE_LOOPS(kind, type, name, Native) DEFINE_FOLD_LOOPS(kind, name, Native)
TYPED_MONOIDS(DEFINE_LOOPS)

#define LOOPS_ROW(kind, type, name, Native)                                                                            \
    {OPERATOR_##kind, type, {fold_values_##kind##_##name, fold_runs_##kind##_##name, fold_scattered_##kind##_##name}},
static const struct {
    OperatorKind kind;
    ValueType type;
    FoldLoops loops;
} known_loops[] = {TYPED_MONOIDS(LOOPS_ROW)};

/* Any other operator runs on batches of accumulators that all differ, which keeps each one's values in order. Two
 * slots that share a stamp only end a batch early. */
enum { STAMP_COUNT = 1 << 14 };

typedef struct FoldScratch {
    Element accumulators[BATCH_SIZE], values[BATCH_SIZE];
    uint8_t stamps[STAMP_COUNT]; /* the batch that last held a slot */
    uint8_t batch;
} FoldScratch;

Status folder_start(Folder *folder, Budget *budget, const Monoid *monoid) {
    *folder = (Folder){.monoid = monoid, .budget = budget};
    for (size_t row = 0; row < COUNT_OF(known_loops) && !monoid->combine.is_checked; row++)
        if (known_loops[row].kind == monoid->combine.kind && known_loops[row].type == monoid->combine.type)
            folder->loops = &known_loops[row].loops;
    if (!evaluator_start(&folder->evaluator, budget, &monoid->combine)) return STATUS_OUT_OF_MEMORY;
    if (!folder->loops) folder->scratch = memory_allocate_zeroed(budget, 1, sizeof(FoldScratch));
    return folder->loops || folder->scratch ? STATUS_OK : STATUS_OUT_OF_MEMORY;
}

void folder_free(Folder *folder) {
    memory_free(folder->scratch);
    evaluator_free(&folder->evaluator);
}

/* A batch may be a single value and its program long, so even a block of them can take a while. */
static Status combine(Folder *folder, void *accumulators, const void *values, size_t count) {
    if (++folder->scratch->batch == 0) TRY(budget_check(folder->budget));
    Batch batch = {.count = count, .left = accumulators, .right = values, .result = accumulators};
    return evaluator_run(&folder->evaluator, &batch) ? STATUS_OK : STATUS_INVALID;
}

Status fold_values(Folder *folder, Element *accumulator, const void *values, size_t count) {
    if (folder->loops) {
        folder->loops->values(accumulator, values, count);
        return STATUS_OK;
    }
    for (size_t at = 0; at < count; at++)
        TRY(combine(folder, accumulator, values_at(folder->monoid->combine.type, values, at), 1));
    return STATUS_OK;
}

/* Up to a batch of runs advance together, a value each. */
static Status fold_runs_together(Folder *folder, const Offset *starts, size_t run_count, const void *values,
                                 void *results) {
    FoldScratch *scratch = folder->scratch;
    size_t size = value_size(folder->monoid->combine.type), active_count = run_count;
    Index active[BATCH_SIZE];
    for (Index run = 0; run < run_count; run++) active[run] = run;
    values_fill(folder->monoid->combine.type, scratch->accumulators, run_count, folder->monoid->identity);
    for (Offset depth = 0; active_count; depth++) {
        size_t kept = 0;
        for (size_t lane = 0; lane < active_count; lane++) {
            Index run = active[lane];
            if (starts[run] + depth == starts[run + 1]) {
                value_copy(size, results, run, scratch->accumulators, lane);
                continue;
            }
            if (kept != lane) value_copy(size, scratch->accumulators, kept, scratch->accumulators, lane);
            value_copy(size, scratch->values, kept, values, starts[run] + depth);
            active[kept++] = run;
        }
        TRY(combine(folder, scratch->accumulators, scratch->values, active_count = kept));
    }
    return STATUS_OK;
}

Status fold_runs(Folder *folder, const Offset *starts, size_t run_count, const void *values, void *results) {
    if (folder->loops) {
        folder->loops->runs(folder->monoid->identity, starts, run_count, values, results);
        return STATUS_OK;
    }
    const Operator *op = &folder->monoid->combine;
    size_t group = op->kind == OPERATOR_CUSTOM && op->custom.is_serial ? 1 : BATCH_SIZE;
    for (size_t run = 0; run < run_count; run += group)
        TRY(fold_runs_together(folder, starts + run, MINIMUM(group, run_count - run), values,
                               values_at(op->type, results, run)));
    return STATUS_OK;
}

/* Loads the accumulators of a group of slots into the batch; returns how many came before the first that is in it
 * already. */
static ALWAYS_INLINE size_t join_batch(size_t width, size_t first, FoldScratch *scratch, uint8_t batch,
                                       const void *accumulators, const Index *listed, size_t size) {
    size_t slots[GROUP_WIDTH];
    load_group(width, listed + first, slots);
    UNROLL(8) for (size_t lane = 0; lane < width; lane++) {
        if (scratch->stamps[slots[lane] % STAMP_COUNT] == batch && first + lane) return lane;
        scratch->stamps[slots[lane] % STAMP_COUNT] = batch;
        value_copy(size, scratch->accumulators, first + lane, accumulators, slots[lane]);
    }
    return width;
}

static ALWAYS_INLINE void leave_batch(size_t width, size_t first, const FoldScratch *scratch, void *accumulators,
                                      const Index *listed, size_t size) {
    size_t slots[GROUP_WIDTH];
    load_group(width, listed + first, slots);
    FOR_LANES(width, value_copy(size, accumulators, slots[lane], scratch->accumulators, first + lane))
}

static ALWAYS_INLINE Status scatter_in_batches(Folder *folder, void *accumulators, const Index *slots,
                                               const char *values, size_t count, size_t size) {
    FoldScratch *scratch = folder->scratch;
    while (count) {
        uint8_t batch = scratch->batch;
        size_t length = 0, limit = MINIMUM(count, BATCH_SIZE);
        bool is_open = true;
        for (size_t joined; is_open && length + GROUP_WIDTH <= limit; is_open = joined == GROUP_WIDTH)
            length += joined = join_batch(GROUP_WIDTH, length, scratch, batch, accumulators, slots, size);
        while (is_open && length < limit && join_batch(1, length, scratch, batch, accumulators, slots, size)) length++;
        TRY(combine(folder, scratch->accumulators, values, length));
        IN_GROUPS(0, length, leave_batch, scratch, accumulators, slots, size);
        slots += length;
        values += length * size;
        count -= length;
    }
    return STATUS_OK;
}

Status fold_scattered(Folder *folder, void *accumulators, const Index *slots, const void *values, size_t count) {
    Status status = STATUS_OK;
    if (folder->loops)
        folder->loops->scattered(accumulators, slots, values, count);
    else
        WITH_VALUE_SIZE(folder->monoid->combine.type,
                        status = scatter_in_batches(folder, accumulators, slots, values, count, size))
    return status;
}

#define DEFINE_CANONICALIZE(Native, Mask)                                                                              \
    static ALWAYS_INLINE bool canonicalize_##Native(Native *values, size_t count) {                                    \
        Mask has_nan = 0;                                                                                              \
        PRAGMA(omp simd reduction(| : has_nan))                                                                        \
        for (size_t at = 0; at < count; at++) has_nan |= values[at] == values[at] ? 0 : -1;                            \
        if (!has_nan) return false;                                                                                    \
        VECTORIZE for (size_t at = 0; at < count; at++) values[at] =                                                   \
            values[at] == values[at] ? values[at] : (Native)NAN;                                                       \
        return true;                                                                                                   \
    }                                                                                                                  \
    DEFINE_FOR_BOTH_TARGETS(bool, canonicalize_##Native, (Native * values, size_t count),                              \
                            return canonicalize_##Native(values, count))
DEFINE_CANONICALIZE(float, int32_t)
DEFINE_CANONICALIZE(double, int64_t)

bool values_canonicalize(const Budget *budget, ValueType type, void *values, size_t count) {
    if (value_kind(type) == VALUE_KIND_INTEGER) return false;
    if (type == VALUE_F32) return canonicalize_float_for(cpu_use_avx2(budget))(values, count);
    return canonicalize_double_for(cpu_use_avx2(budget))(values, count * value_size(type) / sizeof(double));
}

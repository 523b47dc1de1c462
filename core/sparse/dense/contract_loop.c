/* Any number of dense factors, and at most one sparse, in a single loop: over the sparse factor's entries, and within
 * that over the free letters, which only dense factors have. MTTKRP is one case.
 *
 * Each sum takes its terms in that order, and belongs to one thread. */
#include <math.h>

#include "core/sparse/dense/indexed.h"
#include "core/sparse/dense/simplify.h"
#include "core/sparse/dense/vectors.h"
#include "core/sparse/fold.h"
#include "core/sparse/memo.h"
#include "core/sparse/parallel.h"

enum {
    MOST_ARRAYS = MAX_EINSUM_OPERANDS + 1,
    LISTED_ENTRIES = 128,
    STREAMED_BYTES = 2 * LISTED_ENTRIES * 8,
    RANGE_TERMS = 1 << 19,
    SAMPLE_COUNT = 256,
};

/* The sums, or a factor's values. */
typedef struct LoopArray {
    char *values;
    const size_t *strides; /* NULL for the sparse factor, whose place is the entry's number */
    size_t inner_stride;
} LoopArray;

typedef struct ContractionLoop {
    const Contraction *work;
    const Indexed *sparse; /* or NULL, for a loop of one entry */
    size_t entry_count;
    Letters bound, outer; /* the sparse factor's letters; the free ones but the innermost */
    size_t inner_extent, outer_count;

    /* The sums, then the factors that the innermost letter leaves constant, and from `first_varying` the rest. */
    LoopArray arrays[MOST_ARRAYS];
    size_t array_count, first_varying;
    bool is_checked; /* the sums are in i128 */

    const Index *groups; /* for a sparse result: an entry's sums start at its group's number times `group_size` */
    size_t group_size;
    size_t part_count, samples[SAMPLE_COUNT]; /* of where entries' sums start, in ascending order */
    atomic_bool overflows;
} ContractionLoop;

/* For each array, where it is read or written for each of some entries. */
typedef struct LoopPlaces {
    size_t count;
    Offset entries[LISTED_ENTRIES];
    size_t places[MOST_ARRAYS][LISTED_ENTRIES];
} LoopPlaces;

static ALWAYS_INLINE void locate(const ContractionLoop *loop, size_t array, const Offset *entries, size_t count,
                                 size_t *restrict places) {
    const size_t *strides = loop->arrays[array].strides;
    for (size_t at = 0; at < count; at++) places[at] = strides ? 0 : entries[at];
    for (size_t at = 0; array == 0 && loop->groups && at < count; at++)
        places[at] = loop->groups[entries[at]] * loop->group_size;
    for (const char *letter = loop->bound.text; strides && *letter; letter++) {
        const uint64_t *coordinates = loop->sparse->coordinates[letter_slot(*letter)];
        size_t stride = strides[letter_slot(*letter)];
        for (size_t at = 0; stride && at < count; at += 4) prefetch_past(coordinates + entries[at], STREAMED_BYTES);
        for (size_t at = 0; stride && at < count; at++) places[at] += coordinates[entries[at]] * stride;
    }
}

static size_t sums_of(const ContractionLoop *loop, Offset entry) {
    size_t place;
    locate(loop, 0, &entry, 1, &place);
    return place;
}

/* One run of the innermost letter, from these places. */
#define DEFINE_ADD_TERMS(name, Native)                                                                                 \
    static ALWAYS_INLINE void add_terms_##name(const ContractionLoop *loop, const size_t *places, size_t step) {       \
        const LoopArray *arrays = loop->arrays;                                                                        \
        size_t count = loop->array_count, varying = loop->first_varying, extent = loop->inner_extent;                  \
        Native *sums = (Native *)arrays[0].values + places[0], scale = VALUES(Native, 1)[0];                           \
        for (size_t array = 2; array < varying; array++) scale = TIMES(name, scale, VALUES(Native, array)[0]);         \
        bool is_contiguous = varying > 1 && varying < count && arrays[0].inner_stride == 1 &&                          \
                             arrays[varying].inner_stride == 1 && arrays[count - 1].inner_stride == 1;                 \
        if (is_contiguous && count - varying <= 2) {                                                                   \
            const Native *first = VALUES(Native, varying), *last = VALUES(Native, count - 1);                          \
            if (count - varying == 1) {                                                                                \
                VECTORIZE for (size_t at = 0; at < extent; at++) sums[at] =                                            \
                    PLUS(name, sums[at], TIMES(name, scale, first[at]));                                               \
            } else {                                                                                                   \
                VECTORIZE for (size_t at = 0; at < extent; at++) sums[at] =                                            \
                    PLUS(name, sums[at], TIMES(name, TIMES(name, scale, first[at]), last[at]));                        \
            }                                                                                                          \
            return;                                                                                                    \
        }                                                                                                              \
        for (size_t at = 0; at < extent; at++, sums += arrays[0].inner_stride) {                                       \
            Native term = varying > 1 ? scale : VALUES(Native, 1)[at * arrays[1].inner_stride];                        \
            for (size_t array = MAXIMUM(varying, 2); array < count; array++)                                           \
                term = TIMES(name, term, VALUES(Native, array)[at * arrays[array].inner_stride]);                      \
            *sums = PLUS(name, *sums, term);                                                                           \
        }                                                                                                              \
    }
#define VALUES(Native, array) ((const Native *)arrays[array].values + places[(array)*step])
#define PLUS(name, left, right) compute_##name(OPERATOR_PLUS, left, right)
#define TIMES(name, left, right) compute_##name(OPERATOR_TIMES, left, right)
DEFINE_ADD_TERMS(f64, double)
DEFINE_ADD_TERMS(f32, float)
DEFINE_ADD_TERMS(i64, int64_t)
DEFINE_ADD_TERMS(c128, Complex)

static void add_checked_terms(ContractionLoop *loop, const size_t *places, size_t step) {
    const LoopArray *arrays = loop->arrays;
    Int128 *sums = (Int128 *)arrays[0].values + places[0];
    for (size_t at = 0; at < loop->inner_extent; at++, sums += arrays[0].inner_stride) {
        __int128 term = 1, sum;
        bool overflows = false, is_zero = false;
        for (size_t array = 1; array < loop->array_count; array++) {
            int64_t factor = VALUES(int64_t, array)[at * arrays[array].inner_stride];
            overflows |= __builtin_mul_overflow(term, factor, &term);
            is_zero |= factor == 0;
        }
        if (__builtin_add_overflow(*sums, term, &sum) || (overflows && !is_zero)) loop->overflows = true;
        *sums = sum;
    }
}

/* The place in array number n is places[n * step]. */
static ALWAYS_INLINE void add_terms(ValueType type, ContractionLoop *loop, const size_t *places, size_t step) {
    if (type == VALUE_F64) add_terms_f64(loop, places, step);
    if (type == VALUE_F32) add_terms_f32(loop, places, step);
    if (type == VALUE_C128) add_terms_c128(loop, places, step);
    if (type == VALUE_I64 && !loop->is_checked) add_terms_i64(loop, places, step);
    if (type == VALUE_I64 && loop->is_checked) add_checked_terms(loop, places, step);
}

/* Counts through the outer letters, the last one fastest. */
static ALWAYS_INLINE void add_outer_terms(ValueType type, ContractionLoop *loop, const LoopPlaces *listed,
                                          size_t entry) {
    size_t places[MOST_ARRAYS] = {0}, counters[LETTER_SLOTS], letter_count = strlen(loop->outer.text);
    for (size_t array = 0; array < loop->array_count; array++) places[array] = listed->places[array][entry];
    memset(counters, 0, letter_count * sizeof *counters);
    for (size_t run = 0, terms = 0; run < loop->outer_count; run++) {
        add_terms(type, loop, places, 1);
        for (size_t at = letter_count; at-- > 0;) {
            size_t slot = letter_slot(loop->outer.text[at]);
            bool carries = ++counters[at] == loop->work->extents[slot];
            for (size_t array = 0; array < loop->array_count; array++)
                if (loop->arrays[array].strides)
                    places[array] += loop->arrays[array].strides[slot] * (carries ? 1 - counters[at] : 1);
            if (!carries) break;
            counters[at] = 0;
        }
        terms += loop->inner_extent;
        if (terms < RANGE_TERMS) continue;
        if (budget_check(&loop->work->task->budget) != STATUS_OK) return;
        terms = 0;
    }
}

static ALWAYS_INLINE bool is_zero(ValueType type, const void *values, size_t at) {
    Element value;
    value_copy(constant_size(type), &value, 0, values, at);
    return type == VALUE_I64 ? value.i64 == 0 : element_is_zero(type, value);
}

/* Two loops, so that no load waits for the address of a store; see IN_GROUPS. */
static ALWAYS_INLINE void pick_entries(ValueType type, const ContractionLoop *loop, size_t low, size_t high,
                                       LoopPlaces *listed) {
    Offset first = listed->entries[0];
    size_t kept = 0;
    for (size_t begin = 0, count = listed->count; begin < count; begin += 64) {
        uint64_t picked = 0;
        for (size_t at = begin; at < MINIMUM(begin + 64, count); at++)
            picked |= (uint64_t)((listed->places[0][at] - low < high - low) &
                                 !is_zero(type, loop->sparse->values, first + at))
                      << at % 64;
        for (; picked; picked &= picked - 1, kept++) {
            listed->entries[kept] = first + begin + __builtin_ctzll(picked);
            listed->places[0][kept] = listed->places[0][begin + __builtin_ctzll(picked)];
        }
    }
    listed->count = kept;
}

/* The entries from `begin` to `end` whose sums start from `low` to `high`. */
static ALWAYS_INLINE void add_entries(ValueType type, ContractionLoop *loop, Offset begin, Offset end, size_t low,
                                      size_t high) {
    LoopPlaces listed;
    size_t *sums = listed.places[0];
    for (size_t count; begin < end; begin += count) {
        count = MINIMUM(end - begin, LISTED_ENTRIES);
        for (size_t at = 0; at < count; at++) listed.entries[at] = begin + at;
        locate(loop, 0, listed.entries, count, sums);
        listed.count = count;
        bool is_all = high - low == SIZE_MAX;
        for (size_t at = 0; loop->sparse && at < count; at++)
            is_all &= !is_zero(type, loop->sparse->values, begin + at);
        if (!is_all) pick_entries(type, loop, low, high, &listed);
        for (size_t array = 1; array < loop->array_count; array++)
            locate(loop, array, listed.entries, listed.count, listed.places[array]);
        for (size_t array = loop->first_varying; loop->inner_extent > 4 && array < loop->array_count; array++)
            for (size_t at = 0; at < listed.count; at++)
                FOR_LANES(2, prefetch_past(loop->arrays[array].values,
                                           listed.places[array][at] * constant_size(type) + 64 * lane))
        if (loop->outer_count != 1)
            for (size_t at = 0; at < listed.count; at++) add_outer_terms(type, loop, &listed, at);
        else
            for (size_t at = 0; at < listed.count; at++) add_terms(type, loop, sums + at, LISTED_ENTRIES);
    }
}
DEFINE_FOR_BOTH_TARGETS(void, add_entries, (ContractionLoop * loop, Offset begin, Offset end, size_t low, size_t high),
                        WITH_PLUS_TIMES_TYPE(loop->work->type,
                                             if (type != VALUE_I32) add_entries(type, loop, begin, end, low, high)))

static size_t entry_grain(const ContractionLoop *loop) {
    return 1 + RANGE_TERMS / MAXIMUM(saturating_multiply(loop->inner_extent, loop->outer_count), 8);
}

static void add_polling(ContractionLoop *loop, Offset begin, Offset end, size_t low, size_t high, int worker) {
    Budget *budget = &loop->work->task->budget;
    for (size_t count; begin < end && budget_check(budget) == STATUS_OK; begin += count) {
        count = MINIMUM(end - begin, entry_grain(loop));
        add_entries_for(cpu_use_avx2(budget))(loop, begin, begin + count, low, high);
        parallel_progress(budget, worker, begin + count, loop->entry_count);
    }
}

/* The first entry from `entry` on whose sums are not those of the one before. */
static Offset next_boundary(const ContractionLoop *loop, Offset entry) {
    if (entry == 0) return 0;
    size_t sums = sums_of(loop, entry - 1);
    for (Offset high = loop->entry_count; entry < high;) {
        Offset middle = entry + (high - entry) / 2;
        if (sums_of(loop, middle) == sums)
            entry = middle + 1;
        else
            high = middle;
    }
    return entry;
}

/* Where entries with the same sums lie together, threads take ranges of entries. */
static void add_range(void *context, size_t begin, size_t end, int worker) {
    ContractionLoop *loop = context;
    add_polling(loop, next_boundary(loop, begin), next_boundary(loop, end), 0, SIZE_MAX, worker);
}

/* Otherwise each takes a range of the sums, and picks its entries out of all. */
static void add_part(void *context, size_t part, UNUSED size_t next_part, int worker) {
    ContractionLoop *loop = context;
    size_t low = part ? loop->samples[part * SAMPLE_COUNT / loop->part_count] : 0;
    size_t high = part + 1 < loop->part_count ? loop->samples[(part + 1) * SAMPLE_COUNT / loop->part_count] : SIZE_MAX;
    add_polling(loop, 0, loop->entry_count, low, high, worker);
}

static Status run_loop(ContractionLoop *loop, const Letters *kept) {
    Task *task = loop->work->task;
    if (!loop->entry_count || !loop->inner_extent || !loop->outer_count) return STATUS_OK;
    Letters grouped = letters_filter(&loop->bound, kept, true);
    if (!loop->sparse || (loop->sparse->is_sorted && !strncmp(grouped.text, loop->bound.text, strlen(grouped.text)))) {
        TRY(parallel_for(task, loop->entry_count, entry_grain(loop), add_range, loop));
        return task_check(task);
    }
    /* Picking costs each thread about as much as 4 terms an entry, so more than a few threads gain little. */
    size_t useful = MINIMUM(1 + loop->entry_count / entry_grain(loop), 2 + loop->inner_extent * loop->outer_count / 4);
    loop->part_count = MINIMUM(useful, (size_t)budget_threads(&task->budget));
    for (size_t sample = 0, at; loop->part_count > 1 && sample < SAMPLE_COUNT; sample++) {
        size_t sums = sums_of(loop, loop->entry_count * sample / SAMPLE_COUNT);
        for (at = sample; at && loop->samples[at - 1] > sums; at--) loop->samples[at] = loop->samples[at - 1];
        loop->samples[at] = sums;
    }
    TRY(parallel_for(task, loop->part_count, 1, add_part, loop));
    return task_check(task);
}

/* The innermost letter is the free one that most arrays have as their last, and then the longest. */
static void arrange_loop(ContractionLoop *loop, const Indexed *factors, size_t count, const Letters *unbound) {
    const Contraction *work = loop->work;
    Letters inner = {""};
    double best = -1;
    for (const char *letter = unbound->text; *letter; letter++) {
        size_t slot = letter_slot(*letter), last_of = loop->arrays[0].strides[slot] == 1;
        for (size_t factor = 0; factor < count; factor++) last_of += factors[factor].strides[slot] == 1;
        double merit = work->extents[slot] < 2 ? 0 : (double)last_of + 1 - 1 / (double)work->extents[slot];
        if (merit > best) inner.text[0] = *letter;
        best = fmax(best, merit);
    }
    loop->outer = letters_filter(unbound, &inner, false);
    loop->outer_count = letters_lay_out(work, &loop->outer, (size_t[LETTER_SLOTS]){0});
    loop->inner_extent = *inner.text ? work->extents[letter_slot(*inner.text)] : 1;
    loop->arrays[0].inner_stride = *inner.text ? loop->arrays[0].strides[letter_slot(*inner.text)] : 0;
    loop->array_count = 1;
    for (int varies = 0; varies < 2; varies++) {
        loop->first_varying = loop->array_count;
        for (const Indexed *factor = factors; factor < factors + count; factor++) {
            size_t stride = *inner.text ? factor->strides[letter_slot(*inner.text)] : 0;
            if ((stride != 0) == varies)
                loop->arrays[loop->array_count++] =
                    (LoopArray){factor->values, factor->is_dense ? factor->strides : NULL, stride};
        }
    }
}

static Status needs_checks(const Contraction *work, const Indexed *factors, size_t count, double terms, bool *needs) {
    *needs = false;
    if (work->type != VALUE_I64) return STATUS_OK;
    for (const Indexed *factor = factors; factor < factors + count; factor++) {
        size_t span = factor->is_dense ? factor->count != 0 : factor->count; /* a diagonal spans more than its count */
        for (size_t slot = 0; factor->count && slot < LETTER_SLOTS; slot++)
            span += factor->strides[slot] * (work->extents[slot] - 1);
        ValueRange range;
        TRY(values_range(work->task, work->type, factor->values, span, &range));
        terms *= fmax(1, fmax(-range.least, range.greatest));
    }
    *needs = terms > 0x1p62;
    return STATUS_OK;
}

/* Each group's coordinates, with every combination of the `spread` letters. */
static void list_coordinates(const ContractionLoop *loop, const EntryGroups *groups, const Letters *spread,
                             Indexed *result) {
    for (const char *letter = result->letters.text; *letter; letter++) {
        size_t slot = letter_slot(*letter), size = loop->group_size;
        uint64_t *target = result->coordinates[slot];
        bool is_spread = letters_have(spread, *letter);
        for (size_t group = 0; group < groups->count; group++, target += size)
            for (size_t at = 0; at < size; at++)
                target[at] = !is_spread ? loop->sparse->coordinates[slot][groups->examples[group]]
                             : group    ? (target - size)[at]
                                        : at / loop->arrays[0].strides[slot] % loop->work->extents[slot];
    }
}

static Status compute_sums(ContractionLoop *loop, const Letters *kept, bool has_one_term, Indexed *result) {
    const Contraction *work = loop->work;
    Budget *budget = &work->task->budget;
    loop->arrays[0].values =
        loop->is_checked ? memory_allocate_zeroed(budget, result->count, sizeof(Int128)) : result->values;
    if (!loop->arrays[0].values) return task_fail_memory(work->task);
    /* Only -0 leaves every number as it is when added. */
    Element zero = {.c128 = {0, 0}};
    if (has_one_term && work->type != VALUE_I64)
        zero = work->type == VALUE_F32 ? (Element){.f32 = -0.0F} : (Element){.c128 = {-0.0, -0.0}};
    values_fill(work->type, result->values, result->count, zero);
    Status status = run_loop(loop, kept);
    if (!loop->is_checked) {
        values_canonicalize(budget, work->type, result->values, result->count);
        return status;
    }
    size_t fitted = values_convert(CONVERSION_CHECKED, VALUE_I128, loop->arrays[0].values, VALUE_I64, result->values,
                                   result->count);
    memory_free(loop->arrays[0].values);
    if (status != STATUS_OK || (fitted == result->count && !loop->overflows)) return status;
    Operator times = operator_known(OPERATOR_TIMES, VALUE_I64);
    times.place = work->place;
    return operator_report(work->task, &times, integer_overflow);
}

Status contract_in_one_loop(const Contraction *work, const Indexed *factors, size_t count, const Letters *kept,
                            bool is_dense, Indexed *result) {
    ContractionLoop loop = {work, factors->is_dense ? NULL : factors, factors->is_dense ? 1 : factors->count};
    if (loop.sparse) loop.bound = factors->letters;
    Letters all = *kept;
    for (size_t factor = 0; factor < count; factor++) all = letters_union(&all, factors[factor].letters.text);
    Letters unbound = letters_filter(&all, &loop.bound, false), spread = letters_filter(kept, &loop.bound, false);
    size_t strides[LETTER_SLOTS] = {0};
    loop.arrays[0].strides = strides;
    loop.group_size = letters_lay_out(work, is_dense ? kept : &spread, strides);
    arrange_loop(&loop, factors, count, &unbound);
    TRY(needs_checks(work, factors, count, (double)loop.entry_count * letters_volume(work, &unbound),
                     &loop.is_checked));
    if (is_dense) {
        *result = (Indexed){*kept, .is_dense = true, .count = loop.group_size};
        memcpy(result->strides, strides, sizeof strides);
        TRY(dense_result_allocate(work->task, work->type, result->count, 1, work->place, &result->values));
        return compute_sums(&loop, kept, !loop.sparse && strcmp(all.text, kept->text) == 0, result);
    }
    Letters grouped = letters_filter(&loop.bound, kept, true), letters = letters_union(&grouped, spread.text);
    EntryGroups groups = {0};
    Status status = indexed_group(work, factors, NULL, &grouped, &groups);
    if (status == STATUS_OK)
        status = indexed_create_sparse(work, &letters, saturating_multiply(groups.count, loop.group_size), result);
    if (status == STATUS_OK) {
        loop.groups = groups.numbers;
        result->is_sorted = true;
        list_coordinates(&loop, &groups, &spread, result);
        status = compute_sums(&loop, kept, false, result);
    }
    entry_groups_free(&groups);
    return status;
}

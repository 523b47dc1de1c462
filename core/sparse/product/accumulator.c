/* Sums and flags over a range of columns, which moves with each row so that a narrow one stays in cache. */
#include "core/sparse/product/multiplier.h"

static Status widen(Multiplier *multiplier, Accumulator *accumulator, size_t needed, size_t lanes) {
    const Plan *plan = multiplier->plan;
    const Monoid *add = multiplier->add.monoid;
    size_t roomy = MINIMUM(2 * accumulator->width, MINIMUM(plan->dense_limit / lanes, plan->columns->count));
    size_t groups = flag_group_count(MAXIMUM(needed, roomy)), width = groups * FLAG_GROUP;
    size_t summary_width = flag_group_count(groups) * FLAG_GROUP;
    TRY(scratch_reserve(plan->budget, &accumulator->storage, width * lanes, value_size(add->combine.type)));
    TRY(scratch_reserve(plan->budget, &accumulator->flags, width, 1));
    TRY(scratch_reserve(plan->budget, &accumulator->summary, summary_width, 1));
    TRY(scratch_reserve(plan->budget, &accumulator->groups, groups, sizeof(Index)));
    /* On a cache line, so that no vector of sums lies across two. */
    accumulator->sums = (char *)accumulator->storage.data + -(uintptr_t)accumulator->storage.data % 64;
    values_fill(add->combine.type, accumulator->sums, width * lanes, add->identity);
    memset(accumulator->flags.data, 0, width);
    memset(accumulator->summary.data, 0, summary_width);
    accumulator->width = width;
    return STATUS_OK;
}

static Index base_of(const RowShape *shape) { return shape->low / FLAG_GROUP * FLAG_GROUP; }
static void *offset_back(void *array, size_t bytes) { return (void *)((uintptr_t)array - bytes); }

Status accumulator_cover(Multiplier *multiplier, Accumulator *accumulator, const RowShape *shape, size_t lanes,
                         DenseTarget *target) {
    size_t base = base_of(shape), width = shape->high - base;
    if (width >= accumulator->width) TRY(widen(multiplier, accumulator, width + 1, lanes));
    *target = (DenseTarget){
        offset_back(accumulator->sums, base * lanes * value_size(multiplier->add.monoid->combine.type)),
        offset_back(accumulator->flags.data, base), offset_back(accumulator->summary.data, base / FLAG_GROUP)};
    return STATUS_OK;
}

size_t accumulator_list(const Multiplier *multiplier, Accumulator *accumulator, const RowShape *shape, Marking marking,
                        bool clears, Index *columns) {
    FlagScan scan = {accumulator->flags.data, NULL, flag_group_count(shape->high - base_of(shape)), base_of(shape),
                     clears};
    if (marking == MARK_SUMMARY) {
        FlagScan summary = {accumulator->summary.data, NULL, flag_group_count(scan.group_count), 0, true};
        scan.groups = accumulator->groups.data;
        scan.group_count = flags_list(multiplier->use_avx2, &summary, accumulator->groups.data);
    }
    return flags_list(multiplier->use_avx2, &scan, columns);
}

void accumulator_free(Accumulator *accumulator) {
    scratch_free(&accumulator->storage);
    scratch_free(&accumulator->flags);
    scratch_free(&accumulator->summary);
    scratch_free(&accumulator->groups);
}

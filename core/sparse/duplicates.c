#include "core/sparse/duplicates.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>

#include "core/sparse/parallel.h"

typedef struct Merger {
    Task *task;
    const AssembleOptions *options;
    ValueType type;
    void *values;
    Offset kept, merged;
    Offset occurrence; /* how often the last position kept has been listed */
} Merger;

static bool add(const Merger *merger, Element *sum, Element next) {
    const AssembleOptions *options = merger->options;
    int64_t total;
    switch (merger->type) {
    case VALUE_I8: total = (int64_t)sum->i8 + next.i8; break;
    case VALUE_I32: total = (int64_t)sum->i32 + next.i32; break;
    case VALUE_I64:
        if (__builtin_add_overflow(sum->i64, next.i64, &total)) return false;
        break;
    case VALUE_U64: return !__builtin_add_overflow(sum->u64, next.u64, &sum->u64);
    case VALUE_F32: sum->f32 += next.f32; return true;
    case VALUE_F64: sum->f64 += next.f64; return true;
    default:
        sum->c128 = (Complex){sum->c128.real + next.c128.real, sum->c128.imaginary + next.c128.imaginary};
        return true;
    }
    if (options->maximum && (total < options->minimum || total > options->maximum)) return false;
    return values_convert(CONVERSION_CHECKED, VALUE_I64, &total, merger->type, sum, 1) == 1;
}

/* Whether `next` wins. As with fmin and fmax, a NaN loses. Only booleans bring complex values here. */
static bool is_beyond(ValueType type, bool wants_larger, Element kept, Element next) {
#define BEYOND(member) (wants_larger ? next.member > kept.member : next.member < kept.member)
    switch (type) {
    case VALUE_I8: return BEYOND(i8);
    case VALUE_I32: return BEYOND(i32);
    case VALUE_I64: return BEYOND(i64);
    case VALUE_U64: return BEYOND(u64);
    case VALUE_F32: return BEYOND(f32) || isnan(kept.f32);
    case VALUE_F64: return BEYOND(f64) || isnan(kept.f64);
    default: return BEYOND(c128.real);
    }
#undef BEYOND
}

/* Returns why the entry cannot join the last one kept, or NULL. */
static const char *merge(Merger *merger, Offset entry) {
    Duplicates policy = merger->options->duplicates;
    if (policy == DUPLICATES_SUM && merger->options->is_boolean) policy = DUPLICATES_MAX;
    Element kept = element_load(merger->type, merger->values, merger->kept - 1);
    Element next = element_load(merger->type, merger->values, entry);
    merger->merged++;
    merger->occurrence++;
    switch (policy) {
    case DUPLICATES_ERROR: return "and duplicates=error refuses that";
    case DUPLICATES_FIRST: break;
    case DUPLICATES_LAST: kept = next; break;
    case DUPLICATES_SUM:
        if (!add(merger, &kept, next))
            return "and the sum of its duplicates overflows the integer type; set type=f64, or another duplicates "
                   "policy";
        break;
    case DUPLICATES_MIN:
    case DUPLICATES_MAX:
        if (merger->type == VALUE_C128 && !merger->options->is_boolean)
            return "and complex values have no order for duplicates=min or max";
        if (is_beyond(merger->type, policy == DUPLICATES_MAX, kept, next)) kept = next;
    }
    element_store(merger->type, merger->values, merger->kept - 1, kept);
    return NULL;
}

static void keep(Merger *merger, Offset entry) {
    Element value = element_load(merger->type, merger->values, entry);
    element_store(merger->type, merger->values, merger->kept++, value);
    merger->occurrence = 1;
}

static Status refuse(const Merger *merger, const uint64_t *coordinates, int order, const char *reason) {
    const AssembleOptions *options = merger->options;
    char position[sizeof(ShapeText)] = "";
    size_t length = 0;
    for (int mode = 0; mode < order; mode++)
        length += snprintf(position + length, sizeof position - length, "%s%" PRIu64, mode ? ", " : "",
                           coordinates[mode] + options->index_base);
    Place place = options->locate ? options->locate(options->context, coordinates, merger->occurrence) : options->place;
    return task_fail(merger->task, STATUS_INVALID, place, "position (%s) is listed more than once, %s", position,
                     reason);
}

static void remark(const Merger *merger) {
#define DUPLICATES_OUTCOME(enumerator, name, outcome) outcome,
    static const char *const outcomes[] = {DUPLICATE_POLICIES(DUPLICATES_OUTCOME)};
#undef DUPLICATES_OUTCOME
    const AssembleOptions *options = merger->options;
    bool collapses = options->is_boolean && options->duplicates == DUPLICATES_SUM;
    if (merger->merged)
        diagnostics_add(&merger->task->diagnostics, SEVERITY_REMARK, options->place, "%" PRIu64 " duplicate %s %s",
                        merger->merged, merger->merged == 1 ? "entry was" : "entries were",
                        collapses ? "collapsed" : outcomes[options->duplicates]);
}

Status merge_matrix_duplicates(Task *task, Matrix *matrix, int order, const AssembleOptions *options) {
    Merger merger = {task, options, matrix->type, matrix->values};
    Offset entry = 0;
    for (Index row = 0; row < matrix->rows.count; row++) {
        for (Offset first = entry; entry < matrix->row_start[row + 1]; entry++) {
            if (entry % LIGHT_GRAIN == 0) TRY(task_check(task));
            Index column = matrix->indices[entry];
            if (entry == first || column != matrix->indices[merger.kept - 1]) {
                matrix->indices[merger.kept] = column;
                keep(&merger, entry);
                continue;
            }
            const char *reason = merge(&merger, entry);
            uint64_t coordinates[] = {axis_coordinate(&matrix->rows, row), axis_coordinate(&matrix->columns, column)};
            if (reason) return refuse(&merger, coordinates + 2 - order, order, reason);
        }
        matrix->row_start[row + 1] = merger.kept;
    }
    remark(&merger);
    return matrix_set_capacity(task, matrix, merger.kept);
}

Status merge_list_duplicates(Task *task, EntryList *list, const AssembleOptions *options) {
    Merger merger = {task, options, list->type, list->values};
    uint64_t coordinates[MAX_ORDER] = {0};
    for (Offset entry = 0; entry < list->count; entry++) {
        if (entry % LIGHT_GRAIN == 0) TRY(task_check(task));
        bool is_new = entry == 0;
        for (int mode = 0; mode < list->shape.order; mode++) {
            uint64_t coordinate = entry_list_coordinate(list, mode, entry);
            is_new |= coordinate != coordinates[mode];
            coordinates[mode] = coordinate;
            entry_list_set_coordinate(list, mode, merger.kept, coordinate);
        }
        const char *reason = is_new ? NULL : merge(&merger, entry);
        if (reason) return refuse(&merger, coordinates, list->shape.order, reason);
        if (is_new) keep(&merger, entry);
    }
    remark(&merger);
    list->count = merger.kept;
    return entry_list_set_capacity(task, list, list->count);
}

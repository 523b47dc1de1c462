#include "core/sparse/duplicates.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>

#include "core/sparse/parallel.h"

typedef struct Merger {
    Task *task;
    const AssembleOptions *options;
    Tensor *tensor;
    ValueType *type; /* the tensor's, which `widen` changes */
    void **values;
    Offset count, kept, merged;
    uint64_t coordinates[MAX_ORDER]; /* of the position being merged */
} Merger;

/* `occurrence` counts the position's entries from 1. The option is the one that settles it. */
static Status refuse(const Merger *merger, Offset occurrence, const char *reason, const char *option) {
    const AssembleOptions *options = merger->options;
    enum { SHOWN = 80 };
    char position[MAX_ORDER * (SHOWN + 3)] = "";
    size_t length = 0;
    for (int mode = 0; mode < merger->tensor->shape.order; mode++) {
        char digits[24];
        snprintf(digits, sizeof digits, "%" PRIu64, merger->coordinates[mode] + options->index_base);
        bool has_label = options->labels && labels_exist(&options->labels[mode]);
        Text id = has_label ? labels_at(&options->labels[mode], merger->coordinates[mode]) : text_from(digits);
        length += snprintf(position + length, sizeof position - length, "%s%.*s", mode ? ", " : "",
                           (int)MINIMUM(id.length, SHOWN), id.data);
    }
    Place place = options->locate ? options->locate(options->context, merger->coordinates, occurrence) : options->place;
    return task_fail(merger->task, STATUS_INVALID, place, "position (%s) is listed more than once, and %s %s%s",
                     position, reason, options->prefix ? options->prefix : "", option);
}

static Status widen(Merger *merger, ValueType type) {
    void *values = memory_allocate(&merger->task->budget, merger->count, value_size(type));
    if (!values) return task_fail_memory(merger->task);
    values_convert(CONVERSION_WRAPPING, *merger->type, *merger->values, type, values, merger->count);
    memory_free(*merger->values);
    *merger->values = values;
    *merger->type = type;
    return STATUS_OK;
}

static __int128 integer_of(ValueType type, Element value) {
    if (type == VALUE_U64) return value.u64;
    return type == VALUE_I8 ? value.i8 : type == VALUE_I32 ? value.i32 : value.i64;
}

/* Only the total must fit, so that the order of the entries does not matter. */
static Status sum_integers(Merger *merger, Offset first, Offset end, Element *sum) {
    ValueType type = *merger->type;
    __int128 total = 0;
    for (Offset entry = first; entry < end; entry++) {
        if (entry % LIGHT_GRAIN == 0) TRY(task_check(merger->task));
        Element next = element_load(type, *merger->values, entry);
        total += integer_of(type, next);
    }
    sum->u64 = (uint64_t)total; /* the narrower members are its low bytes */
    if (total == integer_of(type, *sum)) return STATUS_OK;
    if (merger->options->may_widen && total == sum->i64) return widen(merger, VALUE_I64);
    return refuse(merger, end - first, "the sum of its duplicates overflows the integer type; set", "type=f64");
}

static Status sum_floats(Merger *merger, Offset first, Offset end, Element *sum) {
    ValueType type = *merger->type;
    for (Offset entry = first + 1; entry < end; entry++) {
        if (entry % LIGHT_GRAIN == 0) TRY(task_check(merger->task));
        const void *next = values_at(type, *merger->values, entry);
        if (type == VALUE_C128) sum->c128.imaginary += ((const Complex *)next)->imaginary;
        if (type != VALUE_F32) {
            sum->f64 += *(const double *)next;
            continue;
        }
        bool are_finite = isfinite(sum->f32) && isfinite(*(const float *)next);
        sum->f32 += *(const float *)next;
        if (are_finite && isinf(sum->f32) && merger->options->may_widen) {
            TRY(widen(merger, VALUE_F64));
            *sum = element_load(VALUE_F64, *merger->values, first);
            return sum_floats(merger, first, end, sum);
        }
    }
    return STATUS_OK;
}

/* Whether `next` wins. As with fmin and fmax, a NaN loses. Only booleans bring complex values here. */
static bool is_beyond(ValueType type, bool wants_larger, Element kept, Element next) {
#define BEYOND(left, right) (wants_larger ? (left) > (right) : (left) < (right))
    if (value_kind(type) == VALUE_KIND_INTEGER) return BEYOND(integer_of(type, next), integer_of(type, kept));
    return type == VALUE_F32 ? BEYOND(next.f32, kept.f32) || isnan(kept.f32)
                             : BEYOND(next.f64, kept.f64) || isnan(kept.f64);
#undef BEYOND
}

/* *value starts as that of the first of two or more entries. */
static Status combine(Merger *merger, Offset first, Offset end, Element *value) {
    ValueType type = *merger->type;
    Duplicates policy = merger->options->duplicates;
    bool is_boolean = merger->options->is_boolean;
    if (policy == DUPLICATES_ERROR) return refuse(merger, 2, "that is refused by", "duplicates=error");
    if (policy == DUPLICATES_LAST) *value = element_load(type, *merger->values, end - 1);
    if (policy == DUPLICATES_FIRST || policy == DUPLICATES_LAST) return STATUS_OK;
    if (policy == DUPLICATES_SUM && !is_boolean)
        return (value_kind(type) == VALUE_KIND_INTEGER ? sum_integers : sum_floats)(merger, first, end, value);
    if (type == VALUE_C128 && !is_boolean)
        return refuse(merger, 2, "complex values have no order for", "duplicates=min or max");
    for (Offset entry = first + 1; entry < end; entry++) {
        if (entry % LIGHT_GRAIN == 0) TRY(task_check(merger->task));
        Element next = element_load(type, *merger->values, entry);
        if (is_beyond(type, policy != DUPLICATES_MIN, *value, next)) *value = next;
    }
    return STATUS_OK;
}

/* Gives the entries of one position their value at `kept`, where the caller has put their coordinates. */
static ALWAYS_INLINE Status merge(Merger *merger, Offset first, Offset end) {
    if (end % LIGHT_GRAIN < end - first) TRY(task_check(merger->task));
    Element value = {.u64 = 0};
    value_copy(value_size(*merger->type), &value, 0, *merger->values, first);
    if (end - first > 1) TRY(combine(merger, first, end, &value));
    merger->merged += end - first - 1;
    if (!merger->options->drops_zeros || !element_is_zero(*merger->type, value))
        value_copy(value_size(*merger->type), *merger->values, merger->kept++, &value, 0);
    return STATUS_OK;
}

static Status merge_matrix(Merger *merger, Matrix *matrix) {
    Offset first = 0;
    for (Index row = 0; row < matrix->rows.count; row++) {
        merger->coordinates[0] = axis_coordinate(&matrix->rows, row);
        for (Offset end = first, row_end = matrix->row_start[row + 1]; first < row_end; first = end) {
            Index column = matrix->indices[first];
            while (end < row_end && matrix->indices[end] == column) end++;
            merger->coordinates[merger->tensor->shape.order - 1] = axis_coordinate(&matrix->columns, column);
            matrix->indices[merger->kept] = column;
            TRY(merge(merger, first, end));
        }
        matrix->row_start[row + 1] = merger->kept;
    }
    return matrix_set_capacity(merger->task, matrix, merger->kept);
}

static bool is_at(const EntryList *list, Offset entry, const uint64_t *coordinates) {
    for (int mode = 0; mode < list->shape.order; mode++)
        if (entry_list_coordinate(list, mode, entry) != coordinates[mode]) return false;
    return true;
}

static Status merge_list(Merger *merger, EntryList *list) {
    for (Offset first = 0, end = 1; first < list->count; first = end++) {
        for (int mode = 0; mode < list->shape.order; mode++) {
            merger->coordinates[mode] = entry_list_coordinate(list, mode, first);
            entry_list_set_coordinate(list, mode, merger->kept, merger->coordinates[mode]);
        }
        while (end < list->count && is_at(list, end, merger->coordinates)) end++;
        TRY(merge(merger, first, end));
    }
    list->count = merger->kept;
    return entry_list_set_capacity(merger->task, list, list->count);
}

Status merge_duplicates(Task *task, Tensor *tensor, const AssembleOptions *options) {
#define DUPLICATES_OUTCOME(enumerator, name, outcome) outcome,
    static const char *const outcomes[] = {DUPLICATE_POLICIES(DUPLICATES_OUTCOME)};
#undef DUPLICATES_OUTCOME
    bool has_matrix = tensor_has_matrix(tensor);
    Merger merger = {task,
                     options,
                     tensor,
                     has_matrix ? &tensor->matrix.type : &tensor->list.type,
                     has_matrix ? &tensor->matrix.values : &tensor->list.values,
                     tensor_entries(tensor)};
    TRY(has_matrix ? merge_matrix(&merger, &tensor->matrix) : merge_list(&merger, &tensor->list));
    bool collapses = options->is_boolean && options->duplicates == DUPLICATES_SUM;
    if (merger.merged)
        diagnostics_add(&task->diagnostics, SEVERITY_REMARK, options->place, "%" PRIu64 " duplicate %s %s",
                        merger.merged, merger.merged == 1 ? "entry was" : "entries were",
                        collapses ? "collapsed" : outcomes[options->duplicates]);
    return STATUS_OK;
}

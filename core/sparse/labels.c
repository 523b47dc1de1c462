#include "core/sparse/labels.h"

Index labels_lower_bound(const Labels *labels, Text label) {
    Index low = 0, high = labels->count;
    while (low < high) {
        Index middle = low + (high - low) / 2;
        if (text_compare(labels_at(labels, middle), label) < 0)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

Index labels_find(const Labels *labels, Text label) {
    Index found = labels_lower_bound(labels, label);
    return found < labels->count && text_equal(labels_at(labels, found), label) ? found : NO_INDEX;
}

bool labels_equal(const Labels *left, const Labels *right) {
    if (!labels_exist(left) || !labels_exist(right) || left->starts == right->starts)
        return left->starts == right->starts;
    return left->count == right->count &&
           memcmp(left->starts, right->starts, ((size_t)left->count + 1) * sizeof(Offset)) == 0 &&
           memcmp(left->text, right->text, labels_text_size(left)) == 0;
}

Status labels_create(Task *task, Index count, size_t text_size, Labels *result) {
    Labels labels = {.starts = memory_allocate(&task->budget, (size_t)count + 1, sizeof(Offset)),
                     .text = memory_allocate(&task->budget, text_size, 1)};
    if (!labels.starts || !labels.text) {
        labels_free(&labels);
        task_fail_memory(task);
        return task->budget.memory_failure;
    }
    labels.starts[0] = 0;
    *result = labels;
    return STATUS_OK;
}

void labels_append(Labels *labels, Text label) {
    size_t end = labels_text_size(labels);
    memcpy(labels->text + end, label.data, label.length);
    labels->starts[++labels->count] = end + label.length;
}

void labels_free(Labels *labels) {
    if (!labels->is_borrowed) {
        memory_free(labels->starts);
        memory_free(labels->text);
    }
    *labels = (Labels){0};
}

Status labels_own(Task *task, Labels *labels) {
    return labels->is_borrowed ? labels_slice(task, labels, 0, 1, labels->count, labels) : STATUS_OK;
}

/* The listed coordinates, or else first, first + step... */
static Status pick(Task *task, Labels from, const uint64_t *listed, uint64_t first, uint64_t step, Index count,
                   Labels *result) {
    if (!labels_exist(&from)) {
        *result = (Labels){0};
        return STATUS_OK;
    }
    size_t size = 0;
    for (Index at = 0; at < count; at++) size += labels_at(&from, listed ? listed[at] : first + at * step).length;
    TRY(labels_create(task, count, size, result));
    for (Index at = 0; at < count; at++)
        labels_append(result, labels_at(&from, listed ? listed[at] : first + at * step));
    return STATUS_OK;
}

Status labels_select(Task *task, const Labels *labels, const uint64_t *coordinates, Index count, Labels *result) {
    return pick(task, *labels, coordinates, 0, 0, count, result);
}

Status labels_slice(Task *task, const Labels *labels, Index first, Index step, Index count, Labels *result) {
    return pick(task, *labels, NULL, first, step, count, result);
}

/* The next label of the union, given how many of each side are taken. */
static Text take_least(const Labels *left, const Labels *right, Index taken[2]) {
    int order = taken[0] == left->count    ? 1
                : taken[1] == right->count ? -1
                                           : text_compare(labels_at(left, taken[0]), labels_at(right, taken[1]));
    Text least = order <= 0 ? labels_at(left, taken[0]) : labels_at(right, taken[1]);
    taken[0] += order <= 0;
    taken[1] += order >= 0;
    return least;
}

Status labels_union(Task *task, const Labels *left, const Labels *right, Labels *result) {
    size_t count = 0, size = 0;
    for (Index taken[2] = {0}; taken[0] < left->count || taken[1] < right->count; count++)
        size += take_least(left, right, taken).length;
    if (count > MAX_AXIS_COUNT)
        return task_fail(task, STATUS_TOO_LARGE, NO_PLACE, "an axis would have more than %u labels", MAX_AXIS_COUNT);
    TRY(task_check(task));
    TRY(labels_create(task, (Index)count, size, result));
    for (Index taken[2] = {0}; result->count < count;) labels_append(result, take_least(left, right, taken));
    return STATUS_OK;
}

void labels_locate(const Labels *part, const Labels *whole, uint64_t *coordinates) {
    for (Index at = 0, found = 0; at < part->count; at++) {
        while (!text_equal(labels_at(whole, found), labels_at(part, at))) found++;
        coordinates[at] = found++;
    }
}

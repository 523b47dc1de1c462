/* Labels: a name for each coordinate of an axis, such as the vertices of a graph.
 *
 * They are distinct UTF-8 texts in byte order, so a set of names has one numbering, whatever order it came in. They are
 * never changed once made: tensors share them by borrowing. Kernels know nothing of them. */
#pragma once

#include "core/sparse/matrix.h"

/* All zeros is a bare axis: one with no labels. */
typedef struct Labels {
    Index count;    /* the size of the axis */
    Offset *starts; /* count + 1 places in `text`, from 0 */
    char *text;     /* the labels end to end, with nothing between */
    bool is_borrowed;
} Labels;

static inline bool labels_exist(const Labels *labels) { return labels->starts != NULL; }
static inline size_t labels_text_size(const Labels *labels) { return labels->starts[labels->count]; }
static inline Text labels_at(const Labels *labels, uint64_t coordinate) {
    return text_between(labels->text + labels->starts[coordinate], labels->text + labels->starts[coordinate + 1]);
}
static inline Labels labels_borrow(const Labels *labels) {
    return (Labels){labels->count, labels->starts, labels->text, true};
}

/* The first coordinate whose label is not less than `label`; `count` if there is none. */
Index labels_lower_bound(const Labels *labels, Text label);
/* NO_INDEX if there is no such label. */
Index labels_find(const Labels *labels, Text label);
/* Two bare axes are equal. */
bool labels_equal(const Labels *left, const Labels *right);

/* Room for `count` labels of `text_size` bytes in all, with none yet. Add them in order with labels_append. */
Status labels_create(Task *task, Index count, size_t text_size, Labels *result);
void labels_append(Labels *labels, Text label);
void labels_free(Labels *labels);
/* Copies them if they are borrowed. On failure they are as they were. */
Status labels_own(Task *task, Labels *labels);

/* Each gives labels of its own, and a bare axis for a bare one. Coordinates must ascend strictly. */
Status labels_select(Task *task, const Labels *labels, const uint64_t *coordinates, Index count, Labels *result);
Status labels_slice(Task *task, const Labels *labels, Index first, Index step, Index count, Labels *result);

/* The labels that either has. */
Status labels_union(Task *task, const Labels *left, const Labels *right, Labels *result);
/* Sets coordinates[i] to where `whole` has label i of `part`. It must have them all. */
void labels_locate(const Labels *part, const Labels *whole, uint64_t *coordinates);

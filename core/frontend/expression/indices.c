/* Indexing, as numpy does it: whole numbers, slices, lists, None and '...'; and labels. */
#include <inttypes.h>

#include "core/frontend/expression/terms.h"

static int64_t position_in(ExpressionGraph *graph, const ExpressionTerm *place, int64_t index, uint64_t size) {
    if (index < -(int64_t)size || index >= (int64_t)size)
        TERM_FAIL(graph, place, "the index %" PRId64 " is out of bounds for an axis of size %" PRIu64, index, size);
    return index < 0 ? index + (int64_t)size : index;
}

_Noreturn static void refuse_label(ExpressionGraph *graph, const ExpressionTerm *index, const Labels *labels) {
    enum { NEIGHBOURS = 64 };
    Suggestion suggestion = {.word = index->text};
    Index place = labels_lower_bound(labels, index->text);
    for (Index near = place - MINIMUM(place, NEIGHBOURS); near < labels->count && near < place + NEIGHBOURS; near++)
        suggestion_offer(&suggestion, arena_copy_text(&graph->context->arena, labels_at(labels, near)).data);
    TERM_FAIL(graph, index, "this axis has no label '%.*s'%s", QUOTED_NAME(index->text),
              suggestion.nearest ? arena_format(&graph->context->arena, "; did you mean '%s'?", suggestion.nearest)
                                 : "");
}

int64_t term_position(ExpressionGraph *graph, const ExpressionTerm *index, TermAxis axis) {
    if (index->is_truth)
        TERM_FAIL(graph, index, "a truth value is no index; within(A, mask) keeps the entries where a mask holds");
    if (index->kind != TERM_STRING) return position_in(graph, index, term_integer(graph, index, "an index"), axis.size);
    if (!axis.labels)
        TERM_FAIL(graph, index, "this axis has no labels, so '%.*s' cannot index it", QUOTED_NAME(index->text));
    Index position = labels_find(axis.labels, index->text);
    if (position == NO_INDEX) refuse_label(graph, index, axis.labels);
    return position;
}

static int64_t slice_end(ExpressionGraph *graph, const ExpressionTerm *end, int64_t size, int64_t step,
                         int64_t otherwise) {
    if (end->kind == TERM_NOTHING) return otherwise;
    int64_t index = term_integer(graph, end, "each end of a slice");
    return MAXIMUM(MINIMUM(index < 0 ? index + size : index, size - (step < 0)), -(step < 0));
}

static Selection select_range(ExpressionGraph *graph, const ExpressionTerm *slice, int64_t size) {
    ExpressionTerm *const *parts = slice->items.items;
    int64_t step = parts[2]->kind == TERM_NOTHING ? 1 : term_integer(graph, parts[2], "the step of a slice");
    if (step == 0) TERM_FAIL(graph, parts[2], "the step of a slice cannot be 0");
    step = MAXIMUM(MINIMUM(step, size + 1), -size - 1);
    int64_t start = slice_end(graph, parts[0], size, step, step > 0 ? 0 : size - 1);
    int64_t distance = slice_end(graph, parts[1], size, step, step > 0 ? size : -1) - start;
    int64_t count = MAXIMUM((distance + step + (step > 0 ? -1 : 1)) / step, 0);
    return (Selection){(uint64_t)count, count ? start : 0, step};
}

static Selection select_listed(ExpressionGraph *graph, const ExpressionTerm *index, TermAxis axis) {
    const Tensor *tensor = NULL;
    if (index->kind == TERM_TENSOR) {
        if (index->node->kind == NODE_OPERAND) tensor = index->node->operand->tensor;
        if (index->node->is_truth || node_holds_booleans(graph, index->node))
            TERM_FAIL(graph, index,
                      "truth values (or 8-bit integers that are all 0 or 1) are no indices; within(A, mask) keeps the "
                      "entries where a mask holds, and numpy.flatnonzero(mask) gives its indices");
        if (!tensor || !tensor_is_dense(tensor) || tensor->shape.order > 1 || index->node->type != VALUE_I64)
            TERM_FAIL(graph, index, "indices must be written out, or be an operand that is a dense vector of integers");
    }
    uint64_t count = tensor ? tensor_entries(tensor) : index->items.count;
    int64_t *list = ARENA_ARRAY(&graph->context->arena, int64_t, count + 1);
    if (tensor &&
        values_convert(CONVERSION_CHECKED, tensor_type(tensor), tensor_values(tensor), VALUE_I64, list, count) < count)
        TERM_FAIL(graph, index, "an index is out of bounds");
    for (uint64_t at = 0; at < count; at++) {
        context_step(graph->context);
        list[at] = tensor ? position_in(graph, index, list[at], axis.size)
                          : term_position(graph, index->items.items[at], axis);
    }
    return (Selection){count, .list = list};
}

/* Labels are distinct and in order, so only an ascending selection keeps them. */
static const Labels *select_labels(ExpressionGraph *graph, const Labels *labels, Selection selection) {
    bool ascends = selection.list || selection.step > 0 || selection.count <= 1;
    for (uint64_t at = 1; selection.list && at < selection.count; at++)
        ascends &= selection.list[at - 1] < selection.list[at];
    if (!ascends) {
        if (!graph->expression->is_quiet)
            context_report(graph->context, SEVERITY_REMARK, graph->location,
                           "these indices do not ascend, so the axis has positions in their order, and no labels");
        return NULL;
    }
    Task *task = graph->context->task;
    Labels *kept = labels_for_expression(graph);
    graph_check(graph, selection.list
                           ? labels_select(task, labels, (const uint64_t *)selection.list, (Index)selection.count, kept)
                           : labels_slice(task, labels, (Index)selection.start, (Index)MAXIMUM(selection.step, 1),
                                          (Index)selection.count, kept));
    return kept;
}

static bool is_listed(const ExpressionTerm *index) {
    return index->kind == TERM_LIST || index->kind == TERM_TUPLE ||
           (index->kind == TERM_TENSOR && term_order(index) > 0);
}

static bool is_whole_axis(const ExpressionTerm *index) {
    for (uint32_t part = 0; index->kind == TERM_SLICE && part < 3; part++)
        if (index->items.items[part]->kind != TERM_NOTHING) return false;
    return index->kind == TERM_SLICE;
}

static ExpressionTerm *take(ExpressionGraph *graph, ExpressionTerm *tensor, int axis, const ExpressionTerm *index,
                            bool keeps_labels) {
    TermAxis along = tensor->axes[axis];
    if (is_whole_axis(index)) return tensor;
    if (!size_is_known(along.size)) TERM_FAIL(graph, index, "an index needs the operands' shapes to be given");
    Selection selection = index->kind == TERM_SLICE ? select_range(graph, index, (int64_t)along.size)
                          : is_listed(index) || index->kind == TERM_TENSOR
                              ? select_listed(graph, index, along)
                              : (Selection){1, term_position(graph, index, along), 1};
    ExpressionTerm *taken = term_of_node(graph, node_slice(graph, tensor->node, axis, selection), tensor->axes);
    taken->axes[axis] = (TermAxis){selection.count,
                                   along.labels && keeps_labels ? select_labels(graph, along.labels, selection) : NULL};
    return taken;
}

/* Two lists pick pairs: the diagonal of what they would pick apart. */
static ExpressionTerm *take_pairs(ExpressionGraph *graph, ExpressionTerm *matrix, ExpressionTerm *const *lists) {
    matrix = take(graph, take(graph, matrix, 0, lists[0], false), 1, lists[1], false);
    const Shape *shape = &matrix->node->shape;
    if (shape->sizes[0] == 1 || shape->sizes[1] == 1)
        return term_view(graph, term_of_node(graph, node_dense(graph, matrix->node), NULL), 1,
                         (int8_t[]){shape->sizes[0] == 1});
    if (shape->sizes[0] != shape->sizes[1])
        GRAPH_FAIL(graph,
                   "two lists of indices pick pairs, but these have the lengths %" PRIu64 " and %" PRIu64
                   "; A[rows][:, columns] picks a block",
                   shape->sizes[0], shape->sizes[1]);
    return term_of_node(graph, node_diagonal_of(graph, matrix->node), NULL);
}

ExpressionTerm *term_index(ExpressionGraph *graph, ExpressionTerm *tensor, ExpressionTerm *const *indices,
                           uint32_t count) {
    int64_t taken_axes = 0, new_axes = 0, lists = 0, ellipses = 0;
    for (uint32_t at = 0; at < count; at++) {
        new_axes += indices[at]->kind == TERM_NOTHING;
        ellipses += indices[at]->kind == TERM_ELLIPSIS;
        taken_axes += indices[at]->kind != TERM_NOTHING && indices[at]->kind != TERM_ELLIPSIS;
        lists += is_listed(indices[at]);
    }
    int order = term_order(tensor);
    if (taken_axes > order)
        GRAPH_FAIL(graph, "too many indices: %" PRId64 " for %s", taken_axes, term_shape_text(graph, tensor));
    if (ellipses > 1) GRAPH_FAIL(graph, "an index may have one '...'");
    if (order + new_axes > MAX_ORDER) GRAPH_FAIL(graph, "a tensor has at most %d axes", MAX_ORDER);
    if (lists == 2 && count == 2 && order == 2) return take_pairs(graph, tensor, indices);
    if (lists > 1)
        GRAPH_FAIL(graph, "only a matrix takes two lists of indices at once; T[rows][:, columns] picks a block");

    int8_t from[MAX_ORDER];
    int axis = 0, kept = 0, list_place = 0, picking_runs = 0;
    for (uint32_t at = 0, was_picking = 0; at < count; at++) {
        const ExpressionTerm *index = indices[at];
        bool picks = index->kind != TERM_NOTHING && index->kind != TERM_ELLIPSIS && index->kind != TERM_SLICE;
        picking_runs += picks && !was_picking;
        was_picking = picks;
        if (index->kind == TERM_NOTHING) {
            from[kept++] = NEW_AXIS;
        } else if (index->kind == TERM_ELLIPSIS) {
            for (int64_t skipped = order - taken_axes; skipped--;) from[kept++] = (int8_t)axis++;
        } else {
            bool stays = !picks || is_listed(index);
            tensor = take(graph, tensor, axis, index, stays);
            if (is_listed(index)) list_place = kept;
            if (stays) from[kept++] = (int8_t)axis;
            axis++;
        }
    }
    while (axis < order) from[kept++] = (int8_t)axis++;
    /* numpy puts a list's axis first if a slice parts it from a whole number. */
    for (; picking_runs > 1 && list_place > 0; list_place--) {
        int8_t before = from[list_place - 1];
        from[list_place - 1] = from[list_place];
        from[list_place] = before;
    }
    return term_view(graph, tensor, kept, from);
}

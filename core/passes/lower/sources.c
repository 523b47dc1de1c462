/* The sources of rows.h, but for products. */
#include "core/passes/lower/rows.h"

/* A place in a row. */
typedef struct EntryCursor {
    Compressed matrix;
    Variable *at;
    Value *last;
} EntryCursor;

static EntryCursor cursor_at(Emitter *out, Compressed matrix, Value *row) {
    if (!matrix.positions) return (EntryCursor){0};
    Variable *at = declare(out, row_start(out, matrix, row));
    return (EntryCursor){matrix, at, row_end(out, matrix, row)};
}

static Value *has_more(Emitter *out, EntryCursor cursor) { return is_below(out, cursor.at->value, cursor.last); }

/* Past the row's end, a number above every column. */
static Value *next_column(Emitter *out, EntryCursor cursor) {
    Variable *column = declare(out, number(out, -1));
    begin_if(out, has_more(out, cursor));
    column->value = load(out, cursor.matrix.coordinates, cursor.at->value);
    end(out);
    return column->value;
}

/* Columns must be asked for in ascending order. */
static Value *has_column(Emitter *out, EntryCursor cursor, Value *column) {
    begin_while(out);
    begin_while_body(out, is_below(out, next_column(out, cursor), column));
    cursor.at->value = plus_one(out, cursor.at->value);
    end(out);
    return is_equal(out, next_column(out, cursor), column);
}

static Value *mask_allows(Emitter *out, const RowSource *source, EntryCursor mask, Value *column) {
    Value *is_present = has_column(out, mask, column);
    return source->complements_mask ? negated(out, is_present) : is_present;
}

static RowEstimate estimate_matrix(Emitter *out, const RowSource *source, Value *row) {
    Value *length = row_length(out, source->left, row);
    return (RowEstimate){length, length};
}

static RowEntry begin_matrix(Emitter *out, const RowSource *source, Value *row) {
    EntryCursor mask = cursor_at(out, source->mask, row);
    Value *at = begin_row(out, source->left, row), *column = load(out, source->left.coordinates, at);
    if (mask.at) begin_if(out, mask_allows(out, source, mask, column));
    return (RowEntry){row, column, load(out, source->left.values, at)};
}

RowSource source_of_matrix(Emitter *out, const Operation *op, Compressed matrix) {
    RowSource source = source_for(out, op, matrix.values->type->element, matrix.row_count, matrix.column_count);
    source.longest = least(out, matrix.column_count, length_of(out, matrix.values));
    source.left = matrix;
    source.estimate = estimate_matrix;
    source.begin = begin_matrix;
    return source;
}

/* Opens a scope if the slice's row is one of the matrix, and returns that. */
static Value *begin_if_sliced(Emitter *out, const RowSource *source, Value *row) {
    const Type *wide = type_integer(out->context, 128);
    Value *place;
    if (source->dense) {
        place = resized(out, load(out, source->dense, row), wide);
    } else {
        Value *step = typed_number(out, wide, attribute_int64(operation_attribute(source->op, "step")));
        place = plus(out, typed_number(out, wide, attribute_int64(operation_attribute(source->op, "start"))),
                     times(out, resized(out, row, wide), step));
    }
    begin_if(out, is_below(out, place, resized(out, source->left.row_count, wide)));
    return resized(out, place, index_type(out));
}

static RowEstimate estimate_slice(Emitter *out, const RowSource *source, Value *row) {
    Variable *length = declare(out, number(out, 0));
    Value *taken = begin_if_sliced(out, source, row);
    length->value = row_length(out, source->left, taken);
    end(out);
    return (RowEstimate){length->value, length->value};
}

static RowEntry begin_slice(Emitter *out, const RowSource *source, Value *row) {
    RowEntry entry = begin_matrix(out, source, begin_if_sliced(out, source, row));
    entry.row = row;
    return entry;
}

RowSource source_of_slice(Emitter *out, const Operation *op, Compressed matrix) {
    Value *count = number(out, result_type(op, 0)->shape[graphblas_axis(op)]);
    RowSource source = source_for(out, op, matrix.values->type->element, count, matrix.column_count);
    source.left = matrix;
    source.dense = op->operand_count == 2 ? parts_of(out, operand_of(op, 1)).items[1] : NULL;
    source.estimate = estimate_slice;
    source.begin = begin_slice;
    return source;
}

static bool intersects(const Operation *op) {
    return op->code == GRAPHBLAS_INTERSECT || op->code == GRAPHBLAS_INTERSECT_GENERIC;
}

static RowEstimate estimate_merge(Emitter *out, const RowSource *source, Value *row) {
    Value *left = row_length(out, source->left, row), *right = row_length(out, source->right, row);
    Value *sum = plus(out, left, right);
    return (RowEstimate){intersects(source->op) ? least(out, left, right) : sum, sum};
}

static RowEntry begin_merge(Emitter *out, const RowSource *source, Value *row) {
    const Operation *op = source->op;
    bool updates = op->result_count == 0, overwrites = updates && !op->region_count && !property_of(op, 0);
    bool combines = !overwrites && op->code != GRAPHBLAS_ALGORITHM;
    Value *(*joined)(Emitter *, Value *, Value *) = intersects(op) ? both : either;
    EntryCursor left = cursor_at(out, source->left, row), right = cursor_at(out, source->right, row);
    EntryCursor mask = cursor_at(out, source->mask, row);
    begin_while(out);
    begin_while_body(out, joined(out, has_more(out, left), has_more(out, right)));
    Value *left_at = left.at->value, *left_column = next_column(out, left);
    Value *right_at = right.at->value, *right_column = next_column(out, right);
    RowEntry entry = {row, least(out, left_column, right_column)};
    Value *has_left = is_equal(out, left_column, entry.column), *has_right = is_equal(out, right_column, entry.column);
    left.at->value = plus_one_if(out, left_at, has_left);
    right.at->value = plus_one_if(out, right_at, has_right);

    Value *is_inside = mask.at ? mask_allows(out, source, mask, entry.column) : truth(out, true);
    Value *stays_outside = truth(out, updates && !graphblas_flag(op, "replace"));
    has_left = both(out, has_left, choose(out, is_inside, truth(out, !overwrites), stays_outside));
    has_right = both(out, has_right, is_inside);
    begin_if(out, joined(out, has_left, has_right));
    Variable *value = declare(out, typed_number(out, source->element, 0));
    uint32_t depth = open_scopes(out);
    if (combines) {
        if (!intersects(op)) begin_if(out, both(out, has_left, has_right));
        ValueList arguments =
            kept_values(out, VALUES(load(out, left.matrix.values, left_at), load(out, right.matrix.values, right_at)));
        append_values(out->context, &arguments, entry_place(out, source, entry));
        value->value = apply_role(out, op, updates ? YIELD_ACCUMULATE : YIELD_MULT, arguments);
        if (!intersects(op)) begin_else(out);
    }
    if (!intersects(op)) {
        begin_if(out, has_left);
        value->value = load(out, left.matrix.values, left_at);
        begin_else(out);
        value->value = load(out, right.matrix.values, right_at);
    }
    end_to(out, depth);
    entry.value = value->value;
    return entry;
}

RowSource source_of_merge(Emitter *out, const Operation *op, Compressed left, Compressed right) {
    const Type *type = intersects(op) ? result_type(op, 0) : left.values->type;
    RowSource source = source_for(out, op, type->element, left.row_count, left.column_count);
    source.left = left;
    source.right = right;
    source.estimate = estimate_merge;
    source.begin = begin_merge;
    return source;
}

static RowEstimate estimate_full(UNUSED Emitter *out, const RowSource *source, UNUSED Value *row) {
    return (RowEstimate){source->column_count, source->column_count};
}

static RowEntry begin_full(Emitter *out, const RowSource *source, Value *row) {
    EntryCursor mask = cursor_at(out, source->mask, row);
    Value *column = begin_for(out, number(out, 0), source->column_count), *value = source->dense;
    if (mask.at) begin_if(out, mask_allows(out, source, mask, column));
    if (value->type->kind == TYPE_MEMREF)
        value = load(out, value, plus(out, times(out, row, source->column_count), column));
    if (source->skips_zeros)
        begin_if(out, negated(out, are_same_number(out, value, typed_number(out, value->type, 0))));
    return (RowEntry){row, column, value};
}

RowSource source_of_dense(Emitter *out, const Operation *op, Value *dense, ValueList extents) {
    RowSource source = source_for(out, op, type_lane(dense->type),
                                  extents.count == 2 ? extents.items[0] : number(out, 1), list_last(&extents));
    source.is_vector = extents.count == 1;
    source.dense = dense;
    source.estimate = estimate_full;
    source.begin = begin_full;
    return source;
}

RowSource source_of_complement(Emitter *out, const Operation *op, Compressed matrix, Value *value) {
    RowSource source = source_of_dense(out, op, value, VALUES(matrix.row_count, matrix.column_count));
    source.mask = matrix;
    source.complements_mask = true;
    return source;
}

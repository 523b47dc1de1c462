/* A row of a product, by Gustavson's method: terms are added into an array with a sum for each column, by ascending k.
 * A bitmap lists the columns that were met, and so gives them in order with no sorting. */
#include "core/dialects/math/math.h"
#include "core/passes/lower/rows.h"

enum { WORD_SHIFT = 6, WORD_BITS = 1 << WORD_SHIFT };

static RowEstimate estimate_product(Emitter *out, const RowSource *source, Value *row) {
    Variable *terms = declare(out, number(out, 0));
    Value *middle = load(out, source->left.coordinates, begin_row(out, source->left, row));
    terms->value = plus(out, terms->value, row_length(out, source->right, middle));
    end(out);
    bool is_within_mask = source->mask.positions && !source->complements_mask;
    Value *places = is_within_mask ? row_length(out, source->mask, row) : source->column_count;
    return (RowEstimate){least(out, terms->value, places), terms->value};
}

/* Opens scopes in which each term that the mask allows is at hand. */
static RowEntry begin_terms(Emitter *out, const RowSource *source, Value *row) {
    Value *outer = begin_row(out, source->left, row);
    Value *middle = load(out, source->left.coordinates, outer), *factor = load(out, source->left.values, outer);
    Value *inner = begin_row(out, source->right, middle), *column = load(out, source->right.coordinates, inner);
    if (source->is_masked) {
        Value *is_present = load(out, source->is_masked, column);
        begin_if(out, source->complements_mask ? negated(out, is_present) : is_present);
    }
    ValueList arguments = VALUES(factor, load(out, source->right.values, inner), row, column, middle);
    return (RowEntry){row, column, product_term(out, &source->sum, arguments)};
}

static Value *finish_entry(Emitter *out, const RowSource *source, Value *total) {
    Value *value = finish_total(out, &source->sum, total);
    if (!graphblas_body(source->op, YIELD_TRANSFORM_OUT)) return value;
    return apply_role(out, source->op, YIELD_TRANSFORM_OUT, VALUES(value));
}

static void mark_mask(Emitter *out, const RowSource *source, Value *row, bool is_present) {
    if (!source->is_masked) return;
    Value *column = load(out, source->mask.coordinates, begin_row(out, source->mask, row));
    store(out, truth(out, is_present), source->is_masked, column);
    end(out);
}

static void mark_column(Emitter *out, const RowSource *source, Value *column) {
    Value *bit = column;
    for (size_t level = 0; level < BITMAP_LEVELS; level++) {
        Value *word = shifted_right(out, bit, number(out, WORD_SHIFT));
        Value *flag = shifted_left(out, number(out, 1), both(out, bit, number(out, WORD_BITS - 1)));
        store(out, either(out, load(out, source->bitmap[level], word), flag), source->bitmap[level], word);
        bit = word;
    }
}

/* Clears a word of the bitmap, and opens a loop over the numbers of the bits that it had. */
static Value *begin_bits(Emitter *out, Value *level, Value *word) {
    Value *zero = number(out, 0);
    Variable *bits = declare(out, load(out, level, word));
    store(out, zero, level, word);
    Value *first = shifted_left(out, word, number(out, WORD_SHIFT));
    begin_while(out);
    begin_while_body(out, is_unequal(out, bits->value, zero));
    Value *bit = plus(out, first, unary(out, MATH_CTTZ, index_type(out), bits->value));
    bits->value = both(out, bits->value, minus(out, bits->value, number(out, 1)));
    return bit;
}

static RowEntry begin_product(Emitter *out, const RowSource *source, Value *row) {
    begin_if(out, is_unequal(out, row_length(out, source->left, row), number(out, 0)));
    uint32_t depth = open_scopes(out);
    mark_mask(out, source, row, true);
    RowEntry term = begin_terms(out, source, row);
    store(out, add_term(out, &source->sum, load(out, source->sums, term.column), term.value), source->sums,
          term.column);
    mark_column(out, source, term.column);
    end_to(out, depth);
    mark_mask(out, source, row, false);

    Value *column = begin_for(out, number(out, 0), source->top_words);
    for (size_t level = BITMAP_LEVELS; level-- > 0;) column = begin_bits(out, source->bitmap[level], column);
    Value *total = load(out, source->sums, column);
    store(out, source->sum.identity, source->sums, column);
    return (RowEntry){row, column, finish_entry(out, source, total)};
}

/* With one column, the sum needs no memory. */
static RowEntry begin_dot(Emitter *out, const RowSource *source, Value *row) {
    if (source->mask.positions)
        begin_if(out, (source->complements_mask ? is_equal : is_unequal)(out, row_length(out, source->mask, row),
                                                                         number(out, 0)));
    uint32_t depth = open_scopes(out);
    Variable *total = declare(out, source->sum.identity), *has_term = declare(out, truth(out, false));
    RowEntry term = begin_terms(out, source, row);
    total->value = add_term(out, &source->sum, total->value, term.value);
    has_term->value = truth(out, true);
    end_to(out, depth);
    begin_if(out, has_term->value);
    return (RowEntry){row, number(out, 0), finish_entry(out, source, total->value)};
}

static RowEstimate estimate_dot(Emitter *out, const RowSource *source, Value *row) {
    return (RowEstimate){number(out, 1), row_length(out, source->left, row)};
}

RowSource source_of_product(Emitter *out, const Operation *multiply, Compressed left, Compressed right, Compressed mask,
                            bool has_one_column) {
    require(out, is_equal(out, left.column_count, right.row_count), FAILURE_SHAPE,
            "cannot multiply these shapes: the inner dimensions do not match");
    if (mask.positions)
        require_equal_extents(out, VALUES(left.row_count, right.column_count),
                              VALUES(mask.row_count, mask.column_count),
                              "the shapes of the product and its mask do not match");
    RowSource source = source_for(out, multiply, left.values->type->element, left.row_count, right.column_count);
    source.left = left;
    source.right = right;
    source.mask = mask;
    source.complements_mask = graphblas_flag(multiply, "mask_complement");
    source.sum = summation_of(out, multiply, YIELD_ADD, source.element);
    source.estimate = has_one_column ? estimate_dot : estimate_product;
    source.begin = has_one_column ? begin_dot : begin_product;
    if (has_one_column) return source;

    Value *length = source.column_count;
    source.sums = allocate_workspace(out, source.sum.total, source.blocks, length, source.sum.identity);
    if (mask.positions)
        source.is_masked =
            allocate_workspace(out, type_boolean(out->context), source.blocks, length, truth(out, false));
    for (size_t level = 0; level < BITMAP_LEVELS; level++) {
        length = plus_one(out, shifted_right(out, length, number(out, WORD_SHIFT)));
        source.bitmap[level] = allocate_workspace(out, index_type(out), source.blocks, length, number(out, 0));
    }
    source.top_words = length;
    return source;
}

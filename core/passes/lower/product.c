/* A row of a product, by Gustavson's method: terms are added into an array with a sum for each column, by ascending k.
 * A bitmap lists the columns that were met, and so gives them in order with no sorting. */
#include "core/dialects/math/math.h"
#include "core/dialects/memref/memref.h"
#include "core/passes/lower/rows.h"

enum { WORD_SHIFT = 6, WORD_BITS = 1 << WORD_SHIFT, ROWS_AHEAD = 16 };

static RowEstimate estimate_product(Emitter *out, const RowSource *source, Value *row) {
    Variable *terms = declare(out, number(out, 0));
    Value *middle = load(out, source->left.coordinates, begin_row(out, source->left, row));
    terms->value = plus(out, terms->value, row_length(out, source->right, middle));
    end(out);
    bool is_within_mask = source->mask.positions && !source->complements_mask;
    Value *places = is_within_mask ? row_length(out, source->mask, row) : source->column_count;
    return (RowEstimate){least(out, terms->value, places), terms->value};
}

static Value *later_middle(Emitter *out, const RowSource *source, Value *outer, int64_t distance) {
    Value *last = minus(out, length_of(out, source->left.coordinates), number(out, 1));
    return load(out, source->left.coordinates, least(out, plus(out, outer, number(out, distance)), last));
}

/* Both ends of the right operand's row that a later entry of the left will need, and the position of one later still.
 */
static void fetch_ahead(Emitter *out, const RowSource *source, Value *outer) {
    build_prefetch(&out->builder, source->right.positions, later_middle(out, source, outer, 2 * ROWS_AHEAD));
    Value *middle = later_middle(out, source, outer, ROWS_AHEAD);
    Value *ends[] = {row_start(out, source->right, middle), row_end(out, source->right, middle)};
    for (size_t index = 0; index < COUNT_OF(ends); index++) {
        build_prefetch(&out->builder, source->right.coordinates, ends[index]);
        build_prefetch(&out->builder, source->right.values, ends[index]);
    }
}

/* Marking columns. */

static Value *word_of(Emitter *out, Value *bit) { return shifted_right(out, bit, number(out, WORD_SHIFT)); }

static Value *flag_of(Emitter *out, Value *bit) {
    return shifted_left(out, number(out, 1), both(out, bit, number(out, WORD_BITS - 1)));
}

/* Neighbouring words share those above them, and each write there would wait for the last. So the upper levels hear
 * only of a word's first bits. */
static void mark_word(Emitter *out, const RowSource *source, Value *word, Value *flags) {
    for (size_t level = 0; level < BITMAP_LEVELS; level++) {
        Value *old = load(out, source->bitmap[level], word);
        store(out, either(out, old, flags), source->bitmap[level], word);
        if (level == 0) begin_if(out, is_equal(out, old, number(out, 0)));
        if (level + 1 == BITMAP_LEVELS) break;
        flags = flag_of(out, word);
        word = word_of(out, word);
    }
    end(out);
}

static void mark_column(Emitter *out, const RowSource *source, Value *column) {
    mark_word(out, source, word_of(out, column), flag_of(out, column));
}

/* Opens loops over the matrix's entries. The value is whether the entry's column is its row's first in its word. */
static RowEntry begin_word_starts(Emitter *out, Compressed matrix, Value *row_count) {
    Value *row = begin_for(out, number(out, 0), row_count);
    Variable *previous = declare(out, number(out, -1));
    Value *column = load(out, matrix.coordinates, begin_row(out, matrix, row)), *word = word_of(out, column);
    Value *is_first = is_unequal(out, word, previous->value);
    previous->value = word;
    return (RowEntry){row, column, is_first};
}

/* The right operand's structure, a word at a time: a row's words, and their bits. There are none if that would not
 * save a third of the marking, or if the left operand is too small to repay the pass. */
static ValueList write_words(Emitter *out, Value *const *arguments) {
    Compressed matrix = {arguments[0], NULL, arguments[1], arguments[2]};
    Value *zero = number(out, 0), *entries = length_of(out, matrix.coordinates);
    Value *row_count = choose(out, is_below(out, arguments[3], matrix.row_count), zero, matrix.row_count);
    Variable *count = declare(out, zero), *bits = declare(out, zero);
    RowEntry entry = begin_word_starts(out, matrix, row_count);
    count->value = plus_one_if(out, count->value, entry.value);
    end_to(out, 0);
    Value *pays = is_below(out, times(out, count->value, number(out, 3)), times(out, entries, number(out, 2)));
    row_count = choose(out, pays, row_count, zero);
    Value *length = choose(out, pays, count->value, zero);
    Value *positions = allocate(out, index_type(out), plus_one(out, row_count));
    Value *words = allocate(out, index_type(out), length), *flags = allocate(out, index_type(out), length);
    store(out, zero, positions, zero);

    count->value = zero;
    entry = begin_word_starts(out, matrix, row_count);
    count->value = plus_one_if(out, count->value, entry.value);
    bits->value = either(out, choose(out, entry.value, zero, bits->value), flag_of(out, entry.column));
    Value *at = minus(out, count->value, number(out, 1));
    store(out, word_of(out, entry.column), words, at);
    store(out, bits->value, flags, at);
    end(out);
    store(out, count->value, positions, plus_one(out, entry.row));
    end(out);
    return kept_values(out, VALUES(positions, words, flags));
}

static Value *has_words(Emitter *out, const RowSource *source) {
    return is_unequal(out, length_of(out, source->words.values), number(out, 0));
}

static void mark_row(Emitter *out, const RowSource *source, Value *middle) {
    begin_if(out, has_words(out, source));
    Value *at = begin_row(out, source->words, middle);
    mark_word(out, source, load(out, source->words.coordinates, at), load(out, source->words.values, at));
    end(out);
    end(out);
}

/* Terms. */

/* In a mesh, columns come in runs and a row starts just after the one before it. What it needs is then in the cache
 * already, and fetching ahead only costs time. The row has entries. */
static Value *is_worth_fetching(Emitter *out, const RowSource *source, Value *row) {
    if (!source->words.positions) return truth(out, true);
    Value *previous = minus(out, most(out, row, number(out, 1)), number(out, 1));
    Value *before = load(out, source->left.coordinates, row_start(out, source->left, previous));
    Value *step = minus(out, load(out, source->left.coordinates, row_start(out, source->left, row)), before);
    return either(out, negated(out, has_words(out, source)), is_below(out, number(out, ROWS_AHEAD), step));
}

/* Opens scopes in which each term that the mask allows is at hand, and marks its column. */
static RowEntry begin_terms(Emitter *out, const RowSource *source, Value *row) {
    Value *fetches = source->sums ? is_worth_fetching(out, source, row) : NULL;
    Value *outer = begin_row(out, source->left, row);
    Value *middle = load(out, source->left.coordinates, outer), *factor = load(out, source->left.values, outer);
    if (fetches) {
        begin_if(out, fetches);
        fetch_ahead(out, source, outer);
        end(out);
    }
    if (source->words.positions) mark_row(out, source, middle);
    Value *inner = begin_row(out, source->right, middle), *column = load(out, source->right.coordinates, inner);
    if (source->words.positions) {
        /* A loop of its own would be one more whose end the processor mispredicts. */
        begin_if(out, negated(out, has_words(out, source)));
        mark_column(out, source, column);
        end(out);
    }
    if (source->is_masked) {
        Value *is_present = load(out, source->is_masked, column);
        begin_if(out, source->complements_mask ? negated(out, is_present) : is_present);
        mark_column(out, source, column);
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
    if (!mask.positions) {
        Operation *call =
            call_helper(out, "words", NULL, write_words,
                        VALUES(right.row_count, right.positions, right.coordinates, length_of(out, left.values)));
        source.words =
            temporary_matrix(out, (Compressed){NULL, NULL, result_of(call, 0), result_of(call, 1), result_of(call, 2)});
    }
    for (size_t level = 0; level < BITMAP_LEVELS; level++) {
        length = plus_one(out, shifted_right(out, length, number(out, WORD_SHIFT)));
        source.bitmap[level] = allocate_workspace(out, index_type(out), source.blocks, length, number(out, 0));
    }
    source.top_words = length;
    return source;
}

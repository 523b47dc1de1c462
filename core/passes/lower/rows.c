#include "core/passes/lower/rows.h"

static Value *block_count(Emitter *out, Value *row_count, bool in_order) {
    if (in_order || out->module->threads == 1 || row_count == number(out, 1)) return number(out, 1);
    Value *threads = number(out, out->module->threads);
    if (out->module->threads == 0) {
        Operation *call = call_library(out, "omp_get_max_threads", NO_VALUES, TYPES(type_integer(out->context, 32)));
        threads = resized(out, result_of(call, 0), index_type(out));
    }
    return least(out, least(out, threads, number(out, MAX_LOWERED_THREADS)), most(out, row_count, number(out, 1)));
}

RowSource source_for(Emitter *out, const Operation *op, const Type *element, Value *row_count, Value *column_count) {
    bool in_order = op->code != GRAPHBLAS_FUSED && regions_must_run_in_order(op);
    return (RowSource){op,      element, row_count, column_count, column_count, block_count(out, row_count, in_order),
                       in_order};
}

ValueList entry_place(Emitter *out, const RowSource *source, RowEntry entry) {
    return kept_values(out, VALUES(source->by_columns || source->is_vector ? entry.column : entry.row,
                                   source->by_columns ? entry.row : entry.column));
}

/* Returns the room that the arrays need. */
static Value *deal_rows(Emitter *out, const RowNest *loop, Value *limit) {
    const RowSource *source = loop->source;
    Variable *room = declare(out, loop->used->value), *row = loop->next_row;
    Value *block = begin_for(out, number(out, 0), source->blocks);
    store(out, row->value, loop->first_rows, block);
    store(out, room->value, loop->starts, block);
    Variable *work = declare(out, number(out, 0));
    begin_while(out);
    begin_while_body(out, both(out, is_below(out, row->value, source->row_count),
                               is_below(out, work->value, number(out, out->module->block_work))));
    /* A lone block needs no balance, so where each row gives one entry at most, nothing need be counted. */
    bool is_plain = source->blocks == number(out, 1) && (limit == number(out, 0) || limit == number(out, 1));
    RowEstimate estimate = is_plain ? (RowEstimate){limit, number(out, 0)} : source->estimate(out, source, row->value);
    room->value = plus(out, room->value, limit ? least(out, estimate.entries, limit) : estimate.entries);
    require_allocatable(out, room->value);
    work->value = plus_one(out, plus(out, work->value, estimate.work));
    row->value = plus_one(out, row->value);
    end(out);
    end(out);
    store(out, row->value, loop->first_rows, source->blocks);
    return room->value;
}

static void resize_arrays(Emitter *out, const RowNest *loop, Value *length) {
    loop->coordinates->value = reallocate(out, loop->coordinates->value, length);
    loop->values->value = reallocate(out, loop->values->value, length);
}

RowNest begin_rows(Emitter *out, const RowSource *source, const Type *element, Value *limit) {
    Value *zero = number(out, 0);
    RowNest loop = {source, .outer_depth = open_scopes(out)};
    loop.positions = allocate(out, index_type(out), plus_one(out, source->row_count));
    store(out, zero, loop.positions, zero);
    loop.first_rows = temporary(out, allocate(out, index_type(out), plus_one(out, source->blocks)));
    loop.starts = temporary(out, allocate(out, index_type(out), source->blocks));
    loop.coordinates = declare(out, allocate(out, index_type(out), zero));
    loop.values = declare(out, allocate(out, element, zero));
    loop.used = declare(out, zero);
    loop.next_row = declare(out, zero);

    begin_while(out);
    begin_while_body(out, is_below(out, loop.next_row->value, source->row_count));
    Value *room = deal_rows(out, &loop, limit), *length = length_of(out, loop.values->value);
    begin_if(out, is_below(out, length, room));
    resize_arrays(out, &loop, most(out, room, plus(out, length, length)));
    end(out);

    out->block = (source->in_order ? begin_for : begin_parallel)(out, zero, source->blocks);
    loop.at = declare(out, load(out, loop.starts, out->block));
    Value *first = load(out, loop.first_rows, out->block);
    loop.row = begin_for(out, first, load(out, loop.first_rows, plus_one(out, out->block)));
    loop.row_depth = open_scopes(out);
    return loop;
}

void append_entry(Emitter *out, const RowNest *loop, Value *column, Value *value) {
    store(out, column, loop->coordinates->value, loop->at->value);
    store(out, value, loop->values->value, loop->at->value);
    loop->at->value = plus_one(out, loop->at->value);
}

static void close_gaps(Emitter *out, const RowNest *loop) {
    Value *block = begin_for(out, number(out, 0), loop->source->blocks), *start = load(out, loop->starts, block);
    Value *first = load(out, loop->first_rows, block), *last = load(out, loop->first_rows, plus_one(out, block));
    begin_if(out, is_below(out, first, last));
    Value *gap = minus(out, start, loop->used->value), *stop = load(out, loop->positions, last);
    loop->used->value = minus(out, stop, gap);
    begin_if(out, is_unequal(out, gap, number(out, 0)));
    Value *from = begin_for(out, start, stop), *to = minus(out, from, gap);
    store(out, load(out, loop->coordinates->value, from), loop->coordinates->value, to);
    store(out, load(out, loop->values->value, from), loop->values->value, to);
    end(out);
    Value *slot = plus_one(out, begin_for(out, first, last));
    store(out, minus(out, load(out, loop->positions, slot), gap), loop->positions, slot);
    end_to(out, loop->outer_depth + 1);
}

static void end_blocks(Emitter *out, const RowNest *loop) {
    end_entries(out, loop);
    store(out, loop->at->value, loop->positions, plus_one(out, loop->row));
    end_to(out, loop->outer_depth + 1);
    if (loop->source->blocks == number(out, 1))
        loop->used->value = load(out, loop->positions, loop->next_row->value);
    else
        close_gaps(out, loop);
}

static Compressed appended(const RowNest *loop) {
    return (Compressed){loop->source->row_count, loop->source->column_count, loop->positions, loop->coordinates->value,
                        loop->values->value};
}

Compressed end_rows_as_matrix(Emitter *out, RowNest *loop) {
    end_blocks(out, loop);
    end(out);
    resize_arrays(out, loop, loop->used->value);
    return appended(loop);
}

Compressed end_rows_as_vector(Emitter *out, RowNest *loop) {
    Compressed column = end_rows_as_matrix(out, loop);
    deallocate(out, column.positions);
    return vector_from_arrays(out, column.row_count, column.coordinates, column.values);
}

RowEntry begin_folding(Emitter *out, RowNest *loop) {
    end_blocks(out, loop);
    Value *row = begin_for(out, load(out, loop->first_rows, number(out, 0)), loop->next_row->value);
    Value *at = begin_row(out, appended(loop), row);
    return (RowEntry){row, load(out, loop->coordinates->value, at), load(out, loop->values->value, at)};
}

void end_folding(Emitter *out, RowNest *loop) {
    end_to(out, loop->outer_depth + 1);
    loop->used->value = number(out, 0);
    store(out, loop->used->value, loop->positions, loop->next_row->value);
    end(out);
    temporary_matrix(out, appended(loop));
}

Compressed matrix_from_source(Emitter *out, const RowSource *source) {
    RowNest loop = begin_rows(out, source, source->element, NULL);
    RowEntry entry = source->begin(out, source, loop.row);
    append_entry(out, &loop, entry.column, entry.value);
    return end_rows_as_matrix(out, &loop);
}

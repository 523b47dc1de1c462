/* graphblas.algorithm, by the textbook methods. Only PageRank's result depends on the order of the work, and there the
 * order is that of core/sparse/graph/pagerank.c. */
#include <math.h>

#include "core/dialects/graphblas/arrays.h"
#include "core/dialects/math/math.h"
#include "core/passes/lower/operations.h"

enum { RANK_BLOCK = 2048, RANK_LANES = 4 };

static const Type *real_type(Emitter *out) { return type_float(out->context, FLOAT_F64); }
static const Type *whole_type(Emitter *out) { return type_integer(out->context, 64); }
static Value *real(Emitter *out, double value) {
    return constant(out, attribute_float(out->context, real_type(out), value));
}
static Value *magnitude(Emitter *out, Value *value) { return unary(out, MATH_ABSF, value->type, value); }
static Value *real_sum(Emitter *out, Value *left, Value *right) {
    return build_binary(&out->builder, ARITH_ADDF, left, right);
}
static Value *real_difference(Emitter *out, Value *left, Value *right) {
    return build_binary(&out->builder, ARITH_SUBF, left, right);
}
static Value *real_product(Emitter *out, Value *left, Value *right) {
    return build_binary(&out->builder, ARITH_MULF, left, right);
}
static Value *real_ratio(Emitter *out, Value *left, Value *right) {
    return build_binary(&out->builder, ARITH_DIVF, left, right);
}
static Value *as_real(Emitter *out, Value *count) { return cast_value(out, count, real_type(out)); }

static Value *filled_array(Emitter *out, Value *length, Value *value) {
    Value *array = allocate(out, value->type, length);
    fill(out, array, value);
    return array;
}

/* Temporary, with no zeros, and with weights in f64. With no weights, each is 1 and there are no loops. */
static Compressed edges_of(Emitter *out, const Operation *op, bool has_weights) {
    Compressed matrix = open_sparse(out, operand_of(op, 0), false);
    require(out, is_equal(out, matrix.row_count, matrix.column_count), FAILURE_SHAPE, "a graph is a square matrix");
    RowSource source = source_of_matrix(out, op, matrix);
    if (has_weights && source.element->kind == TYPE_COMPLEX) refuse_to_lower(out, op, "weights cannot be complex");
    RowNest loop = begin_rows(out, &source, real_type(out), NULL);
    RowEntry edge = source.begin(out, &source, loop.row);
    begin_if(out, negated(out, are_same_number(out, edge.value, typed_number(out, source.element, 0))));
    if (has_weights)
        require(out, are_same_number(out, edge.value, edge.value), FAILURE_VALUE, "an edge's weight is NaN");
    else
        begin_if(out, is_unequal(out, edge.row, edge.column));
    append_entry(out, &loop, edge.column, has_weights ? as_real(out, edge.value) : real(out, 1));
    return temporary_matrix(out, end_rows_as_matrix(out, &loop));
}

typedef struct WeightRange {
    Value *least, *greatest;
} WeightRange;

static WeightRange weight_range(Emitter *out, Compressed graph) {
    Variable *low = declare(out, real(out, INFINITY)), *high = declare(out, real(out, -INFINITY));
    Value *weight = load(out, graph.values, begin_for(out, number(out, 0), length_of(out, graph.values)));
    low->value = choose(out, is_smaller_number(out, weight, low->value), weight, low->value);
    high->value = choose(out, is_smaller_number(out, high->value, weight), weight, high->value);
    end(out);
    return (WeightRange){low->value, high->value};
}

static Value *source_vertex(Emitter *out, const Operation *op, Compressed graph) {
    Value *vertex = resized(out, operand_of(op, 1), index_type(out));
    require(out, is_below(out, vertex, graph.row_count), FAILURE_INDEX, "there is no such vertex");
    return vertex;
}

/* Paths. */

static Value *search_levels(Emitter *out, const Operation *op) {
    Compressed graph = edges_of(out, op, false);
    Value *start = source_vertex(out, op, graph), *unseen = typed_number(out, whole_type(out), -1);
    Value *levels = filled_array(out, graph.row_count, unseen);
    Value *queue = temporary(out, allocate(out, index_type(out), graph.row_count));
    store(out, typed_number(out, whole_type(out), 0), levels, start);
    store(out, start, queue, number(out, 0));
    Variable *next = declare(out, number(out, 0)), *queued = declare(out, number(out, 1));
    uint32_t depth = open_scopes(out);
    begin_while(out);
    begin_while_body(out, is_below(out, next->value, queued->value));
    Value *vertex = load(out, queue, next->value), *level = minus(out, load(out, levels, vertex), unseen);
    next->value = plus_one(out, next->value);
    Value *target = load(out, graph.coordinates, begin_row(out, graph, vertex));
    begin_if(out, is_equal(out, load(out, levels, target), unseen));
    store(out, level, levels, target);
    store(out, target, queue, queued->value);
    queued->value = plus_one(out, queued->value);
    end_to(out, depth);
    return levels;
}

/* Opens scopes over the edges of a vertex that shorten a path, and stores the new distance, which is the value. */
static RowEntry begin_shortenings(Emitter *out, Compressed graph, Value *distances, Value *vertex) {
    Value *at = begin_row(out, graph, vertex), *target = load(out, graph.coordinates, at);
    Value *distance = real_sum(out, load(out, distances, vertex), load(out, graph.values, at));
    begin_if(out, is_smaller_number(out, distance, load(out, distances, target)));
    store(out, distance, distances, target);
    return (RowEntry){vertex, target, distance};
}

static Value *is_nearer(Emitter *out, const void *keys, Value *first, Value *second) {
    return is_smaller_number(out, load(out, (Value *)keys, first), load(out, (Value *)keys, second));
}

/* Dijkstra's. Each edge shortens a path at most once, and leaves a record in the heap. */
static void paths_by_heap(Emitter *out, Compressed graph, Value *distances, Value *start) {
    Value *zero = number(out, 0), *one = number(out, 1), *room = plus_one(out, length_of(out, graph.values));
    Value *heap = allocate(out, index_type(out), room), *vertices = allocate(out, index_type(out), room);
    Value *keys = allocate(out, real_type(out), room);
    store(out, zero, heap, zero);
    store(out, start, vertices, zero);
    store(out, real(out, 0), keys, zero);
    Variable *size = declare(out, one), *records = declare(out, one);
    uint32_t depth = open_scopes(out);
    begin_while(out);
    begin_while_body(out, is_unequal(out, size->value, zero));
    Value *nearest = load(out, heap, zero), *vertex = load(out, vertices, nearest);
    size->value = minus(out, size->value, one);
    sift_down(out, heap, size->value, zero, load(out, heap, size->value), is_nearer, keys);
    begin_if(out, are_same_number(out, load(out, keys, nearest), load(out, distances, vertex)));
    RowEntry edge = begin_shortenings(out, graph, distances, vertex);
    Value *record = records->value;
    store(out, edge.column, vertices, record);
    store(out, edge.value, keys, record);
    records->value = plus_one(out, record);
    Variable *hole = declare(out, size->value);
    store(out, record, heap, hole->value);
    size->value = plus_one(out, size->value);
    begin_while(out);
    Value *parent = shifted_right(out, minus(out, most(out, hole->value, one), one), one);
    begin_while_body(out, is_nearer(out, keys, record, load(out, heap, parent)));
    parent = shifted_right(out, minus(out, hole->value, one), one);
    store(out, load(out, heap, parent), heap, hole->value);
    store(out, record, heap, parent);
    hole->value = parent;
    end_to(out, depth);
    deallocate(out, heap);
    deallocate(out, vertices);
    deallocate(out, keys);
}

/* Bellman and Ford's. */
static void paths_by_rounds(Emitter *out, Compressed graph, Value *distances) {
    Variable *round = declare(out, number(out, 0)), *has_changed = declare(out, truth(out, true));
    uint32_t depth = open_scopes(out);
    begin_while(out);
    begin_while_body(out, has_changed->value);
    require(out, is_at_most(out, round->value, graph.row_count), FAILURE_VALUE,
            "the graph has a negative cycle, so no path is shortest");
    round->value = plus_one(out, round->value);
    has_changed->value = truth(out, false);
    begin_shortenings(out, graph, distances, begin_for(out, number(out, 0), graph.row_count));
    has_changed->value = truth(out, true);
    end_to(out, depth);
}

static void require_exact_distances(Emitter *out, WeightRange range, Value *distances) {
    static const char message[] = "integer overflow: a distance passes 2^53; give the weights as floats, which round";
    Value *limit = real(out, 0x1p53);
    Value *stays_rounded =
        either(out, is_smaller_number(out, real(out, 0), range.least), is_smaller_number(out, range.greatest, limit));
    require(out, both(out, is_smaller_number(out, real(out, -0x1p53), range.least), stays_rounded), FAILURE_OVERFLOW,
            message);
    Value *size = magnitude(out, load(out, distances, begin_for(out, number(out, 0), length_of(out, distances))));
    require(out, either(out, is_smaller_number(out, size, limit), are_same_number(out, size, real(out, INFINITY))),
            FAILURE_OVERFLOW, message);
    end(out);
}

static Value *shortest_paths(Emitter *out, const Operation *op) {
    Compressed graph = edges_of(out, op, true);
    Value *start = source_vertex(out, op, graph), *distances = filled_array(out, graph.row_count, real(out, INFINITY));
    WeightRange range = weight_range(out, graph);
    require(out, is_smaller_number(out, real(out, -INFINITY), range.least), FAILURE_VALUE,
            "an edge's weight is minus infinity");
    store(out, real(out, 0), distances, start);
    begin_if(out, is_smaller_number(out, range.least, real(out, 0)));
    Value *from_anywhere = filled_array(out, graph.row_count, real(out, 0)); /* a negative cycle anywhere is an error */
    paths_by_rounds(out, graph, from_anywhere);
    deallocate(out, from_anywhere);
    paths_by_rounds(out, graph, distances);
    begin_else(out);
    paths_by_heap(out, graph, distances, start);
    end(out);
    if (!type_is_float(operand_type(op, 0)->element)) require_exact_distances(out, range, distances);
    return distances;
}

/* PageRank. */

typedef struct RankArrays {
    Compressed in;
    Value *ranks, *scales, *signs, *arrived, *shares, *damping;
} RankArrays;

static void weigh_vertices(Emitter *out, Compressed graph, const RankArrays *work, Value *has_signs) {
    Value *zero = real(out, 0), *infinity = real(out, INFINITY),
          *vertex = begin_for(out, number(out, 0), graph.row_count);
    Variable *total = declare(out, zero), *signed_total = declare(out, zero);
    Value *weight = load(out, graph.values, begin_row(out, graph, vertex));
    total->value = real_sum(out, total->value, magnitude(out, weight));
    signed_total->value = real_sum(out, signed_total->value, weight);
    end(out);
    Value *has_edges = is_smaller_number(out, zero, total->value);
    Value *scale = choose(out, has_edges, real_ratio(out, real(out, 1), total->value), zero);
    require(out, both(out, is_smaller_number(out, total->value, infinity), is_smaller_number(out, scale, infinity)),
            FAILURE_VALUE, "the weights of a vertex's edges add up to a number too large or too small to divide by");
    store(out, scale, work->scales, vertex);
    store(out,
          choose(out, has_signs, real_product(out, signed_total->value, scale),
                 choose(out, has_edges, real(out, 1), zero)),
          work->signs, vertex);
    end(out);
}

static void rank_vertex(Emitter *out, const RankArrays *work, Value *vertex, Value *spread, Variable *moved,
                        Variable *carried) {
    Value *rank = real_sum(out, real_product(out, work->damping, load(out, work->arrived, vertex)), spread);
    moved->value =
        real_sum(out, moved->value, magnitude(out, real_difference(out, rank, load(out, work->ranks, vertex))));
    carried->value = real_sum(out, carried->value, real_product(out, rank, load(out, work->signs, vertex)));
    store(out, rank, work->ranks, vertex);
    store(out, real_product(out, rank, load(out, work->scales, vertex)), work->shares, vertex);
}

/* Adds to `moved` and `carried` block by block, and within a block lane by lane. */
static void update_ranks(Emitter *out, const RankArrays *work, Value *spread, Variable *moved, Variable *carried) {
    Value *count = work->in.row_count, *size = number(out, RANK_BLOCK), *lanes = number(out, RANK_LANES);
    Value *block = begin_for(out, number(out, 0), quotient(out, plus(out, count, number(out, RANK_BLOCK - 1)), size));
    Value *first = times(out, block, size), *last = least(out, plus(out, first, size), count);
    Value *groups = quotient(out, minus(out, last, first), lanes);
    Variable *sums[2][RANK_LANES];
    for (size_t kind = 0; kind < 2; kind++)
        for (size_t lane = 0; lane < RANK_LANES; lane++) sums[kind][lane] = declare(out, real(out, 0));
    Value *vertex = plus(out, first, times(out, begin_for(out, number(out, 0), groups), lanes));
    for (int64_t lane = 0; lane < RANK_LANES; lane++)
        rank_vertex(out, work, plus(out, vertex, number(out, lane)), spread, sums[0][lane], sums[1][lane]);
    end(out);
    for (size_t kind = 0; kind < 2; kind++)
        for (size_t lane = 1; lane < RANK_LANES; lane++)
            sums[kind][0]->value = real_sum(out, sums[kind][0]->value, sums[kind][lane]->value);
    rank_vertex(out, work, begin_for(out, plus(out, first, times(out, groups, lanes)), last), spread, sums[0][0],
                sums[1][0]);
    end(out);
    moved->value = real_sum(out, moved->value, sums[0][0]->value);
    carried->value = real_sum(out, carried->value, sums[1][0]->value);
    end(out);
}

static void follow_edges(Emitter *out, const RankArrays *work) {
    Value *vertex = begin_parallel(out, number(out, 0), work->in.row_count);
    Variable *sum = declare(out, real(out, 0));
    Value *at = begin_row(out, work->in, vertex), *share = load(out, work->shares, load(out, work->in.coordinates, at));
    sum->value = real_sum(out, sum->value, real_product(out, load(out, work->in.values, at), share));
    end(out);
    store(out, sum->value, work->arrived, vertex);
    end(out);
}

static Value *rank_vertices(Emitter *out, const Operation *op) {
    Value *zero = real(out, 0), *one = real(out, 1), *damping = operand_of(op, 1);
    require(out,
            both(out, build_cmpf(&out->builder, CMPF_OGE, damping, zero),
                 build_cmpf(&out->builder, CMPF_OLE, damping, one)),
            FAILURE_VALUE, "damping is from 0 to 1");
    Compressed graph = edges_of(out, op, true);
    WeightRange range = weight_range(out, graph);
    Value *has_signs = is_smaller_number(out, range.least, zero), *count = graph.row_count;
    Value *is_uniform = both(out, are_same_number(out, range.least, range.greatest),
                             is_smaller_number(out, range.least, real(out, INFINITY)));
    begin_if(out, both(out, is_uniform, negated(out, has_signs)));
    fill(out, graph.values, one);
    end(out);
    RankArrays work = {temporary_matrix(out, transpose_of(out, graph)), filled_array(out, count, zero),
                       .damping = damping};
    Value **temporaries[] = {&work.scales, &work.signs, &work.arrived, &work.shares};
    for (size_t index = 0; index < COUNT_OF(temporaries); index++)
        *temporaries[index] = temporary(out, filled_array(out, count, zero));
    weigh_vertices(out, graph, &work, has_signs);

    Value *rounds = resized(out, operand_of(op, 3), index_type(out));
    Variable *round = declare(out, number(out, 0)), *goes_on = declare(out, truth(out, true));
    Variable *spread = declare(out, real_ratio(out, one, as_real(out, count)));
    begin_while(out);
    begin_while_body(out, goes_on->value);
    Variable *moved = declare(out, zero), *carried = declare(out, zero);
    update_ranks(out, &work, spread->value, moved, carried);
    Value *has_settled = both(out, is_unequal(out, round->value, number(out, 0)),
                              is_smaller_number(out, moved->value, operand_of(op, 2)));
    goes_on->value = both(out, is_unequal(out, round->value, rounds), negated(out, has_settled));
    round->value = plus_one(out, round->value);
    spread->value =
        real_ratio(out, real_difference(out, one, real_product(out, damping, carried->value)), as_real(out, count));
    begin_if(out, goes_on->value);
    follow_edges(out, &work);
    end(out);
    end(out);
    return work.ranks;
}

/* From here on an edge joins its ends whichever way it points. */

/* Halves the path on its way. */
static Value *root_of(Emitter *out, Value *parents, Value *vertex) {
    Variable *at = declare(out, vertex);
    begin_while(out);
    begin_while_body(out, is_unequal(out, load(out, parents, at->value), at->value));
    Value *above = load(out, parents, load(out, parents, at->value));
    store(out, above, parents, at->value);
    at->value = above;
    end(out);
    return at->value;
}

static Value *lowest_joined(Emitter *out, const Operation *op) {
    Compressed graph = edges_of(out, op, false);
    Value *zero = number(out, 0), *count = graph.row_count;
    Value *parents = temporary(out, allocate(out, index_type(out), count)),
          *lowest = allocate(out, whole_type(out), count);
    Value *vertex = begin_for(out, zero, count);
    store(out, vertex, parents, vertex);
    end(out);
    vertex = begin_for(out, zero, count);
    Value *first = root_of(out, parents, load(out, graph.coordinates, begin_row(out, graph, vertex)));
    Value *second = root_of(out, parents, vertex);
    store(out, least(out, first, second), parents, most(out, first, second));
    end(out);
    end(out);
    vertex = begin_for(out, zero, count);
    store(out, resized(out, root_of(out, parents, vertex), whole_type(out)), lowest, vertex);
    end(out);
    return lowest;
}

/* New arrays. */
static Compressed undirected_edges(Emitter *out, const Operation *op) {
    Compressed graph = edges_of(out, op, false);
    RowSource source = source_of_merge(out, op, graph, temporary_matrix(out, transpose_of(out, graph)));
    return matrix_from_source(out, &source);
}

/* Opens scopes over the edges. The value is how many neighbours both ends have: those of the end with fewer are looked
 * up in the other's, so a hub costs little. */
static RowEntry begin_common_neighbours(Emitter *out, const RowNest *loop) {
    Compressed graph = loop->source->left;
    RowEntry edge = loop->source->begin(out, loop->source, loop->row);
    Value *has_fewer = is_below(out, row_length(out, graph, edge.row), row_length(out, graph, edge.column));
    Value *other = choose(out, has_fewer, edge.column, edge.row);
    Variable *common = declare(out, number(out, 0));
    Value *neighbour =
        load(out, graph.coordinates, begin_row(out, graph, choose(out, has_fewer, edge.row, edge.column)));
    Value *place = find_entry_place(out, graph, other, neighbour);
    common->value = plus_one_if(out, common->value, is_unequal(out, place, number(out, -1)));
    end(out);
    edge.value = common->value;
    return edge;
}

static Value *count_triangles(Emitter *out, const Operation *op) {
    RowSource source = source_of_matrix(out, op, temporary_matrix(out, undirected_edges(out, op)));
    Variable *total = declare(out, number(out, 0));
    RowNest loop = begin_rows(out, &source, index_type(out), NULL);
    RowEntry edge = begin_common_neighbours(out, &loop);
    append_entry(out, &loop, edge.column, edge.value);
    edge = begin_folding(out, &loop);
    total->value = plus(out, total->value, edge.value);
    end_folding(out, &loop);
    return resized(out, quotient(out, total->value, number(out, 6)), whole_type(out)); /* three edges, both ways */
}

static Compressed jaccard(Emitter *out, const Operation *op) {
    RowSource source = source_of_matrix(out, op, temporary_matrix(out, undirected_edges(out, op)));
    RowNest loop = begin_rows(out, &source, real_type(out), NULL);
    RowEntry edge = begin_common_neighbours(out, &loop);
    begin_if(out, is_unequal(out, edge.value, number(out, 0)));
    Value *degrees = plus(out, row_length(out, source.left, edge.row), row_length(out, source.left, edge.column));
    append_entry(out, &loop, edge.column,
                 real_ratio(out, as_real(out, edge.value), as_real(out, minus(out, degrees, edge.value))));
    return end_rows_as_matrix(out, &loop);
}

/* Takes out the edges with too few triangles until there are none. */
static Compressed truss(Emitter *out, const Operation *op) {
    Compressed graph = undirected_edges(out, op);
    Value *k = resized(out, operand_of(op, 1), index_type(out));
    Variable *positions = declare(out, graph.positions), *coordinates = declare(out, graph.coordinates);
    Variable *values = declare(out, graph.values), *has_changed = declare(out, truth(out, true));
    uint32_t temporaries = out->temporaries.count;
    begin_while(out);
    begin_while_body(out, has_changed->value);
    graph = (Compressed){graph.row_count, graph.column_count, positions->value, coordinates->value, values->value};
    RowSource source = source_of_matrix(out, op, temporary_matrix(out, graph));
    RowNest loop = begin_rows(out, &source, real_type(out), NULL);
    RowEntry edge = begin_common_neighbours(out, &loop);
    begin_if(out, negated(out, is_signed_below(out, plus(out, edge.value, number(out, 2)), k)));
    append_entry(out, &loop, edge.column, real(out, 1));
    Compressed kept = end_rows_as_matrix(out, &loop);
    has_changed->value = is_unequal(out, length_of(out, kept.values), length_of(out, graph.values));
    positions->value = kept.positions;
    coordinates->value = kept.coordinates;
    values->value = kept.values;
    while (out->temporaries.count > temporaries) deallocate(out, list_pop(&out->temporaries));
    end(out);
    Value *ones =
        filled_array(out, length_of(out, temporary(out, values->value)), typed_number(out, whole_type(out), 1));
    return (Compressed){graph.row_count, graph.column_count, positions->value, coordinates->value, ones};
}

void lower_algorithm(Emitter *out, const Operation *op) {
    Value *result = result_of(op, 0), *values;
    switch (algorithm_named(property_of(op, 0)->text)) {
    case ALGORITHM_TRIANGLES: define_parts(out, result, VALUES(count_triangles(out, op))); return;
    case ALGORITHM_K_TRUSS: define_sparse(out, result, truss(out, op), type_is_by_columns(result->type)); return;
    case ALGORITHM_JACCARD: define_sparse(out, result, jaccard(out, op), type_is_by_columns(result->type)); return;
    case ALGORITHM_BFS: values = search_levels(out, op); break;
    case ALGORITHM_SHORTEST_PATHS: values = shortest_paths(out, op); break;
    case ALGORITHM_PAGERANK: values = rank_vertices(out, op); break;
    case ALGORITHM_COMPONENTS: values = lowest_joined(out, op); break;
    default: refuse_to_lower(out, op, "there are no loops for this algorithm");
    }
    define_dense(out, result, (FlatTensor){VALUES(length_of(out, values)), values});
}

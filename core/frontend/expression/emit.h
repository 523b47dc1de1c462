/* From nodes to ops. A node is wanted in one of three ways: as a sparse matrix or vector of its entries, as a dense
 * tensor, or one element at a time inside another node's region.
 *
 * Ops take at most matrices, so a node of higher order is *flat* in the first two: its first axes are the rows and the
 * rest the columns. A dense node that is computed passes through the first way too, where fusion keeps it from
 * existing.
 *
 * A node that is not kept is computed anew in each *flow*: the ops that lead row by row to one reduction or one whole
 * value. graphblas-by-rows later finds each flow by its having no other users. */
#pragma once

#include "core/frontend/expression/estimate.h"

typedef struct Entries {
    Value *value;
    bool is_full;          /* it stores every position */
    bool has_zeros;        /* perhaps */
    const Node *unscanned; /* the operand that has these very values, if a look at it would tell */
} Entries;

typedef struct NodeValues {
    Value *whole; /* a number; or in its own shape an operand, or the result of an op that takes any order */
    Value *dense;
    Entries entries;
    uint32_t flow;   /* in which `entries` may be used; 0 for any */
    uint32_t height; /* nodes from here down to those that were emitted beforehand */
    bool is_checked;
} NodeValues;

typedef struct NodeEmitter {
    ExpressionGraph *graph;
    Context *context;
    Builder builder;  /* at the end of the function */
    Value **operands; /* each one's value, as it is stored */
    uint32_t flow, flow_count;
    uint32_t computed; /* nodes so far, with repeats */
} NodeEmitter;

/* The module for the result, in its expression. */
void emit_module(ExpressionGraph *graph, Node *result);

/* How many of the axes make the rows of the flat form; 0 for a vector. */
int flat_row_axes(NodeEmitter *emitter, const Node *node);
const Type *flat_type(NodeEmitter *emitter, const Node *node, bool is_dense);
bool is_held(NodeEmitter *emitter, Node *node);

Entries emit_entries(NodeEmitter *emitter, Node *node);
/* The same in a flow of its own, for a user that needs all the rows at once. */
Entries emit_whole_entries(NodeEmitter *emitter, Node *node);
Entries without_zeros(NodeEmitter *emitter, const Node *node, Entries entries);
Value *emit_dense(NodeEmitter *emitter, Node *node);
Value *emit_number(NodeEmitter *emitter, Node *node);
/* Every position of the node's shape, as zeros. */
Entries emit_all_positions(NodeEmitter *emitter, const Node *node);
/* The mask's value may be NULL. */
Entries emit_product(NodeEmitter *emitter, Node *product, Value *mask, bool is_complement, bool is_mask_large);
/* The op is placed at the node. */
Value *emit_operation(NodeEmitter *emitter, const Node *node, OperationState state, const Type *type);

/* emit_elements.c */

/* A node that is computed element by element: a map, a filter, or a dense view, slice or position. */
Entries emit_elementwise(NodeEmitter *emitter, Node *node);
/* The same for a number. */
Value *emit_single_element(NodeEmitter *emitter, Node *node);
/* Entries for every position of a dense node. */
Entries with_all_positions(NodeEmitter *emitter, Node *node, Entries entries);

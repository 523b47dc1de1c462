/* How large each node is likely to be, and from that which are worth holding whole. No result depends on it.
 *
 * Everything is worked out when first asked for, since a product's estimate takes a pass over its operands. */
#pragma once

#include "core/frontend/expression/graph.h"

/* Counts each node's users, from the result down, and lists the nodes. */
typedef LIST_OF(Node *) NodeList;
void count_uses(ExpressionGraph *graph, Node *node, NodeList *nodes);

double node_elements(const Node *node);
double node_entries(ExpressionGraph *graph, Node *node);
/* Of a product: how many terms it sums. */
double node_products(ExpressionGraph *graph, Node *node);
/* A part with no more entries than this is no burden: it is small, or like the operands. */
double small_entries(const ExpressionGraph *graph);

/* Whether a node that has several users is computed once and held, rather than again for each. */
bool node_is_kept(ExpressionGraph *graph, Node *node);
/* Whether it should never be whole. */
bool node_is_large(ExpressionGraph *graph, Node *node);

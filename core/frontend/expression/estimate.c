#include "core/frontend/expression/estimate.h"

#include <math.h>

typedef struct NodeEstimate {
    double entries, work, concentrations[2]; /* each is negative until it is known */
} NodeEstimate;

/* What stands in where there is no data. */
enum { NOMINAL_SIZE = 10000, NOMINAL_ROW_LENGTH = 10 };
/* Times for each entry, in that of one term of a product: of a step in cache, and of a trip to memory and back. */
static const double step_cost = 0.25, keeping_cost = 3;

void count_uses(ExpressionGraph *graph, Node *node, NodeList *nodes) {
    if (node->uses++) return;
    node->estimate = ARENA_NEW(&graph->context->arena, NodeEstimate);
    *node->estimate = (NodeEstimate){-1, -1, {-1, -1}};
    for (uint32_t index = 0; index < node->input_count; index++)
        if (index == 0 || node->inputs[index] != node->inputs[index - 1]) count_uses(graph, node->inputs[index], nodes);
    list_push(&graph->context->arena, nodes, node);
}

static double size_of(const Node *node, int axis) {
    return size_is_known(node->shape.sizes[axis]) ? (double)node->shape.sizes[axis] : NOMINAL_SIZE;
}

double node_elements(const Node *node) {
    double elements = 1;
    for (int axis = 0; axis < node->shape.order; axis++) elements *= size_of(node, axis);
    return elements;
}

/* ---- Concentration: the chance that two entries lie in one row, or one column ---- */

static double measure_concentration(Context *context, const Matrix *matrix, bool of_columns) {
    Offset entries = matrix_entries(matrix);
    double squares = 0;
    for (Index row = 0; !of_columns && row < matrix->rows.count; row++)
        squares += (double)matrix_row_length(matrix, row) * (double)matrix_row_length(matrix, row);
    if (of_columns) {
        size_t width = 1; /* columns share counters if they are far more than the entries */
        while (width < MINIMUM(matrix->columns.count, 4 * entries)) width *= 2;
        uint32_t *counts = memset(arena_borrow(&context->arena, width * sizeof *counts), 0, width * sizeof *counts);
        for (Offset entry = 0; entry < entries; entry++) {
            context_step(context);
            counts[matrix->indices[entry] & (width - 1)]++;
        }
        for (size_t column = 0; column < width; column++) squares += (double)counts[column] * counts[column];
        arena_give_back(&context->arena, counts, width * sizeof *counts);
    }
    return squares / fmax((double)entries * (double)entries, 1);
}

static double concentration(ExpressionGraph *graph, Node *node, int axis);

static double find_concentration(ExpressionGraph *graph, Node *node, int axis) {
    Node *input = node->inputs[0];
    double most = 0;
    switch (node->kind) {
    case NODE_OPERAND:
        return node->operand->tensor ? measure_concentration(graph->context, &node->operand->tensor->matrix,
                                                             axis == node->shape.order - 1)
                                     : 0;
    case NODE_VIEW: return node->from[axis] == NEW_AXIS ? 1 : concentration(graph, input, node->from[axis]);
    case NODE_PRODUCT: return concentration(graph, node->inputs[axis], axis);
    case NODE_SLICE:
        return concentration(graph, input, axis) * fmax(size_of(input, axis) / fmax(size_of(node, axis), 1), 1);
    case NODE_TOP:
    case NODE_MAP:
    case NODE_FILTER:
        for (uint32_t index = 0; index < node->input_count; index++)
            if (node_covers(node->inputs[index], node))
                most = fmax(most, concentration(graph, node->inputs[index], axis));
        return most;
    default: return 0;
    }
}

static double concentration(ExpressionGraph *graph, Node *node, int axis) {
    double even = 1 / fmax(fmin(size_of(node, axis), node_entries(graph, node)), 1);
    if (node->is_dense || node->shape.order > 2) return even;
    double *known = &node->estimate->concentrations[axis];
    if (*known < 0) *known = fmin(fmax(find_concentration(graph, node, axis), even), 1);
    return *known;
}

/* ---- Entries ---- */

/* By Cauchy and Schwarz this is never too low if the concentrations are right, and it is exact for A @ A.T. */
double node_products(ExpressionGraph *graph, Node *node) {
    Node *left = node->inputs[0], *right = node->inputs[1];
    double pairs = node_entries(graph, left) * node_entries(graph, right);
    if (left->is_dense || right->is_dense) return pairs / fmax(size_of(right, 0), 1);
    return pairs * sqrt(concentration(graph, left, 1) * concentration(graph, right, 0));
}

/* How many places are hit by so many throws at random. */
static double distinct(double throws, double places) { return places > 0 ? -places * expm1(-throws / places) : 0; }

static double entries_of_map(ExpressionGraph *graph, Node *node) {
    double least = INFINITY, total = 0;
    for (uint32_t index = 0; index < node->input_count; index++) {
        Node *input = node->inputs[index];
        if (input->is_dense && node->function != FUNCTION_SPARSE) continue;
        double entries = node_entries(graph, input) * node_elements(node) / fmax(node_elements(input), 1);
        total += entries;
        if (node->needs >> index & 1) least = fmin(least, entries);
    }
    return fmin(least, total);
}

static double find_entries(ExpressionGraph *graph, Node *node) {
    if (node->kind == NODE_OPERAND)
        return node->operand->tensor ? (double)tensor_entries(node->operand->tensor)
                                     : size_of(node, 0) * NOMINAL_ROW_LENGTH;
    if (node->kind == NODE_MAP || node->kind == NODE_FILTER) return entries_of_map(graph, node);
    if (node->kind == NODE_PRODUCT) return distinct(node_products(graph, node), node_elements(node));
    double entries = node_entries(graph, node->inputs[0]);
    switch (node->kind) {
    case NODE_SLICE:
        return node->has_gaps ? entries : entries * node_elements(node) / fmax(node_elements(node->inputs[0]), 1);
    case NODE_TOP:
        return fmin(entries, (double)node->start * node_elements(node) / fmax(size_of(node, node->shape.order - 1), 1));
    case NODE_ALGORITHM: return 2 * entries;
    case NODE_EINSUM:
        for (uint32_t index = 1; index < node->input_count; index++)
            entries = fmax(entries, node_entries(graph, node->inputs[index]));
        return entries;
    default: return entries;
    }
}

double node_entries(ExpressionGraph *graph, Node *node) {
    if (node->is_dense) return node_elements(node);
    if (node->estimate->entries < 0) node->estimate->entries = fmin(find_entries(graph, node), node_elements(node));
    return node->estimate->entries;
}

/* ---- What is held ---- */

double small_entries(const ExpressionGraph *graph) {
    const Expression *expression = graph->expression;
    double entries = 0;
    for (const ExpressionOperand *operand = expression->operands;
         operand < expression->operands + expression->operand_count; operand++)
        if (operand->tensor) entries += (double)tensor_entries(operand->tensor);
    return expression->small_entries ? (double)expression->small_entries : fmax(4 * entries, 1 << 22);
}

/* Only these kinds can be computed row by row as their user needs them. */
static bool can_flow(const Node *node) {
    return !node_is_number(node) && (node->kind == NODE_MAP || node->kind == NODE_FILTER || node->kind == NODE_TOP ||
                                     node->kind == NODE_PRODUCT);
}

/* Of computing it once more. */
static double work_of(ExpressionGraph *graph, Node *node) {
    double *work = &node->estimate->work;
    if (*work >= 0) return *work;
    double entries = node_entries(graph, node), total = node->kind == NODE_PRODUCT ? node_products(graph, node) : 0;
    for (uint32_t index = 0; index < (node->kind == NODE_PRODUCT ? 1 : node->input_count); index++) {
        Node *input = node->inputs[index];
        if (!input->is_dense) entries = fmax(entries, node_entries(graph, input));
        if (can_flow(input) && !node_is_kept(graph, input)) total += work_of(graph, input);
    }
    return *work = total + step_cost * entries;
}

static bool fits(const ExpressionGraph *graph, double entries, ValueType type) {
    const MemoryPool *pool = graph->context->task->budget.pool;
    if (entries <= small_entries(graph)) return true;
    return !graph->expression->small_entries &&
           entries * (double)(value_size(type) + sizeof(Index)) <= (pool ? (double)pool->limit / 4 : (double)GIBIBYTE);
}

bool node_is_kept(ExpressionGraph *graph, Node *node) {
    if (graph->expression->is_unfused || !can_flow(node)) return true;
    if (node->uses < 2) return false;
    double entries = node_entries(graph, node);
    return work_of(graph, node) > keeping_cost * entries && fits(graph, entries, node->type);
}

bool node_is_large(ExpressionGraph *graph, Node *node) {
    double small = small_entries(graph);
    return node_elements(node) > small && !node_is_kept(graph, node) && node_entries(graph, node) > small;
}

#include "core/frontend/expression/emit.h"
#include "core/frontend/expression/terms.h"

void expression_build(Context *context, Expression *expression) {
    context->source = (Source){TEXT("expression"), expression->text};
    if (expression->operand_count > MAX_EXPRESSION_OPERANDS)
        context_fail(context, STATUS_TOO_LARGE, UNKNOWN_LOCATION, "an expression takes at most %d operands",
                     MAX_EXPRESSION_OPERANDS);
    ExpressionGraph graph = {context, expression};
    const ExpressionTerm *result = term_of_program(&graph, syntax_parse(context));
    expression->shape = result->node->shape;
    expression->type = result->node->type;
    expression->is_dense = result->node->is_dense;
    for (int axis = 0; axis < term_order(result); axis++) expression->labels[axis] = result->axes[axis].labels;
    emit_module(&graph, result->node);
}

void expression_release(Expression *expression) {
    while (expression->made_labels.count) labels_free(list_pop(&expression->made_labels));
}

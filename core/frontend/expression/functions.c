/* The functions of the language: one table, and how each becomes nodes. */
#include <math.h>

#include "core/dialects/graphblas/operators.h"
#include "core/frontend/expression/terms.h"

enum { MAX_PARAMETERS = MAX_INPUTS + 2 };

typedef struct FunctionCall {
    ExpressionGraph *graph;
    const struct FunctionRow *row;
    ExpressionTerm *arguments[MAX_PARAMETERS]; /* in the order of the parameters */
    uint32_t count;
} FunctionCall;

typedef struct FunctionRow {
    FunctionDescription description; /* arguments are matched to its parameters, and take its defaults */
    ExpressionTerm *(*build)(const FunctionCall *call);
    int variant;
} FunctionRow;

static const char *name_of(const FunctionCall *call) { return call->row->description.name; }
static ExpressionTerm *tensor_at(const FunctionCall *call, size_t index) {
    return term_tensor(call->graph, call->arguments[index]);
}
static ExpressionTerm *with_node(const FunctionCall *call, const ExpressionTerm *like, Node *node) {
    return term_of_node(call->graph, node, like->axes);
}

/* ---- Element by element ---- */

static ExpressionTerm *build_map(const FunctionCall *call) {
    return term_map(call->graph, (ValueFunction)call->row->variant, call->arguments[0], call->arguments[1],
                    call->arguments[2]);
}

static ExpressionTerm *build_mask(const FunctionCall *call) {
    return term_filter(call->graph, (ValueFunction)call->row->variant, call->arguments[0], call->arguments[1]);
}

static ExpressionTerm *build_keep(const FunctionCall *call) {
    ExpressionTerm *given = tensor_at(call, 0), *kept = given;
    for (ValueFunction test = FUNCTION_GT; test <= FUNCTION_NE; test++) {
        ExpressionTerm *bound = call->arguments[1 + test - FUNCTION_GT];
        if (bound->kind != TERM_NOTHING) kept = term_filter(call->graph, test, kept, bound);
    }
    if (kept == given) GRAPH_FAIL(call->graph, "keep needs a bound, as in keep(A, gt=0.5)");
    return kept;
}

static ExpressionTerm *build_apply(const FunctionCall *call) {
    ExpressionGraph *graph = call->graph;
    Text name = term_string(graph, call->arguments[1], "the function's name");
    ValueFunction function = value_function_named(name, FUNCTION_NEGATIVE, FUNCTION_TANH);
    ExpressionTerm *tensor = tensor_at(call, 0);
    if (function != VALUE_FUNCTION_COUNT) return with_node(call, tensor, node_apply(graph, function, tensor->node));
    const char *known = "";
    for (function = FUNCTION_NEGATIVE; function <= FUNCTION_TANH; function++)
        known =
            arena_format(&graph->context->arena, "%s%s'%s'", known, *known ? ", " : "", value_functions[function].name);
    TERM_FAIL(graph, call->arguments[1], "apply has no function '%.*s', only %s", QUOTED_NAME(name), known);
}

static ExpressionTerm *build_pattern(const FunctionCall *call) {
    ExpressionTerm *tensor = tensor_at(call, 0);
    return with_node(call, tensor, node_binary(call->graph, FUNCTION_NE, tensor->node, node_integer(call->graph, 0)));
}

static ExpressionTerm *build_form(const FunctionCall *call) {
    ExpressionTerm *tensor = tensor_at(call, 0);
    return with_node(call, tensor,
                     (call->row->variant == FUNCTION_DENSE ? node_dense : node_sparse)(call->graph, tensor->node));
}

/* ---- Reductions ---- */

static int axis_of(ExpressionGraph *graph, const ExpressionTerm *axis, const ExpressionTerm *tensor) {
    int64_t number = term_integer(graph, axis, "an axis");
    if (number < -term_order(tensor) || number >= term_order(tensor))
        TERM_FAIL(graph, axis, "there is no axis %lld in %s", (long long)number, term_shape_text(graph, tensor));
    return (int)(number < 0 ? number + term_order(tensor) : number);
}

/* A bit for each. */
static unsigned axes_of(ExpressionGraph *graph, const ExpressionTerm *axes, const ExpressionTerm *tensor) {
    if (axes->kind == TERM_NOTHING) return (1U << term_order(tensor)) - 1;
    if (axes->kind != TERM_TUPLE && axes->kind != TERM_LIST) return 1U << axis_of(graph, axes, tensor);
    unsigned bits = 0;
    for (uint32_t index = 0; index < axes->items.count; index++) {
        unsigned bit = 1U << axis_of(graph, axes->items.items[index], tensor);
        if (bits & bit) TERM_FAIL(graph, axes->items.items[index], "this axis is named twice");
        bits |= bit;
    }
    return bits;
}

/* Down to a vector it is dense. A tensor that is left with more axes stays as it was. */
static Node *reduce(ExpressionGraph *graph, Node *input, unsigned axes, const char *aggregator) {
    Node *reduced = node_reduce(graph, input, axes, aggregator);
    return input->is_dense || reduced->shape.order < 2 ? node_dense(graph, reduced) : reduced;
}

/* How many elements each result stands for, as a float. */
static Node *reduced_size(ExpressionGraph *graph, const Node *input, unsigned axes) {
    double known = 1;
    for (int axis = 0; axis < input->shape.order; axis++)
        if (axes >> axis & 1 && size_is_known(input->shape.sizes[axis])) known *= (double)input->shape.sizes[axis];
    Node *size = node_constant(graph, (Number){VALUE_F64, {.f64 = known}});
    for (int axis = 0; axis < input->shape.order; axis++)
        if (axes >> axis & 1 && !size_is_known(input->shape.sizes[axis]))
            size = node_binary(graph, FUNCTION_MULTIPLY, size, node_size(graph, input->shape.sizes[axis]));
    return size;
}

/* A reduction sees only entries, and passes over a NaN. A second one tells whether a 0 or a NaN has a say. */
static Node *reduce_to_extreme(ExpressionGraph *graph, Node *input, unsigned axes, ValueFunction function) {
    bool is_float = input->type != VALUE_I64, is_minimum = function == FUNCTION_MINIMUM;
    Node *size = reduced_size(graph, input, axes);
    if (input->type == VALUE_C128) GRAPH_FAIL(graph, "complex values have no order, so no largest or smallest");
    if (size->kind == NODE_CONSTANT && size->value.f64 == 0)
        GRAPH_FAIL(graph, "an axis of size 0 has no largest or smallest");
    Node *extreme = reduce(graph, input, axes, is_float ? is_minimum ? "fmin" : "fmax" : is_minimum ? "min" : "max");
    Node *count =
        is_float ? reduce(graph, node_apply(graph, FUNCTION_TALLY, node_cast(graph, input, VALUE_F64)), axes, "plus")
                 : reduce(graph, input, axes, "count");
    Node *with_zero = node_binary(graph, function, extreme, node_integer(graph, 0));
    extreme = node_map(graph, FUNCTION_WHERE, node_binary(graph, FUNCTION_EQ, count, size), extreme, with_zero);
    if (!is_float) return extreme;
    Node *has_nan = node_binary(graph, FUNCTION_NE, count, count);
    return node_map(graph, FUNCTION_WHERE, has_nan, node_constant(graph, (Number){VALUE_F64, {.f64 = NAN}}), extreme);
}

static Node *as_floats(ExpressionGraph *graph, Node *node) {
    return node->type == VALUE_I64 ? node_cast(graph, node, VALUE_F64) : node;
}

static ExpressionTerm *finish_reduction(ExpressionGraph *graph, const ExpressionTerm *tensor, Node *reduced,
                                        unsigned axes, bool keeps_axes) {
    TermAxis kept[MAX_ORDER];
    int8_t from[MAX_ORDER];
    for (int axis = 0, count = 0; axis < term_order(tensor); axis++) {
        from[axis] = (int8_t)(axes >> axis & 1 ? NEW_AXIS : count);
        if (from[axis] != NEW_AXIS) kept[count++] = tensor->axes[axis];
    }
    ExpressionTerm *result = term_of_node(graph, reduced, kept);
    return keeps_axes ? term_view(graph, result, term_order(tensor), from) : result;
}

/* The variant is the function that combines two values; a mean divides, and a count tests. */
static ExpressionTerm *build_reduction(const FunctionCall *call) {
    ExpressionGraph *graph = call->graph;
    ExpressionTerm *tensor = tensor_at(call, 0);
    unsigned axes = axes_of(graph, call->arguments[1], tensor);
    Node *node = tensor->node;
    switch (call->row->variant) {
    case FUNCTION_ADD: node = reduce(graph, node, axes, "plus"); break;
    case FUNCTION_NE: node = reduce(graph, node_structure(node), axes, "count"); break;
    case FUNCTION_DIVIDE: {
        Node *sum = reduce(graph, as_floats(graph, node), axes, "plus");
        node = node_binary(graph, FUNCTION_DIVIDE, sum, reduced_size(graph, node, axes));
        break;
    }
    default: node = reduce_to_extreme(graph, node, axes, (ValueFunction)call->row->variant);
    }
    return finish_reduction(graph, tensor, node, axes, term_integer(graph, call->arguments[2], "keepdims") != 0);
}

static ExpressionTerm *build_normalize(const FunctionCall *call) {
    ExpressionGraph *graph = call->graph;
    ExpressionTerm *tensor = tensor_at(call, 0);
    Text norm = term_string(graph, call->arguments[1], "the norm");
    if (!text_is(norm, "l1") && !text_is(norm, "l2") && !text_is(norm, "max"))
        TERM_FAIL(graph, call->arguments[1], "the norm is \"l1\", \"l2\" or \"max\", not '%.*s'", QUOTED_NAME(norm));
    const ExpressionTerm *axis = call->arguments[2];
    bool is_one_row = term_order(tensor) == 1 && axis->kind == TERM_NUMBER && axis->number.value.i64 == 1;
    unsigned axes = is_one_row ? 1 : axes_of(graph, axis, tensor);
    Node *values = as_floats(graph, tensor->node), *lengths;
    Node *sizes = text_is(norm, "l2") && values->type != VALUE_C128 ? values : node_unary(graph, FUNCTION_ABS, values);
    /* The square of an f32 may be too large or too small for one. */
    if (text_is(norm, "l2")) sizes = node_cast(graph, sizes, VALUE_F64);
    if (text_is(norm, "l2"))
        lengths = node_unary(graph, FUNCTION_SQRT,
                             reduce(graph, node_binary(graph, FUNCTION_MULTIPLY, sizes, sizes), axes, "plus"));
    else
        lengths = text_is(norm, "l1") ? reduce(graph, sizes, axes, "plus")
                                      : reduce_to_extreme(graph, sizes, axes, FUNCTION_MAXIMUM);
    lengths = node_dense(graph, values->type == VALUE_F32 ? node_cast(graph, lengths, VALUE_F32) : lengths);
    lengths = node_map(graph, FUNCTION_WHERE, lengths, lengths, node_integer(graph, 1));
    return with_node(
        call, tensor,
        node_binary(graph, FUNCTION_DIVIDE, values, finish_reduction(graph, tensor, lengths, axes, true)->node));
}

/* ---- By position ---- */

static ExpressionTerm *build_top(const FunctionCall *call) {
    ExpressionGraph *graph = call->graph;
    ExpressionTerm *tensor = tensor_at(call, 0);
    int64_t count = term_integer(graph, call->arguments[1], "the count");
    if (count < 0) TERM_FAIL(graph, call->arguments[1], "the count cannot be negative");
    if (term_order(tensor) == 0) GRAPH_FAIL(graph, "top needs a tensor, but this is a number");
    if (tensor->node->type == VALUE_C128) GRAPH_FAIL(graph, "complex values have no order, so no largest");
    Node *input = node_sparse(graph, tensor->node);
    return with_node(
        call, tensor,
        node_intern(graph, &(Node){NODE_TOP, input->type, input->shape, .input_count = 1, {input}, .start = count}));
}

static int64_t diagonal_number(const FunctionCall *call) {
    int64_t number = call->arguments[1] ? term_integer(call->graph, call->arguments[1], "the diagonal's number") : 0;
    return MAXIMUM(MINIMUM(number, (int64_t)MAX_EXTENT), -(int64_t)MAX_EXTENT);
}

/* The variant compares the column with the row. */
static ExpressionTerm *build_triangle(const FunctionCall *call) {
    ExpressionGraph *graph = call->graph;
    ExpressionTerm *matrix = term_square(graph, tensor_at(call, 0), false, name_of(call));
    const uint64_t *sizes = matrix->node->shape.sizes;
    Node *rows =
        node_intern(graph, &(Node){NODE_POSITION, VALUE_I64, {2, {sizes[0], 1}}, true, .start = diagonal_number(call)});
    Node *columns = node_intern(graph, &(Node){NODE_POSITION, VALUE_I64, {2, {1, sizes[1]}}, true, .axis = 1});
    Node *test = node_binary(graph, (ValueFunction)call->row->variant, columns, rows);
    return with_node(call, matrix, node_filter(graph, FUNCTION_WITHIN, matrix->node, test));
}

static ExpressionTerm *build_diagonal(const FunctionCall *call) {
    ExpressionGraph *graph = call->graph;
    ExpressionTerm *matrix = tensor_at(call, 0);
    int64_t offset = diagonal_number(call);
    bool is_open = term_order(matrix) == 2 && ((matrix->axes[0].is_inferred && matrix->axes[1].is_inferred) ||
                                               (offset == 0 && !size_is_known(matrix->axes[0].size)));
    matrix = term_square(graph, matrix, is_open, name_of(call));
    Node *node = matrix->node;
    if (!size_is_known(node->shape.sizes[0]) || !size_is_known(node->shape.sizes[1])) {
        if (!is_open) GRAPH_FAIL(graph, "this needs the operands' shapes to be given");
        return with_node(call, matrix, node_diagonal_of(graph, node));
    }
    int64_t starts[] = {MAXIMUM(-offset, 0), MAXIMUM(offset, 0)};
    int64_t count =
        MAXIMUM(MINIMUM((int64_t)node->shape.sizes[0] - starts[0], (int64_t)node->shape.sizes[1] - starts[1]), 0);
    for (int axis = 0; axis < 2; axis++)
        node = node_slice(graph, node, axis, (Selection){(uint64_t)count, count ? starts[axis] : 0, 1});
    bool keeps_axis = offset == 0 && matrix->axes[0].size == (uint64_t)count;
    return term_of_node(graph, node_diagonal_of(graph, node), keeps_axis ? matrix->axes : NULL);
}

static ExpressionTerm *build_diag(const FunctionCall *call) {
    ExpressionGraph *graph = call->graph;
    ExpressionTerm *vector = tensor_at(call, 0);
    if (term_order(vector) != 1) return build_diagonal(call);
    int64_t offset = diagonal_number(call);
    Node *matrix = node_diagonal_matrix(graph, vector->node);
    if (offset == 0) return term_of_node(graph, matrix, (TermAxis[]){vector->axes[0], vector->axes[0]});
    uint64_t size = vector->axes[0].size + (uint64_t)MAXIMUM(offset, -offset);
    if (!size_is_known(size)) GRAPH_FAIL(graph, "this diagonal's matrix has no known size below 2^60");
    matrix = node_slice(graph, matrix, 0, (Selection){size, MINIMUM(offset, 0), 1, .has_gaps = true});
    return term_of_node(
        graph, node_slice(graph, matrix, 1, (Selection){size, MINIMUM(-offset, 0), 1, .has_gaps = true}), NULL);
}

/* ---- Products and graphs ---- */

static ExpressionTerm *build_matmul(const FunctionCall *call) {
    ExpressionGraph *graph = call->graph;
    ExpressionTerm *left = tensor_at(call, 0), *right = tensor_at(call, 1);
    const ExpressionTerm *semiring = call->arguments[2];
    Text second = term_string(graph, semiring, "the semiring"), first = text_split(&second, '_');
    if (text_is(semiring->text, "plus_times")) return term_product(graph, left, right, NULL);
    NamedOperator parts[] = {named_operator_find(first, USE_MONOID), named_operator_find(second, USE_MULTIPLY)};
    if (!parts[0] || !parts[1] || !named_operator_has_use(parts[1], USE_INTERSECT | USE_MONOID))
        TERM_FAIL(
            graph, semiring,
            "'%.*s' is no semiring; one is how to add and how to multiply, as in min_plus, max_times or plus_pair",
            QUOTED_NAME(semiring->text));
    if (parts[1] == NAMED_DIV || parts[1] == NAMED_RDIV) left = with_node(call, left, as_floats(graph, left->node));
    const Type *element = element_type_of(graph->context, nodes_promote((Node *[]){left->node, right->node}, 2));
    for (size_t part = 0; part < 2; part++) {
        const char *requirement = named_operator_requirement(parts[part], element);
        if (requirement)
            TERM_FAIL(graph, semiring, "'%s' needs %s values", named_operator_name(parts[part]), requirement);
        parts[part] = named_operator_ieee(parts[part], element);
    }
    return term_product(
        graph, left, right,
        arena_format(&graph->context->arena, "%s_%s", named_operator_name(parts[0]), named_operator_name(parts[1])));
}

static ExpressionTerm *build_einsum(const FunctionCall *call) {
    return term_einsum(call->graph, call->arguments[0], (ExpressionTerm **)call->arguments + 1, call->count - 1);
}

static Node *algorithm_parameter(const FunctionCall *call, size_t index, TermAxis vertices) {
    ExpressionGraph *graph = call->graph;
    ExpressionTerm *argument = call->arguments[index];
    Algorithm algorithm = (Algorithm)call->row->variant;
    bool is_source = algorithm == ALGORITHM_BFS || algorithm == ALGORITHM_SHORTEST_PATHS;
    if (is_source && argument->kind != TERM_TENSOR && size_is_known(vertices.size))
        return node_integer(graph, term_position(graph, argument, vertices));
    Node *number = term_tensor(graph, argument)->node;
    bool is_whole = algorithm_rows[algorithm].parameters[index - 1] == 'i';
    if (!node_is_number(number) || number->type == VALUE_C128 || (is_whole && number->type != VALUE_I64))
        TERM_FAIL(graph, argument, "this must be a %s number", is_whole ? "whole" : "real");
    if (is_whole && number->kind == NODE_CONSTANT && number->value.i64 < 0)
        TERM_FAIL(graph, argument, "this cannot be negative");
    return node_cast(graph, number, is_whole ? VALUE_I64 : VALUE_F64);
}

static ExpressionTerm *build_algorithm(const FunctionCall *call) {
    ExpressionGraph *graph = call->graph;
    const AlgorithmRow *row = &algorithm_rows[call->row->variant];
    ExpressionTerm *matrix = term_square(graph, tensor_at(call, 0), true, row->name);
    Node draft = {NODE_ALGORITHM,   row->element == 'i' ? VALUE_I64 : VALUE_F64, matrix->node->shape, row->rank < 2,
                  .input_count = 1, {node_sparse(graph, matrix->node)},          .text = row->name};
    if (draft.inputs[0]->type == VALUE_I64) draft.inputs[0] = node_structure(draft.inputs[0]);
    draft.shape.order = (int)row->rank;
    for (; row->parameters[draft.input_count - 1]; draft.input_count++)
        draft.inputs[draft.input_count] = algorithm_parameter(call, draft.input_count, matrix->axes[0]);
    return with_node(call, matrix, node_intern(graph, &draft));
}

/* ---- The table ---- */

#define OF_VALUE(name, function, summary)                                                                              \
    { {name, "a", summary}, build_map, FUNCTION_##function }
#define REDUCTION(name, function, summary)                                                                             \
    { {name, "a, axis=None, keepdims=False", summary}, build_reduction, FUNCTION_##function }
#define ON_GRAPH(name, algorithm, parameters, summary)                                                                 \
    { {name, "graph" parameters, summary}, build_algorithm, ALGORITHM_##algorithm }

static const FunctionRow functions[] = {
    OF_VALUE("abs", ABS, "The magnitude of each element"),
    OF_VALUE("sign", SIGN, "-1, 0 or 1 for each element"),
    OF_VALUE("floor", FLOOR, "Each element rounded down"),
    OF_VALUE("ceil", CEIL, "Each element rounded up"),
    OF_VALUE("sqrt", SQRT, "The square root of each element"),
    OF_VALUE("exp", EXP, "e to the power of each element of a dense tensor"),
    OF_VALUE("expm1", EXPM1, "exp(a) - 1, which keeps a tensor sparse"),
    OF_VALUE("log", LOG, "The natural logarithm of each element of a dense tensor"),
    OF_VALUE("log1p", LOG1P, "log(1 + a), which keeps a tensor sparse"),
    OF_VALUE("sin", SIN, "The sine of each element"),
    OF_VALUE("cos", COS, "The cosine of each element of a dense tensor"),
    OF_VALUE("tanh", TANH, "The hyperbolic tangent of each element"),
    {{"apply", "a, name", "One of those functions, on just the elements that are not 0"}, build_apply},
    {{"minimum", "a, b", "The smaller at each position"}, build_map, FUNCTION_MINIMUM},
    {{"maximum", "a, b", "The larger at each position"}, build_map, FUNCTION_MAXIMUM},
    {{"where", "condition, a, b", "a where the condition is not 0, and b elsewhere"}, build_map, FUNCTION_WHERE},
    {{"pattern", "a", "1 wherever a is not 0"}, build_pattern},
    {{"dense", "a", "The same values, with every position stored"}, build_form, FUNCTION_DENSE},
    {{"sparse", "a", "The same values, with only those stored that are not 0"}, build_form, FUNCTION_SPARSE},
    {{"keep", "a, *, gt=None, ge=None, lt=None, le=None, eq=None, ne=None",
      "The elements that pass every given comparison"},
     build_keep},
    {{"within", "a, mask", "The elements where the mask is not 0"}, build_mask, FUNCTION_WITHIN},
    {{"without", "a, mask", "The elements where the mask is 0"}, build_mask, FUNCTION_WITHOUT},
    {{"top", "a, count", "The largest entries of each row; on a tie, the first"}, build_top},
    {{"tril", "a, k=0", "The elements on and below diagonal k"}, build_triangle, FUNCTION_LE},
    {{"triu", "a, k=0", "The elements on and above diagonal k"}, build_triangle, FUNCTION_GE},
    {{"offdiag", "a", "The elements off the diagonal"}, build_triangle, FUNCTION_NE},
    {{"diagonal", "a, offset=0", "A diagonal of a matrix, as a dense vector"}, build_diagonal},
    {{"diag", "a, k=0", "The sparse matrix with a vector on diagonal k; of a matrix, that diagonal"}, build_diag},
    REDUCTION("sum", ADD, "The sum of all elements, or along axes"),
    REDUCTION("mean", DIVIDE, "The mean, in which absent entries count as 0"),
    REDUCTION("min", MINIMUM, "The smallest element, which may be an absent 0"),
    REDUCTION("max", MAXIMUM, "The largest element, which may be an absent 0"),
    REDUCTION("count", NE, "How many elements are not 0"),
    {{"normalize", "a, norm=\"l2\", axis=1", "Each row divided by its length: l1, l2 or max. With axis=0, each column"},
     build_normalize},
    {{"matmul", "a, b, semiring=\"plus_times\"",
      "The product over a semiring such as min_plus, of the entries that are not 0"},
     build_matmul},
    {{"einsum", "subscripts, *operands", "Sums of products over named axes, on tensors of any order"}, build_einsum},
    ON_GRAPH("bfs", BFS, ", source", "The fewest edges from the source to each vertex, or -1"),
    ON_GRAPH("shortest_paths", SHORTEST_PATHS, ", source",
             "The least sum of weights from the source to each vertex, or inf"),
    ON_GRAPH("pagerank", PAGERANK, ", damping=0.85, tolerance=1e-6, rounds=100",
             "The PageRank of each vertex, by weight"),
    ON_GRAPH("components", COMPONENTS, "", "The lowest vertex that each is joined to, whichever way the edges point"),
    ON_GRAPH("triangles", TRIANGLES, "", "The number of triangles, whichever way the edges point"),
    ON_GRAPH("k_truss", K_TRUSS, ", k", "The most edges such that each lies in k - 2 of their triangles"),
    ON_GRAPH("jaccard", JACCARD, "", "For each edge, the neighbours of both its ends over those of either"),
};

const FunctionDescription *language_function_at(size_t index) {
    return index < COUNT_OF(functions) ? &functions[index].description : NULL;
}

static const FunctionRow *find_function(Suggestion *suggestion) {
    for (const FunctionRow *row = functions; row < functions + COUNT_OF(functions); row++)
        if (text_is(suggestion->word, row->description.name)) return row;
    for (size_t index = 0; index < COUNT_OF(functions); index++)
        suggestion_offer(suggestion, functions[index].description.name);
    return NULL;
}

bool function_exists(Text name) { return find_function(&(Suggestion){.word = name}) != NULL; }

void function_require(ExpressionGraph *graph, Text name) {
    Suggestion suggestion = {.word = name};
    if (find_function(&suggestion)) return;
    GRAPH_FAIL(graph, "there is no function '%.*s'%s", QUOTED_NAME(name),
               suggestion.nearest ? arena_format(&graph->context->arena, "; did you mean '%s'?", suggestion.nearest)
                                  : "");
}

/* ---- Calls ---- */

typedef struct FunctionSignature {
    Text names[MAX_PARAMETERS], defaults[MAX_PARAMETERS];
    uint32_t count, positional; /* how many have names, and how many arguments may come without one */
} FunctionSignature;

static FunctionSignature read_signature(const FunctionRow *row) {
    FunctionSignature signature = {0};
    for (Text rest = text_from(row->description.parameters); rest.length;) {
        Text value = text_trim(text_split(&rest, ',')), name = text_split(&value, '=');
        if (name.data[0] == '*') {
            signature.positional = name.length == 1 ? signature.count : MAX_PARAMETERS;
            continue;
        }
        signature.names[signature.count] = name;
        signature.defaults[signature.count++] = value;
    }
    if (!signature.positional) signature.positional = signature.count;
    return signature;
}

static ExpressionTerm *default_value(ExpressionGraph *graph, Text text) {
    Number number;
    if (number_from_text(text, &number)) return term_of_number(graph, number);
    ExpressionTerm *term = term_create(graph, text.data[0] == '"' ? TERM_STRING : TERM_NOTHING);
    term->text = (Text){text.data + 1, text.length - 2};
    return term;
}

#define CALL_FAIL(call, location, format, ...)                                                                         \
    context_fail((call)->graph->context, STATUS_INVALID, location, format "; the function is %s(%s)", __VA_ARGS__,     \
                 name_of(call), (call)->row->description.parameters)

ExpressionTerm *term_call(ExpressionGraph *graph, const Syntax *syntax, ExpressionTerm **arguments) {
    FunctionCall call = {graph, find_function(&(Suggestion){.word = syntax->text})};
    FunctionSignature signature = read_signature(call.row);
    for (uint32_t index = 0; index < syntax->parts.count; index++) {
        const Syntax *argument = syntax->parts.items[index];
        uint32_t place = 0;
        if (argument->kind == SYNTAX_BINDING) {
            while (place < signature.count && !text_equal(signature.names[place], argument->text)) place++;
            if (place == signature.count)
                CALL_FAIL(&call, argument->location, "there is no parameter '%.*s'", QUOTED_NAME(argument->text));
            if (call.arguments[place])
                CALL_FAIL(&call, argument->location, "'%.*s' is given twice", QUOTED_NAME(argument->text));
        } else if (index >= signature.positional || index != call.count) {
            CALL_FAIL(&call, argument->location, "%s",
                      index == call.count ? "too many arguments" : "after a named argument, all have names");
        } else {
            place = call.count++;
        }
        call.arguments[place] = arguments[index];
    }
    for (uint32_t place = 0; place < signature.count; place++) {
        if (call.arguments[place]) continue;
        if (!signature.defaults[place].length)
            CALL_FAIL(&call, graph->location, "'%.*s' is missing", TEXT_ARGUMENTS(signature.names[place]));
        call.arguments[place] = default_value(graph, signature.defaults[place]);
    }
    call.count = MAXIMUM(call.count, signature.count);
    return call.row->build(&call);
}

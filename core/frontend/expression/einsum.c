/* einsum. What is a plain or masked product, a map or a sum of matrices becomes that, and so fuses like one. The rest
 * is one op, whose kernel picks its order from the operands' sizes. */
#include "core/frontend/expression/terms.h"

typedef struct Subscripted {
    Node *node;
    char letters[MAX_ORDER + 1];
} Subscripted;

typedef struct Subscripts {
    ExpressionGraph *graph;
    const ExpressionTerm *place;
    Subscripted factors[MAX_INPUTS];
    uint32_t count;
    char output[MAX_ORDER + 1];
    char spare[MAX_ORDER + 1]; /* letters for the axes that '...' stands for; the last is the last axis */
    size_t spare_used;
    int occurrences[128];
    TermAxis axes[128];
} Subscripts;

static bool is_letter(int character) { return (character | 32) >= 'a' && (character | 32) <= 'z'; }

/* `order` is that of the operand, or negative for the output. */
static void read_letters(Subscripts *all, Text text, int order, char *letters) {
    ExpressionGraph *graph = all->graph;
    size_t count = 0, written = 0;
    for (size_t at = 0; at < text.length; at++) written += is_letter(text.data[at]);
    size_t implied = order < 0 ? all->spare_used : (size_t)order - MINIMUM(written, (size_t)order);
    bool has_ellipsis = false;
    if (written + implied > MAX_ORDER) TERM_FAIL(graph, all->place, "a tensor has at most %d axes", MAX_ORDER);
    if (implied > strlen(all->spare)) TERM_FAIL(graph, all->place, "too few letters are left for '...'");
    for (Text rest = text; rest.length; rest = text_drop(rest, 1)) {
        if (is_letter(rest.data[0])) {
            letters[count++] = rest.data[0];
        } else if (text_starts_with(rest, "...") && !has_ellipsis) {
            has_ellipsis = true;
            memcpy(letters + count, all->spare + strlen(all->spare) - implied, implied);
            count += implied;
            all->spare_used = MAXIMUM(all->spare_used, implied);
            rest = text_drop(rest, 2);
        } else if (rest.data[0] != ' ') {
            TERM_FAIL(graph, all->place, "subscripts are letters, as in \"ij,jk->ik\", but these have '%.*s'",
                      QUOTED_NAME(rest));
        }
    }
    if (order < 0 ? implied && !has_ellipsis : count != (size_t)order)
        TERM_FAIL(graph, all->place, "the subscripts '%.*s' name %zu axes, but their tensor has %zu", QUOTED_NAME(text),
                  written, order < 0 ? written + implied : (size_t)order);
}

/* With no '->', the letters that occur once, in order. */
static void read_output(Subscripts *all, Text text) {
    char once[128] = "...";
    for (int letter = 'A'; letter <= 'z'; letter++)
        if (all->occurrences[letter] == 1 && !strchr(all->spare, letter)) once[strlen(once)] = (char)letter;
    read_letters(all, text.data ? text : text_from(once), -1, all->output);
    for (const char *letter = all->output; *letter; letter++) {
        if (!all->occurrences[(int)*letter])
            TERM_FAIL(all->graph, all->place, "the result has the subscript '%c', which no operand has", *letter);
        if (strchr(letter + 1, *letter))
            TERM_FAIL(all->graph, all->place, "the result has the subscript '%c' twice", *letter);
    }
}

/* An axis that is broadcast is dropped with its letter, since the other operands alone give that letter its range. */
static Subscripted conform_factor(const Subscripts *all, ExpressionTerm *operand, const char *letters) {
    Subscripted factor = {0};
    int8_t from[MAX_ORDER];
    int kept = 0;
    for (int axis = 0; letters[axis]; axis++) {
        TermAxis joint = all->axes[(int)letters[axis]];
        if (axis_is_broadcast(operand->axes[axis]) && !axis_is_broadcast(joint)) continue;
        operand = term_conform(all->graph, operand, axis, joint);
        factor.letters[kept] = letters[axis];
        from[kept++] = (int8_t)axis;
    }
    factor.node = node_view(all->graph, operand->node, kept, from);
    return factor;
}

static void join_axes(Subscripts *all, ExpressionTerm **operands) {
    ExpressionGraph *graph = all->graph;
    const ExpressionTerm *first_with[128] = {0};
    for (uint32_t index = 0; index < all->count; index++) {
        const ExpressionTerm *operand = operands[index];
        const char *letters = all->factors[index].letters;
        for (int axis = 0, letter; (letter = (unsigned char)letters[axis]); axis++) {
            TermAxis own = operand->axes[axis], *joint = &all->axes[letter];
            /* As in numpy, the axes of one operand do not broadcast to each other. */
            TermAxis twin = operand->axes[strchr(letters, letter) - letters];
            bool fits = axis_is_broadcast(own) == axis_is_broadcast(twin);
            if (!all->occurrences[letter]++ || axis_is_broadcast(*joint)) first_with[letter] = operand, *joint = own;
            if (!fits || (!axis_is_broadcast(own) && !axes_join(graph, joint, own)))
                GRAPH_FAIL(graph, "the shapes do not fit for the subscript '%c': %s and %s",
                           strchr(all->spare, letter) ? '.' : letter, term_shape_text(graph, first_with[letter]),
                           term_shape_text(graph, operand));
        }
    }
    for (uint32_t index = 0; index < all->count; index++)
        all->factors[index] = conform_factor(all, operands[index], all->factors[index].letters);
}

/* ---- Matrices ---- */

/* Its axes in that order, with a new one for each letter that it lacks. */
static Node *arrange(ExpressionGraph *graph, const Subscripted *factor, const char *letters) {
    int8_t from[MAX_ORDER];
    for (size_t axis = 0; letters[axis]; axis++) {
        const char *found = strchr(factor->letters, letters[axis]);
        from[axis] = (int8_t)(found ? found - factor->letters : NEW_AXIS);
    }
    return node_view(graph, factor->node, (int)strlen(letters), from);
}

/* Sums over each letter that neither of the two strings has. */
static Subscripted sum_out(ExpressionGraph *graph, Subscripted factor, const char *kept, const char *also_kept) {
    if (factor.letters[0] && factor.letters[0] == factor.letters[1])
        factor = (Subscripted){node_diagonal_of(graph, factor.node), {factor.letters[0]}};
    Subscripted rest = {factor.node};
    unsigned summed = 0;
    for (size_t axis = 0; factor.letters[axis]; axis++)
        if (strchr(kept, factor.letters[axis]) || strchr(also_kept, factor.letters[axis]))
            rest.letters[strlen(rest.letters)] = factor.letters[axis];
        else
            summed |= 1U << axis;
    if (summed) rest.node = node_dense(graph, node_reduce(graph, factor.node, summed, "plus"));
    return rest;
}

/* NULL if it is no matrix product, and has more than two letters. */
static Node *contract_matrices(ExpressionGraph *graph, Subscripted left, Subscripted right, const char *output) {
    Subscripted one = sum_out(graph, left, right.letters, output), other = sum_out(graph, right, left.letters, output),
                both = {0};
    char shared[3] = "", letters[5] = "";
    for (const char *letter = one.letters; *letter; letter++) {
        char *list = strchr(other.letters, *letter) ? shared : both.letters;
        list[strlen(list)] = letters[strlen(letters)] = *letter;
    }
    size_t rows = strlen(both.letters);
    for (const char *letter = other.letters; *letter; letter++)
        if (!strchr(shared, *letter)) both.letters[strlen(both.letters)] = letters[strlen(letters)] = *letter;
    if (strlen(shared) == 1 && !strchr(output, *shared)) {
        Node *first = arrange(graph, &one, rows ? (char[]){both.letters[0], *shared, 0} : shared);
        both.node =
            node_product(graph, first, arrange(graph, &other, (char[]){*shared, both.letters[rows], 0}), "plus_times");
        return arrange(graph, &both, output);
    }
    if (strlen(letters) > 2) return NULL;
    Node *first = arrange(graph, &one, letters);
    both = (Subscripted){node_binary(graph, FUNCTION_MULTIPLY, first, arrange(graph, &other, letters)),
                         {letters[0], letters[1]}};
    both = sum_out(graph, both, output, "");
    return arrange(graph, &both, output);
}

/* Of three matrices, a sparse one that has both axes of the others' product is a mask for that product, as in
 * "ij,jk,ki" and "ij,ir,jr->ij". NULL if there is none. */
static Node *contract_masked(Subscripts *all, ValueType type) {
    ExpressionGraph *graph = all->graph;
    Subscripted factors[3];
    for (size_t index = 0; index < 3; index++) {
        factors[index] = all->factors[index];
        const char *letters = factors[index].letters;
        if (strlen(letters) != 2 || letters[0] == letters[1]) return NULL;
        if (all->occurrences[(int)letters[0]] != 2 || all->occurrences[(int)letters[1]] != 2) return NULL;
        factors[index].node = node_cast(graph, factors[index].node, type);
    }
    for (size_t index = 0; index < 3; index++) {
        Subscripted mask = factors[index], left = factors[(index + 1) % 3], right = factors[(index + 2) % 3];
        if (!strchr(left.letters, mask.letters[0])) left = right, right = factors[(index + 1) % 3];
        if (mask.node->is_dense || !strchr(left.letters, mask.letters[0]) || !strchr(right.letters, mask.letters[1]) ||
            !strchr(right.letters, left.letters[left.letters[0] == mask.letters[0]]) ||
            strspn(all->output, mask.letters) < strlen(all->output))
            continue;
        Subscripted product = mask;
        product.node = contract_matrices(graph, left, right, mask.letters);
        return contract_matrices(graph, mask, product, all->output);
    }
    return NULL;
}

/* ---- Any tensors ---- */

static Node *contract(Subscripts *all, ValueType type) {
    ExpressionGraph *graph = all->graph;
    Node draft = {NODE_EINSUM, type, {(int)strlen(all->output)}, .text = ""};
    Node *factor = NULL;
    bool has_dense = false, has_sparse = false, has_sum = false, has_mask = false;
    for (const Subscripted *each = all->factors; each < all->factors + all->count; each++) {
        if (node_is_number(each->node)) {
            factor = factor ? node_binary(graph, FUNCTION_MULTIPLY, factor, each->node) : each->node;
            continue;
        }
        draft.text =
            arena_format(&graph->context->arena, "%s%s%s", draft.text, draft.input_count ? "," : "", each->letters);
        draft.inputs[draft.input_count++] = node_cast(graph, each->node, type);
        has_dense |= each->node->is_dense;
        has_sparse |= !each->node->is_dense;
        bool is_summed = strspn(each->letters, all->output) < strlen(each->letters);
        has_sum |= is_summed;
        has_mask |= !is_summed && !each->node->is_dense; /* it multiplies the rest element by element */
    }
    if (!draft.input_count) return factor;
    draft.text = arena_format(&graph->context->arena, "%s->%s", draft.text, all->output);
    draft.is_dense = !has_sparse || (has_sum && !has_mask && (has_dense || draft.shape.order < 2));
    for (int axis = 0; axis < draft.shape.order; axis++)
        draft.shape.sizes[axis] = all->axes[(int)all->output[axis]].size;
    Node *result = node_intern(graph, &draft);
    return factor ? node_binary(graph, FUNCTION_MULTIPLY, result, factor) : result;
}

ExpressionTerm *term_einsum(ExpressionGraph *graph, const ExpressionTerm *subscripts, ExpressionTerm **operands,
                            uint32_t count) {
    Text inputs = term_string(graph, subscripts, "the first argument of einsum"), output = {0};
    if (count == 0 || count > MAX_INPUTS) GRAPH_FAIL(graph, "einsum takes 1 to %d tensors", MAX_INPUTS);
    Subscripts *all = ARENA_NEW(&graph->context->arena, Subscripts);
    *all = (Subscripts){graph, subscripts, .count = count};
    for (int letter = 'A'; letter <= 'z' && strlen(all->spare) < MAX_ORDER; letter++)
        if (is_letter(letter) && !memchr(inputs.data, letter, inputs.length))
            all->spare[strlen(all->spare)] = (char)letter;
    const char *arrow = text_find(inputs, "->");
    if (arrow) output = text_between(arrow + 2, inputs.data + inputs.length), inputs = text_between(inputs.data, arrow);
    size_t named = 1;
    for (size_t at = 0; at < inputs.length; at++) named += inputs.data[at] == ',';
    if (named != count)
        TERM_FAIL(graph, subscripts, "the subscripts are for %zu tensors, but einsum is given %u", named, count);
    Node *nodes[MAX_INPUTS];
    bool are_matrices = count <= 2;
    for (uint32_t index = 0; index < count; index++) {
        operands[index] = term_tensor(graph, operands[index]);
        nodes[index] = operands[index]->node;
        are_matrices &= term_order(operands[index]) <= 2;
        read_letters(all, text_split(&inputs, ','), term_order(operands[index]), all->factors[index].letters);
    }
    join_axes(all, operands);
    read_output(all, output);

    Node *result = NULL;
    if (are_matrices && count == 1) {
        Subscripted rest = sum_out(graph, all->factors[0], all->output, "");
        result = arrange(graph, &rest, all->output);
    } else if (are_matrices) {
        result = contract_matrices(graph, all->factors[0], all->factors[1], all->output);
    } else if (count == 3) {
        result = contract_masked(all, nodes_promote(nodes, count));
    }
    TermAxis axes[MAX_ORDER];
    for (size_t axis = 0; all->output[axis]; axis++) axes[axis] = all->axes[(int)all->output[axis]];
    return term_of_node(graph, result ? result : contract(all, nodes_promote(nodes, count)), axes);
}

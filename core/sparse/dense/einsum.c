/* Checks an einsum, and chooses its order: the cheapest pair of factors first, or all that remain in one loop. */
#include "core/sparse/dense/einsum.h"

#include <inttypes.h>
#include <math.h>

#include "core/sparse/assemble.h"
#include "core/sparse/dense/indexed.h"

/* Costs, in terms of a vector loop. */
enum {
    STORED_COST = 4,    /* of a value of a partial result */
    UNFOLDED_COST = 32, /* of an entry that is numbered and sorted */
    TILED_SPEEDUP = 8,
    LEAST_TILED_TERMS = 4096, /* of each product of a batch */
};

/* All that the order depends on. */
typedef struct FactorSize {
    Letters letters;
    double count;
    bool is_dense;
} FactorSize;

typedef struct PairChoice {
    size_t first, second; /* a sparse factor comes first */
    FactorSize result;
    bool as_matrices;
    double cost;
} PairChoice;

/* Entries are taken to be spread evenly. */
static PairChoice weigh_pair(const Contraction *work, const FactorSize *sizes, size_t count, const Letters *output,
                             size_t first, size_t second) {
    const FactorSize *left = &sizes[first], *right = &sizes[second];
    Letters needed = *output, both = letters_union(&left->letters, right->letters.text);
    for (size_t other = 0; other < count; other++)
        if (other != first && other != second) needed = letters_union(&needed, sizes[other].letters.text);
    Letters kept = letters_filter(&needed, &both, true), shared = letters_filter(&left->letters, &right->letters, true);
    Letters batch = letters_filter(&shared, &kept, true);
    double terms = left->count * right->count / fmax(letters_volume(work, &shared), 1),
           volume = letters_volume(work, &kept);
    PairChoice choice = {
        first, second, {kept, fmin(terms, volume), left->is_dense || (right->is_dense && volume <= terms)}};
    choice.as_matrices = !right->is_dense || (left->is_dense && terms > volume &&
                                              terms >= LEAST_TILED_TERMS * letters_volume(work, &batch));
    choice.cost = left->is_dense && choice.as_matrices ? terms / TILED_SPEEDUP + left->count + right->count : terms;
    choice.cost += (choice.result.is_dense ? STORED_COST : UNFOLDED_COST) * choice.result.count;
    if (!right->is_dense) choice.cost += UNFOLDED_COST * (left->count + right->count);
    return choice;
}

static PairChoice choose_pair(const Contraction *work, const FactorSize *sizes, size_t count, const Letters *output) {
    PairChoice best = {0};
    for (size_t first = 0; first < count; first++) {
        for (size_t second = first + 1; second < count; second++) {
            bool swaps = sizes[first].is_dense && !sizes[second].is_dense;
            PairChoice choice = weigh_pair(work, sizes, count, output, swaps ? second : first, swaps ? first : second);
            if (best.first == best.second || choice.cost < best.cost) best = choice;
        }
    }
    return best;
}

/* Infinite if more than one factor is sparse. */
static double cost_in_one_loop(const Contraction *work, const FactorSize *sizes, size_t count) {
    Letters all = {""}, bound = {""};
    double entries = 1;
    for (size_t factor = 0, sparse_count = 0; factor < count; factor++) {
        all = letters_union(&all, sizes[factor].letters.text);
        if (sizes[factor].is_dense) continue;
        if (sparse_count++) return INFINITY;
        bound = sizes[factor].letters;
        entries = sizes[factor].count;
    }
    Letters unbound = letters_filter(&all, &bound, false);
    return entries * letters_volume(work, &unbound);
}

/* Of taking this pair, and then the best way on. It changes `sizes`. */
static double cost_by_pairs(const Contraction *work, FactorSize *sizes, size_t count, const Letters *output,
                            PairChoice pair) {
    if (count == 2) return pair.cost - STORED_COST * pair.result.count; /* every way stores the result */
    sizes[MINIMUM(pair.first, pair.second)] = pair.result;
    sizes[MAXIMUM(pair.first, pair.second)] = sizes[--count];
    double in_one_loop = cost_in_one_loop(work, sizes, count);
    return pair.cost +
           fmin(in_one_loop, cost_by_pairs(work, sizes, count, output, choose_pair(work, sizes, count, output)));
}

static void swap_factors(Indexed *first, Indexed *second) {
    Indexed held = *first;
    *first = *second;
    *second = held;
}

/* Replaces two or more factors by their contraction, which comes first. */
static Status contract_once(const Contraction *work, Indexed *factors, size_t *count, const Letters *output,
                            bool is_dense) {
    FactorSize sizes[MAX_EINSUM_OPERANDS];
    for (size_t at = 0; at < *count; at++)
        sizes[at] = (FactorSize){factors[at].letters, (double)factors[at].count, factors[at].is_dense};
    PairChoice pair = choose_pair(work, sizes, *count, output);
    double in_one_loop = cost_in_one_loop(work, sizes, *count);
    size_t used = *count > 2 && isfinite(in_one_loop) && in_one_loop <= cost_by_pairs(work, sizes, *count, output, pair)
                      ? *count
                      : 2;
    if (used == 2) {
        swap_factors(&factors[0], &factors[pair.first]);
        swap_factors(&factors[1], &factors[pair.second ? pair.second : pair.first]);
    }
    for (size_t at = 1; at < used && factors->is_dense; at++)
        if (!factors[at].is_dense) swap_factors(factors, &factors[at]);
    bool is_last = used == *count;
    Indexed result = {0};
    Status status = used == 2 && pair.as_matrices
                        ? contract_as_matrices(work, factors, &pair.result.letters, &result)
                        : contract_in_one_loop(work, factors, used, is_last ? output : &pair.result.letters,
                                               is_last ? is_dense || factors->is_dense : pair.result.is_dense, &result);
    for (size_t at = 0; at < used; at++) indexed_free(&factors[at]);
    factors[0] = result;
    swap_factors(&factors[1], &factors[*count - 1]);
    *count -= used - 1;
    return status;
}

static Status deliver_sparse(const Contraction *work, Indexed *factor, const Letters *output, Shape shape,
                             Tensor *result) {
    EntryList list = entry_list_start(&shape, work->type);
    Status status = entry_list_set_capacity(work->task, &list, factor->count);
    if (status != STATUS_OK) {
        entry_list_free(&list);
        return status;
    }
    list.count = factor->count;
    for (int mode = 0; mode < shape.order; mode++) {
        const uint64_t *coordinates = factor->coordinates[letter_slot(output->text[mode])];
        for (Offset entry = 0; entry < list.count; entry++)
            entry_list_set_coordinate(&list, mode, entry, coordinates[entry]);
    }
    if (list.count) memcpy(list.values, factor->values, list.count * value_size(work->type));
    indexed_free(factor);
    return assemble_tensor(work->task, &list, &(AssembleOptions){0}, result);
}

/* Takes the last factor to the output's letters and form. */
static Status deliver(const Contraction *work, Indexed *factor, const Letters *output, bool is_dense, Tensor *result) {
    if (is_dense || factor->is_dense
            ? !factor->is_dense || factor->is_borrowed || strcmp(factor->letters.text, output->text) != 0
            : strlen(factor->letters.text) != strlen(output->text)) {
        Indexed reduced = {0};
        Status status = contract_in_one_loop(work, factor, 1, output, is_dense || factor->is_dense, &reduced);
        indexed_free(factor);
        *factor = reduced;
        TRY(status);
    }
    Shape shape = {MAXIMUM((int)strlen(output->text), 1), {1}};
    for (size_t mode = 0; output->text[mode]; mode++)
        shape.sizes[mode] = work->extents[letter_slot(output->text[mode])];
    if (!factor->is_dense) return deliver_sparse(work, factor, output, shape, result);
    Tensor tensor = tensor_from_dense((DenseArray){shape, work->type, factor->values});
    if (!is_dense) TRY(tensor_make_sparse(work->task, &tensor, ZEROS_ARE_ABSENT));
    factor->values = NULL;
    *result = tensor;
    return STATUS_OK;
}

static Status read_extents(Contraction *work, EinsumOperand operand, Letters *seen) {
    const Shape *shape = &operand.tensor->shape;
    if (strlen(operand.subscripts) != (size_t)shape->order)
        return task_fail(work->task, STATUS_INVALID, work->place,
                         "'%s' does not name the modes of a tensor of order %d", operand.subscripts, shape->order);
    if (tensor_type(operand.tensor) != work->type ||
        (value_kind(work->type) == VALUE_KIND_INTEGER && work->type != VALUE_I64))
        return task_fail(work->task, STATUS_INVALID, work->place, "einsum's operands are all i64, f32, f64 or c128");
    for (int mode = 0; mode < shape->order; mode++) {
        char letter = operand.subscripts[mode];
        if ((letter | 0x20) < 'a' || (letter | 0x20) > 'z')
            return task_fail(work->task, STATUS_INVALID, work->place, "an index is a letter, unlike those of '%s'",
                             operand.subscripts);
        uint64_t *extent = &work->extents[letter_slot(letter)];
        if (letters_have(seen, letter) && *extent != shape->sizes[mode])
            return task_fail(work->task, STATUS_INVALID, work->place, "index '%c' has sizes %" PRIu64 " and %" PRIu64,
                             letter, *extent, shape->sizes[mode]);
        *extent = shape->sizes[mode];
        *seen = letters_union(seen, (char[]){letter, 0});
    }
    return STATUS_OK;
}

static Status read_output(const Contraction *work, const char *text, const Letters *seen, Letters *output) {
    for (size_t mode = 0; text[mode]; mode++) {
        if (mode == MAX_ORDER)
            return task_fail(work->task, STATUS_TOO_LARGE, work->place, "a tensor has at most %d modes", MAX_ORDER);
        if (!letters_have(seen, text[mode]) || letters_have(output, text[mode]))
            return task_fail(work->task, STATUS_INVALID, work->place, "the output's index '%c' %s", text[mode],
                             letters_have(seen, text[mode]) ? "is repeated" : "belongs to no operand");
        output->text[mode] = text[mode];
    }
    return STATUS_OK;
}

Status einsum_compute(Task *task, const Einsum *einsum, Tensor *result) {
    size_t count = einsum->operand_count;
    if (count < 1 || count > MAX_EINSUM_OPERANDS)
        return task_fail(task, STATUS_INVALID, einsum->place, "einsum takes from 1 to %d operands",
                         MAX_EINSUM_OPERANDS);
    Contraction work = {task, tensor_type(einsum->operands->tensor), einsum->place};
    Letters seen = {""}, output = {""};
    for (size_t at = 0; at < count; at++) TRY(read_extents(&work, einsum->operands[at], &seen));
    TRY(read_output(&work, einsum->output, &seen, &output));
    bool is_dense = einsum->is_dense || !*output.text;
    Indexed factors[MAX_EINSUM_OPERANDS] = {0};
    Status status = STATUS_OK;
    for (size_t at = 0; at < count && status == STATUS_OK; at++)
        status = indexed_from_operand(&work, einsum->operands[at], &factors[at]);
    while (count > 1 && status == STATUS_OK) status = contract_once(&work, factors, &count, &output, is_dense);
    if (status == STATUS_OK) status = deliver(&work, factors, &output, is_dense, result);
    for (size_t at = 0; at < MAX_EINSUM_OPERANDS; at++) indexed_free(&factors[at]);
    return status;
}

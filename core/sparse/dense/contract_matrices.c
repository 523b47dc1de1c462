/* Two factors unfolded into matrices. A letter that both have and that is kept numbers separate products. */
#include "core/sparse/assemble.h"
#include "core/sparse/dense/indexed.h"
#include "core/sparse/dense/methods.h"
#include "core/sparse/dense/simplify.h"
#include "core/sparse/parallel.h"

typedef struct Unfolding {
    Letters batch, rows, middle, columns; /* `rows` and `middle` start with `batch` */
} Unfolding;

/* Sums over the letters that are not `wanted`, and lays a dense factor out in their order. It borrows if it can. */
static Status reduce_to(const Contraction *work, const Indexed *factor, const Letters *wanted, Indexed *result) {
    size_t strides[LETTER_SLOTS] = {0};
    letters_lay_out(work, wanted, strides);
    if (strlen(wanted->text) != strlen(factor->letters.text) ||
        (factor->is_dense && memcmp(strides, factor->strides, sizeof strides) != 0))
        return contract_in_one_loop(work, factor, 1, wanted, factor->is_dense, result);
    *result = *factor;
    result->is_borrowed = true;
    return STATUS_OK;
}

static Status multiply_dense(const Contraction *work, const Indexed *factors, const Unfolding *unfolding,
                             Indexed *result) {
    Letters letters = letters_union(&unfolding->rows, unfolding->columns.text);
    *result = (Indexed){letters, .is_dense = true};
    result->count = letters_lay_out(work, &letters, result->strides);
    size_t batches = (size_t)letters_volume(work, &unfolding->batch);
    if (batches != 1)
        TRY(dense_result_allocate(work->task, work->type, result->count, 1, work->place, &result->values));
    for (size_t batch = 0; batch < batches; batch++) {
        size_t rows = (size_t)letters_volume(work, &unfolding->rows) / batches;
        size_t depth = (size_t)letters_volume(work, &unfolding->middle) / batches;
        size_t columns = (size_t)letters_volume(work, &unfolding->columns);
        DenseMatrix left = {work->type, rows, depth, values_at(work->type, factors[0].values, batch * rows * depth)};
        DenseMatrix right = {work->type, depth, columns,
                             values_at(work->type, factors[1].values, batch * depth * columns)};
        DenseProduct product = dense_plus_times(work->type, work->place);
        if (batches == 1) return dense_times_dense(work->task, &product, left, right, &result->values);
        void *values;
        TRY(dense_times_dense(work->task, &product, left, right, &values));
        memcpy(values_at(work->type, result->values, batch * rows * columns), values,
               rows * columns * value_size(work->type));
        memory_free(values);
    }
    return STATUS_OK;
}

static Status unfold(const Contraction *work, const Indexed *factor, Shape shape, const Index *rows,
                     const Index *columns, Tensor *result) {
    EntryList list = entry_list_start(&shape, work->type);
    Status status = entry_list_set_capacity(work->task, &list, factor->count);
    if (status != STATUS_OK) {
        entry_list_free(&list);
        return status;
    }
    list.count = factor->count;
    memcpy(list.coordinates[0], rows, list.count * sizeof *rows);
    memcpy(list.coordinates[1], columns, list.count * sizeof *columns);
    memcpy(list.values, factor->values, list.count * value_size(work->type));
    return assemble_tensor(work->task, &list, &(AssembleOptions){0}, result);
}

/* Gives each entry of the product the coordinates of its row's example and its column's. */
static Status fold(const Contraction *work, const Matrix *product, const Indexed *factors, const Unfolding *unfolding,
                   const EntryGroups *rows, const EntryGroups *columns, Indexed *result) {
    Letters letters = letters_union(&unfolding->rows, unfolding->columns.text);
    TRY(indexed_create_sparse(work, &letters, matrix_entries(product), result));
    result->is_sorted = true;
    for (const char *letter = letters.text; *letter; letter++) {
        bool is_of_rows = letters_have(&unfolding->rows, *letter);
        const uint64_t *source = factors[!is_of_rows].coordinates[letter_slot(*letter)];
        uint64_t *target = result->coordinates[letter_slot(*letter)];
        for (Index row = 0; row < product->rows.count; row++)
            for (Offset entry = product->row_start[row]; entry < product->row_start[row + 1]; entry++)
                target[entry] =
                    source[is_of_rows ? rows->examples[axis_coordinate(&product->rows, row)]
                                      : columns->examples[axis_coordinate(&product->columns, product->indices[entry])]];
        TRY(task_check(work->task));
    }
    return parallel_copy(work->task, result->values, product->values, result->count * value_size(work->type));
}

/* The batch's letters are part of both the rows and the middle, so the left matrix is block diagonal. */
static Status multiply_sparse(const Contraction *work, const Indexed *factors, const Unfolding *unfolding,
                              Indexed *result) {
    EntryGroups rows = {0}, middle = {0}, columns = {0};
    Tensor left = {0}, right = {0};
    Matrix sums = {0};
    DenseProduct product = dense_plus_times(work->type, work->place);
    Status status = indexed_group(work, &factors[0], NULL, &unfolding->rows, &rows);
    if (status == STATUS_OK) status = indexed_group(work, &factors[0], &factors[1], &unfolding->middle, &middle);
    if (status == STATUS_OK) status = indexed_group(work, &factors[1], NULL, &unfolding->columns, &columns);
    if (status == STATUS_OK)
        status = unfold(work, &factors[0], (Shape){2, {rows.count, middle.count}}, rows.numbers, middle.numbers, &left);
    if (status == STATUS_OK)
        status = unfold(work, &factors[1], (Shape){2, {middle.count, columns.count}}, middle.numbers + factors[0].count,
                        columns.numbers, &right);
    if (status == STATUS_OK)
        status = multiply_as_chain(work->task, &product, (Factor){.sparse = {&left.matrix}},
                                   (Factor){.sparse = {&right.matrix}}, NULL, &sums);
    tensor_free(&left);
    tensor_free(&right);
    if (status == STATUS_OK) status = fold(work, &sums, factors, unfolding, &rows, &columns, result);
    matrix_free(&sums);
    entry_groups_free(&rows);
    entry_groups_free(&middle);
    entry_groups_free(&columns);
    return status;
}

Status contract_as_matrices(const Contraction *work, const Indexed factors[2], const Letters *kept, Indexed *result) {
    Letters shared = letters_filter(&factors[0].letters, &factors[1].letters, true);
    Letters of_left = letters_filter(kept, &factors[0].letters, true);
    Unfolding unfolding = {letters_filter(kept, &shared, true), .columns = letters_filter(kept, &of_left, false)};
    unfolding.rows = letters_union(&unfolding.batch, of_left.text);
    unfolding.middle = letters_union(&unfolding.batch, shared.text);
    Letters left_letters = letters_union(&unfolding.rows, shared.text);
    Letters right_letters = letters_union(&unfolding.middle, unfolding.columns.text);
    Indexed reduced[2] = {0};
    Status status = reduce_to(work, &factors[0], &left_letters, &reduced[0]);
    if (status == STATUS_OK) status = reduce_to(work, &factors[1], &right_letters, &reduced[1]);
    if (status == STATUS_OK)
        status = (factors->is_dense ? multiply_dense : multiply_sparse)(work, reduced, &unfolding, result);
    indexed_free(&reduced[0]);
    indexed_free(&reduced[1]);
    return status;
}

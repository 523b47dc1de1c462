/* Labels, and joining two axes by them in each kind of storage. */
#include <setjmp.h>
#include <stdarg.h>

#include "core/sparse/tensor.h"

#include <cmocka.h>

#define assert_ok(call) assert_int_equal(call, STATUS_OK)

/* One label for each letter. */
static Labels letters(Task *task, const char *string) {
    Labels labels;
    assert_ok(labels_create(task, (Index)strlen(string), strlen(string), &labels));
    for (; *string; string++) labels_append(&labels, (Text){string, 1});
    return labels;
}

static void assert_letters(const Labels *labels, const char *string) {
    assert_int_equal(labels->count, strlen(string));
    assert_memory_equal(labels->text, string, labels->count);
}

static void labels_are_found_and_picked(UNUSED void **state) {
    Task task = {0};
    Labels labels = letters(&task, "bdfh"), part;
    assert_int_equal(labels_find(&labels, TEXT("f")), 2);
    assert_int_equal(labels_find(&labels, TEXT("ff")), NO_INDEX);
    assert_int_equal(labels_lower_bound(&labels, TEXT("z")), 4);
    assert_ok(labels_slice(&task, &labels, 1, 2, 2, &part));
    assert_letters(&part, "dh");
    labels_free(&part);
    assert_ok(labels_select(&task, &labels, (uint64_t[]){0, 2}, 2, &part));
    assert_letters(&part, "bf");
    labels_free(&part);
    labels_free(&labels);
    assert_int_equal(task.budget.used, 0);
}

/* Every mode has the labels b and d, and the elements count from 0, so that a sparse one lacks the first. */
static Tensor counting_tensor(Task *task, int order, bool is_dense) {
    DenseArray array;
    assert_ok(dense_array_create(task, &(Shape){order, {2, 2, 2}}, VALUE_I64, &array));
    for (int element = 0; element < 1 << order; element++) ((int64_t *)array.values)[element] = element;
    Tensor tensor = tensor_from_dense(array);
    if (!is_dense) assert_ok(tensor_make_sparse(task, &tensor, ZEROS_ARE_ABSENT));
    for (int mode = 0; mode < order; mode++) tensor.labels[mode] = letters(task, "bd");
    return tensor;
}

static void assert_counts_by_label(const Tensor *tensor) {
    for (TensorCursor cursor = tensor_cursor(tensor, 0); cursor.entry < tensor_entries(tensor);) {
        uint64_t coordinates[MAX_ORDER];
        int64_t found = ((const int64_t *)tensor_values(tensor))[cursor.entry], expected = 0;
        bool is_new = false;
        tensor_cursor_next(&cursor, coordinates);
        for (int mode = 0; mode < tensor->shape.order; mode++) {
            char letter = labels_at(&tensor->labels[mode], coordinates[mode]).data[0];
            is_new |= letter != 'b' && letter != 'd';
            expected = 2 * expected + (letter == 'd');
        }
        assert_int_equal(found, is_new ? 0 : expected);
    }
}

/* With each allocation refused in turn. */
static void check_join(int order, int mode, bool is_dense, bool is_borrowed) {
    Status status = STATUS_INTERNAL;
    for (size_t failing = 1; status != STATUS_OK; failing++) {
        Task task = {0};
        Tensor source = counting_tensor(&task, order, is_dense), other = counting_tensor(&task, 1, false);
        Tensor view = tensor_borrow(&source), *joined = is_borrowed ? &view : &source;
        labels_free(&other.labels[0]);
        other.labels[0] = letters(&task, "ac");
        task.budget.failing_allocation = task.budget.allocation_count + failing;
        status = tensor_reconcile(&task, joined, mode, TEXT("a"), &other, 0, TEXT("b"));
        if (status == STATUS_OK) status = tensor_own(&task, joined);
        if (status == STATUS_OK) status = tensor_make_dense(&task, joined);
        assert_counts_by_label(&source);
        assert_counts_by_label(joined);
        if (status == STATUS_OK) assert_letters(&joined->labels[mode], "abcd");
        if (status == STATUS_OK) assert_int_equal(tensor_entries(joined), 2 << order);
        tensor_free(&view);
        tensor_free(&source);
        tensor_free(&other);
        diagnostics_clear(&task.diagnostics);
        assert_int_equal(task.budget.used, 0);
    }
}

static void entries_follow_their_labels(UNUSED void **state) {
    for (int order = 1; order <= 3; order++)
        for (int mode = 0; mode < order; mode++)
            for (int kind = 0; kind < 4; kind++) check_join(order, mode, kind & 1, kind & 2);
}

static void a_compressed_axis_is_joined(UNUSED void **state) {
    Task task = {0};
    Tensor tensor = tensor_from_matrix((Matrix){VALUE_I64,
                                                {2, 1, (uint64_t[]){1}},
                                                {2, 1, (uint64_t[]){1}},
                                                (Offset[]){0, 1},
                                                (Index[]){0},
                                                (int64_t[]){3},
                                                MATRIX_ALL_PARTS});
    Labels whole = letters(&task, "abcd");
    for (int mode = 0; mode < 2; mode++) {
        tensor.labels[mode] = letters(&task, "bd");
        assert_ok(tensor_extend_labels(&task, &tensor, mode, &whole));
    }
    assert_ok(matrix_validate(&task, &tensor.matrix, 1, NO_PLACE));
    assert_int_equal(tensor_entries(&tensor), 1);
    assert_counts_by_label(&tensor);
    labels_free(&whole);
    tensor_free(&tensor);
    assert_int_equal(task.budget.used, 0);
}

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(labels_are_found_and_picked),
                                       cmocka_unit_test(entries_follow_their_labels),
                                       cmocka_unit_test(a_compressed_axis_is_joined)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}

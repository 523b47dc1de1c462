/* Round trips, streaming, and what tests/core/formats cannot reach through files. */
#include <setjmp.h>
#include <stdarg.h>

#include "core/formats/read.h"
#include "core/formats/write.h"
#include "tests/support/random_tensor.h"

#include <cmocka.h>

#define assert_ok(call) assert_int_equal(call, STATUS_OK)

static void end_task(Task *task) {
    diagnostics_clear(&task->diagnostics);
    assert_int_equal(task->budget.used, 0);
}

static Buffer written(Task *task, const Tensor *tensor, Format format) {
    Buffer bytes = {.budget = &task->budget};
    assert_ok(tensor_write(task, tensor, format, output_to_buffer(&bytes)));
    return bytes;
}

static void check_round_trip(Task *task, const Tensor *tensor, Format format) {
    if (tensor_check_writable(task, &tensor->shape, tensor_type(tensor), format) != STATUS_OK) return;
    Buffer bytes = written(task, tensor, format);
    TensorFile file = {.content = buffer_text(&bytes)};
    if (format == FORMAT_TNS_PLAIN)
        file.options = (ReadOptions){format, .has_type = true, tensor_type(tensor), .shape = tensor->shape};
    Tensor copy;
    assert_ok(tensor_read(task, &file, &copy, NULL));
    assert_ok(tensor_require_order(task, &copy, tensor->shape.order, NO_PLACE));
    assert_same_tensor(&copy, tensor);
    tensor_free(&copy);
    buffer_free(&bytes);
}

static void every_type_and_format_round_trips(UNUSED void **state) {
    static const struct {
        Shape shape;
        Offset count;
    } cases[] = {{{1, {1000}}, 300},
                 {{1, {MAX_EXTENT}}, 50},
                 {{2, {7, 5}}, 0},
                 {{2, {40, 30}}, 500},
                 {{2, {3, 90000}}, 20000},
                 {{2, {MAX_EXTENT, MAX_EXTENT}}, 200},
                 {{2, {5000000, 9}}, 100},
                 {{3, {9, 1, 7}}, 0},
                 {{3, {20, 30, 1 << 30}}, 400},
                 {{MAX_ORDER, {2, 2, 2, 2, 2, 2, 2, 2, 2, 2, 2, 2, 2, 2, 2, MAX_EXTENT}}, 100}};
    uint64_t seed = 1;
    Task task = {.budget.threads = 1};
    for (size_t index = 0; index < COUNT_OF(cases); index++)
        for (int type = 0; type < VALUE_TYPE_COUNT; type++) {
            Tensor tensor = random_tensor(&task, &seed, cases[index].shape, type, cases[index].count);
            for (int format = FORMAT_MTX; format <= FORMAT_JSON; format++)
                if (format != FORMAT_NPZ || cases[index].shape.sizes[0] != 5000000 || type == VALUE_F64)
                    check_round_trip(&task, &tensor, format);
            tensor_free(&tensor);
        }
    end_task(&task);
}

static void assembly_matches_a_dense_table(UNUSED void **state) {
    enum { ROWS = 50, COLUMNS = 90 };
    uint64_t seed = 2;
    for (Offset count = 1; count < 400000; count *= 3) {
        Task task = {.budget.threads = 3};
        double sums[ROWS][COLUMNS] = {0};
        size_t positions = 0;
        EntryList list = entry_list_start(&(Shape){2, {ROWS, COLUMNS}}, VALUE_F64);
        assert_ok(entry_list_set_capacity(&task, &list, count));
        for (; list.count < count; list.count++) {
            uint64_t row = random_next(&seed) % ROWS, column = random_next(&seed) % COLUMNS;
            double value = 1 / (double)(1 + random_next(&seed) % 1000); /* so that the order of a sum shows */
            entry_list_set_coordinate(&list, 0, list.count, row);
            entry_list_set_coordinate(&list, 1, list.count, column);
            ((double *)list.values)[list.count] = value;
            positions += sums[row][column] == 0;
            sums[row][column] += value;
        }
        Tensor tensor;
        assert_ok(assemble_tensor(&task, &list, &(AssembleOptions){0}, &tensor));
        assert_ok(matrix_validate(&task, &tensor.matrix, positions, NO_PLACE));
        assert_int_equal(tensor_entries(&tensor), positions);
        for (TensorCursor cursor = tensor_cursor(&tensor, 0); cursor.entry < positions;) {
            double value = ((const double *)tensor_values(&tensor))[cursor.entry];
            uint64_t at[2];
            tensor_cursor_next(&cursor, at);
            assert_true(value == sums[at[0]][at[1]]);
        }
        tensor_free(&tensor);
        end_task(&task);
    }
}

/* A handler that is stopped reads its upload again. */
static void borrowed_rows_keep_their_meaning_however_assembly_ends(UNUSED void **state) {
    for (size_t failing = 1, allocations = 1; failing <= allocations; failing++) {
        Offset starts[] = {0, 2, 7};
        Index indices[] = {1, 0, 2, 1, 2, 0, 2};
        double values[] = {5, 6, 1e17, 7, -1e17, 8, 1};
        for (int turn = 0; turn < 3; turn++) {
            Task task = {.budget.failing_allocation = turn == 0 ? failing : SIZE_MAX};
            unsigned all = MATRIX_ROW_START | MATRIX_INDICES | MATRIX_VALUES;
            Matrix rows = {VALUE_F64, axis_plain(2), axis_plain(3), starts, indices, values, all};
            Tensor tensor = {0};
            Status status = assemble_rows(&task, &rows, &(AssembleOptions){0}, &tensor);
            if (turn > 0) {
                allocations = MAXIMUM(allocations, task.budget.allocation_count);
                assert_ok(status);
                assert_int_equal(tensor_entries(&tensor), 5);
                assert_memory_equal(tensor.matrix.indices, ((Index[]){0, 1, 0, 1, 2}), 5 * sizeof(Index));
                assert_memory_equal(tensor.matrix.values, ((double[]){6, 5, 8, 7, 1}), 5 * sizeof(double));
            }
            tensor_free(&tensor);
            end_task(&task);
        }
    }
}

static void a_streamed_chain_gives_the_same_bytes(UNUSED void **state) {
    static const Shape shapes[] = {{2, {700, 900}}, {2, {MAX_EXTENT, 50}}, {2, {50, MAX_EXTENT}}};
    uint64_t seed = 3;
    Task task = {.budget.threads = 3};
    for (size_t index = 0; index < 2 * COUNT_OF(shapes); index++) {
        Tensor tensor = random_tensor(&task, &seed, shapes[index / 2], VALUE_F64, index % 2 ? 100000 : 0);
        for (int format = FORMAT_MTX; format <= FORMAT_CSV; format++) {
            Buffer whole = written(&task, &tensor, format), streamed = {.budget = &task.budget};
            assert_ok(chain_write_file(&task, &(Chain){.input = {&tensor.matrix}}, NULL, format,
                                       output_to_buffer(&streamed)));
            assert_true(text_equal(buffer_text(&whole), buffer_text(&streamed)));
            buffer_free(&whole);
            buffer_free(&streamed);
        }
        tensor_free(&tensor);
    }
    end_task(&task);
}

typedef struct Receiver {
    Budget *to_cancel;
    size_t calls, last_call;
} Receiver;

static Status receive(void *context, UNUSED const void *data, size_t length) {
    Receiver *receiver = context;
    if (length > OUTPUT_PIECE) return STATUS_INTERNAL;
    if (++receiver->calls < receiver->last_call) return STATUS_OK;
    if (!receiver->to_cancel) return STATUS_DISK_FULL;
    receiver->to_cancel->cancelled = true;
    return STATUS_OK;
}

static void writing_stops_at_a_failure_or_a_cancel(UNUSED void **state) {
    uint64_t seed = 4;
    Task task = {.budget.threads = 2};
    Tensor tensor = random_tensor(&task, &seed, (Shape){2, {2000, 2000}}, VALUE_I32, 500000);
    for (int format = FORMAT_MTX; format < FORMAT_COUNT; format++) {
        Receiver counting = {.last_call = SIZE_MAX};
        assert_ok(tensor_write(&task, &tensor, format, (Output){receive, &counting}));
        assert_true(counting.calls > 4);
        for (size_t last_call = 1; last_call < MINIMUM(40, counting.calls); last_call += 3) {
            Receiver failing = {NULL, 0, last_call}, cancelling = {&task.budget, 0, last_call};
            assert_int_equal(tensor_write(&task, &tensor, format, (Output){receive, &failing}), STATUS_DISK_FULL);
            assert_int_equal(failing.calls, last_call);
            assert_int_equal(tensor_write(&task, &tensor, format, (Output){receive, &cancelling}), STATUS_CANCELLED);
            task.budget.cancelled = false;
        }
    }
    tensor_free(&tensor);
    end_task(&task);
}

static Tensor read_frostt(Task *task, const char *content) {
    Tensor tensor;
    assert_ok(tensor_read(task, &(TensorFile){text_from(content), .options.format = FORMAT_TNS}, &tensor, NULL));
    return tensor;
}

static void only_inferred_sizes_grow(UNUSED void **state) {
    static const struct {
        const char *left, *right, *left_shape, *right_shape;
    } cases[] = {{"1 2 1", "5 1 1", "1 x 5", "5 x 1"},
                 {"1 7 1", "5 1 1", "1 x 7", "7 x 1"},
                 {"1 7000000000 1", "5 1 1", "1 x 7000000000", "7000000000 x 1"},
                 {"2 1\n1 2\n1 2 1", "5 1 1", "1 x 2", "5 x 1"},
                 {"1 7 1", "2 1\n5 1\n5 1 1", "1 x 7", "5 x 1"}};
    Task task = {0};
    for (size_t index = 0; index < COUNT_OF(cases); index++) {
        Tensor left = read_frostt(&task, cases[index].left), right = read_frostt(&task, cases[index].right);
        assert_ok(tensor_reconcile(&task, &left, 1, TEXT("a"), &right, 0, TEXT("b")));
        assert_string_equal(shape_text(&left.shape).text, cases[index].left_shape);
        assert_string_equal(shape_text(&right.shape).text, cases[index].right_shape);
        assert_ok(matrix_validate(&task, &right.matrix, 1, NO_PLACE));
        check_round_trip(&task, &left, FORMAT_MTX);
        check_round_trip(&task, &right, FORMAT_NPZ);
        tensor_free(&left);
        tensor_free(&right);
    }
    end_task(&task);
}

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(every_type_and_format_round_trips),
                                       cmocka_unit_test(assembly_matches_a_dense_table),
                                       cmocka_unit_test(borrowed_rows_keep_their_meaning_however_assembly_ends),
                                       cmocka_unit_test(a_streamed_chain_gives_the_same_bytes),
                                       cmocka_unit_test(writing_stops_at_a_failure_or_a_cancel),
                                       cmocka_unit_test(only_inferred_sizes_grow)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}

#include <errno.h>
#include <pthread.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "core/formats/read.h"
#include "storage/tensors.h"
#include "tests/support/random_tensor.h"

#include <cmocka.h>

#define assert_ok(call) assert_int_equal(call, STATUS_OK)

typedef struct Fixture {
    Path directory;
    Disk disk;
    Task task;
    TensorStore *store;
    uint64_t seed;
} Fixture;

static void reopen(Fixture *fixture, uint64_t quota) {
    tensor_store_close(fixture->store);
    assert_ok(tensor_store_open(&fixture->task, &fixture->disk, fixture->directory.text, quota, &fixture->store));
}

static int set_up(void **state) {
    Fixture *fixture = *state = calloc(1, sizeof *fixture);
    fixture->directory = path_join(P_tmpdir, "sinter-store-XXXXXX");
    assert_non_null(mkdtemp(fixture->directory.text));
    reopen(fixture, 0);
    return 0;
}

static Status remove_file(void *directory, const char *name, UNUSED uint64_t size) {
    return disk_remove(&(Disk){0}, path_join(directory, name).text);
}

static int tear_down(void **state) {
    Fixture *fixture = *state;
    tensor_store_close(fixture->store);
    assert_ok(disk_list(&(Disk){0}, fixture->directory.text, remove_file, fixture->directory.text));
    rmdir(fixture->directory.text);
    diagnostics_clear(&fixture->task.diagnostics);
    assert_int_equal(fixture->task.budget.used, 0);
    free(fixture);
    return 0;
}

static Status add_size(void *usage, UNUSED const char *name, uint64_t size) {
    ((TensorStoreUsage *)usage)->tensors++;
    ((TensorStoreUsage *)usage)->bytes += size;
    return STATUS_OK;
}

static uint64_t checked_count(Fixture *fixture) {
    TensorStoreUsage actual = {0}, claimed = tensor_store_usage(fixture->store);
    assert_ok(disk_list(&(Disk){0}, fixture->directory.text, add_size, &actual));
    assert_memory_equal(&actual, &claimed, sizeof actual);
    return actual.tensors;
}

static Tensor small_matrix(Fixture *fixture) {
    return random_tensor(&fixture->task, &fixture->seed, (Shape){2, {3, 4}}, VALUE_F64, 5);
}

static Status put_all(TensorStore *store, Task *task, const Tensor *tensors, size_t count, const Diagnostics *notes,
                      TensorInfo *infos) {
    Staging *staging;
    TRY(tensor_store_stage(store, task, tensors, count, notes, infos, &staging));
    Status status = staging_publish(staging, task);
    staging_free(staging);
    return status;
}

static Status load(TensorStore *store, Task *task, Text id, Tensor *result) {
    HeldTensor held;
    TRY(tensor_store_hold(store, task, id, &held));
    Status status = tensor_store_load(store, task, &held, result);
    disk_close(held.descriptor);
    return status;
}

static TensorInfo put(Fixture *fixture, const Tensor *tensor) {
    TensorInfo info;
    assert_ok(put_all(fixture->store, &fixture->task, tensor, 1, &fixture->task.diagnostics, &info));
    return info;
}

static void assert_holds(Fixture *fixture, const TensorInfo *info, const Tensor *expected) {
    Tensor loaded;
    assert_ok(load(fixture->store, &fixture->task, text_from(info->id.text), &loaded));
    assert_same_tensor(&loaded, expected);
    assert_int_equal(loaded.inferred_modes, expected->inferred_modes);
    tensor_free(&loaded);
}

static void assert_error(Task *task, const char *words) {
    assert_non_null(strstr(diagnostics_first_error(&task->diagnostics)->message, words));
    diagnostics_clear(&task->diagnostics);
}

static void tensors_survive_reopening(void **state) {
    static const Shape shapes[] = {
        {1, {50}}, {2, {900, 900}}, {2, {MAX_EXTENT, 7}}, {2, {7, MAX_EXTENT}}, {4, {9, 8, 7, 6}}};
    Fixture *fixture = *state;
    for (size_t index = 0; index < 3 * COUNT_OF(shapes); index++) {
        Offset count = index == 1 ? 400000 : index / COUNT_OF(shapes) * 40;
        Tensor tensor = random_tensor(&fixture->task, &fixture->seed, shapes[index % COUNT_OF(shapes)],
                                      index % VALUE_TYPE_COUNT, count);
        TensorInfo info = put(fixture, &tensor);
        assert_string_equal(put(fixture, &tensor).id.text, info.id.text);
        assert_int_equal(checked_count(fixture), index + 1);
        reopen(fixture, 0);
        assert_holds(fixture, &info, &tensor);
        tensor_free(&tensor);
    }
}

static void the_id_ignores_compression(void **state) {
    Fixture *fixture = *state;
    Offset plain_start[] = {0, 0, 1, 1}, compressed_start[] = {0, 1};
    Matrix plain = {VALUE_F64, axis_plain(3), axis_plain(2), plain_start, (Index[]){1}, (double[]){2.5}},
           compressed = plain;
    compressed.rows = (Axis){3, 1, (uint64_t[]){1}};
    compressed.row_start = compressed_start;
    Tensor left = tensor_from_matrix(plain), right = tensor_from_matrix(compressed);
    assert_string_equal(put(fixture, &left).id.text, put(fixture, &right).id.text);
}

static void a_copy_that_is_deleted_during_a_put_is_written_again(void **state) {
    Fixture *fixture = *state;
    Tensor tensor = small_matrix(fixture);
    TensorInfo info = put(fixture, &tensor), again;
    Text id = text_from(info.id.text);
    Staging *staging;
    assert_ok(tensor_store_stage(fixture->store, &fixture->task, &tensor, 1, NULL, &again, &staging));
    assert_ok(tensor_store_delete(fixture->store, &fixture->task, id, NULL));
    assert_int_equal(staging_publish(staging, &fixture->task), STATUS_ABANDONED);
    staging_free(staging);
    assert_int_equal(tensor_store_delete(fixture->store, &fixture->task, id, NULL), STATUS_NOT_FOUND);
    assert_int_equal(tensor_store_delete(fixture->store, &fixture->task, TEXT("../x"), NULL), STATUS_NOT_FOUND);
    assert_int_equal(checked_count(fixture), 0);
    tensor_free(&tensor);
}

static void flip(const Fixture *fixture, const TensorInfo *info, long offset, int bits) {
    char name[sizeof info->id.text + 8];
    snprintf(name, sizeof name, "%s.tensor", info->id.text);
    FILE *file = fopen(path_join(fixture->directory.text, name).text, "r+");
    fseek(file, offset, SEEK_SET);
    int byte = fgetc(file);
    fseek(file, offset, SEEK_SET);
    fputc(byte ^ bits, file);
    fclose(file);
}

static void any_damaged_byte_is_noticed_and_mended(void **state) {
    Fixture *fixture = *state;
    Tensor tensor = small_matrix(fixture), loaded;
    diagnostics_add(&fixture->task.diagnostics, SEVERITY_REMARK, NO_PLACE, "a note");
    TensorInfo info = put(fixture, &tensor);
    for (long offset = 0; offset < (long)info.bytes; offset++) {
        flip(fixture, &info, offset, 4);
        assert_int_equal(load(fixture->store, &fixture->task, text_from(info.id.text), &loaded), STATUS_DAMAGED);
        assert_error(&fixture->task, info.id.text);
        if (offset + 1 < (long)info.bytes) flip(fixture, &info, offset, 4);
    }
    put(fixture, &tensor);
    assert_holds(fixture, &info, &tensor);
    assert_int_equal(checked_count(fixture), 1);
    tensor_free(&tensor);
}

static void a_newer_version_is_left_alone(void **state) {
    Fixture *fixture = *state;
    Tensor tensor = small_matrix(fixture);
    TensorInfo info = put(fixture, &tensor), other;
    Text id = text_from(info.id.text);
    for (long offset = 8; offset <= 12; offset += 4) flip(fixture, &info, offset, 2);
    assert_int_equal(tensor_store_describe(fixture->store, &fixture->task, id, &other), STATUS_DAMAGED);
    assert_error(&fixture->task, "version 3, from a newer sinterd");
    assert_int_equal(put_all(fixture->store, &fixture->task, &tensor, 1, NULL, &other), STATUS_DAMAGED);
    assert_int_equal(tensor_store_delete(fixture->store, &fixture->task, id, NULL), STATUS_DAMAGED);
    for (long offset = 8; offset <= 12; offset += 4) flip(fixture, &info, offset, 2);
    assert_holds(fixture, &info, &tensor);
    tensor_free(&tensor);
}

static void the_quota_holds_and_leftovers_are_swept(void **state) {
    Fixture *fixture = *state;
    Tensor first = small_matrix(fixture), second = small_matrix(fixture);
    TensorInfo info = put(fixture, &first), other;
    Path path;
    int descriptor;
    assert_ok(disk_create_temporary(&fixture->disk, fixture->directory.text, &path, &descriptor));
    disk_close(descriptor);
    reopen(fixture, info.bytes + 100);
    put(fixture, &first);
    assert_int_equal(put_all(fixture->store, &fixture->task, &second, 1, NULL, &other), STATUS_DISK_FULL);
    assert_error(&fixture->task, "quota");
    assert_ok(tensor_store_delete(fixture->store, &fixture->task, text_from(info.id.text), NULL));
    put(fixture, &second);
    assert_int_equal(checked_count(fixture), 1);
    tensor_free(&first);
    tensor_free(&second);
}

static void several_tensors_are_stored_all_or_none(void **state) {
    Fixture *fixture = *state;
    Tensor kept = small_matrix(fixture), first = small_matrix(fixture), second = small_matrix(fixture);
    Tensor tensors[] = {first, kept, first, second};
    TensorInfo info = put(fixture, &kept), infos[COUNT_OF(tensors)];
    reopen(fixture, 2 * info.bytes + 100);
    assert_int_equal(put_all(fixture->store, &fixture->task, tensors, 4, NULL, infos), STATUS_DISK_FULL);
    assert_error(&fixture->task, "quota");
    reopen(fixture, 3 * info.bytes + 100); /* the tensor that is there twice needs room once */
    for (size_t failing = 1; checked_count(fixture) == 1; failing++) {
        fixture->disk = (Disk){failing, EIO};
        Status status = put_all(fixture->store, &fixture->task, tensors, 4, NULL, infos);
        assert_int_equal(status, fixture->disk.call_count >= failing ? STATUS_IO : STATUS_OK);
        fixture->disk = (Disk){0};
        assert_int_equal(checked_count(fixture), status == STATUS_OK ? 3 : 1);
        assert_holds(fixture, &info, &kept);
    }
    for (size_t index = 0; index < COUNT_OF(tensors); index++) assert_holds(fixture, &infos[index], &tensors[index]);
    tensor_free(&kept);
    tensor_free(&first);
    tensor_free(&second);
}

static Status put_load_delete(TensorStore *store, Task *task, const Tensor *tensor) {
    TensorInfo info;
    Tensor loaded;
    TRY(put_all(store, task, tensor, 1, NULL, &info));
    TRY(load(store, task, text_from(info.id.text), &loaded));
    tensor_free(&loaded);
    return tensor_store_delete(store, task, text_from(info.id.text), NULL);
}

static void every_fault_is_reported_and_leaves_nothing(void **state) {
    Fixture *fixture = *state;
    Tensor tensor = random_tensor(&fixture->task, &fixture->seed, (Shape){2, {MAX_EXTENT, 4}}, VALUE_F64, 5);
    for (int is_memory = 0; is_memory <= 1; is_memory++)
        for (size_t failing = 1, has_met_fault = true; has_met_fault; failing++) {
            Task task = {.budget.failing_allocation = is_memory ? failing : 0};
            fixture->disk = (Disk){is_memory ? 0 : failing, ENOSPC};
            Status status = put_load_delete(fixture->store, &task, &tensor);
            has_met_fault = fixture->disk.call_count + task.budget.allocation_count >= failing;
            assert_int_equal(status, !has_met_fault ? STATUS_OK : is_memory ? STATUS_OUT_OF_MEMORY : STATUS_DISK_FULL);
            assert_int_equal(task.diagnostics.error_count, has_met_fault);
            assert_int_equal(task.budget.used, 0);
            diagnostics_clear(&task.diagnostics);
            fixture->disk = (Disk){0};
            checked_count(fixture);
            assert_ok(put_load_delete(fixture->store, &fixture->task, &tensor));
        }
    tensor_free(&tensor);
}

typedef struct Race {
    TensorStore *store;
    const Tensor *tensor;
    atomic_int surprises;
} Race;

static void *run_race(void *context) {
    Race *race = context;
    for (int round = 0; round < 20; round++) {
        Task task = {0};
        Status status = put_load_delete(race->store, &task, race->tensor);
        race->surprises += status != STATUS_OK && status != STATUS_NOT_FOUND && status != STATUS_ABANDONED;
        diagnostics_clear(&task.diagnostics);
    }
    return NULL;
}

static void threads_may_race_on_one_id(void **state) {
    Fixture *fixture = *state;
    Tensor tensor = small_matrix(fixture);
    Race race = {fixture->store, &tensor};
    pthread_t threads[4];
    for (size_t index = 0; index < COUNT_OF(threads); index++) pthread_create(&threads[index], NULL, run_race, &race);
    for (size_t index = 0; index < COUNT_OF(threads); index++) pthread_join(threads[index], NULL);
    assert_int_equal(race.surprises, 0);
    assert_int_equal(checked_count(fixture), 0);
    tensor_free(&tensor);
}

/* These files are never rewritten: a build that cannot read them would lose its users' data. */
static void version_1_is_still_read(void **state) {
    static const char *const sources[] = {
        "%%MatrixMarket matrix coordinate real general\n2 3 3\n1 3 0.25\n2 1 -2\n2 1 -0.5\n",
        "%%MatrixMarket matrix coordinate complex general\n1000000000000 1000000000000 1\n999999999999 7 1 -1\n",
        "# extended FROSTT format\n# sinterd type i64\n1 1\n9\n4 9007199254740993\n", "1 2 3 1.5\n2 1 1 4\n"};
    Fixture *fixture = *state, old = {0};
    assert_ok(tensor_store_open(&old.task, &old.disk, "tests/data/version-1/tensors", 0, &old.store));
    for (size_t index = 0; index < COUNT_OF(sources); index++) {
        Tensor tensor;
        TensorFile file = {text_from(sources[index]), .file_name = TEXT("a.tns")};
        assert_ok(tensor_read(&fixture->task, &file, &tensor, NULL));
        TensorInfo info = put(fixture, &tensor), stored;
        diagnostics_clear(&fixture->task.diagnostics);
        assert_holds(&old, &info, &tensor);
        assert_ok(tensor_store_describe(old.store, &old.task, text_from(info.id.text), &stored));
        if (index == 0) assert_string_equal(stored.notes, "1 duplicate entry was summed\n");
        tensor_free(&tensor);
    }
    tensor_store_close(old.store);
}

#define STORE_TEST(function) cmocka_unit_test_setup_teardown(function, set_up, tear_down)

int main(void) {
    const struct CMUnitTest tests[] = {STORE_TEST(tensors_survive_reopening),
                                       STORE_TEST(the_id_ignores_compression),
                                       STORE_TEST(a_copy_that_is_deleted_during_a_put_is_written_again),
                                       STORE_TEST(any_damaged_byte_is_noticed_and_mended),
                                       STORE_TEST(a_newer_version_is_left_alone),
                                       STORE_TEST(the_quota_holds_and_leftovers_are_swept),
                                       STORE_TEST(several_tensors_are_stored_all_or_none),
                                       STORE_TEST(every_fault_is_reported_and_leaves_nothing),
                                       STORE_TEST(threads_may_race_on_one_id),
                                       STORE_TEST(version_1_is_still_read)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}

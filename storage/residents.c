#include "storage/residents.h"

/* Reading and verifying less than this takes no longer than the rest of a request. */
#define SMALLEST_RESIDENT (64 * KIBIBYTE)

typedef struct Resident {
    KeyEntry entry;
    Tensor tensor;
    MatrixMemo memo;
    size_t users;
    double last_used;
} Resident;

struct ResidentUse {
    Resident *resident;
    MatrixLoan loan;
    ResidentUse *next;
};

static Digest key_of(const TensorId *id) {
    Digest key = {0};
    hexadecimal_read(text_from(id->text), key.bytes, sizeof key.bytes);
    return key;
}

static void free_resident(Resident *resident) {
    matrix_memo_clear(&resident->memo);
    tensor_free(&resident->tensor);
    memory_free(resident);
}

/* ---- Giving memory back ---- */

static bool free_oldest(Residents *residents, double used_by) {
    pthread_mutex_lock(&residents->lock);
    Resident *oldest = (Resident *)residents->table.oldest;
    while (oldest && oldest->users > 0) oldest = (Resident *)oldest->entry.newer;
    bool goes = oldest && oldest->last_used <= used_by;
    if (goes) key_table_remove(&residents->table, &oldest->entry);
    pthread_mutex_unlock(&residents->lock);
    if (goes) free_resident(oldest);
    return goes;
}

static bool reclaim(void *residents) { return free_oldest(residents, __builtin_inf()); }

void residents_start(Residents *residents, MemoryPool *pool) {
    residents->budget.pool = pool;
    pthread_mutex_init(&residents->lock, NULL);
    pool->reclaim = reclaim;
    pool->reclaim_context = residents;
}

void residents_expire(Residents *residents, double seconds) {
    for (double horizon = clock_seconds() - seconds; free_oldest(residents, horizon);) continue;
}

/* ---- Using ---- */

bool residents_have(Residents *residents, const TensorId *id) {
    Digest key = key_of(id);
    pthread_mutex_lock(&residents->lock);
    bool is_there = key_table_find(&residents->table, &key) != NULL;
    pthread_mutex_unlock(&residents->lock);
    return is_there;
}

/* If there is none with that key, `loaded` becomes it, unless that is NULL too. */
static Resident *begin_use(Residents *residents, const Digest *key, Resident *loaded) {
    pthread_mutex_lock(&residents->lock);
    Resident *resident = (Resident *)key_table_find(&residents->table, key);
    if (!resident && loaded) key_table_add(&residents->table, &(resident = loaded)->entry);
    if (resident) resident->users++;
    pthread_mutex_unlock(&residents->lock);
    return resident;
}

/* A budget of another pool may refuse, and leave only some of it moved. */
static bool transfer_tensor(Tensor *tensor, Budget *budget) {
    bool is_moved = matrix_transfer(&tensor->matrix, budget) && memory_transfer(tensor->list.values, budget) &&
                    memory_transfer(tensor->dense.values, budget);
    for (int mode = 0; mode < tensor->shape.order; mode++) {
        const Labels *labels = &tensor->labels[mode];
        is_moved =
            is_moved && memory_transfer(tensor->list.coordinates[mode], budget) &&
            (labels->is_borrowed || (memory_transfer(labels->starts, budget) && memory_transfer(labels->text, budget)));
    }
    return is_moved;
}

/* The task pays until the tensor is whole, so that the load meets the task's limits and can be cancelled. */
static Status load(Residents *residents, TensorStore *store, Task *task, const HeldTensor *held, Resident **result) {
    Resident *loaded = memory_allocate(&task->budget, 1, sizeof *loaded);
    if (!loaded) return task_fail_memory(task);
    *loaded = (Resident){.entry.key = key_of(&held->id), .memo.budget = &residents->budget};
    Status status = tensor_store_load(store, task, held, &loaded->tensor);
    if (status == STATUS_OK &&
        !(transfer_tensor(&loaded->tensor, &residents->budget) && memory_transfer(loaded, &residents->budget)))
        status = task_fail(task, STATUS_MEMORY_BUSY, NO_PLACE, "%s", status_describe(STATUS_MEMORY_BUSY));
    *result = status == STATUS_OK ? begin_use(residents, &loaded->entry.key, loaded) : NULL;
    if (*result != loaded) free_resident(loaded);
    return status;
}

Status residents_read(Residents *residents, TensorStore *store, Task *task, const HeldTensor *held, ResidentUse **uses,
                      Tensor *result) {
    if (held->bytes < SMALLEST_RESIDENT) return tensor_store_load(store, task, held, result);
    ResidentUse *use = memory_allocate(&task->budget, 1, sizeof *use);
    if (!use) return task_fail_memory(task);
    Digest key = key_of(&held->id);
    Resident *resident = begin_use(residents, &key, NULL);
    Status status = resident ? STATUS_OK : load(residents, store, task, held, &resident);
    if (!resident) {
        memory_free(use);
        return status;
    }
    *use = (ResidentUse){resident, {&resident->tensor.matrix, &resident->memo, task->budget.loans}, *uses};
    *uses = use;
    if (tensor_has_matrix(&resident->tensor)) task->budget.loans = &use->loan;
    *result = tensor_borrow(&resident->tensor);
    return STATUS_OK;
}

void residents_end_uses(Residents *residents, Task *task, ResidentUse **uses) {
    for (ResidentUse *use; (use = *uses); memory_free(use)) {
        Resident *resident = use->resident;
        *uses = use->next;
        task->budget.loans = use->loan.next;
        pthread_mutex_lock(&residents->lock);
        resident->users--;
        resident->last_used = clock_seconds();
        key_table_remove(&residents->table, &resident->entry);
        key_table_add(&residents->table, &resident->entry);
        pthread_mutex_unlock(&residents->lock);
    }
}

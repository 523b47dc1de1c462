/* Stored tensors that are in use stay in memory, verified, with their transposes. They count against the pool, and
 * those that no work is reading go as soon as any work needs the room. Any thread may call these. */
#pragma once

#include <pthread.h>

#include "core/sparse/memo.h"
#include "storage/key_table.h"
#include "storage/tensors.h"

typedef struct Residents {
    Budget budget;
    pthread_mutex_t lock; /* nothing is allocated under it, since the pool may ask for memory back */
    KeyTable table;       /* by id, and in order of last use */
} Residents;

/* One task's use of them: a list that starts as NULL. */
typedef struct ResidentUse ResidentUse;

/* `residents` starts as zeros, and becomes the pool's `reclaim`. */
void residents_start(Residents *residents, MemoryPool *pool);
/* Frees those that nobody has used for so many seconds. */
void residents_expire(Residents *residents, double seconds);
bool residents_have(Residents *residents, const TensorId *id);

/* As tensor_store_load, but the result may borrow its arrays, until residents_end_uses. */
Status residents_read(Residents *residents, TensorStore *store, Task *task, const HeldTensor *held, ResidentUse **uses,
                      Tensor *result);
void residents_end_uses(Residents *residents, Task *task, ResidentUse **uses);

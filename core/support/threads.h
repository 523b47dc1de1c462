/* Threads that help a caller with one step of its work, and wait in a pool for the next. */
#pragma once

#include <pthread.h>
#include <stdatomic.h>
#include <stdbool.h>

/* Starts a thread that blocks every signal but its own faults, which leaves signals to the program's own threads. */
bool thread_start(pthread_t *thread, void *(*function)(void *), void *argument);

/* All zeros is an empty pool, which starts threads as they are asked for. Several callers may use it at once, and so
 * may a child of fork, whatever the parent's threads were doing. End it with thread_pool_stop. */
typedef struct ThreadPool {
    struct HelperThread *_Atomic first;
} ThreadPool;

/* Ends the pool's threads and leaves it empty. Nothing may be running on it. */
void thread_pool_stop(ThreadPool *pool);

/* `thread` is 0 for the caller, and below the count for every other. */
typedef void ThreadFunction(void *context, int thread);

/* Calls `function` here and on up to `count - 1` other threads, and returns when those calls have.
 *
 * Only the caller's own call is certain: a thread is left out if it cannot be started, or has not begun by the time
 * that call returns. So each call must claim work until none is left, and wait only for work that has been claimed.
 * With a NULL pool, the threads last for this call alone. */
void threads_run(ThreadPool *pool, int count, ThreadFunction *function, void *context);

/* The cores on which the calling thread may run; at least 1. */
int threads_core_count(void);

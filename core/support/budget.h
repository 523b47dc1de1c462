/* What one piece of work may spend: memory, time and cores. Safe to share between its threads. */
#pragma once

#include <stdatomic.h>

#include "core/support/pages.h"
#include "core/support/status.h"

/* The memory of all running work together. Start with {.limit = ...}, and end with memory_pool_trim. */
typedef struct MemoryPool {
    size_t limit;
    atomic_size_t used;
    PageCache spare; /* what finished work freed; it shrinks to keep itself and `used` within the limit */
    /* Optional: asked, from any thread, to free memory that is kept only for speed. False if it had none. */
    bool (*reclaim)(void *context);
    void *reclaim_context;
} MemoryPool;

/* Returns the spare pages to the system. For an owner that has gone idle; safe at any time. */
static inline void memory_pool_trim(MemoryPool *pool) { page_cache_trim(&pool->spare, 0); }

/* All zeros is a budget with no limits and one thread. */
typedef struct Budget {
    MemoryPool *pool;               /* optional */
    size_t max_result;              /* bytes; 0 for no limit */
    _Atomic double deadline;        /* on clock_seconds(); 0 for none */
    int threads;                    /* see budget_threads */
    struct ThreadPool *thread_pool; /* optional: without one, each parallel step starts and ends its own threads */
    struct MatrixLoan *loans;       /* optional: the long-lived matrices that it reads; see core/sparse/memo.h */
    bool portable;                  /* keeps kernels off AVX2, so that tests reach the other path */
    atomic_bool cancelled;          /* set from any thread */
    atomic_bool requeued;           /* likewise */
    _Atomic double rest_until;      /* likewise: with a deadline, budget_check sleeps until then, for under a second */

    atomic_size_t used, peak;
    _Atomic Status memory_failure; /* why the last allocation was refused */
    _Atomic double progress;       /* 0 to 1, for whoever watches */

    /* Fault injection: allocation number `failing_allocation`, counted from 1, is refused. */
    size_t failing_allocation;
    atomic_size_t allocation_count;
} Budget;

double clock_seconds(void);

static inline int budget_threads(const Budget *budget) { return budget->threads > 0 ? budget->threads : 1; }

/* STATUS_CANCELLED, STATUS_REQUEUED, STATUS_DEADLINE or STATUS_OK. Once it has failed it goes on failing. Long loops
 * call it at least every few milliseconds. */
Status budget_check(Budget *budget);
/* Moves the deadline later, from any thread. False if budget_check has already reported the earlier one. */
bool budget_extend(Budget *budget, double deadline);

/* Accounts for memory. On refusal `memory_failure` says why. */
bool budget_charge(Budget *budget, size_t size);
void budget_refund(Budget *budget, size_t size);
/* Moves a charge. Between budgets of one pool it is never refused. */
bool budget_take_over(Budget *budget, Budget *from, size_t size);

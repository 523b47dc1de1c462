#include "core/support/budget.h"

#include <float.h>
#include <time.h>

double clock_seconds(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec + 1e-9 * (double)now.tv_nsec;
}

/* Replaces a deadline that has been reported, so that it can no longer be extended. */
#define EXPIRED DBL_MIN

Status budget_check(Budget *budget) {
    if (atomic_load_explicit(&budget->cancelled, memory_order_relaxed)) return STATUS_CANCELLED;
    if (atomic_load_explicit(&budget->requeued, memory_order_relaxed)) return STATUS_REQUEUED;
    double deadline = atomic_load_explicit(&budget->deadline, memory_order_relaxed);
    if (deadline <= 0) return STATUS_OK;
    double now = clock_seconds(), rest = atomic_load_explicit(&budget->rest_until, memory_order_relaxed) - now;
    if (rest > 0) nanosleep(&(struct timespec){.tv_nsec = (long)(1e9 * rest)}, NULL);
    while (now > deadline)
        if (atomic_compare_exchange_weak(&budget->deadline, &deadline, EXPIRED)) return STATUS_DEADLINE;
    return STATUS_OK;
}

bool budget_extend(Budget *budget, double deadline) {
    double earlier = budget->deadline;
    return earlier != EXPIRED && atomic_compare_exchange_strong(&budget->deadline, &earlier, deadline);
}

static bool refuse(Budget *budget, Status reason) {
    budget->memory_failure = reason;
    return false;
}

static void count_as_used(Budget *budget, size_t size) {
    size_t used = atomic_fetch_add(&budget->used, size) + size, peak = budget->peak;
    while (used > peak && !atomic_compare_exchange_weak(&budget->peak, &peak, used)) continue;
}

bool budget_charge(Budget *budget, size_t size) {
    if (budget->failing_allocation && ++budget->allocation_count == budget->failing_allocation)
        return refuse(budget, STATUS_OUT_OF_MEMORY);
    MemoryPool *pool = budget->pool;
    if (size > PTRDIFF_MAX / 2) return refuse(budget, pool ? STATUS_TOO_LARGE : STATUS_OUT_OF_MEMORY);
    if (pool) {
        if (budget->used + size > pool->limit) return refuse(budget, STATUS_TOO_LARGE);
        size_t taken = pool->used;
        do {
            for (; taken + size > pool->limit; taken = pool->used)
                if (!pool->reclaim || !pool->reclaim(pool->reclaim_context)) return refuse(budget, STATUS_MEMORY_BUSY);
        } while (!atomic_compare_exchange_weak(&pool->used, &taken, taken + size));
        if (pool->spare.bytes > pool->limit - taken - size) page_cache_trim(&pool->spare, pool->limit - taken - size);
    }
    count_as_used(budget, size);
    return true;
}

void budget_refund(Budget *budget, size_t size) {
    budget->used -= size;
    if (budget->pool) budget->pool->used -= size;
}

bool budget_take_over(Budget *budget, Budget *from, size_t size) {
    if (budget->pool == from->pool) {
        from->used -= size;
        count_as_used(budget, size);
        return true;
    }
    if (!budget_charge(budget, size)) return false;
    budget_refund(from, size);
    return true;
}

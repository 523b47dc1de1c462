#include "core/support/threads.h"

#include <limits.h>
#include <linux/futex.h>
#include <sched.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "core/support/budget.h"

/* Longer than the serial part between two steps of a product, and too short to be missed by other work on the core. */
#define SPIN_SECONDS 100e-6
/* What the parser's and the interpreter's limits on depth assume, whatever the process's own limit is. */
#define STACK_BYTES (8 * MEBIBYTE)

/* A caller moves a helper from IDLE to OFFERED, and back if it finishes first. The helper moves itself from OFFERED to
 * RUNNING, and then to IDLE. */
enum { HELPER_IDLE, HELPER_OFFERED, HELPER_RUNNING, HELPER_STOPPING };

typedef struct HelperThread {
    _Alignas(64) atomic_int state; /* a futex; each helper has a cache line of its own */
    atomic_int sleepers;           /* on `state`: the helper, or the caller that waits for it */
    atomic_bool is_reserved;       /* by one caller, who alone writes the next four fields */
    int thread;
    ThreadFunction *function;
    void *context;
    struct HelperThread *next_reserved;

    struct HelperThread *next;
    pid_t process; /* a child of fork inherits this record, but not the thread */
    pthread_t handle;
} HelperThread;

/* Leaves the core's units to its other hardware thread. */
static void pause_briefly(void) {
#if defined(__x86_64__)
    __builtin_ia32_pause();
#endif
}

/* Returns the state that followed. It spins again after each sleep: a wake-up that came too late for its step is a sign
 * of more steps to come. */
static int wait_while(HelperThread *helper, int state) {
    int current = helper->state;
    for (double sleep_at = 0; current == state; current = helper->state) {
        double now = clock_seconds();
        if (sleep_at == 0) sleep_at = now + SPIN_SECONDS;
        pause_briefly();
        if (now < sleep_at) continue;
        helper->sleepers++;
        syscall(SYS_futex, &helper->state, FUTEX_WAIT_PRIVATE, state, NULL);
        helper->sleepers--;
        sleep_at = 0;
    }
    return current;
}

static void set_state(HelperThread *helper, int state) {
    helper->state = state;
    if (helper->sleepers) syscall(SYS_futex, &helper->state, FUTEX_WAKE_PRIVATE, INT_MAX);
}

static bool take_offer(HelperThread *helper, int next_state) {
    return atomic_compare_exchange_strong(&helper->state, &(int){HELPER_OFFERED}, next_state);
}

static void *serve(void *argument) {
    HelperThread *helper = argument;
    while (wait_while(helper, HELPER_IDLE) != HELPER_STOPPING) {
        if (!take_offer(helper, HELPER_RUNNING)) continue;
        helper->function(helper->context, helper->thread);
        set_state(helper, HELPER_IDLE);
    }
    return NULL;
}

bool thread_start(pthread_t *thread, void *(*function)(void *), void *argument) {
    static const int faults[] = {SIGSEGV, SIGBUS, SIGFPE, SIGILL};
    pthread_attr_t attributes;
    sigset_t blocked;
    sigfillset(&blocked);
    for (size_t index = 0; index < COUNT_OF(faults); index++) sigdelset(&blocked, faults[index]);
    if (pthread_attr_init(&attributes) != 0) return false;
    bool has_started = pthread_attr_setstacksize(&attributes, STACK_BYTES) == 0 &&
                       pthread_attr_setsigmask_np(&attributes, &blocked) == 0 &&
                       pthread_create(thread, &attributes, function, argument) == 0;
    pthread_attr_destroy(&attributes);
    return has_started;
}

/* Reserved already; NULL if the system refuses. It outlives any task, so no budget is charged. */
static HelperThread *add_helper(ThreadPool *pool, pid_t process) {
    HelperThread *helper = aligned_alloc(_Alignof(HelperThread), sizeof *helper);
    if (!helper) return NULL;
    *helper = (HelperThread){.is_reserved = true, .next = pool->first, .process = process};
    if (!thread_start(&helper->handle, serve, helper)) {
        free(helper);
        return NULL;
    }
    while (!atomic_compare_exchange_weak(&pool->first, &helper->next, helper)) continue;
    return helper;
}

/* The first free helper from `*cursor` on, or else a new one. No lock is taken, so a fork cannot leave one held. */
static HelperThread *reserve_helper(ThreadPool *pool, HelperThread **cursor, pid_t process) {
    for (HelperThread *helper; (helper = *cursor);) {
        *cursor = helper->next;
        if (helper->process == process && !atomic_exchange(&helper->is_reserved, true)) return helper;
    }
    return add_helper(pool, process);
}

void threads_run(ThreadPool *pool, int count, ThreadFunction *function, void *context) {
    ThreadPool temporary = {0};
    if (!pool) pool = &temporary;
    HelperThread *cursor = pool->first, *reserved = NULL, *helper;
    pid_t process = count > 1 ? getpid() : 0;
    for (int thread = 1; thread < count && (helper = reserve_helper(pool, &cursor, process)); thread++) {
        helper->thread = thread;
        helper->function = function;
        helper->context = context;
        helper->next_reserved = reserved;
        reserved = helper;
        set_state(helper, HELPER_OFFERED);
    }
    function(context, 0);
    while ((helper = reserved)) {
        reserved = helper->next_reserved;
        if (!take_offer(helper, HELPER_IDLE)) wait_while(helper, HELPER_RUNNING);
        helper->is_reserved = false;
    }
    thread_pool_stop(&temporary);
}

void thread_pool_stop(ThreadPool *pool) {
    for (HelperThread *helper; (helper = pool->first); free(helper)) {
        pool->first = helper->next;
        if (helper->process != getpid()) continue;
        set_state(helper, HELPER_STOPPING);
        pthread_join(helper->handle, NULL);
    }
}

int threads_core_count(void) {
    cpu_set_t cores[8]; /* one set holds 1024, and the call fails if the machine could have more */
    return sched_getaffinity(0, sizeof cores, cores) == 0 ? CPU_COUNT_S(sizeof cores, cores) : 1;
}

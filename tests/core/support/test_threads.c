#include <dirent.h>
#include <pthread.h>
#include <sched.h>
#include <setjmp.h>
#include <signal.h>
#include <stdarg.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include "core/support/budget.h"
#include "core/support/threads.h"

#include <cmocka.h>

enum { MOST_THREADS = 4, ITEMS = 64, PATIENCE_SECONDS = 20 };

typedef struct Items {
    atomic_int next;
    int visits[ITEMS], calls[MOST_THREADS]; /* not atomic, so that ThreadSanitizer checks the pool's ordering */
} Items;

static void visit_items(void *context, int thread) {
    Items *items = context;
    items->calls[thread]++;
    for (int item; (item = items->next++) < ITEMS;) items->visits[item]++;
}

static bool visits_each_once(ThreadPool *pool, int count) {
    Items items = {0};
    threads_run(pool, count, visit_items, &items);
    bool is_right = items.calls[0] == 1;
    for (int item = 0; item < ITEMS; item++) is_right &= items.visits[item] == 1;
    for (int thread = 0; thread < MOST_THREADS; thread++) is_right &= items.calls[thread] <= (thread < count);
    return is_right;
}

/* Each call waits for all the others, which makes every thread take part. */
typedef struct Meeting {
    atomic_int present, open_to_interrupts;
} Meeting;

static void attend(void *context, UNUSED int thread) {
    Meeting *meeting = context;
    sigset_t blocked;
    pthread_sigmask(SIG_BLOCK, NULL, &blocked);
    meeting->open_to_interrupts += !sigismember(&blocked, SIGINT);
    meeting->present++;
    for (double end = clock_seconds() + PATIENCE_SECONDS; meeting->present < MOST_THREADS && clock_seconds() < end;)
        sched_yield();
}

static bool all_threads_meet(ThreadPool *pool) {
    Meeting meeting = {0};
    threads_run(pool, MOST_THREADS, attend, &meeting);
    return meeting.present == MOST_THREADS && meeting.open_to_interrupts <= 1;
}

static int count_process_threads(void) {
    int count = 0;
    DIR *folder = opendir("/proc/self/task");
    for (struct dirent *entry; (entry = readdir(folder));) count += entry->d_name[0] != '.';
    closedir(folder);
    return count;
}

static void threads_are_woken_and_used_again(UNUSED void **state) {
    ThreadPool pool = {0};
    assert_true(all_threads_meet(&pool));
    int started = count_process_threads();
    for (int round = 0; round < 20; round++) {
        if (round % 2) usleep(2000); /* past their spinning */
        assert_true(all_threads_meet(&pool));
    }
    assert_true(count_process_threads() <= started);
    thread_pool_stop(&pool);
    assert_true(all_threads_meet(&pool));
    thread_pool_stop(&pool);
    assert_true(all_threads_meet(NULL));
}

static void *run_many_steps(void *pool) {
    for (int step = 0; step < 5000; step++)
        if (!visits_each_once(pool, 1 + step % MOST_THREADS)) return NULL;
    return pool;
}

static void callers_share_a_pool(UNUSED void **state) {
    ThreadPool pool = {0};
    pthread_t callers[3];
    for (size_t index = 0; index < COUNT_OF(callers); index++)
        assert_int_equal(pthread_create(&callers[index], NULL, run_many_steps, &pool), 0);
    for (size_t index = 0; index < COUNT_OF(callers); index++) {
        void *outcome;
        pthread_join(callers[index], &outcome);
        assert_non_null(outcome);
    }
    thread_pool_stop(&pool);
}

static void assert_holds_in_child(bool (*check)(ThreadPool *), ThreadPool *pool) {
    pid_t child = fork();
    if (child == 0) {
        alarm(2 * PATIENCE_SECONDS);
        bool holds = check(pool);
        thread_pool_stop(pool);
        _exit(!holds);
    }
    int outcome;
    assert_int_equal(waitpid(child, &outcome, 0), child);
    assert_int_equal(outcome, 0);
}

static void a_child_of_fork_gets_threads_of_its_own(UNUSED void **state) {
#if defined(__SANITIZE_THREAD__) || defined(__SANITIZE_ADDRESS__)
    skip(); /* the sanitizers' own locks do not survive a fork among threads */
#endif
    ThreadPool pool = {0};
    assert_true(all_threads_meet(&pool));
    assert_holds_in_child(all_threads_meet, &pool);
    assert_true(all_threads_meet(&pool));
    thread_pool_stop(&pool);
}

/* No stack can be mapped under this limit. Those that the C library kept from ended threads are used up first. */
static bool works_without_stacks(ThreadPool *pool) {
    enum { ASKED = 64 };
    Meeting meeting = {.present = MOST_THREADS};
    if (setrlimit(RLIMIT_AS, &(struct rlimit){0, 0}) != 0) return false;
    threads_run(pool, ASKED, attend, &meeting);
    return meeting.present > MOST_THREADS && count_process_threads() < ASKED && visits_each_once(NULL, MOST_THREADS);
}

static void a_refused_thread_only_means_fewer(UNUSED void **state) {
#if defined(__SANITIZE_THREAD__) || defined(__SANITIZE_ADDRESS__)
    skip(); /* the sanitizers end the process when their own mappings are refused */
#endif
    assert_holds_in_child(works_without_stacks, &(ThreadPool){0});
}

static void the_core_count_follows_the_affinity(UNUSED void **state) {
    cpu_set_t all, one = {0};
    assert_int_equal(sched_getaffinity(0, sizeof all, &all), 0);
    assert_int_equal(threads_core_count(), CPU_COUNT(&all));
    CPU_SET(sched_getcpu(), &one);
    assert_int_equal(sched_setaffinity(0, sizeof one, &one), 0);
    assert_int_equal(threads_core_count(), 1);
    assert_int_equal(sched_setaffinity(0, sizeof all, &all), 0);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(threads_are_woken_and_used_again), cmocka_unit_test(callers_share_a_pool),
        cmocka_unit_test(a_child_of_fork_gets_threads_of_its_own), cmocka_unit_test(a_refused_thread_only_means_fewer),
        cmocka_unit_test(the_core_count_follows_the_affinity)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}

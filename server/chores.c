#include "server/dispatch.h"

static void run_chore(uv_work_t *turn) {
    Chore *chore = OWNER_OF(turn, Chore, turn);
    chore->run(chore);
}

static void end_chore(uv_work_t *turn, int outcome);

static void queue(Chore *chore) {
    Dispatcher *dispatcher = chore->dispatcher;
    dispatcher->chores++;
    dispatcher->long_chores += chore->is_long;
    uv_queue_work(dispatcher->loop, &chore->turn, run_chore, end_chore);
}

static void start_long_chores(Dispatcher *dispatcher) {
    for (Link *link; dispatcher->long_chores < CHORE_THREADS / 2 && (link = dispatcher->waiting_chores.first);) {
        list_remove(&dispatcher->waiting_chores, link);
        queue(OWNER_OF(link, Chore, link));
    }
}

static void end_chore(uv_work_t *turn, UNUSED int outcome) {
    Chore *chore = OWNER_OF(turn, Chore, turn);
    chore->dispatcher->chores--;
    chore->dispatcher->long_chores -= chore->is_long;
    start_long_chores(chore->dispatcher);
    chore->done(chore);
}

void chore_start(Dispatcher *dispatcher, Chore *chore, void (*run)(Chore *), void (*done)(Chore *)) {
    *chore = (Chore){run, done, dispatcher};
    queue(chore);
}

void long_chore_start(Dispatcher *dispatcher, Chore *chore, void (*run)(Chore *), void (*done)(Chore *)) {
    *chore = (Chore){run, done, dispatcher, .is_long = true};
    list_append(&dispatcher->waiting_chores, &chore->link);
    start_long_chores(dispatcher);
}

typedef struct Disposal {
    Chore chore;
    Request *request;
    Result *result;
} Disposal;

static void dispose(Chore *chore) {
    Disposal *disposal = OWNER_OF(chore, Disposal, chore);
    request_free(disposal->request);
    result_release(disposal->result);
}

static void end_disposal(Chore *chore) { memory_free(OWNER_OF(chore, Disposal, chore)); }

static void discard(Dispatcher *dispatcher, Disposal what, bool is_large) {
    Disposal *later = is_large ? memory_allocate(&dispatcher->service->spool.reserve, 1, sizeof *later) : NULL;
    if (!later) {
        dispose(&what.chore);
        return;
    }
    *later = what;
    chore_start(dispatcher, &later->chore, dispose, end_disposal);
}

void discard_request(Dispatcher *dispatcher, Request *request) {
    if (request)
        discard(dispatcher, (Disposal){.request = request}, request_is_large(request) || request_uses_store(request));
}

void discard_result(Dispatcher *dispatcher, Result *result) {
    if (result) discard(dispatcher, (Disposal){.result = result}, result_is_large(result));
}

#include "storage/body.h"

#include <sys/uio.h>
#include <time.h>

/* A shorter reply waits for its end, and so gets a Content-Length and a true status. */
#define STREAM_FROM MEBIBYTE
#define LARGEST_CHUNK (16 * MEBIBYTE)
/* A body that is not kept goes round a few chunks that stay in cache, if its readers are fast. */
#define PASSING_CHUNK (2 * MEBIBYTE)
#define PASSING_MEMORY (4 * PASSING_CHUNK)
#define FIRST_WAIT_SECONDS 0.1
/* These may be written on the event loop, so they go to disk only when there is no memory at all. */
#define SHORT_BODY (64 * KIBIBYTE)
#define RESERVE_CHUNK (16 * KIBIBYTE)
enum { STALL_POLL_NANOSECONDS = 10 * 1000 * 1000 };

/* Only the writer changes the list, so it alone may look at it without the lock. */
typedef struct BodyChunk {
    struct BodyChunk *next;
    uint64_t offset;
    size_t length, capacity; /* which is 0 if its bytes are lent */
    const char *data;
    char storage[];
} BodyChunk;

void body_start(Body *body, Spool *spool) {
    *body = (Body){.spool = spool, .lock = PTHREAD_MUTEX_INITIALIZER, .advanced = PTHREAD_COND_INITIALIZER, .file = -1};
}

void body_adopt_file(Body *body, int file, uint64_t length) {
    body->file = file;
    body->length = length;
    body->state = BODY_COMPLETE;
}

void body_free(Body *body) {
    for (BodyChunk *chunk = body->first, *next; chunk; chunk = next) {
        next = chunk->next;
        memory_free(chunk);
    }
    disk_close(body->file);
    pthread_cond_destroy(&body->advanced);
    pthread_mutex_destroy(&body->lock);
}

void body_keep(Body *body, uint64_t limit) {
    pthread_mutex_lock(&body->lock);
    body->keep_up_to = MAXIMUM(body->keep_up_to, limit);
    pthread_mutex_unlock(&body->lock);
}

void body_let_pass(Body *body) {
    pthread_mutex_lock(&body->lock);
    if (body->keep_up_to < UINT64_MAX) body->keep_up_to = 0;
    pthread_mutex_unlock(&body->lock);
}

/* ---- Writing ---- */

/* Under the lock. Its bytes stay readable, from the file, or are no longer wanted. */
static BodyChunk *unlink_first(Body *body) {
    BodyChunk *chunk = body->first;
    body->first = chunk->next;
    if (!body->first) body->last = NULL;
    body->memory -= chunk->capacity;
    return chunk;
}

/* These four are under the lock. */

static bool is_passing(const Body *body) {
    return body->readers && (body->length > body->keep_up_to || body->disk_failed);
}

static uint64_t read_by_all(const Body *body) {
    uint64_t offset = body->length;
    for (const BodyReader *reader = body->readers; reader; reader = reader->next)
        offset = MINIMUM(offset, reader->offset);
    return offset;
}

static bool may_drop_first(const Body *body) {
    return is_passing(body) && body->first && read_by_all(body) >= body->first->offset + body->first->length;
}

static BodyChunk *drop_first_if_read(Body *body) {
    if (!may_drop_first(body)) return NULL;
    body->has_dropped = true;
    return unlink_first(body);
}

static BodyChunk *allocate_chunk(Budget *budget, size_t capacity) {
    BodyChunk *chunk = memory_allocate(budget, 1, sizeof *chunk + capacity);
    if (chunk) chunk->capacity = capacity;
    return chunk;
}

static BodyChunk *new_chunk(Body *body, size_t wanted, size_t largest) {
    Spool *spool = body->spool;
    uint64_t copied = body->length - body->uncopied;
    size_t capacity = MINIMUM(MAXIMUM(wanted, copied), MINIMUM(largest, spool->pool.limit / 16));
    if (body->most_memory && !body->disk_failed) {
        if (body->memory >= body->most_memory) return NULL;
        capacity = MINIMUM(capacity, body->most_memory / 4);
    }
    BodyChunk *chunk = copied + capacity <= SHORT_BODY || spool_has_room(spool, capacity)
                           ? allocate_chunk(&spool->budget, capacity)
                           : NULL;
    if (chunk || body->memory >= RESERVE_CHUNK) return chunk;
    return allocate_chunk(&spool->reserve, MINIMUM(capacity, RESERVE_CHUNK));
}

static void spill_first(Body *body, BodyChunk **freed) {
    const BodyChunk *chunk = body->first;
    int file = body->file;
    Status status = file < 0 ? spool_create_file(body->spool, &file) : STATUS_OK;
    if (status == STATUS_OK) status = disk_write_at(body->spool->disk, file, chunk->offset, chunk->data, chunk->length);
    pthread_mutex_lock(&body->lock);
    body->file = file;
    body->disk_failed = status != STATUS_OK;
    if (status == STATUS_OK) *freed = unlink_first(body);
    pthread_mutex_unlock(&body->lock);
}

/* Under the lock. */
static void await_reading(Body *body) {
    struct timespec until;
    clock_gettime(CLOCK_MONOTONIC, &until);
    until.tv_sec += (until.tv_nsec + STALL_POLL_NANOSECONDS) / 1000000000;
    until.tv_nsec = (until.tv_nsec + STALL_POLL_NANOSECONDS) % 1000000000;
    pthread_cond_clockwait(&body->advanced, &body->lock, CLOCK_MONOTONIC, &until);
}

static Status wait_for_readers(Body *body, Budget *waiting, BodyChunk **freed) {
    Status status = STATUS_OK;
    pthread_mutex_lock(&body->lock);
    body->is_stalled = true;
    if (body->grew) body->grew(body->context);
    while (status == STATUS_OK && !(*freed = drop_first_if_read(body))) {
        await_reading(body);
        status = body->grew ? budget_check(waiting) : STATUS_DISK_FULL;
    }
    pthread_mutex_unlock(&body->lock);
    return status;
}

/* Under the lock. Waiting for a fast reader costs less than fresh memory. The wait allowed grows with what is read, so
 * a slow one holds up no worker. */
static void keep_pace(Body *body, Budget *waiting) {
    while (body->grew && !body->ends_soon && is_passing(body) && body->memory >= PASSING_MEMORY &&
           !may_drop_first(body) &&
           body->waited < FIRST_WAIT_SECONDS + (double)read_by_all(body) / FAST_READER_BYTES_A_SECOND &&
           budget_check(waiting) == STATUS_OK) {
        double start = clock_seconds();
        await_reading(body);
        body->waited += clock_seconds() - start;
    }
}

/* From the cheapest source that has one. It gives none if the disk has just failed, which changes what is cheapest. */
static Status obtain_chunk(Body *body, Budget *waiting, size_t wanted, BodyChunk **chunk) {
    pthread_mutex_lock(&body->lock);
    keep_pace(body, waiting);
    *chunk = drop_first_if_read(body);
    size_t largest = is_passing(body) && body->memory < PASSING_MEMORY ? PASSING_CHUNK : LARGEST_CHUNK;
    pthread_mutex_unlock(&body->lock);
    if (!*chunk) *chunk = new_chunk(body, wanted, largest);
    if (*chunk) return STATUS_OK;
    if (!body->first) return STATUS_OUT_OF_MEMORY;
    if (body->disk_failed) return wait_for_readers(body, waiting, chunk);
    spill_first(body, chunk);
    return STATUS_OK;
}

static void link_last(Body *body, BodyChunk *chunk) {
    pthread_mutex_lock(&body->lock);
    *(body->last ? &body->last->next : &body->first) = chunk;
    body->last = chunk;
    body->memory += chunk->capacity;
    pthread_mutex_unlock(&body->lock);
}

static Status extend(Body *body, Budget *waiting, size_t wanted) {
    BodyChunk *chunk = NULL;
    while (!chunk || chunk->capacity == 0) {
        memory_free(chunk);
        TRY(obtain_chunk(body, waiting, wanted, &chunk));
    }
    *chunk = (BodyChunk){.offset = body->length, .capacity = chunk->capacity, .data = chunk->storage};
    link_last(body, chunk);
    return STATUS_OK;
}

static void lengthen_last(Body *body, size_t count) {
    pthread_mutex_lock(&body->lock);
    body->last->length += count;
    body->length += count;
    pthread_mutex_unlock(&body->lock);
}

static Status write_copy(Body *body, Budget *waiting, Text bytes) {
    while (bytes.length > 0) {
        if (!body->last || body->last->length >= body->last->capacity) TRY(extend(body, waiting, bytes.length));
        BodyChunk *chunk = body->last;
        size_t count = MINIMUM(bytes.length, chunk->capacity - chunk->length);
        memcpy(chunk->storage + chunk->length, bytes.data, count);
        lengthen_last(body, count);
        bytes = text_drop(bytes, count);
    }
    return STATUS_OK;
}

static Status write_reference(Body *body, Text bytes) {
    const BodyChunk *last = body->last;
    if (!last || last->capacity > 0 || last->data + last->length != bytes.data) {
        BodyChunk *chunk = allocate_chunk(&body->spool->reserve, 0);
        if (!chunk) return STATUS_OUT_OF_MEMORY;
        *chunk = (BodyChunk){.offset = body->length, .data = bytes.data};
        link_last(body, chunk);
    }
    body->uncopied += bytes.length;
    lengthen_last(body, bytes.length);
    return STATUS_OK;
}

static bool is_lent(const Body *body, Text bytes) {
    for (const Text *lent = body->lent; lent < body->lent + COUNT_OF(body->lent); lent++) {
        uintptr_t offset = (uintptr_t)bytes.data - (uintptr_t)lent->data;
        if (offset < lent->length && bytes.length <= lent->length - offset) return true;
    }
    return false;
}

static bool is_worth_streaming(const Body *body) { return body->length >= STREAM_FROM && !body->ends_soon; }

Status body_write(Body *body, Budget *waiting, const void *data, size_t length) {
    size_t skipped = MINIMUM(body->skip, length);
    body->skip -= skipped;
    if (skipped < length) {
        Text bytes = text_drop((Text){data, length}, skipped);
        TRY(is_lent(body, bytes) ? write_reference(body, bytes) : write_copy(body, waiting, bytes));
    }
    if (body->grew && is_worth_streaming(body)) body->grew(body->context);
    return STATUS_OK;
}

void body_rewind(Body *body) { body->skip = body->length; }

void body_end(Body *body, BodyState state) {
    pthread_mutex_lock(&body->lock);
    body->state = state;
    pthread_mutex_unlock(&body->lock);
}

/* ---- Reading ---- */

BodyFacts body_facts(Body *body) {
    pthread_mutex_lock(&body->lock);
    BodyFacts facts = {.state = body->state,
                       .length = body->length,
                       .memory = body->memory,
                       .unread = body->length - read_by_all(body),
                       .is_whole = !body->has_dropped,
                       .has_file = body->file >= 0,
                       .is_stalled = body->is_stalled,
                       .should_stream = is_worth_streaming(body) || body->is_stalled};
    pthread_mutex_unlock(&body->lock);
    return facts;
}

bool body_as_text(Body *body, Text *text) {
    BodyFacts facts = body_facts(body);
    if (facts.state != BODY_COMPLETE || facts.has_file || !facts.is_whole) return false;
    *text = (Text){body->first ? body->first->data : "", facts.length};
    return !body->first || body->first->length >= facts.length;
}

bool body_attach(Body *body, BodyReader *reader) {
    pthread_mutex_lock(&body->lock);
    bool whole = !body->has_dropped;
    if (whole) {
        *reader = (BodyReader){.next = body->readers};
        body->readers = reader;
    }
    pthread_mutex_unlock(&body->lock);
    return whole;
}

void body_detach(Body *body, BodyReader *reader) {
    pthread_mutex_lock(&body->lock);
    BodyReader **link = &body->readers;
    while (*link && *link != reader) link = &(*link)->next;
    if (*link) *link = reader->next;
    pthread_mutex_unlock(&body->lock);
}

/* Called under the lock, which it lets go of meanwhile. */
static BodyRead read_file(Body *body, uint64_t offset, char *data, bool may_wait, size_t *count) {
    int file = body->file;
    pthread_mutex_unlock(&body->lock);
    BodyRead outcome = BODY_READ_SOME;
    if (may_wait) {
        if (disk_read(body->spool->disk, file, offset, data, *count) != STATUS_OK) outcome = BODY_READ_FAILED;
    } else {
        ssize_t cached = preadv2(file, &(struct iovec){data, *count}, 1, (off_t)offset, RWF_NOWAIT);
        *count = cached > 0 ? (size_t)cached : 0;
        if (cached <= 0) outcome = BODY_READ_NEEDS_DISK;
    }
    pthread_mutex_lock(&body->lock);
    return outcome;
}

static BodyRead read_locked(Body *body, uint64_t offset, char *data, size_t capacity, bool may_wait, size_t *count) {
    if (body->state == BODY_BROKEN) return BODY_READ_FAILED;
    if (offset >= body->length) return body->state == BODY_COMPLETE ? BODY_READ_END : BODY_READ_LATER;
    capacity = MINIMUM(capacity, body->length - offset);
    const BodyChunk *chunk = body->first;
    if (!chunk || offset < chunk->offset) {
        *count = chunk ? MINIMUM(capacity, chunk->offset - offset) : capacity;
        return read_file(body, offset, data, may_wait, count);
    }
    while (offset >= chunk->offset + chunk->length) chunk = chunk->next;
    *count = MINIMUM(capacity, chunk->offset + chunk->length - offset);
    memcpy(data, chunk->data + (offset - chunk->offset), *count);
    return BODY_READ_SOME;
}

BodyRead body_read(Body *body, BodyReader *reader, char *data, size_t capacity, bool may_wait, size_t *count) {
    pthread_mutex_lock(&body->lock);
    BodyRead outcome = read_locked(body, reader->offset, data, capacity, may_wait, count);
    if (outcome == BODY_READ_SOME)
        reader->offset += *count;
    else
        *count = 0;
    if (may_drop_first(body)) pthread_cond_signal(&body->advanced);
    pthread_mutex_unlock(&body->lock);
    return outcome;
}

/* The bytes of a reply: written by one worker while any number of readers follow, each at its own pace.
 *
 * They lie in memory while the spool has room, and the oldest move to a file when it has not. What nobody will read
 * again is dropped. The writer waits for readers only while they are fast, or when the disk fails too. */
#pragma once

#include <pthread.h>

#include "storage/spool.h"

/* Only a client on this machine, or one near it, reads so fast; other work may give way to it. */
#define FAST_READER_BYTES_A_SECOND 200e6

typedef enum BodyState { BODY_GROWING, BODY_COMPLETE, BODY_BROKEN } BodyState;

typedef struct BodyReader {
    uint64_t offset;
    struct BodyReader *next;
} BodyReader;

typedef struct Body {
    Spool *spool;
    void (*grew)(void *context); /* optional; called from the writer's thread when there is more to stream */
    void *context;
    uint64_t skip; /* the writer's next bytes that it has written before */
    /* For the writer to set. Memory that outlives the body: what is written from it is not copied. */
    Text lent[2];
    size_t most_memory;    /* likewise: past it, bytes go to the file although the spool has room; 0 for no limit */
    atomic_bool ends_soon; /* likewise: so readers wait for the end, and learn the length */

    pthread_mutex_t lock;
    pthread_cond_t advanced;
    BodyState state;
    uint64_t length;
    struct BodyChunk *first, *last; /* the newest bytes */
    size_t memory;
    uint64_t uncopied;
    int file; /* the older ones, at their own offsets; negative while there is none */
    BodyReader *readers;
    uint64_t keep_up_to;
    double waited; /* for fast readers, in seconds */
    bool has_dropped, is_stalled, disk_failed;
} Body;

void body_start(Body *body, Spool *spool);
/* A complete body, of the first `length` bytes of a file that it now owns. */
void body_adopt_file(Body *body, int file, uint64_t length);
void body_free(Body *body);

/* Asks that it stay whole while it is no longer than `limit`, even when all its readers have moved on. */
void body_keep(Body *body, uint64_t limit);
/* Takes back every such request that had a limit below UINT64_MAX. */
void body_let_pass(Body *body);
/* `waiting` is the budget whose cancellation or deadline ends a wait for readers. */
Status body_write(Body *body, Budget *waiting, const void *data, size_t length);
/* Before work that gives the same bytes again: those already here are skipped. */
void body_rewind(Body *body);
void body_end(Body *body, BodyState state);

typedef struct BodyFacts {
    BodyState state;
    uint64_t length, unread; /* by the slowest reader */
    size_t memory;
    bool is_whole, has_file;
    bool is_stalled;    /* neither memory nor the disk takes more, so the writer waits for its slowest reader */
    bool should_stream; /* long enough, or stalled, so that readers should not wait for its end */
} BodyFacts;
BodyFacts body_facts(Body *body);
/* A complete body that lies in one piece of memory. */
bool body_as_text(Body *body, Text *text);

/* From the start. False if some is gone already. */
bool body_attach(Body *body, BodyReader *reader);
void body_detach(Body *body, BodyReader *reader);

typedef enum BodyRead {
    BODY_READ_SOME,
    BODY_READ_LATER,
    BODY_READ_NEEDS_DISK,
    BODY_READ_END,
    BODY_READ_FAILED
} BodyRead;
/* BODY_READ_NEEDS_DISK comes only without `may_wait`. A reader of a complete, whole body need not be attached. */
BodyRead body_read(Body *body, BodyReader *reader, char *data, size_t capacity, bool may_wait, size_t *count);

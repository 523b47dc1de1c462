/* A reply, shared by count: what a handler makes, the cache keeps and a job leaves behind. */
#pragma once

#include "core/formats/write.h"
#include "storage/body.h"

enum { TIMING_SIZE = 96 };

/* All but the body is fixed once the first byte of the body is written. */
typedef struct Result {
    atomic_size_t references;
    unsigned status;          /* HTTP's */
    Buffer headers;           /* pairs of name and value, each ending in a NUL */
    char timing[TIMING_SIZE]; /* Server-Timing of the run that made it */
    Body body;

    Tensor tensor;              /* see result_take_tensor */
    _Atomic(MemoryPool *) home; /* where its pages go back to; NULL while there is no tensor */
    _Atomic Format repeatable;  /* unless FORMAT_UNKNOWN, the body is the tensor in this format */
} Result;

/* Status 200 and one reference; NULL without memory. */
Result *result_create(Spool *spool);
Result *result_retain(Result *result);
/* Takes NULL. */
void result_release(Result *result);
/* Whether freeing it takes long enough to keep off the event loop. */
bool result_is_large(Result *result);

/* Before a body that is this tensor in this format. If it is worth it and the spool has room, the result takes the
 * arrays over, and leaves *tensor borrowing them. A binary body then refers to them. Text, which is several times as
 * long, is not kept for the cache, but made again. Either way the body has a limit on its memory. */
void result_take_tensor(Result *result, Budget *from, Tensor *tensor, Format format);
/* Writes the headers and the body of one that is `repeatable` to another. */
Status result_repeat(Task *task, const Result *original, Result *result);

/* Whatever is not printable ASCII is written as \xNN. Does nothing once the body has begun. */
void result_add_header(Result *result, const char *name, Text value);
/* Start with *position = 0. */
bool result_next_header(const Result *result, size_t *position, const char **name, const char **value);

/* A record is a complete result with a checksum; reading one that fails it is STATUS_DAMAGED. */
Status result_write_record(Result *result, Output output);
uint64_t result_record_size(Result *result);
Status result_from_record(Spool *spool, Text record, Result **result);
/* Appears under its name whole or not at all. `size` is the file's. */
Status result_save(Result *result, const char *directory, const char *name, bool durably, uint64_t *size);
/* Verifies all of the file, then serves from it. */
Status result_load(Spool *spool, const char *path, Result **result);
/* Verifies nothing but the record's kind. */
Status result_peek_status(Spool *spool, const char *path, unsigned *status);

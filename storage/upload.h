/* Bytes from a client: gathered in memory, and hashed and moved to the spool as they grow, unless they are held. One
 * thread at a time. */
#pragma once

#include "storage/digest.h"
#include "storage/spool.h"

typedef struct Upload {
    Spool *spool;
    int file; /* negative while there is none */
    uint64_t file_length;
    Buffer outgoing; /* what follows the bytes in the file, during a relay */
    Buffer pending;  /* the rest */
    bool relay_failed;
    bool stays_in_memory; /* the disk refused it */
    bool is_held;         /* it stays in memory, and is hashed as it comes */
    KeyedHasher hasher;
    uint64_t hashed;
    Digest digest; /* set by upload_finish */
} Upload;

static inline Upload upload_start(Spool *spool, Budget *budget) {
    return (Upload){.spool = spool,
                    .outgoing.budget = budget,
                    .pending.budget = budget,
                    .file = -1,
                    .hasher.secret = &spool->secret};
}
static inline uint64_t upload_length(const Upload *upload) {
    return upload->file_length + upload->outgoing.length + upload->pending.length;
}
/* How much upload_flush has to do. */
static inline uint64_t upload_backlog(const Upload *upload) { return upload_length(upload) - upload->hashed; }

/* A failure sets pending.failed. */
void upload_append(Upload *upload, Text bytes);
/* Holds it, if it has only begun, is of arrays that can be used where they lie, and the spool has room for `most`
 * bytes. Anything else would be in memory twice once it was read. */
void upload_try_holding(Upload *upload, uint64_t most);

/* A relay is a flush during which more may be appended. Only upload_relay runs on the other thread, and nothing but
 * appending and the two lengths may be used until it has ended. False if it must be upload_flush instead. */
bool upload_begin_relay(Upload *upload);
Status upload_relay(Upload *upload);
void upload_end_relay(Upload *upload, Status relayed);

/* Hashes what is pending and moves it to the file. If the disk fails, all of it comes back to memory. */
Status upload_flush(Upload *upload);
/* Leaves it all in memory or all in the file. Waits for the disk only if there is a file. */
Status upload_finish(Upload *upload);
void upload_free(Upload *upload);

/* Of a finished upload; any thread. The first argument is the Upload. */
Status upload_read(void *context, uint64_t offset, void *data, size_t length);
/* Up to its first `size - 1` bytes, and a NUL. */
void upload_peek(const Upload *upload, char *start, size_t size);
/* A finished upload as one run of bytes, which is in `scratch` if it had to be read. */
Status upload_text(const Upload *upload, Task *task, Buffer *scratch, Text *content);

/* Who may use the daemon: bearer tokens, and the checks that keep other sites' pages out. */
#pragma once

#include "api/settings.h"
#include "core/support/task.h"
#include "storage/digest.h"
#include "storage/owner.h"

typedef struct Grant {
    Digest token;
    Caller caller;
} Grant;

typedef struct Access {
    const Settings *settings;
    bool on_loopback;
    Budget budget;
    Buffer tokens; /* a Grant for each */
} Access;

/* Each is NULL when the request lacks that header. */
typedef struct Credentials {
    const char *authorization, *host, *origin, *fetch_site;
} Credentials;

typedef struct Refusal {
    unsigned http_status; /* 0 lets the request in */
    const char *detail;
} Refusal;

/* Reads --token-file. On failure the earlier tokens stay. */
Status access_load_tokens(Access *access, Task *task);
static inline size_t access_token_count(const Access *access) { return access->tokens.length / sizeof(Grant); }
/* Sets *caller if it lets the request in. */
Refusal access_check(const Access *access, const Credentials *credentials, Caller *caller);
void access_free(Access *access);

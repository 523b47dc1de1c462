/* One request to the daemon, on libcurl. */
#pragma once

#include <curl/curl.h>

#include "clients/sinter/files.h"

#define DEFAULT_URL "http://127.0.0.1:8080"
enum { MAX_REQUEST_FIELDS = 256, MAX_REQUEST_PATH = 160 };

/* Any but `url` may be NULL. */
typedef struct Connection {
    const char *url, *token, *version, *authority_file, *cache_control;
    CURL *handle;
    CURLM *transfers;
    bool skips_proxy;
} Connection;

typedef struct Field {
    char name[48];
    const char *value; /* or NULL for a file */
    InputFile file;
} Field;

typedef struct Request {
    const char *method;
    char path[MAX_REQUEST_PATH];
    Field *fields;
    size_t field_count;
    bool sends_bare_file; /* its one file may be the body itself */
    bool makes_job;
    bool is_silent;     /* leaves the progress line alone */
    bool is_cleanup;    /* goes on after an interruption, but for seconds at most */
    OutputFile *output; /* where a successful reply goes, if not to Reply.body */
    bool keeps_json;    /* a JSON reply goes to Reply.body all the same */
} Request;

/* All zeros is safe to free. */
typedef struct Reply {
    long status;
    double retry_after;
    Buffer body;
    Buffer notes; /* a line for each Sinter-Note */
    bool is_written, is_from_daemon;
} Reply;

/* Close it whatever the outcome. */
Outcome connection_open(Connection *connection);
void connection_close(Connection *connection);

/* Any whole reply is OUTCOME_DONE, but for a success that is not the daemon's. It replaces what `reply` held. */
Outcome http_exchange(Connection *connection, const Request *request, Reply *reply);
void reply_free(Reply *reply);
Outcome fail_stranger(Outcome outcome, const Reply *reply);
static inline bool reply_is_success(const Reply *reply) { return reply->status / 100 == 2; }

/* One request to the daemon, on libcurl. */
#pragma once

#include <curl/curl.h>

#include "clients/sinter/files.h"

#define DEFAULT_URL "http://127.0.0.1:8080"
enum { MAX_REQUEST_FIELDS = 256, MAX_FIELD_NAME = 160, MAX_REQUEST_PATH = 160 };

/* Any but `url` may be NULL. */
typedef struct ClientConnection {
    const char *url, *token, *version, *authority_file, *cache_control;
    CURL *handle;
    CURLM *transfers;
    bool skips_proxy;
} ClientConnection;

typedef struct ClientField {
    char name[MAX_FIELD_NAME];
    const char *value; /* or NULL for a file */
    InputFile file;
    bool is_no_file; /* it went as a stored tensor's name, since no file has that name */
    size_t position; /* among the fields as they were given */
} ClientField;

typedef struct ClientRequest {
    const char *method;
    char path[MAX_REQUEST_PATH];
    ClientField *fields;
    size_t field_count;
    bool sends_bare_file; /* its one file may be the body itself */
    bool makes_job;
    bool is_silent;     /* leaves the progress line alone */
    bool is_cleanup;    /* goes on after an interruption, but for seconds at most */
    OutputFile *output; /* where a successful reply goes, if not to ClientReply.body */
    bool keeps_json;    /* a JSON reply that is no tensor's file goes to ClientReply.body all the same */
} ClientRequest;

/* All zeros is safe to free. */
typedef struct ClientReply {
    long status;
    double retry_after;
    Buffer body;
    Buffer notes; /* a line for each Sinter-Note */
    bool is_written, is_from_daemon, was_cached;
} ClientReply;

/* Close it whatever the outcome. */
Outcome connection_open(ClientConnection *connection);
void connection_close(ClientConnection *connection);

/* Any whole reply is OUTCOME_DONE, but for a success that is not the daemon's. It replaces what `reply` held. */
Outcome http_exchange(ClientConnection *connection, const ClientRequest *request, ClientReply *reply);
void reply_free(ClientReply *reply);
Outcome fail_stranger(Outcome outcome, const ClientReply *reply);
static inline bool reply_is_success(const ClientReply *reply) { return reply->status / 100 == 2; }

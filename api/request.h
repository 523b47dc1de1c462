/* A request as named fields, whether they came in the query, a form or a JSON body.
 *
 * The transport creates one, adds what arrives, and calls request_finish; handlers then only read it. A failure is
 * reported to the request's own task. One thread at a time. */
#pragma once

#include "api/routes.h"
#include "api/service.h"
#include "core/formats/format.h"
#include "storage/upload.h"

enum { MAX_FIELDS = 256, MAX_FIELD_NAME = 96, MAX_FILE_NAME = 256 };
#define MAX_PARAMETER_LENGTH (64 * KIBIBYTE)

/* Part of a format; it takes the parameter's name. */
#define SENDING_ADVICE "to send a file with curl, write -F %s=@FILE"

typedef enum FieldRole { FIELD_TEXT, FIELD_FILE, FIELD_STORED } FieldRole;

typedef struct Field {
    char name[MAX_FIELD_NAME];
    Parameter parameter;
    FieldRole role;
    char file_name[MAX_FILE_NAME];
    Format named_format; /* what the name suggests, unless the content has a banner */
    Upload content;
    HeldTensor stored;  /* from request_make_key on */
    struct Field *next; /* in order of name */
} Field;

typedef enum BodyKind { BODY_BARE, BODY_URLENCODED, BODY_MULTIPART, BODY_JSON } BodyKind;

struct Request {
    Service *service;
    const Route *route;
    Caller caller;     /* from request_finish on, with the owner that `owner=` names */
    bool is_forbidden; /* so its failure is a 403 */
    Task task;
    char variable[MAX_FILE_NAME]; /* the path's */
    HeldTensor subject;           /* what that names, from request_make_key on, if the handler `reads_tensor` */

    BodyKind body_kind;
    Format accepted;   /* the file format that Accept prefers, if any */
    bool accepts_text; /* or plain text */
    bool reads_cache, writes_cache;

    uint64_t bytes_to_come; /* that will be appended, at most; 0 if the transport cannot say */
    Upload body;            /* unless it is multipart */
    Field *fields, *open_part;
    size_t field_count;

    /* It ran short of memory beside resident tensors, whose transposes it may not need. So it reads copies of its own,
     * and either fits or is too large. */
    bool avoids_residents;

    /* Set by request_finish. */
    Digest key;
    uint64_t weight; /* the bytes that it has to read */
    void *options;   /* what the handler's parameters are read into; its texts belong to the fields */

    Result *original; /* a reference to an equal request's result, to repeat instead of running the handler */

    /* STATUS_ABANDONED, from `prepare` or from the handler, asks for a toolchain. The server then sets this, makes the
     * key again off its loop, and starts over. */
    bool goes_to_toolchain;
};

/* NULL without memory. */
Request *request_create(Service *service, const Route *route, const Caller *caller, Text variable);
void request_free(Request *request);
/* Each header may be NULL. */
void request_set_headers(Request *request, const char *content_type, const char *accept, const char *cache_control);

/* The data of `file_name` is NULL for what is not a file. */
Status request_open_part(Request *request, Text name, Text file_name);
/* To the open part, or else to the body. */
Status request_append(Request *request, Text bytes);
Status request_add_parameter(Request *request, Text name, Text value);
/* Reports that the memory for bytes in transit is used up. */
Status request_fail_for_room(Request *request);

/* Whether so much has gathered that request_flush, which waits for the disk, should run before more is added. */
bool request_needs_flush(const Request *request);
Status request_flush(Request *request);
/* Instead, when one upload is the cause and memory is plentiful: begins a relay of it. Otherwise NULL. */
Upload *request_begin_relay(Request *request);

/* Whether finishing or freeing it can take long enough to keep off the event loop. */
bool request_is_large(const Request *request);
/* Decodes the body and checks the fields. Then, waiting for the disk only if request_uses_store, makes the key. */
Status request_finish(Request *request);
bool request_uses_store(const Request *request);
Status request_make_key(Request *request);
/* Whether it brings a file to resident tensors, and stores nothing. If it is also small, the work is often shorter than
 * the trip to a worker and back. */
bool request_is_query(const Request *request);

/* NULL if it was not given. */
const Field *request_field(const Request *request, const char *name);
static inline Text field_text(const Field *field) { return buffer_text(&field->content.pending); }
/* Its data is NULL if it was not given. */
Text request_text(const Request *request, const char *name);
/* Of a PARAMETER_INTEGER that is never negative. */
uint64_t request_count(const Request *request, const char *name, uint64_t otherwise);
bool request_switch(const Request *request, const char *name);
/* The reply's file format by `format`, Accept and the request's own kind; FORMAT_UNKNOWN if none of them says. */
Format request_reply_format(const Request *request);
/* The same for a route whose usual reply is JSON, so that only `format=json` asks for a file in that form. */
Format request_file_format(const Request *request);

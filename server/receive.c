/* A request's body: counted, inflated, split into parts and spooled as it arrives. */
#include <errno.h>
#include <stdlib.h>

#include "api/headers.h"
#include "api/problem.h"
#include "server/exchange.h"

/* No reply can be sent in mid-upload. This much more of a refused one is read, so that its client hears why. */
#define MOST_DISCARDED (256 * MEBIBYTE)
/* An upload that averages less than this, for as long as --idle-timeout, is cut off. */
#define SLOWEST_BYTES_A_SECOND 1024.0
#define MULTIPART_BUFFER (32 * KIBIBYTE)

static const Settings *settings_of(const Exchange *exchange) { return exchange->server->service.settings; }

static uint64_t declared_length(const Exchange *exchange) {
    const char *length = exchange_header(exchange, "Content-Length");
    return length ? strtoull(length, NULL, 10) : 0;
}

static void refuse_as_long(Exchange *exchange, const char *what, size_t limit, const char *flag) {
    exchange_refuse(exchange, problem_create(exchange_spool(exchange), 413, "%s is over the limit of %zu bytes (%s)",
                                             what, limit, flag));
}

static void refuse_as_malformed(Exchange *exchange, const char *detail) {
    exchange_refuse(exchange, problem_create(exchange_spool(exchange), 400, "%s", detail));
}

bool receive_may_discard(const Exchange *exchange) {
    return declared_length(exchange) <= MOST_DISCARDED && !exchange_header(exchange, "Expect");
}

/* ---- Parts ---- */

static Status add_to_part(Request *request, const char *name, const char *file_name, Text bytes, uint64_t offset) {
    /* libmicrohttpd leaves out a name that it had no memory for. */
    if ((!name || !file_name) && errno == ENOMEM) return request_fail_for_room(request);
    if (!name)
        return task_fail(&request->task, STATUS_MALFORMED, NO_PLACE,
                         "a part has no name; it needs 'Content-Disposition: form-data; name=\"a\"', with the quotes");
    /* One part may come twice at offset 0, first with no bytes. */
    const Field *open = request->open_part;
    if (offset == 0 && (!open || upload_length(&open->content) > 0 || strcmp(open->name, name) != 0))
        TRY(request_open_part(request, text_from(name), file_name ? text_from(file_name) : (Text){0}));
    return request_append(request, bytes);
}

static enum MHD_Result on_part(void *context, UNUSED enum MHD_ValueKind kind, const char *name, const char *file_name,
                               UNUSED const char *content_type, UNUSED const char *transfer_encoding, const char *data,
                               uint64_t offset, size_t length) {
    Exchange *exchange = context;
    if (!exchange->request || exchange->intake.status != STATUS_OK) return MHD_NO;
    exchange->intake.status = add_to_part(exchange->request, name, file_name, (Text){data, length}, offset);
    return exchange->intake.status == STATUS_OK ? MHD_YES : MHD_NO;
}

static void start_parts(Exchange *exchange) {
    errno = 0;
    exchange->intake.multipart = MHD_create_post_processor(exchange->handle, MULTIPART_BUFFER, on_part, exchange);
    if (exchange->intake.multipart) return;
    if (errno == ENOMEM)
        exchange_fail(exchange, request_fail_for_room(exchange->request));
    else
        refuse_as_malformed(exchange, "the Content-Type is multipart/form-data, but has no usable 'boundary='");
}

static void take_plain(Exchange *exchange, Text bytes) {
    Intake *intake = &exchange->intake;
    bool is_well_formed = true;
    errno = 0;
    if (intake->multipart)
        is_well_formed = MHD_post_process(intake->multipart, bytes.data, bytes.length) == MHD_YES;
    else
        intake->status = request_append(exchange->request, bytes);
    if (intake->status != STATUS_OK)
        exchange_fail(exchange, intake->status);
    else if (!is_well_formed)
        refuse_as_malformed(exchange, "the multipart body is malformed");
}

/* ---- Inflating ---- */

static void *allocate_for_zlib(void *budget, unsigned count, unsigned size) {
    return memory_allocate(budget, count, size);
}
static void free_for_zlib(UNUSED void *budget, void *block) { memory_free(block); }

static bool start_inflating(Exchange *exchange) {
    Intake *intake = &exchange->intake;
    intake->inflater =
        (z_stream){.zalloc = allocate_for_zlib, .zfree = free_for_zlib, .opaque = &exchange_spool(exchange)->budget};
    intake->is_inflating = inflateInit2(&intake->inflater, 16 + MAX_WBITS) == Z_OK;
    return intake->is_inflating;
}

/* Returns how much it took: it stops early when the request needs a flush, or has had its share of the loop. */
static size_t take_compressed(Exchange *exchange, Text bytes) {
    Intake *intake = &exchange->intake;
    const Settings *settings = settings_of(exchange);
    z_stream *stream = &intake->inflater;
    unsigned char plain[32 * KIBIBYTE];
    stream->next_in = (unsigned char *)bytes.data;
    stream->avail_in = (unsigned)bytes.length;
    /* A member's last 8 bytes are read only after all its output, so none is ever left waiting without input. */
    for (uint64_t most = intake->inflated + MEBIBYTE; stream->avail_in > 0 && intake->inflated < most &&
                                                      exchange->request && !request_needs_flush(exchange->request);) {
        stream->next_out = plain;
        stream->avail_out = sizeof plain;
        int code = inflate(stream, Z_NO_FLUSH);
        size_t count = sizeof plain - stream->avail_out;
        intake->inflated += count;
        intake->is_inside_member = code != Z_STREAM_END;
        if (code == Z_STREAM_END) code = inflateReset(stream);
        if (code == Z_MEM_ERROR)
            exchange_fail(exchange, request_fail_for_room(exchange->request));
        else if (code != Z_OK)
            refuse_as_malformed(exchange, "the body has 'Content-Encoding: gzip', but is damaged or is not gzip");
        else if (intake->inflated > settings->max_inflated)
            refuse_as_long(exchange, "the inflated body", settings->max_inflated, "--max-inflated");
        else if (intake->inflated > settings->max_upload)
            refuse_as_long(exchange, "the inflated body", settings->max_upload, "--max-upload");
        else if (count > 0)
            take_plain(exchange, (Text){(const char *)plain, count});
    }
    return bytes.length - stream->avail_in;
}

/* ---- The steps ---- */

void receive_begin(Exchange *exchange) {
    const char *encoding = exchange_header(exchange, "Content-Encoding");
    bool is_gzip = encoding && (same_word(text_from(encoding), "gzip") || same_word(text_from(encoding), "x-gzip"));
    if (declared_length(exchange) > settings_of(exchange)->max_upload)
        refuse_as_long(exchange, "the request's body", settings_of(exchange)->max_upload, "--max-upload");
    else if (encoding && !is_gzip && !same_word(text_from(encoding), "identity"))
        exchange_refuse(exchange, problem_create(exchange_spool(exchange), 415,
                                                 "Content-Encoding may be gzip, not '%.40s'", encoding));
    else if (is_gzip && !start_inflating(exchange))
        exchange_fail(exchange, request_fail_for_room(exchange->request));
    else if (exchange->request->body_kind == BODY_MULTIPART)
        start_parts(exchange);
}

static void flush(Chore *chore) {
    Exchange *exchange = OWNER_OF(chore, Exchange, chore);
    exchange->intake.status = request_flush(exchange->request);
}

/* Apart from the exchange, which ends when its client leaves. */
typedef struct Relay {
    Chore chore;
    Upload *upload;
    Status status;
    Exchange *exchange;
    Request *dropped; /* instead, once the exchange has let go */
} Relay;

static void run_relay(Chore *chore) {
    Relay *relay = OWNER_OF(chore, Relay, chore);
    relay->status = upload_relay(relay->upload);
}

static void end_relay(Chore *chore) {
    Relay *relay = OWNER_OF(chore, Relay, chore);
    Exchange *exchange = relay->exchange;
    upload_end_relay(relay->upload, relay->status);
    if (exchange) exchange->intake.relay = NULL;
    if (exchange && exchange->pause == PAUSED_FOR_RELAY) exchange_resume(exchange);
    discard_request(chore->dispatcher, relay->dropped);
    memory_free(relay);
}

/* Hashing and spooling take longer than receiving, so they go on beside it where they can. */
static void make_room(Exchange *exchange) {
    Intake *intake = &exchange->intake;
    if (intake->relay) {
        exchange_pause(exchange, PAUSED_FOR_RELAY);
        return;
    }
    Relay *relay = intake->is_inflating ? NULL : memory_allocate(&exchange_spool(exchange)->reserve, 1, sizeof *relay);
    Upload *upload = relay ? request_begin_relay(exchange->request) : NULL;
    if (!upload) {
        memory_free(relay);
        exchange_await_chore(exchange, flush);
        return;
    }
    *relay = (Relay){.upload = upload, .exchange = exchange};
    intake->relay = relay;
    chore_start(&exchange->server->dispatcher, &relay->chore, run_relay, end_relay);
}

void receive_drop_request(Exchange *exchange) {
    Relay *relay = exchange->intake.relay;
    if (relay) {
        relay->exchange = NULL;
        relay->dropped = exchange->request;
    } else {
        discard_request(&exchange->server->dispatcher, exchange->request);
    }
    exchange->intake.relay = NULL;
    exchange->request = NULL;
}

static void extend_deadline(Exchange *exchange, size_t received) {
    double most = clock_seconds() + settings_of(exchange)->idle_timeout, *deadline = &exchange->connection->deadline;
    *deadline = *deadline == 0 ? most : MINIMUM(most, *deadline + (double)received / SLOWEST_BYTES_A_SECOND);
}

bool receive_data(Exchange *exchange, const char *data, size_t *length) {
    Intake *intake = &exchange->intake;
    size_t limit = settings_of(exchange)->max_upload, taken = *length;
    if (exchange->request && intake->status != STATUS_OK) exchange_fail(exchange, intake->status);
    /* Or anybody could fill the spool, without a token. */
    if (exchange->request && exchange->route->is_open) refuse_as_malformed(exchange, "this route takes no body");
    if (exchange->request && intake->received + *length > limit)
        refuse_as_long(exchange, "the request's body", limit, "--max-upload");
    if (!exchange->request)
        intake->discarded += taken;
    else if (intake->is_inflating)
        taken = take_compressed(exchange, (Text){data, *length});
    else
        take_plain(exchange, (Text){data, *length});
    if (!exchange->request) taken = *length;
    intake->received += taken;
    *length -= taken;
    extend_deadline(exchange, taken);
    if (exchange->request && (*length > 0 || request_needs_flush(exchange->request))) make_room(exchange);
    return intake->discarded <= MOST_DISCARDED;
}

void receive_end(Exchange *exchange) {
    Intake *intake = &exchange->intake;
    bool was_multipart = intake->multipart != NULL;
    bool is_cut = was_multipart && MHD_destroy_post_processor(intake->multipart) != MHD_YES;
    intake->multipart = NULL;
    if (intake->status != STATUS_OK)
        exchange_fail(exchange, intake->status);
    else if (intake->is_inside_member)
        refuse_as_malformed(exchange, "the gzip body is cut short");
    else if (is_cut)
        refuse_as_malformed(exchange,
                            "the multipart body does not end with its closing boundary; lines must end in CRLF");
    else if (was_multipart && !exchange->request->open_part && intake->received > 0)
        refuse_as_malformed(
            exchange, "the multipart body has no part; 'boundary=' must match it, and be last in the Content-Type");
}

void receive_free(Exchange *exchange) {
    if (exchange->intake.multipart) MHD_destroy_post_processor(exchange->intake.multipart);
    if (exchange->intake.is_inflating) inflateEnd(&exchange->intake.inflater);
}

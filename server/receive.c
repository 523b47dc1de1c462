/* A request's body: counted, inflated, split into parts and spooled as it arrives. */
#include "api/headers.h"
#include "api/problem.h"
#include "core/numbers/decimal.h"
#include "server/exchange.h"

/* No reply can be sent in mid-upload. This much more of a refused one is read, so that its client hears why. */
#define MOST_DISCARDED (256 * MEBIBYTE)
/* An upload that averages less than this, for as long as --idle-timeout, is cut off. */
#define SLOWEST_BYTES_A_SECOND 1024.0

static const Settings *settings_of(const Exchange *exchange) { return exchange->server->service.settings; }

static uint64_t declared_length(const Exchange *exchange) {
    const char *length = exchange_header(exchange, HEADER_CONTENT_LENGTH);
    uint64_t number;
    if (!length) return 0;
    return decimal_parse(text_trim(text_from(length)), UINT64_MAX, &number) ? number : UINT64_MAX;
}

static void refuse_as_long(Exchange *exchange, const char *what, size_t limit, const char *flag) {
    exchange_refuse(exchange, problem_create(exchange_spool(exchange), 413, "%s is over the limit of %zu bytes (%s)",
                                             what, limit, flag));
}

static void refuse_as_malformed(Exchange *exchange, const char *detail) {
    exchange_refuse(exchange, problem_create(exchange_spool(exchange), 400, "%s", detail));
}

bool receive_may_discard(const Exchange *exchange) {
    /* With doubtful headers, where the body ends is in doubt too. */
    return exchange->headers.status == STATUS_OK && declared_length(exchange) <= MOST_DISCARDED &&
           !exchange_header(exchange, HEADER_EXPECT);
}

/* ---- Parts ---- */

static void start_parts(Exchange *exchange) {
    Status status =
        multipart_start(exchange->request, exchange_header(exchange, HEADER_CONTENT_TYPE), &exchange->intake.multipart);
    if (status != STATUS_OK) exchange_fail(exchange, status);
}

static void take_plain(Exchange *exchange, Text bytes) {
    Multipart *form = exchange->intake.multipart;
    Status status = form ? multipart_take(form, bytes) : request_append(exchange->request, bytes);
    if (status != STATUS_OK) exchange_fail(exchange, status);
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
    const char *encoding = exchange_header(exchange, HEADER_CONTENT_ENCODING);
    bool is_gzip = encoding && (same_word(text_from(encoding), "gzip") || same_word(text_from(encoding), "x-gzip"));
    /* libmicrohttpd holds a body to its Content-Length, unless it comes in chunks. */
    if (!is_gzip && !MHD_lookup_connection_value(exchange->handle, MHD_HEADER_KIND, "Transfer-Encoding"))
        exchange->request->bytes_to_come = declared_length(exchange);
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
    if (intake->status == STATUS_OK && intake->is_inside_member) {
        refuse_as_malformed(exchange, "the gzip body is cut short");
        return;
    }
    if (intake->status == STATUS_OK && intake->multipart && intake->received > 0)
        intake->status = multipart_end(intake->multipart);
    if (intake->status != STATUS_OK) exchange_fail(exchange, intake->status);
    memory_free(intake->multipart); /* or each queued request would keep one */
    intake->multipart = NULL;
}

void receive_free(Exchange *exchange) {
    memory_free(exchange->intake.multipart);
    if (exchange->intake.is_inflating) inflateEnd(&exchange->intake.inflater);
}

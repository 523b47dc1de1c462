/* The reply: its headers, and its body as the result grows. */
#include <stdio.h>

#include "api/headers.h"
#include "server/exchange.h"

#define LARGE_BLOCK (256 * KIBIBYTE)
#define SMALL_BLOCK (16 * KIBIBYTE)
/* Less than this fits a packet either way. */
#define SMALLEST_COMPRESSED 1400
/* Compressing this much takes well under a millisecond. */
#define LARGEST_COMPRESSED_ON_LOOP (16 * KIBIBYTE)
/* What zlib's documentation gives for its default window and memory level. */
#define DEFLATE_MEMORY (264 * KIBIBYTE)
#define STAGED_BLOCK (128 * KIBIBYTE)

static Body *body_of(const Exchange *exchange) { return &exchange->waiter.result->body; }

static bool charge(Exchange *exchange, size_t size) {
    Spool *spool = exchange_spool(exchange);
    bool charged = spool->pool.used + size <= spool->pool.limit / 8 * 7 && budget_charge(&spool->budget, size);
    if (charged) exchange->outflow.charged += size;
    return charged;
}

/* ---- The body ---- */

static void deflate_block(Outflow *outflow, char *block, size_t count, bool is_last) {
    z_stream *stream = &outflow->deflater;
    stream->next_in = (unsigned char *)block;
    stream->avail_in = (unsigned)count;
    do {
        if (!buffer_reserve(&outflow->staged, SMALL_BLOCK)) return;
        stream->next_out = (unsigned char *)outflow->staged.data + outflow->staged.length;
        stream->avail_out = SMALL_BLOCK;
        deflate(stream, is_last ? Z_FINISH : Z_NO_FLUSH);
        outflow->staged.length += SMALL_BLOCK - stream->avail_out;
    } while (stream->avail_out == 0);
}

/* Makes the next block ready, waiting for the disk if need be. */
static void stage(Chore *chore) {
    Exchange *exchange = OWNER_OF(chore, Exchange, chore);
    Outflow *outflow = &exchange->outflow;
    char block[STAGED_BLOCK];
    size_t count, capacity = outflow->charged > 0 ? sizeof block : SMALL_BLOCK;
    BodyRead outcome = body_read(body_of(exchange), &exchange->waiter.reader, block, capacity, true, &count);
    outflow->staged.length = outflow->taken = 0;
    outflow->has_ended = outcome == BODY_READ_END;
    if (outflow->is_deflating)
        deflate_block(outflow, block, count, outflow->has_ended);
    else
        buffer_append(&outflow->staged, block, count);
    outflow->has_failed = outcome == BODY_READ_FAILED || outflow->staged.failed;
}

/* What body_read would say, for a body that must go through `stage`. */
static BodyRead stage_if_quick(Exchange *exchange) {
    BodyFacts facts = body_facts(body_of(exchange));
    if (facts.state == BODY_GROWING && exchange->waiter.reader.offset >= facts.length) return BODY_READ_LATER;
    if (facts.has_file || facts.length > LARGEST_COMPRESSED_ON_LOOP) return BODY_READ_NEEDS_DISK;
    stage(&exchange->chore);
    return BODY_READ_SOME;
}

/* Returning 0 without pausing would spin. */
static ssize_t produce(void *context, UNUSED uint64_t position, char *data, size_t capacity) {
    Exchange *exchange = context;
    Outflow *outflow = &exchange->outflow;
    if (exchange->pause != NOT_PAUSED) return 0;
    for (;;) {
        if (outflow->has_failed || exchange->has_hung_up) return MHD_CONTENT_READER_END_WITH_ERROR;
        size_t count = MINIMUM(capacity, outflow->staged.length - outflow->taken);
        if (count > 0) {
            memcpy(data, outflow->staged.data + outflow->taken, count);
            outflow->taken += count;
            return (ssize_t)count;
        }
        if (outflow->has_ended) return MHD_CONTENT_READER_END_OF_STREAM;
        switch (outflow->is_deflating
                    ? stage_if_quick(exchange)
                    : body_read(body_of(exchange), &exchange->waiter.reader, data, capacity, false, &count)) {
        case BODY_READ_SOME:
            if (count > 0) return (ssize_t)count;
            break;
        case BODY_READ_LATER: exchange_await_result(exchange); return 0;
        case BODY_READ_NEEDS_DISK: exchange_await_chore(exchange, stage); return 0;
        case BODY_READ_END: outflow->has_ended = true; break;
        case BODY_READ_FAILED: outflow->has_failed = true; break;
        }
    }
}

/* An .npz is asked for because it is quick. */
static bool is_worth_compressing(const Result *result, BodyFacts facts) {
    const char *name, *value;
    if (facts.length < SMALLEST_COMPRESSED && facts.state == BODY_COMPLETE) return false;
    for (size_t position = 0; result_next_header(result, &position, &name, &value);)
        if (strcmp(name, "Content-Type") == 0) return strcmp(value, formats[FORMAT_NPZ].media_type) != 0;
    return false;
}

static struct MHD_Response *create_response(Exchange *exchange) {
    Waiter *waiter = &exchange->waiter;
    Outflow *outflow = &exchange->outflow;
    BodyFacts facts = body_facts(body_of(exchange));
    outflow->staged.budget = &exchange_spool(exchange)->reserve;
    outflow->is_deflating =
        !waiter->needs_whole && /* its length would not be known */
        header_lists(exchange_header(exchange, HEADER_ACCEPT_ENCODING), "gzip") &&
        is_worth_compressing(waiter->result, facts) && charge(exchange, DEFLATE_MEMORY) &&
        deflateInit2(&outflow->deflater, Z_BEST_SPEED, Z_DEFLATED, 16 + MAX_WBITS, 8, Z_DEFAULT_STRATEGY) == Z_OK;
    Text whole;
    if (!outflow->is_deflating && body_as_text(body_of(exchange), &whole)) {
        body_detach(body_of(exchange), &waiter->reader);
        waiter->reader.offset = whole.length;
        return MHD_create_response_from_buffer(whole.length, (void *)whole.data, MHD_RESPMEM_PERSISTENT);
    }
    /* A chunked reply goes through the connection's own buffer, and needs no large block. */
    bool has_length = facts.state == BODY_COMPLETE && !outflow->is_deflating;
    size_t block =
        has_length && facts.length > LARGE_BLOCK && charge(exchange, LARGE_BLOCK) ? LARGE_BLOCK : SMALL_BLOCK;
    return MHD_create_response_from_callback(has_length ? facts.length : MHD_SIZE_UNKNOWN, block, produce, exchange,
                                             NULL);
}

/* ---- The headers ---- */

typedef struct Reply {
    struct MHD_Response *response;
    bool lacks_header; /* for want of memory; it must not be sent so */
} Reply;

static void add_header(Reply *reply, const char *name, const char *value) {
    reply->lacks_header |= MHD_add_response_header(reply->response, name, value) != MHD_YES;
}

static void add_cache_headers(const Exchange *exchange, Reply *reply) {
    static const char *const statuses[] = {[CACHE_HIT] = "sinterd; hit",
                                           [CACHE_MISS] = "sinterd; fwd=miss",
                                           [CACHE_COLLAPSED] = "sinterd; fwd=miss; collapsed"};
    const Waiter *waiter = &exchange->waiter;
    add_header(reply, "Cache-Status", statuses[waiter->provenance]);
    if (exchange->status >= 400) return;
    /* The same key gives the same bytes, but for their compression. */
    char tag[sizeof "W/\"\"" + DIGEST_SIZE] = "W/\"";
    hexadecimal_write(waiter->key.bytes, DIGEST_SIZE / 2, tag + 3);
    tag[3 + DIGEST_SIZE] = '"';
    add_header(reply, "ETag", exchange->outflow.is_deflating ? tag : tag + 2);
}

static void add_result_headers(const Exchange *exchange, Reply *reply) {
    const Waiter *waiter = &exchange->waiter;
    const char *name, *value;
    for (size_t position = 0; result_next_header(waiter->result, &position, &name, &value);)
        add_header(reply, name, value);
    const char *timing =
        waiter->provenance == CACHE_HIT ? "read;dur=0, optimize;dur=0, compute;dur=0" : waiter->result->timing;
    if (*timing) add_header(reply, "Server-Timing", timing);
    if (waiter->provenance != NOT_CACHEABLE) add_cache_headers(exchange, reply);
    if (*waiter->job_id) {
        char location[sizeof "/jobs/" + sizeof waiter->job_id];
        snprintf(location, sizeof location, "/jobs/%s", waiter->job_id);
        add_header(reply, "Location", location);
        add_header(reply, "Preference-Applied", "respond-async");
    }
}

static void add_exchange_headers(const Exchange *exchange, Reply *reply) {
    const struct {
        bool applies;
        const char *name, *value;
    } headers[] = {
        {true, "Server", "sinterd/" SINTER_VERSION},
        {true, "Sinter-Version", SINTER_VERSION}, /* a proxy may replace Server */
        {true, "X-Request-Id", exchange->id},
        {true, "X-Content-Type-Options", "nosniff"},
        {!exchange->waiter.result, "Content-Type", "application/problem+json"},
        {exchange->outflow.is_deflating, "Content-Encoding", "gzip"},
        {exchange->outflow.is_deflating, "Vary", "Accept-Encoding"},
        {exchange->status == 401, "WWW-Authenticate", "Bearer realm=\"sinterd\""},
        {exchange->status == 405, "Allow", exchange->allowed},
        {exchange->status == 503 || exchange->status == 409, "Retry-After", "1"},
        {exchange->server->service.is_draining, "Connection", "close"},
    };
    for (size_t index = 0; index < COUNT_OF(headers); index++)
        if (headers[index].applies) add_header(reply, headers[index].name, headers[index].value);
}

enum MHD_Result respond(Exchange *exchange) {
    static const char out_of_memory[] =
        "{\"type\":\"about:blank\",\"title\":\"Service Unavailable\",\"status\":503,\"detail\":\"out of memory\"}\n";
    const Result *result = exchange->waiter.result;
    struct MHD_Response *response =
        result
            ? create_response(exchange)
            : MHD_create_response_from_buffer(sizeof out_of_memory - 1, (void *)out_of_memory, MHD_RESPMEM_PERSISTENT);
    if (!response) return MHD_NO;
    exchange->status = result ? result->status : 503;
    exchange->connection->deadline = 0; /* a stalled download meets libmicrohttpd's own timeout */
    Reply reply = {response};
    if (result) add_result_headers(exchange, &reply);
    add_exchange_headers(exchange, &reply);
    enum MHD_Result queued =
        reply.lacks_header ? MHD_NO : MHD_queue_response(exchange->handle, exchange->status, response);
    MHD_destroy_response(response);
    return queued;
}

void respond_free(Exchange *exchange) {
    Outflow *outflow = &exchange->outflow;
    if (outflow->is_deflating) deflateEnd(&outflow->deflater);
    buffer_free(&outflow->staged);
    if (outflow->charged > 0) budget_refund(&exchange_spool(exchange)->budget, outflow->charged);
}

#include "clients/sinter/http.h"

#include <fnmatch.h>
#include <netdb.h>
#include <unistd.h>

#include "clients/sinter/progress.h"

enum { CONNECT_SECONDS = 10, CLEANUP_SECONDS = 10, POLL_MILLISECONDS = 100 };
/* Proxies commonly refuse more than 8 KiB of request line and headers. */
#define LONGEST_QUERY (4 * KIBIBYTE)
#define TRANSFER_PIECE ((long)(512 * KIBIBYTE))
/* How long an interruption waits to learn the id of a job that may already exist. */
#define ACCEPTANCE_SECONDS 2.0

typedef struct ClientTransfer {
    ClientConnection *connection;
    const ClientRequest *request;
    ClientReply *reply;
    Outcome outcome; /* of a callback that failed */
    struct curl_slist *headers;
    curl_mime *form;
    char error[CURL_ERROR_SIZE];
} ClientTransfer;

static bool is_own_address(const struct sockaddr *address) {
    const struct in6_addr *six = &((const struct sockaddr_in6 *)address)->sin6_addr;
    bool is_six = address->sa_family == AF_INET6;
    if (is_six && !IN6_IS_ADDR_V4MAPPED(six)) return IN6_IS_ADDR_LOOPBACK(six) || IN6_IS_ADDR_UNSPECIFIED(six);
    uint32_t four = ntohl(is_six ? six->s6_addr32[3] : ((const struct sockaddr_in *)address)->sin_addr.s_addr);
    return four >> 24 == IN_LOOPBACKNET || four == INADDR_ANY;
}

static bool names_this_machine(const char *url) {
    CURLU *parts = curl_url();
    char *host = NULL;
    struct addrinfo *found = NULL;
    bool is_own = false;
    if (parts && !curl_url_set(parts, CURLUPART_URL, url, CURLU_GUESS_SCHEME) &&
        !curl_url_get(parts, CURLUPART_HOST, &host, 0)) {
        host[strcspn(host, "]")] = '\0';
        is_own = !fnmatch("?(*.)localhost?(.)", host, FNM_EXTMATCH | FNM_CASEFOLD) ||
                 (!getaddrinfo(host + (*host == '['), NULL, NULL, &found) && is_own_address(found->ai_addr));
    }
    if (found) freeaddrinfo(found);
    curl_free(host);
    curl_url_cleanup(parts);
    return is_own;
}

Outcome connection_open(ClientConnection *connection) {
    /* A proxy would learn the token, and could not reach this machine. Without a proxy, no look-up is needed. */
    char **variable = environ;
    while (*variable && !strcasestr(*variable, "_proxy=")) variable++;
    connection->skips_proxy = *variable && names_this_machine(connection->url);
    connection->handle = curl_easy_init();
    connection->transfers = curl_multi_init();
    return connection->handle && connection->transfers ? OUTCOME_DONE : fail_memory();
}

void connection_close(ClientConnection *connection) {
    curl_easy_cleanup(connection->handle);
    curl_multi_cleanup(connection->transfers);
}

void reply_free(ClientReply *reply) {
    buffer_free(&reply->body);
    buffer_free(&reply->notes);
}

Outcome fail_stranger(Outcome outcome, const ClientReply *reply) {
    return fail(outcome, "HTTP status %ld, from something that is not sinterd; is SINTER_URL right?", reply->status);
}

/* ---- Sending ---- */

static size_t read_piece(char *data, size_t size, size_t count, void *context) {
    InputFile *file = context;
    size_t wanted = MINIMUM(size * count, (size_t)(file->length - file->offset));
    ssize_t found = pread(file->descriptor, data, wanted, file->offset);
    if (found < 0) fail_file("read", file->name);
    if (found == 0 && wanted > 0) fail(OUTCOME_FAILED, "'%s' shrank while it was being sent", file->name);
    if (found <= 0 && wanted > 0) return CURL_READFUNC_ABORT;
    file->offset += found;
    return (size_t)found;
}

/* libcurl only ever seeks from the start. */
static int seek_to(void *context, curl_off_t offset, UNUSED int origin) {
    ((InputFile *)context)->offset = offset;
    return CURL_SEEKFUNC_OK;
}

static bool add_header(ClientTransfer *transfer, const char *start, const char *value) {
    if (!value) return true;
    Buffer line = unlimited_buffer();
    buffer_format(&line, "%s%s", start, value);
    const char *text = buffer_string(&line);
    struct curl_slist *longer = line.failed ? NULL : curl_slist_append(transfer->headers, text);
    if (longer) transfer->headers = longer;
    buffer_free(&line);
    return longer != NULL;
}

static bool send_as_form(ClientTransfer *transfer, bool has_values) {
    const ClientRequest *request = transfer->request;
    transfer->form = curl_mime_init(transfer->connection->handle);
    for (ClientField *field = request->fields; field < request->fields + request->field_count; field++) {
        if (field->value && !has_values) continue;
        curl_mimepart *part = curl_mime_addpart(transfer->form);
        field->file.offset = 0;
        if (curl_mime_name(part, field->name) != CURLE_OK) return false;
        if (field->value ? curl_mime_data(part, field->value, CURL_ZERO_TERMINATED) != CURLE_OK
                         : curl_mime_data_cb(part, field->file.length, read_piece, seek_to, NULL, &field->file) ||
                               curl_mime_filename(part, basename(field->file.name)))
            return false;
    }
    /* The header tells deploy/haproxy.lua that nothing it routes by lies behind a large file. */
    return add_header(transfer, "Sinter-Form: ", has_values ? NULL : "files") &&
           curl_easy_setopt(transfer->connection->handle, CURLOPT_MIMEPOST, transfer->form) == CURLE_OK;
}

static bool send_as_body(ClientTransfer *transfer, ClientField *field) {
    field->file.offset = 0;
    CURL *handle = transfer->connection->handle;
    curl_easy_setopt(handle, CURLOPT_POST, 1L);
    curl_easy_setopt(handle, CURLOPT_POSTFIELDSIZE_LARGE, (curl_off_t)field->file.length);
    curl_easy_setopt(handle, CURLOPT_READFUNCTION, read_piece);
    curl_easy_setopt(handle, CURLOPT_READDATA, &field->file);
    curl_easy_setopt(handle, CURLOPT_SEEKFUNCTION, seek_to);
    curl_easy_setopt(handle, CURLOPT_SEEKDATA, &field->file);
    return add_header(transfer, "Content-Type: ", "application/octet-stream");
}

static void append_query(const ClientTransfer *transfer, Buffer *url) {
    const ClientRequest *request = transfer->request;
    char separator = '?';
    for (const ClientField *field = request->fields; field < request->fields + request->field_count; field++) {
        if (!field->value) continue;
        char *escaped = curl_easy_escape(transfer->connection->handle, field->value, 0);
        if (escaped) buffer_format(url, "%c%s=%s", separator, field->name, escaped);
        url->failed |= !escaped;
        curl_free(escaped);
        separator = '&';
    }
}

static bool send_files(ClientTransfer *transfer) {
    const ClientRequest *request = transfer->request;
    for (ClientField *field = request->fields; field < request->fields + request->field_count; field++)
        if (!field->value)
            return request->sends_bare_file ? send_as_body(transfer, field) : send_as_form(transfer, false);
    return curl_easy_setopt(transfer->connection->handle, CURLOPT_POSTFIELDS, "") == CURLE_OK;
}

/* If they fit, values go in the query, where a proxy can see them. */
static bool set_url_and_body(ClientTransfer *transfer) {
    const ClientRequest *request = transfer->request;
    bool is_post = strcmp(request->method, "POST") == 0;
    Buffer url = unlimited_buffer();
    buffer_append_string(&url, transfer->connection->url);
    while (url.length > 0 && url.data[url.length - 1] == '/') url.length--;
    buffer_append_string(&url, request->path);
    size_t path_end = url.length;
    append_query(transfer, &url);
    bool is_too_long = is_post && url.length - path_end > LONGEST_QUERY;
    if (is_too_long) url.length = path_end;
    const char *text = buffer_string(&url);
    bool is_set = !url.failed && curl_easy_setopt(transfer->connection->handle, CURLOPT_URL, text) == CURLE_OK;
    buffer_free(&url);
    return is_set && (!is_post || (is_too_long ? send_as_form(transfer, true) : send_files(transfer)));
}

/* ---- Receiving ---- */

/* The value of the reply's header of this name and index, or NULL. */
static const char *reply_header(const ClientTransfer *transfer, const char *name, size_t index) {
    struct curl_header *header;
    return curl_easy_header(transfer->connection->handle, name, index, CURLH_HEADER, -1, &header) ? NULL
                                                                                                  : header->value;
}

/* Some proxies replace Server, and the first release sends nothing else. */
static const char *daemon_version(const ClientTransfer *transfer) {
    const char *version = reply_header(transfer, "Sinter-Version", 0), *server = reply_header(transfer, "Server", 0);
    return version || !server || !text_starts_with(text_from(server), "sinterd/") ? version : strchr(server, '/') + 1;
}

/* Before any of the body is kept, decides whether to believe the reply and where its body goes. */
static Outcome receive_head(const ClientTransfer *transfer) {
    ClientReply *reply = transfer->reply;
    const char *version = daemon_version(transfer), *required = transfer->connection->version;
    const char *type = reply_header(transfer, "Content-Type", 0);
    long protocol = 0;
    curl_easy_getinfo(transfer->connection->handle, CURLINFO_HTTP_VERSION, &protocol);
    curl_easy_getinfo(transfer->connection->handle, CURLINFO_RESPONSE_CODE, &reply->status);
    reply->is_from_daemon = version != NULL;
    const char *cache_status = reply_header(transfer, "Cache-Status", 0);
    reply->was_cached = cache_status && strstr(cache_status, "; hit");
    for (size_t index = 0; reply_header(transfer, "Sinter-Note", index); index++)
        buffer_format(&reply->notes, "%s\n", reply_header(transfer, "Sinter-Note", index));
    if (!reply_is_success(reply)) return OUTCOME_DONE;
    if (!version) return fail_stranger(OUTCOME_DAEMON_FAULT, reply);
    if (required && strcmp(version, required) != 0)
        return fail(OUTCOME_REFUSED, "this is sinterd %s, and the request is for version %s", version, required);
    if (protocol < CURL_HTTP_VERSION_2_0 && reply->status != 204 && !reply_header(transfer, "Content-Length", 0) &&
        !reply_header(transfer, "Transfer-Encoding", 0))
        return fail(OUTCOME_UNAVAILABLE, "a proxy removed the reply's length, so a cut one would look whole");
    bool is_kept = transfer->request->keeps_json && type && text_starts_with(text_from(type), "application/json");
    reply->is_written = transfer->request->output && reply->status != 202 && !is_kept;
    return OUTCOME_DONE;
}

/* A tensor's JSON file has the media type of a number or a description, but only it has a list called data. */
static bool is_json_tensor(const ClientTransfer *transfer, size_t new_bytes) {
    Text mark = TEXT("\"data\":["), body = buffer_text(&transfer->reply->body);
    body = text_drop(body, body.length - MINIMUM(body.length, new_bytes + mark.length));
    return transfer->request->output && reply_is_success(transfer->reply) &&
           memmem(body.data, body.length, mark.data, mark.length);
}

static size_t receive_piece(char *data, UNUSED size_t size, size_t length, void *context) {
    ClientTransfer *transfer = context;
    ClientReply *reply = transfer->reply;
    if (!reply->status && (transfer->outcome = receive_head(transfer)) != OUTCOME_DONE) return 0;
    if (reply->is_written) {
        OutputFile *output = transfer->request->output;
        if (output->is_terminal) progress_clear();
        transfer->outcome = output_file_write(output, (Text){data, length});
    } else {
        buffer_append(&reply->body, data, length);
        if (reply->body.failed) transfer->outcome = fail_memory();
    }
    if (transfer->outcome == OUTCOME_DONE && is_json_tensor(transfer, length)) {
        reply->is_written = true;
        transfer->outcome = output_file_write(transfer->request->output, buffer_text(&reply->body));
        reply->body.length = 0;
    }
    return transfer->outcome == OUTCOME_DONE ? length : 0;
}

/* ---- The exchange ---- */

static bool prepare(ClientTransfer *transfer) {
    const ClientConnection *connection = transfer->connection;
    const ClientRequest *request = transfer->request;
    CURL *handle = connection->handle;
    curl_easy_setopt(handle, CURLOPT_CUSTOMREQUEST, request->method);
    curl_easy_setopt(handle, CURLOPT_USERAGENT, "sinter/" SINTER_VERSION);
    curl_easy_setopt(handle, CURLOPT_PROTOCOLS_STR, "http,https");
    curl_easy_setopt(handle, CURLOPT_ERRORBUFFER, transfer->error);
    curl_easy_setopt(handle, CURLOPT_CONNECTTIMEOUT, (long)CONNECT_SECONDS);
    curl_easy_setopt(handle, CURLOPT_TCP_KEEPALIVE, 1L);
    curl_easy_setopt(handle, CURLOPT_NOSIGNAL, 1L); /* there may be several threads */
    curl_easy_setopt(handle, CURLOPT_BUFFERSIZE, TRANSFER_PIECE);
    curl_easy_setopt(handle, CURLOPT_UPLOAD_BUFFERSIZE, TRANSFER_PIECE);
    curl_easy_setopt(handle, CURLOPT_WRITEFUNCTION, receive_piece);
    curl_easy_setopt(handle, CURLOPT_WRITEDATA, transfer);
    if (request->is_cleanup) curl_easy_setopt(handle, CURLOPT_TIMEOUT, (long)CLEANUP_SECONDS);
    if (connection->authority_file) curl_easy_setopt(handle, CURLOPT_CAINFO, connection->authority_file);
    if (connection->skips_proxy) curl_easy_setopt(handle, CURLOPT_PROXY, "");
    return set_url_and_body(transfer) && add_header(transfer, "Authorization: Bearer ", connection->token) &&
           add_header(transfer, "Sinter-Version: ", connection->version) &&
           add_header(transfer, "Cache-Control: ", connection->cache_control) &&
           add_header(transfer, "Prefer: ", request->makes_job ? "respond-async" : NULL) &&
           curl_easy_setopt(handle, CURLOPT_HTTPHEADER, transfer->headers) == CURLE_OK;
}

static curl_off_t measure(const ClientTransfer *transfer, CURLINFO what) {
    curl_off_t amount = 0;
    curl_easy_getinfo(transfer->connection->handle, what, &amount);
    return amount;
}

static bool is_all_sent(const ClientTransfer *transfer) {
    curl_off_t sent = measure(transfer, CURLINFO_SIZE_UPLOAD_T);
    return sent > 0 && sent >= measure(transfer, CURLINFO_CONTENT_LENGTH_UPLOAD_T);
}

static void show_bytes(const ClientTransfer *transfer, const char *phase, CURLINFO done, CURLINFO whole) {
    curl_off_t bytes = measure(transfer, done), total = measure(transfer, whole);
    progress_show(phase, total > 0 ? (double)bytes / (double)total : UNKNOWN_SHARE, bytes);
}

static void show_progress(const ClientTransfer *transfer) {
    const ClientRequest *request = transfer->request;
    if (request->is_silent || !progress_is_enabled()) return;
    if (transfer->reply->is_written) {
        /* A result that goes to the terminal shows its own progress. */
        if (!request->output->is_terminal)
            show_bytes(transfer, "downloading", CURLINFO_SIZE_DOWNLOAD_T, CURLINFO_CONTENT_LENGTH_DOWNLOAD_T);
    } else if (strcmp(request->method, "POST") == 0 && !is_all_sent(transfer)) {
        show_bytes(transfer, "uploading", CURLINFO_SIZE_UPLOAD_T, CURLINFO_CONTENT_LENGTH_UPLOAD_T);
    } else {
        progress_show("waiting", UNKNOWN_SHARE, 0);
    }
}

static CURLcode run_to_end(ClientTransfer *transfer) {
    CURLM *transfers = transfer->connection->transfers;
    double last_undisturbed = clock_seconds();
    show_progress(transfer);
    for (int running; curl_multi_perform(transfers, &running) == CURLM_OK;) {
        show_progress(transfer);
        if (!running) return curl_multi_info_read(transfers, &running)->data.result;
        if (!is_interrupted() || transfer->request->is_cleanup)
            last_undisturbed = clock_seconds();
        else if (!transfer->request->makes_job || !is_all_sent(transfer) ||
                 clock_seconds() - last_undisturbed > ACCEPTANCE_SECONDS)
            return CURLE_ABORTED_BY_CALLBACK;
        curl_multi_poll(transfers, NULL, 0, POLL_MILLISECONDS, NULL);
    }
    return CURLE_OUT_OF_MEMORY;
}

static Outcome explain_failure(const ClientTransfer *transfer, CURLcode code) {
    const char *url = transfer->connection->url;
    const char *reason = *transfer->error ? transfer->error : curl_easy_strerror(code);
    /* What precedes an @ is a password. */
    if (strchr(url, '@')) url = strrchr(url, '@') + 1;
    if (transfer->outcome != OUTCOME_DONE) return transfer->outcome;
    switch (code) {
    case CURLE_ABORTED_BY_CALLBACK: return OUTCOME_FAILED;
    case CURLE_URL_MALFORMAT:
    case CURLE_UNSUPPORTED_PROTOCOL: return fail(OUTCOME_MISUSED, "'%s' is no daemon's address: %s", url, reason);
    case CURLE_COULDNT_CONNECT:
        return fail(OUTCOME_UNAVAILABLE,
                    "no daemon answers at %s\nStart one with `sinterd` (in a clone, `make run`; from the package, "
                    "`systemctl start sinterd`),\nor set SINTER_URL to the address of one that is running.",
                    url);
    default: return fail(OUTCOME_UNAVAILABLE, "no whole reply from %s: %s", url, reason);
    }
}

Outcome http_exchange(ClientConnection *connection, const ClientRequest *request, ClientReply *reply) {
    reply_free(reply);
    *reply = (ClientReply){.body = unlimited_buffer(), .notes = unlimited_buffer()};
    ClientTransfer transfer = {connection, request, reply};
    CURLcode code = prepare(&transfer) && curl_multi_add_handle(connection->transfers, connection->handle) == CURLM_OK
                        ? run_to_end(&transfer)
                        : CURLE_OUT_OF_MEMORY;
    /* Before its end this closes the connection, which cancels the work. */
    curl_multi_remove_handle(connection->transfers, connection->handle);
    if (code == CURLE_OK && !reply->status) transfer.outcome = receive_head(&transfer); /* it had no body */
    reply->retry_after = (double)measure(&transfer, CURLINFO_RETRY_AFTER);
    curl_easy_reset(connection->handle);
    curl_slist_free_all(transfer.headers);
    curl_mime_free(transfer.form);
    return code == CURLE_OK ? transfer.outcome : explain_failure(&transfer, code);
}

#include "server/request_headers.h"

static const char *const names[HEADER_COUNT] = {
    [HEADER_ACCEPT] = "Accept",
    [HEADER_ACCEPT_ENCODING] = "Accept-Encoding",
    [HEADER_CACHE_CONTROL] = "Cache-Control",
    [HEADER_CONTENT_ENCODING] = "Content-Encoding",
    [HEADER_EXPECT] = "Expect",
    [HEADER_PREFER] = "Prefer",
    [HEADER_REQUEST_ID] = "X-Request-Id",
    [HEADER_AUTHORIZATION] = "Authorization",
    [HEADER_CONTENT_LENGTH] = "Content-Length",
    [HEADER_CONTENT_TYPE] = "Content-Type",
    [HEADER_HOST] = "Host",
    [HEADER_ORIGIN] = "Origin",
    [HEADER_SEC_FETCH_SITE] = "Sec-Fetch-Site",
    [HEADER_SINTER_VERSION] = "Sinter-Version",
    [HEADER_TRANSFER_ENCODING] = "Transfer-Encoding",
};

static void refuse(RequestHeaders *headers, RequestHeader header, const char *fault) {
    headers->status = STATUS_MALFORMED;
    headers->faulty_name = names[header];
    headers->fault = fault;
}

static void add_value(RequestHeaders *headers, RequestHeader header, const char *value) {
    const char **known = &headers->values[header];
    if (!*known) {
        *known = value;
    } else if (header < LIST_HEADER_COUNT) {
        Buffer *joined = &headers->joined[header];
        joined->budget = headers->budget;
        if (joined->length == 0) buffer_append_string(joined, *known);
        buffer_format(joined, ", %s", value);
        *known = buffer_string(joined);
        if (joined->failed) headers->status = STATUS_OUT_OF_MEMORY;
    } else if (strcmp(*known, value) != 0) {
        refuse(headers, header, "is given twice, with different values");
    }
}

static enum MHD_Result add_line(void *context, UNUSED enum MHD_ValueKind kind, const char *name, const char *value) {
    RequestHeaders *headers = context;
    for (RequestHeader header = 0; header < HEADER_COUNT; header++) {
        size_t length = strlen(names[header]);
        if (strncasecmp(name, names[header], length) != 0) continue;
        /* libmicrohttpd 0.9 appends a continuation line to a copy of the name, which then lies after the value. */
        if (name[length] == '\0')
            add_value(headers, header, value);
        else if ((uintptr_t)name > (uintptr_t)value)
            refuse(headers, header, "is continued on a line that starts with a blank; send it on one line");
    }
    return headers->status == STATUS_OK ? MHD_YES : MHD_NO;
}

Status request_headers_read(RequestHeaders *headers, struct MHD_Connection *handle) {
    MHD_get_connection_values(handle, MHD_HEADER_KIND, add_line, headers);
    return headers->status;
}

void request_headers_free(RequestHeaders *headers) {
    for (RequestHeader header = 0; header < LIST_HEADER_COUNT; header++)
        if (headers->joined[header].budget) buffer_free(&headers->joined[header]);
}

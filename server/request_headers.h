/* The request headers that the daemon reads, each as one value however many lines it came on. */
#pragma once

#include <microhttpd.h>

#include "core/support/buffer.h"

typedef enum RequestHeader {
    /* The lines of these are joined by commas. */
    HEADER_ACCEPT,
    HEADER_ACCEPT_ENCODING,
    HEADER_CACHE_CONTROL,
    HEADER_CONTENT_ENCODING,
    HEADER_EXPECT,
    HEADER_PREFER,
    HEADER_REQUEST_ID,
    LIST_HEADER_COUNT,
    /* The lines of these must agree. */
    HEADER_AUTHORIZATION = LIST_HEADER_COUNT,
    HEADER_CONTENT_LENGTH,
    HEADER_CONTENT_TYPE,
    HEADER_HOST,
    HEADER_ORIGIN,
    HEADER_SEC_FETCH_SITE,
    HEADER_SINTER_VERSION,
    HEADER_TRANSFER_ENCODING,
    HEADER_COUNT
} RequestHeader;

/* Start with all zeros but the budget. */
typedef struct RequestHeaders {
    Budget *budget;
    const char *values[HEADER_COUNT]; /* NULL for one that was not sent */
    Buffer joined[LIST_HEADER_COUNT];
    Status status;                   /* STATUS_MALFORMED or STATUS_OUT_OF_MEMORY, if they cannot be relied on */
    const char *faulty_name, *fault; /* with STATUS_MALFORMED */
} RequestHeaders;

Status request_headers_read(RequestHeaders *headers, struct MHD_Connection *handle);
void request_headers_free(RequestHeaders *headers);

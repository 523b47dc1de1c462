/* A multipart/form-data body (RFC 7578), split into a request's fields as it arrives in pieces of any length.
 * libmicrohttpd's own reader loses an unquoted name, as .NET sends it, and a boundary that another parameter follows.
 */
#pragma once

#include "api/request.h"

typedef enum MultipartPlace { IN_PREAMBLE, IN_HEAD, IN_CONTENT, IN_EPILOGUE } MultipartPlace;

typedef struct Multipart {
    char delimiter[256]; /* CRLF, two dashes and the boundary */
    size_t delimiter_length;
    size_t matched; /* the delimiter's first bytes, with which the last piece ended */
    size_t implied; /* those of them that are not content, whatever follows */
    MultipartPlace place;
    Buffer head; /* from the end of a delimiter to the blank line */
} Multipart;

/* `multipart` starts as zeros. A failure is reported to the request's task. */
Status multipart_begin(Multipart *multipart, Request *request, const char *content_type);
Status multipart_add(Multipart *multipart, Request *request, Text bytes);
Status multipart_end(const Multipart *multipart, Request *request);
void multipart_free(Multipart *multipart);

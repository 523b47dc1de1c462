/* Splits a multipart/form-data body (RFC 7578) into a request's parts, in pieces of any length.
 *
 * libmicrohttpd's own reader loses the parts of forms that are legal and common, such as those with unquoted names. */
#pragma once

#include "api/request.h"

typedef struct Multipart Multipart;

/* A failure of any of these is reported to the request's task. Free *result with memory_free. */
Status multipart_start(Request *request, const char *content_type, Multipart **result);
Status multipart_take(Multipart *form, Text bytes);
/* Checks that the body was whole. */
Status multipart_end(Multipart *form);

/* Errors as RFC 9457 problems. Each function gives a complete result, or NULL without memory. */
#pragma once

#include "api/request.h"

/* What IR is called in diagnostics, unless `filename` says. An upload's own name must stay out of what is cached, so
 * it appears in problems only. */
#define UNNAMED_SOURCE "<input>"

/* The name under which the request's IR was uploaded; empty if none. */
const char *request_source_name(const Request *request);

Result *problem_create(Spool *spool, unsigned http_status, const char *format, ...) PRINTF_LIKE(3, 4);
/* `members` is JSON to go inside the object, or empty. An `http_status` of 0 follows from `status`. */
Result *problem_from_task(const Request *request, const Task *task, Status status, unsigned http_status, Text members);

/* The diagnostics from `first` on. `source_name`, if not empty, stands for UNNAMED_SOURCE. */
void json_diagnostics(Buffer *json, const char *key, const Diagnostic *first, const char *source_name);
/* "a:3: message". */
void diagnostic_summarize(const Diagnostic *diagnostic, Buffer *text);
/* Takes the JSON's memory. */
Result *result_from_json(Spool *spool, unsigned http_status, const char *content_type, Buffer *json);

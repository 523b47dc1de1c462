/* The daemon's replies, as a person reads them. */
#pragma once

#include <cjson/cJSON.h>

#include "clients/sinter/http.h"

/* NULL unless the body is JSON. The caller deletes it. */
cJSON *reply_parse(const ClientReply *reply);
/* "" and NaN for a member that is missing or of another type. `object` may be NULL. */
const char *string_in(const cJSON *object, const char *key);
double number_in(const cJSON *object, const char *key);
/* Whether it could name a tensor or a job, and so is safe in a path. */
bool is_id(const char *word);
Outcome fail_senseless(void);

/* Prints notes and diagnostics to standard error, with each operand called by its file's name, and gives the
 * outcome that the reply's status stands for. */
Outcome reply_report(const ClientRequest *request, const ClientReply *reply);

/* Appends the lines that stand for a successful JSON reply: a scalar, a tensor, a page of tensors, a program's
 * results, an explanation, or jobs. `is_long` adds each tensor's name, date and origin. */
Outcome reply_describe(const ClientReply *reply, bool is_long, Buffer *lines);

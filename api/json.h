/* Writes JSON. cJSON only reads here: it rounds numbers, passes invalid UTF-8 on, and allocates outside any budget. */
#pragma once

#include "core/support/diagnostics.h"

/* Each value takes the `key` it has in an object, or NULL in an array and at the top. Commas place themselves. */
void json_key(Buffer *json, const char *key);
void json_open(Buffer *json, const char *key, char bracket);
static inline void json_close(Buffer *json, char bracket) { buffer_append_character(json, bracket); }

/* A byte that is not UTF-8 becomes U+FFFD. */
void json_text(Buffer *json, const char *key, Text text);
void json_string(Buffer *json, const char *key, const char *string);
void json_unsigned(Buffer *json, const char *key, uint64_t value);
/* Infinities and NaN are the strings "inf", "-inf" and "nan". */
void json_double(Buffer *json, const char *key, double value);
/* As RFC 3339, in UTC; `time` is in microseconds since 1970. */
void json_date(Buffer *json, const char *key, int64_t time);
void json_boolean(Buffer *json, const char *key, bool value);
/* `value` is JSON already. */
void json_raw(Buffer *json, const char *key, Text value);

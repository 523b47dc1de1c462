#include "api/json.h"

#include <math.h>
#include <time.h>

#include "core/numbers/number_text.h"
#include "core/support/utf8.h"

void json_key(Buffer *json, const char *key) {
    if (json->length > 0 && !strchr("{[:\n", json->data[json->length - 1])) buffer_append_character(json, ',');
    if (!key) return;
    buffer_append_character(json, '"');
    buffer_append_string(json, key);
    buffer_append_text(json, TEXT("\":"));
}

void json_open(Buffer *json, const char *key, char bracket) {
    json_key(json, key);
    buffer_append_character(json, bracket);
}

static void append_escaped(Buffer *json, unsigned char byte) {
    if (byte == '\n')
        buffer_append_text(json, TEXT("\\n"));
    else if (byte == '"' || byte == '\\')
        buffer_append(json, (char[]){'\\', (char)byte}, 2);
    else
        buffer_format(json, "\\u%04x", byte < 0x80 ? byte : 0xFFFD);
}

void json_text(Buffer *json, const char *key, Text text) {
    json_open(json, key, '"');
    const unsigned char *at = (const unsigned char *)text.data, *end = text.length ? at + text.length : at;
    const unsigned char *plain = at;
    while (at < end) {
        size_t length = *at >= 0x80 ? utf8_multibyte_length(at, end) : *at >= ' ' && *at != '"' && *at != '\\';
        if (length > 0) {
            at += length;
            continue;
        }
        buffer_append(json, plain, (size_t)(at - plain));
        append_escaped(json, *at);
        plain = ++at;
    }
    buffer_append(json, plain, (size_t)(at - plain));
    json_close(json, '"');
}

void json_string(Buffer *json, const char *key, const char *string) { json_text(json, key, text_from(string)); }

void json_unsigned(Buffer *json, const char *key, uint64_t value) {
    json_key(json, key);
    buffer_append_unsigned(json, value);
}

void json_double(Buffer *json, const char *key, double value) {
    char digits[NUMBER_TEXT_ROOM];
    if (isfinite(value))
        json_raw(json, key, text_between(digits, number_write_double(digits, value)));
    else
        json_string(json, key, isnan(value) ? "nan" : value > 0 ? "inf" : "-inf");
}

void json_date(Buffer *json, const char *key, int64_t time) {
    char text[64] = "";
    struct tm parts;
    time_t seconds = MAXIMUM(time, 0) / 1000000;
    if (gmtime_r(&seconds, &parts)) strftime(text, sizeof text, "%FT%T", &parts);
    json_key(json, key);
    buffer_format(json, "\"%s.%06dZ\"", text, (int)(MAXIMUM(time, 0) % 1000000));
}

void json_boolean(Buffer *json, const char *key, bool value) {
    json_raw(json, key, text_from(value ? "true" : "false"));
}

void json_raw(Buffer *json, const char *key, Text value) {
    json_key(json, key);
    buffer_append_text(json, value);
}

#include "api/headers.h"

#include "core/support/number_text.h"

bool same_word(Text text, const char *word) {
    return text.length == strlen(word) && strncasecmp(text.data, word, text.length) == 0;
}

Text header_next_element(Text *rest, double *quality) {
    Text element = text_split(rest, ','), name = text_trim(text_split(&element, ';'));
    *quality = 1;
    while (element.length > 0) {
        Text value = text_split(&element, ';');
        if (same_word(text_trim(text_split(&value, '=')), "q"))
            number_scan_double(value.data, value.data + value.length, quality);
    }
    return name;
}

bool header_lists(const char *header, const char *element) {
    double quality;
    for (Text rest = text_from(header ? header : ""); rest.length > 0;)
        if (same_word(header_next_element(&rest, &quality), element)) return quality > 0;
    return false;
}

/* Only a quote is taken as escaped, since some clients send the backslashes of a Windows path as they are. */
static Text take_value(Text *rest) {
    *rest = text_trim(*rest);
    if (!text_starts_with(*rest, "\"")) return text_trim(text_split(rest, ';'));
    size_t end = 1;
    while (end < rest->length && (rest->data[end] != '"' || rest->data[end - 1] == '\\')) end++;
    Text value = {rest->data + 1, end - 1};
    *rest = text_drop(*rest, end);
    text_split(rest, ';');
    return value;
}

Text header_parameter(Text header, const char *name) {
    while (header.length > 0) {
        Text key = text_split(&header, '=');
        const char *separator = memrchr(key.data, ';', key.length);
        if (separator) key = text_drop(key, (size_t)(separator + 1 - key.data));
        Text value = take_value(&header);
        if (same_word(text_trim(key), name)) return value;
    }
    return (Text){0};
}

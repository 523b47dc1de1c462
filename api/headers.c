#include "api/headers.h"

#include "core/numbers/number_text.h"

bool same_name(Text left, Text right) {
    return left.length == right.length && strncasecmp(left.data, right.data, left.length) == 0;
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

/* Up to the next ';' that is outside quotes. */
static Text next_parameter(Text *rest) {
    size_t length = 0;
    for (bool is_quoted = false; length < rest->length && (is_quoted || rest->data[length] != ';'); length++) {
        is_quoted ^= rest->data[length] == '"';
        length += is_quoted && rest->data[length] == '\\' && length + 1 < rest->length;
    }
    Text parameter = {rest->data, length};
    *rest = text_drop(*rest, MINIMUM(length + 1, rest->length));
    return parameter;
}

Text header_parameter(Text value, const char *name) {
    while (value.length > 0) {
        Text parameter = next_parameter(&value);
        if (!same_word(text_trim(text_split(&parameter, '=')), name)) continue;
        parameter = text_trim(parameter);
        bool is_quoted = parameter.length >= 2 && *parameter.data == '"' && parameter.data[parameter.length - 1] == '"';
        return is_quoted ? (Text){parameter.data + 1, parameter.length - 2} : parameter;
    }
    return (Text){0};
}

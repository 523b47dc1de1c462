#include "api/headers.h"

#include "core/numbers/number_text.h"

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

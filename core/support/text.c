#include "core/support/text.h"

int text_compare(Text left, Text right) {
    size_t shared = MINIMUM(left.length, right.length);
    int order = shared ? memcmp(left.data, right.data, shared) : 0;
    return order ? order : (left.length > right.length) - (left.length < right.length);
}

const char *text_find(Text text, const char *string) {
    return text.length ? memmem(text.data, text.length, string, strlen(string)) : NULL;
}

Text text_split(Text *rest, char separator) {
    Text whole = *rest;
    if (whole.length == 0) return whole;
    const char *found = memchr(whole.data, separator, whole.length);
    Text head = found ? text_between(whole.data, found) : whole;
    *rest = text_drop(whole, head.length + (found != NULL));
    return head;
}

static bool is_blank(char character) { return character == ' ' || (character >= '\t' && character <= '\r'); }

Text text_trim(Text text) {
    while (text.length && is_blank(text.data[0])) text = text_drop(text, 1);
    while (text.length && is_blank(text.data[text.length - 1])) text.length--;
    return text;
}

enum { LONGEST_SUGGESTED_WORD = 96 };

static size_t edit_distance(Text left, Text right) {
    size_t row[LONGEST_SUGGESTED_WORD + 1];
    for (size_t column = 0; column <= left.length; column++) row[column] = column;
    for (size_t line = 1; line <= right.length; line++) {
        size_t diagonal = row[0];
        row[0] = line;
        for (size_t column = 1; column <= left.length; column++) {
            size_t replace = diagonal + (left.data[column - 1] != right.data[line - 1]);
            size_t insert = MINIMUM(row[column], row[column - 1]) + 1;
            diagonal = row[column];
            row[column] = MINIMUM(replace, insert);
        }
    }
    return row[left.length];
}

void suggestion_offer(Suggestion *suggestion, const char *candidate) {
    if (suggestion->word.length > LONGEST_SUGGESTED_WORD) return;
    Text name = text_from(candidate);
    size_t distance = edit_distance(suggestion->word, name);
    if (2 * distance > MAXIMUM(name.length, suggestion->word.length)) return; /* more differs than agrees */
    if (suggestion->nearest && distance >= suggestion->distance) return;
    suggestion->nearest = candidate;
    suggestion->distance = distance;
}

#include "core/formats/common/quote.h"

#include <stdio.h>

Quoted quote(Text text) {
    enum { SHOWN = 100 };
    Quoted quoted = {"'"};
    size_t length = 1;
    for (size_t index = 0; index < MINIMUM(text.length, SHOWN); index++) {
        unsigned char byte = text.data[index] == '\t' ? ' ' : text.data[index];
        length += snprintf(quoted.text + length, sizeof quoted.text - length,
                           byte >= ' ' && byte <= '~' ? "%c" : "\\x%02X", byte);
    }
    snprintf(quoted.text + length, sizeof quoted.text - length, "%s'", text.length > SHOWN ? "..." : "");
    return quoted;
}

void quote_into_list(char *list, size_t capacity, Text text) {
    size_t length = strlen(list);
    if (length && list[length - 1] == '.') return;
    Quoted quoted = quote(text);
    bool fits = length + strlen(quoted.text) + 2 * sizeof ", ..." <= capacity;
    snprintf(list + length, capacity - length, "%s%s", length ? ", " : "", fits ? quoted.text : "...");
}

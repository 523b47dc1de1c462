#include "core/formats/text/json_tokens.h"

#include "core/numbers/words.h"

int hexadecimal_prefix(Text text, size_t count) {
    int number = text.length < count ? -1 : 0;
    for (size_t index = 0; index < count && number >= 0; index++)
        number = digit_value(text.data[index]) < 0 ? -1 : 16 * number + digit_value(text.data[index]);
    return number;
}

static size_t fill(JsonCursor *cursor) {
    return cursor->fill ? cursor->fill(cursor) : MINIMUM(cursor->window.length, JSON_LONGEST_PIECE);
}

static Text take(JsonCursor *cursor, size_t count) {
    Text taken = {cursor->window.data, count};
    cursor->window = text_drop(cursor->window, count);
    return taken;
}

static bool is_space(char next) { return next == ' ' || next == '\t' || next == '\r' || next == '\n'; }
static bool opens(char next) { return next == '[' || next == '{'; }
static bool closes(char next) { return next == ']' || next == '}'; }

int json_peek(JsonCursor *cursor) {
    if (LIKELY(cursor->window.length > JSON_LOOKAHEAD && *cursor->window.data > ' ')) return *cursor->window.data;
    for (; fill(cursor) > 0; take(cursor, 1))
        if (!is_space(*cursor->window.data)) return (unsigned char)*cursor->window.data;
    return -1;
}

bool json_take(JsonCursor *cursor, char wanted) {
    if (json_peek(cursor) != wanted) return false;
    take(cursor, 1);
    return true;
}

Text json_take_word(JsonCursor *cursor) {
    static const bool ends_word[256] = {[0 ... ' '] = true, ['"'] = true, [','] = true, [':'] = true,
                                        ['['] = true,       [']'] = true, ['{'] = true, ['}'] = true};
    json_peek(cursor);
    size_t count = 0;
    while (count < cursor->window.length && !ends_word[(unsigned char)cursor->window.data[count]]) count++;
    return take(cursor, count);
}

/* Of the escape that the text starts with, or of both halves of a surrogate pair. */
static size_t escape_length(Text text) {
    enum { LENGTH = 6 };
    if (!text_starts_with(text, "\\u")) return MINIMUM(text.length, 2);
    int unit = hexadecimal_prefix(text_drop(text, 2), 4);
    if (unit <= 0) return 0;
    return (unit & 0xFC00) == 0xD800 && text.length >= 2 * LENGTH ? 2 * LENGTH : LENGTH;
}

Text json_take_characters(JsonCursor *cursor) {
    size_t ready = fill(cursor), count = 0;
    for (size_t step = 1; count < ready && step > 0; count += step) {
        char next = cursor->window.data[count];
        step = next == '\\' ? escape_length(text_drop(cursor->window, count)) : next != '"' && next != '\0';
    }
    return take(cursor, count);
}

Text json_take_nested(JsonCursor *cursor, JsonNesting *nesting) {
    size_t ready = fill(cursor), count = 0;
    JsonNesting state = *nesting;
    for (; count < ready && !state.has_closed; count++) {
        char next = cursor->window.data[count];
        state.is_quoted ^= next == '"' && !state.is_escaped;
        state.is_escaped = state.is_quoted && next == '\\' && !state.is_escaped;
        if (state.is_quoted) continue;
        if (state.depth == 0 && (next == ',' || closes(next))) break;
        state.depth += opens(next) - closes(next);
        state.has_closed = closes(next) && state.depth == 0;
    }
    *nesting = state;
    return take(cursor, count);
}

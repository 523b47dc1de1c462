/* Reads back what LLVM's source manager prints: "file:line:column: severity: message", the source line and a caret. */
#include "api/toolchain.h"
#include "core/numbers/decimal.h"

/* Takes ":123" from the end. */
static bool take_number(Text *text, uint64_t *number) {
    const char *colon = memrchr(text->data, ':', text->length);
    if (!colon || !decimal_parse(text_between(colon + 1, text->data + text->length), UINT64_MAX, number)) return false;
    *text = text_between(text->data, colon);
    return true;
}

/* Gives where the message starts, or NULL if the line starts no diagnostic. */
static const char *read_heading(Text line, Severity *severity, Place *place) {
    for (const char *at = line.data, *end = at + line.length; (at = memchr(at, ':', (size_t)(end - at))); at++) {
        Text rest = text_between(at + 1, end), word = text_trim(text_split(&rest, ':'));
        for (*severity = SEVERITY_ERROR; *severity <= SEVERITY_NOTE; ++*severity) {
            if (!text_is(word, severity_name(*severity)) || !text_starts_with(rest, " ")) continue;
            *place = (Place){text_between(line.data, at)};
            if (!take_number(&place->file, &place->line)) return NULL;
            uint64_t last = place->line;
            if (take_number(&place->file, &place->line)) place->column = last;
            if (text_is(place->file, "<unknown>")) *place = NO_PLACE;
            return rest.data + 1;
        }
    }
    return NULL;
}

static bool starts_report(Text line) { return text_starts_with(line, "// -----//") || text_starts_with(line, "===-"); }

static bool is_caret(Text line) { return text_is(text_trim(line), "^"); }

void toolchain_read_diagnostics(Text errors, Diagnostics *diagnostics, Buffer *log) {
    while (errors.length > 0) {
        Text line = text_split(&errors, '\n');
        Severity severity;
        Place place;
        const char *message = read_heading(line, &severity, &place), *end = line.data + line.length;
        if (!message) {
            buffer_append_text(log, line);
            buffer_append_character(log, '\n');
            continue;
        }
        /* A message that shows an op has several lines. */
        for (Text rest = errors; rest.length > 0; errors = rest) {
            Text next = text_split(&rest, '\n'), after = rest;
            if (is_caret(text_split(&after, '\n'))) {
                place.source_line = next;
                errors = after;
                break;
            }
            if (starts_report(next) || read_heading(next, &(Severity){0}, &(Place){0})) break;
            end = next.data + next.length;
        }
        diagnostics_add(diagnostics, severity, place, "%.*s", (int)MINIMUM(end - message, MAX_DIAGNOSTIC_MESSAGE),
                        message);
    }
}

#include "core/support/diagnostics.h"

#include <stdio.h>
#include <stdlib.h>

static Text keep(char **storage, Text text) {
    Text kept = {*storage, text.length};
    if (text.length) memcpy(*storage, text.data, text.length);
    (*storage)[text.length] = '\0';
    *storage += text.length + 1;
    return kept;
}

static size_t size_of(Place place, const char *message) {
    return sizeof(Diagnostic) + strlen(message) + place.file.length + place.source_line.length + 3;
}

void diagnostics_add_list(Diagnostics *diagnostics, Severity severity, Place place, const char *format,
                          va_list arguments) {
    diagnostics->error_count += severity == SEVERITY_ERROR;
    bool is_first_error = severity == SEVERITY_ERROR && diagnostics->error_count == 1;
    if ((diagnostics->count >= MAX_DIAGNOSTICS || diagnostics->bytes >= MAX_DIAGNOSTICS_BYTES) && !is_first_error) {
        diagnostics->dropped++;
        return;
    }
    char message[MAX_DIAGNOSTIC_MESSAGE];
    if (vsnprintf(message, sizeof message, format, arguments) >= (int)sizeof message)
        memcpy(message + sizeof message - sizeof "...", "...", sizeof "...");

    size_t caret = MINIMUM(place.column ? place.column - 1 : 0, place.source_line.length);
    if (place.source_line.length > MAX_DIAGNOSTIC_SOURCE) {
        size_t skipped = caret > MAX_DIAGNOSTIC_SOURCE / 2 ? caret - MAX_DIAGNOSTIC_SOURCE / 2 : 0;
        place.source_line = text_drop(place.source_line, skipped);
        place.source_line.length = MINIMUM(place.source_line.length, MAX_DIAGNOSTIC_SOURCE);
        caret -= skipped;
    }
    place.file.length = MINIMUM(place.file.length, MAX_DIAGNOSTIC_MESSAGE);

    Diagnostic *added = malloc(size_of(place, message));
    if (!added) {
        diagnostics->dropped++;
        return;
    }
    char *storage = (char *)(added + 1);
    place.file = keep(&storage, place.file);
    place.source_line = keep(&storage, place.source_line);
    *added = (Diagnostic){severity, place, caret, keep(&storage, text_from(message)).data, NULL};
    *(diagnostics->last ? &diagnostics->last->next : &diagnostics->first) = added;
    diagnostics->last = added;
    diagnostics->count++;
    diagnostics->bytes += size_of(place, message);
}

void diagnostics_add(Diagnostics *diagnostics, Severity severity, Place place, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    diagnostics_add_list(diagnostics, severity, place, format, arguments);
    va_end(arguments);
}

const Diagnostic *diagnostics_first_error(const Diagnostics *diagnostics) {
    const Diagnostic *diagnostic = diagnostics->first;
    while (diagnostic && diagnostic->severity != SEVERITY_ERROR) diagnostic = diagnostic->next;
    return diagnostic;
}

void diagnostics_truncate(Diagnostics *diagnostics, size_t count) {
    Diagnostics kept = {0};
    for (Diagnostic *diagnostic = diagnostics->first, *next; diagnostic; diagnostic = next) {
        next = diagnostic->next;
        if (kept.count == count) {
            free(diagnostic);
            continue;
        }
        if (kept.count++ == 0) kept.first = diagnostic;
        kept.last = diagnostic;
        kept.bytes += size_of(diagnostic->place, diagnostic->message);
        kept.error_count += diagnostic->severity == SEVERITY_ERROR;
    }
    if (kept.last) kept.last->next = NULL;
    *diagnostics = kept;
}

void diagnostics_append(Diagnostics *diagnostics, Diagnostics *later) {
    *(diagnostics->last ? &diagnostics->last->next : &diagnostics->first) = later->first;
    if (later->last) diagnostics->last = later->last;
    diagnostics->count += later->count;
    diagnostics->error_count += later->error_count;
    diagnostics->bytes += later->bytes;
    diagnostics->dropped += later->dropped;
    *later = (Diagnostics){0};
}

void diagnostics_clear(Diagnostics *diagnostics) { diagnostics_truncate(diagnostics, 0); }

const char *severity_name(Severity severity) {
    static const char *const names[] = {"error", "warning", "remark", "note"};
    return names[severity];
}

void diagnostic_render(const Diagnostic *diagnostic, Buffer *output) {
    const Place *place = &diagnostic->place;
    buffer_append_text(output, place->file);
    if (place->line) buffer_format(output, ":%llu", (unsigned long long)place->line);
    if (place->line && place->column) buffer_format(output, ":%llu", (unsigned long long)place->column);
    if (place->file.length || place->line) buffer_append_string(output, ": ");
    buffer_format(output, "%s: %s\n", severity_name(diagnostic->severity), diagnostic->message);
    if (place->source_line.length == 0) return;
    buffer_append_text(output, place->source_line);
    buffer_append_character(output, '\n');
    if (place->column == 0) return;
    for (size_t index = 0; index < diagnostic->caret; index++)
        buffer_append_character(output, place->source_line.data[index] == '\t' ? '\t' : ' ');
    buffer_append_string(output, "^\n");
}

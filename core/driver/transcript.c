#include "core/driver/transcript.h"

#include "core/numbers/decimal.h"

void transcript_render_diagnostics(const Diagnostics *diagnostics, const char *prefix, Buffer *rendered) {
    for (const Diagnostic *diagnostic = diagnostics->first; diagnostic; diagnostic = diagnostic->next) {
        if (diagnostic->place.file.length == 0) buffer_append_string(rendered, prefix);
        diagnostic_render(diagnostic, rendered);
    }
    if (diagnostics->dropped) buffer_format(rendered, "%sand %zu more diagnostics\n", prefix, diagnostics->dropped);
}

void transcript_encode(const Transcript *transcript, Buffer *encoded) {
    buffer_format(encoded, "%d %zu %zu %zu\n", transcript->exit_status, transcript->log.length,
                  transcript->output.length, transcript->diagnostics.length);
    buffer_append_text(encoded, transcript->log);
    buffer_append_text(encoded, transcript->output);
    buffer_append_text(encoded, transcript->diagnostics);
}

static bool take_part(Text digits, Text *rest, Text *part) {
    uint64_t length;
    if (!decimal_parse(digits, rest->length, &length)) return false;
    *part = (Text){rest->data, length};
    *rest = text_drop(*rest, length);
    return true;
}

bool transcript_decode(Text encoded, Transcript *transcript) {
    Text line = text_split(&encoded, '\n');
    uint64_t exit_status;
    if (!decimal_parse(text_split(&line, ' '), UINT8_MAX, &exit_status)) return false;
    transcript->exit_status = (uint8_t)exit_status;
    return take_part(text_split(&line, ' '), &encoded, &transcript->log) &&
           take_part(text_split(&line, ' '), &encoded, &transcript->output) &&
           take_part(line, &encoded, &transcript->diagnostics) && encoded.length == 0;
}

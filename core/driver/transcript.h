/* All that a run of sinter-opt prints, byte for byte, so that the daemon can do the run for it. */
#pragma once

#include "core/support/diagnostics.h"

#define TRANSCRIPT_MEDIA_TYPE "application/vnd.sinter.transcript"

/* The parts in the order that they are printed; only `output` is for standard output. */
typedef struct Transcript {
    uint8_t exit_status;
    Text log, output, diagnostics;
} Transcript;

/* `prefix` goes before each one that names no file. */
void transcript_render_diagnostics(const Diagnostics *diagnostics, const char *prefix, Buffer *rendered);

/* A line with the exit status and the parts' lengths, and then the parts. */
void transcript_encode(const Transcript *transcript, Buffer *encoded);
/* The parts point into `encoded`. */
bool transcript_decode(Text encoded, Transcript *transcript);

/* Inputs that can be sent more than once, and outputs that appear whole or not at all. */
#pragma once

#include <limits.h>
#include <zlib.h>

#include "clients/sinter/outcome.h"

typedef struct InputFile {
    const char *name; /* for messages */
    int descriptor;
    int64_t length, offset;
} InputFile;

/* "-" is standard input. What cannot be read twice is first copied to a temporary file. */
Outcome input_file_open(const char *path, InputFile *file);

typedef struct OutputFile {
    const char *name; /* for messages */
    gzFile stream;
    int descriptor;
    bool is_terminal;
    bool is_unnamed;          /* O_TMPFILE: not even SIGKILL leaves it behind */
    char target[PATH_MAX];    /* empty for a stream or a device, which is written directly */
    char temporary[PATH_MAX]; /* its name until it is whole */
} OutputFile;

/* A NULL path is standard output. After success, output_file_close must follow. */
Outcome output_file_open(const char *path, bool compresses, OutputFile *file);
Outcome output_file_write(OutputFile *file, Text bytes);
/* Puts the file in place if `outcome` is OUTCOME_DONE, and else discards it. Returns the outcome of both. */
Outcome output_file_close(OutputFile *file, Outcome outcome);

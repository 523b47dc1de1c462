/* The file formats, and how a request says to read one. */
#pragma once

#include "core/sparse/assemble.h"

/* FORMAT_TNS_PLAIN is FROSTT without the header that keeps the shape; as a way to read, it equals FORMAT_TNS. */
typedef enum Format { FORMAT_UNKNOWN, FORMAT_MTX, FORMAT_TNS, FORMAT_TNS_PLAIN, FORMAT_NPZ, FORMAT_JSON } Format;
enum { FORMAT_COUNT = FORMAT_JSON + 1 };

typedef struct FormatInfo {
    const char *name, *suffix, *media_type;
} FormatInfo;
extern const FormatInfo formats[FORMAT_COUNT];
/* FORMAT_UNKNOWN if there is none. */
Format format_from_name(Text name);

/* The default cap on what compressed input may inflate to. */
#define DEFAULT_MAX_INFLATED ((uint64_t)64 << 30)

/* All zeros reads a file as it declares itself. */
typedef struct ReadOptions {
    Format format;
    bool has_type;
    ValueType type;
    bool drops_values; /* type=pattern */
    Shape shape;       /* in the file's order of modes; order 0 if not given */
    bool has_index_base;
    int index_base;
    Duplicates duplicates;
    Text member;       /* borrowed */
    int permute_count; /* the file's mode m becomes mode permute[m] */
    int permute[MAX_ORDER];
    uint64_t max_inflated; /* not the request's to set; 0 for the default */
} ReadOptions;

/* The names of the options, without an operand's prefix; NULL past the last. */
const char *read_option_name(size_t index);
/* STATUS_MALFORMED for a bad name or value. Messages put `prefix`, such as "a." or "", before the name. */
Status read_option_set(Task *task, ReadOptions *options, Text prefix, Text name, Text value);

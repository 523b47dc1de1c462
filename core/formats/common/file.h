/* A tensor file: its format, its bytes and how to read them. */
#pragma once

#include "core/sparse/assemble.h"

typedef enum Format {
    FORMAT_UNKNOWN,
    FORMAT_MTX,
    FORMAT_TNS,
    FORMAT_TNS_PLAIN, /* FROSTT without the header that keeps the shape; as a way to read, it equals FORMAT_TNS */
    FORMAT_NPZ,
    FORMAT_JSON,
    FORMAT_CSV,
    FORMAT_NPY,
    FORMAT_NUMPY, /* only written: FORMAT_NPY for a dense tensor, and FORMAT_NPZ for a sparse one */
} Format;
enum { FORMAT_COUNT = FORMAT_NUMPY + 1 };

typedef struct FormatInfo {
    const char *name, *suffix, *media_type;
} FormatInfo;
extern const FormatInfo formats[FORMAT_COUNT];
/* FORMAT_UNKNOWN if there is none. */
Format format_from_name(Text name);

/* The default cap on what compressed input may inflate to. */
#define DEFAULT_MAX_INFLATED ((uint64_t)64 << 30)

typedef enum Choice { CHOICE_UNSET, CHOICE_FALSE, CHOICE_TRUE } Choice;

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
    bool drops_zeros;
    Text member;       /* borrowed */
    int permute_count; /* the file's mode m becomes mode permute[m] */
    int permute[MAX_ORDER];

    /* For tables only. */
    Choice header, labels;
    Text columns; /* borrowed: two or three names or numbers, between commas */
    bool symmetric;

    /* These are not the request's to set. */
    uint64_t max_inflated; /* 0 for the default */
    const char *prefix;    /* what advice puts before an option's name, such as "a."; may be NULL */
} ReadOptions;

typedef struct TensorFile {
    Text content;
    /* `content` outlives the tensor, which may then borrow the arrays that lie in it, and sort their rows there. */
    bool may_lend;
    /* Set instead of `content` for a file that is not in memory; text is then read through a window of a few MiB.
     * It reads all that is asked for or fails, and may be called from several threads at once. */
    Status (*read)(void *context, uint64_t offset, void *data, size_t length);
    void *context;
    uint64_t length;

    Text operand;   /* names the file in diagnostics: "a", "arg0" */
    Text file_name; /* may be empty; its suffix counts only where the content does not tell the format */
    ReadOptions options;
} TensorFile;

/* All that a file's name contributes to its reading. */
Format format_by_suffix(Text name);
/* What an output file's name asks for. Of a table's suffixes only .csv counts, since commas are what is written. */
Format format_of_output(Text name);
/* Takes the suffix off, if the name has it in any letter case. */
bool strip_suffix(Text *name, const char *suffix);

typedef struct TensorElement {
    uint64_t coordinates[MAX_ORDER]; /* 0-based and permuted */
    Element value;
} TensorElement;

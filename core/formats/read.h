/* Reads a tensor from a file in any format, compressed or archived; docs/reference/formats.md has the rules.
 *
 * A bad file is STATUS_INVALID, with an error at the operand and line. Whatever was accepted but is worth knowing is a
 * SEVERITY_REMARK. */
#pragma once

#include "core/formats/format.h"

typedef struct TensorFile {
    Text content;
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

typedef struct ReadReport {
    Format format;
    double assemble_seconds; /* spent after parsing, to sort, merge and mirror */
} ReadReport;

/* On all the task's cores. The result does not refer to the file. `report` may be NULL. */
Status tensor_read(Task *task, const TensorFile *file, Tensor *result, ReadReport *report);

/* ---- Header first, then element by element ---- */

typedef struct TensorHeader {
    Format format;
    Shape shape; /* permuted; the sizes are 0 unless `has_sizes` */
    ValueType type;
    bool has_sizes, has_count;
    Offset count; /* as the file claims, before mirroring */
} TensorHeader;

typedef struct TensorElement {
    uint64_t coordinates[MAX_ORDER]; /* 0-based and permuted */
    Element value;
} TensorElement;

typedef struct TensorReader TensorReader;

/* Reads the header and checks it against the options. `file` must outlive the reader. */
Status tensor_reader_open(Task *task, const TensorFile *file, TensorReader **reader, TensorHeader *header);
/* Text files give their entries as listed, duplicates too, each followed by its mirror, in constant memory. Files that
 * must be seen whole (.npz, JSON, a symmetric file that lists both triangles) give them sorted and merged.
 * *found is false at the end, once the count and checksums have been verified. */
Status tensor_reader_next(TensorReader *reader, TensorElement *element, bool *found);
void tensor_reader_close(TensorReader *reader);

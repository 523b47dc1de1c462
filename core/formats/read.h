/* Reads a tensor from a file in any format, compressed or archived; docs/reference/formats.md has the rules.
 *
 * A bad file is STATUS_INVALID, with an error at the operand and line. Whatever was accepted but is worth knowing is a
 * SEVERITY_REMARK. */
#pragma once

#include "core/formats/format.h"

typedef struct ReadReport {
    Format format;
    double assemble_seconds; /* spent after parsing, to sort, merge and mirror */
    bool is_vector;          /* an .npz or .mtx that has one dimension, and was read as n x 1 */
} ReadReport;

/* On all the task's cores. The result refers to the file only if that `may_lend`. `report` may be NULL. */
Status tensor_read(Task *task, const TensorFile *file, Tensor *result, ReadReport *report);

/* ---- Header first, then element by element ---- */

typedef struct TensorHeader {
    Format format;
    Shape shape; /* permuted; the sizes are 0 unless `has_sizes` */
    ValueType type;
    bool has_sizes, has_count;
    Offset count; /* as the file claims, before mirroring */
} TensorHeader;

typedef struct TensorReader TensorReader;

/* Reads the header and checks it against the options. `file` must outlive the reader. */
Status tensor_reader_open(Task *task, const TensorFile *file, TensorReader **reader, TensorHeader *header);
/* Text files give their entries as listed, duplicates too, each followed by its mirror, in constant memory. Files that
 * must be seen whole give them sorted and merged: NumPy's, JSON, a table (without its labels), a symmetric file that
 * lists both triangles, one whose zeros are dropped, and an .mtx or a vector with no header. *found is false at the
 * end, once the count and checksums have been verified. */
Status tensor_reader_next(TensorReader *reader, TensorElement *element, bool *found);
void tensor_reader_close(TensorReader *reader);

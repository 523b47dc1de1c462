/* gzip as HTTP uses it. Uploaded tensors need none of this: their reader recognises compression by itself. */
#pragma once

#include "core/formats/output.h"

typedef struct GzipWriter GzipWriter;

/* What is written to gzip_writer_output reaches `target` compressed. */
Status gzip_writer_create(Task *task, Output target, GzipWriter **result);
Output gzip_writer_output(GzipWriter *writer);
Status gzip_writer_finish(GzipWriter *writer);
void gzip_writer_free(GzipWriter *writer);

/* Inflates every concatenated member. Damage is STATUS_INVALID; more than `limit` bytes is STATUS_TOO_LARGE. */
Status gzip_inflate(Task *task, Text compressed, uint64_t limit, Output target);

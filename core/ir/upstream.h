/* What MLIR 22 has by name, which tells a gap in the built-in optimizer from a mistake in the input. */
#pragma once

#include "core/support/text.h"

typedef enum UpstreamTable {
    UPSTREAM_DIALECTS,
    UPSTREAM_OPERATIONS, /* only of the dialects that we have in part */
    UPSTREAM_PASSES,     /* and named pipelines */
    UPSTREAM_FLAGS,
} UpstreamTable;

/* The table's own copy of the name, or NULL. */
const char *upstream_find(UpstreamTable table, Text name);
void upstream_offer(UpstreamTable table, Suggestion *suggestion);
/* Ends in NULL. */
const char *const *upstream_names(UpstreamTable table);

/* Lists of edges, as .csv, .tsv and the like; docs/reference/formats.md has the rules. */
#pragma once

#include "core/formats/common/options.h"
#include "core/formats/common/runs.h"

/* What has to be known of all the rows before the first is read. All zeros is the usual case. */
typedef struct TableAssumptions {
    enum { IDS_NARROW, IDS_WIDE, IDS_LABELS } ids;
    bool has_decimal_commas;
    /* The id that showed them to be labels. */
    uint64_t label_line;
    Quoted label;
} TableAssumptions;

/* STATUS_ABANDONED if a row disproves an assumption: it is corrected, and the file must be read again. With
 * symmetric=true, the entries are all on or below the diagonal. */
Status table_read(Input *input, TableAssumptions *assumptions, Listing *listing);

Status write_table(Task *task, const Contents *contents, Output output);

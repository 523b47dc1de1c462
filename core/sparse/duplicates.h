/* The last step of assembly: merges neighbours that share a position, in place, with a remark if there were any. */
#pragma once

#include "core/sparse/assemble.h"

Status merge_matrix_duplicates(Task *task, Matrix *matrix, int order, const AssembleOptions *options);
Status merge_list_duplicates(Task *task, EntryList *list, const AssembleOptions *options);

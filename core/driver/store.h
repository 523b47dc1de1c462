/* What the daemon and `sinter` both know of stored tensors: the form of ids and names, and the routes' parameters. The
 * store itself is in storage/. */
#pragma once

#include "core/driver/parameters.h"

enum { TENSOR_ID_LENGTH = 64, MAX_TENSOR_NAME_LENGTH = 128, DEFAULT_PAGE_LENGTH = 100 };

bool tensor_id_is_valid(Text id);
/* No name is an id, a number or a truth value, so a word never has two meanings. */
bool tensor_name_is_valid(Text name);
/* The same, failing with STATUS_MALFORMED and the rule. */
Status tensor_name_check(Task *task, Text name);

/* The rows of every route that can store what it makes. */
#define NAMING_PARAMETERS                                                                                              \
    {"name", PARAMETER_TEXT, "Store it under this name"}, {                                                            \
        "replace", PARAMETER_SWITCH, "Take the name even if other content has it"                                      \
    }

extern const Parameter delete_tensor_parameters[], rename_tensor_parameters[], hand_over_parameters[];
extern const Parameter draw_tensor_parameters[], list_entries_parameters[], list_labels_parameters[];
extern const Parameter list_jobs_parameters[];

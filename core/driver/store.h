/* The parameters of the routes for stored tensors, which the daemon and `sinter` share. The store is in storage/. */
#pragma once

#include "core/driver/parameters.h"
#include "core/formats/tensor_names.h"

enum { DEFAULT_PAGE_LENGTH = 100 };

/* The rows of every route that can store what it makes. */
#define NAMING_PARAMETERS                                                                                              \
    {"name", PARAMETER_TEXT, "Store it under this name"}, {                                                            \
        "replace", PARAMETER_SWITCH, "Take the name even if other content has it"                                      \
    }

extern const Parameter delete_tensor_parameters[], rename_tensor_parameters[], hand_over_parameters[];
extern const Parameter draw_tensor_parameters[], list_entries_parameters[], list_labels_parameters[];
extern const Parameter list_jobs_parameters[];

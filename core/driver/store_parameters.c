/* The parameters of /tensors, which the daemon and `sinter` share. The store itself is in storage/. */
#include "core/driver/parameters.h"

const Parameter store_tensor_parameters[] = {{"file", PARAMETER_FILE, "The tensor's file", .is_required = true}, {0}};

const Parameter list_tensors_parameters[] = {
    {"limit", PARAMETER_INTEGER, "List at most this many, up to 1000", .least = 1, .most = 1000},
    {"after", PARAMETER_TEXT, "Start after this id"},
    {0},
};

const Parameter get_tensor_parameters[] = {
    {"format", PARAMETER_CHOICE, "The file's format", CHOICES(FILE_FORMAT_NAMES)},
    {0},
};

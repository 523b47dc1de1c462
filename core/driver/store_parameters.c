#include "core/driver/store.h"

#define OWNER                                                                                                          \
    { "owner", PARAMETER_TEXT, "For an admin: look among this owner's" }
#define LIMIT(largest)                                                                                                 \
    { "limit", PARAMETER_INTEGER, "List at most this many, up to " #largest, "100", .least = 1, .most = (largest) }
#define AFTER                                                                                                          \
    { "after", PARAMETER_TEXT, "Go on from the page whose next this is" }
#define OFFSET                                                                                                         \
    { "offset", PARAMETER_INTEGER, "Skip this many", "0", .most = INT64_MAX - 1 }

const Parameter store_tensor_parameters[] = {
    {"file", PARAMETER_FILE, "The tensor's file", .is_required = true},
    NAMING_PARAMETERS,
    {"filename", PARAMETER_TEXT, "The file's name, if the request does not carry it"},
    {0},
};

const Parameter list_tensors_parameters[] = {
    {"search", PARAMETER_TEXT, "Only those with this in their name, or their file's"},
    {"sort", PARAMETER_CHOICE, "The order", "id", CHOICES("id", "name", "created", "entries", "bytes")},
    {"descending", PARAMETER_SWITCH, "Largest or newest first"},
    LIMIT(1000),
    AFTER,
    OWNER,
    {0},
};

const Parameter get_tensor_parameters[] = {
    {"format", PARAMETER_CHOICE, "The file's format", CHOICES(FILE_FORMAT_NAMES)},
    OWNER,
    {0},
};

const Parameter delete_tensor_parameters[] = {
    {"all", PARAMETER_SWITCH, "Given an id, delete every name that it has"},
    OWNER,
    {0},
};

const Parameter rename_tensor_parameters[] = {
    {"name", PARAMETER_TEXT, "The new name"},
    {"replace", PARAMETER_SWITCH, "Take the name even if other content has it"},
    OWNER,
    {"to", PARAMETER_TEXT, "For an admin: hand it to this owner"},
    {0},
};

const Parameter hand_over_parameters[] = {
    {"owner", PARAMETER_TEXT, "Whose tensors and jobs to hand over"},
    {"to", PARAMETER_TEXT, "Who gets them"},
    {0},
};

const Parameter draw_tensor_parameters[] = {OWNER, {0}};

const Parameter list_entries_parameters[] = {OFFSET, LIMIT(10000), OWNER, {0}};

const Parameter list_labels_parameters[] = {
    OFFSET,
    {"limit", PARAMETER_INTEGER, "List at most this many of each axis", .least = 1, .most = INT64_MAX - 1},
    OWNER,
    {0},
};

const Parameter list_jobs_parameters[] = {
    {"state", PARAMETER_CHOICE, "Only those that are", CHOICES("queued", "running", "done", "failed", "cancelled")},
    LIMIT(1000),
    AFTER,
    OWNER,
    {0},
};

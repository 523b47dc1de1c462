#include "core/driver/run.h"
#include "core/driver/store.h"

#define AT(field) STORED_IN(RunRequest, field)

const Parameter run_parameters[] = {
    {"program", PARAMETER_SOURCE, "The IR", .is_required = true},
    {"arg", PARAMETER_ARGUMENT, "A file, a stored tensor or a scalar"},
    {"entry", PARAMETER_TEXT, "The function to run; by default main, or the only public one", "", AT(entry)},
    {"passes", PARAMETER_TEXT, "Passes to run first", DEFAULT_RUN_PASSES, AT(passes)},
    {"filename", PARAMETER_TEXT, FILENAME_SUMMARY, AT(program.name)},
    {"format", PARAMETER_CHOICE, "Give a lone tensor result as a file", "tensor", CHOICES(FILE_FORMAT_NAMES, "tensor")},
    NAMING_PARAMETERS,
    {0},
};

#include "core/driver/evaluate.h"
#include "core/driver/store.h"

const Parameter evaluate_parameters[] = {
    {"expression", PARAMETER_SOURCE, "What to compute, as in top(A @ A.T, 10)", .is_required = true},
    {"format", PARAMETER_CHOICE, "The result's format, if not that of the first file (tensor stores it)",
     CHOICES(FILE_FORMAT_NAMES, "tensor")},
    {"explain", PARAMETER_SWITCH, "Compute nothing; give the plan and estimates"},
    {"fuse", PARAMETER_NEGATED_SWITCH, "Fuse the parts; otherwise each is computed as written, and held whole",
     STORED_IN(EvaluateOptions, is_unfused)},
    NAMING_PARAMETERS,
    {"NAME", PARAMETER_NAMED, "Each name in the expression: a file, a stored tensor or a number"},
    {0},
};

bool evaluate_uses(const EvaluateJob *job, Text name) { return language_mentions(job->options.expression, name); }

const FunctionDescription *evaluate_function_at(size_t index) { return language_function_at(index); }

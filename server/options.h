/* The command line and the SINTERD_<FLAG> environment. */
#pragma once

#include <limits.h>

#include "api/settings.h"

typedef struct Options {
    Settings settings;
    char default_data[PATH_MAX], listed_in_environment[4 * PATH_MAX];
} Options;

typedef enum OptionsOutcome { OPTIONS_SERVE, OPTIONS_ANSWERED, OPTIONS_WRONG } OptionsOutcome;

/* Prints the help, the version or what is wrong. */
OptionsOutcome options_read(Options *options, int count, char **arguments);

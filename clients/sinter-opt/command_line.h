/* mlir-opt's flags, with one dash or two. */
#pragma once

#include "core/driver/optimize.h"
#include "core/driver/parameters.h"
#include "core/driver/toolchain/arguments.h"

typedef enum CommandLineAction {
    ACTION_OPTIMIZE,
    ACTION_HELP,
    ACTION_VERSION,
    ACTION_LIST_PASSES,
    ACTION_SHOW_DIALECTS
} CommandLineAction;

typedef struct CommandLine {
    CommandLineAction action;
    const char *input, *output; /* NULL for the standard streams */
    OptimizeOptions options;
    Buffer passes, flags; /* the options point here; the caller frees them */
} CommandLine;

Status command_line_parse(Task *task, int count, char **arguments, CommandLine *command);
/* For every action but ACTION_OPTIMIZE. */
void command_line_describe(CommandLineAction action);

/* --help. The manual pages and the shells' completions are made from it. */
#pragma once

#include <stdio.h>

#include "clients/sinter/arguments.h"

/* A parameter's name as a flag spells it. `text` lasts to the end of the statement. */
typedef struct FlagSpelling {
    char text[64];
} FlagSpelling;
FlagSpelling dashed(const char *name);

void print_commands(FILE *stream);
void print_overview(FILE *stream);
void print_command_help(const Command *command);

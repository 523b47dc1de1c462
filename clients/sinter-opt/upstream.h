/* With no daemon, the engine mlir-opt is the sinter-mlir beside this program. It is the user's own command, so nothing
 * confines it. */
#pragma once

#include "clients/sinter-opt/command_line.h"

bool upstream_is_installed(void);
/* Prints what the tool prints. A tool that has run, however it ended, is STATUS_OK. */
Status upstream_run(Task *task, const CommandLine *command, Text input, int *exit_status);

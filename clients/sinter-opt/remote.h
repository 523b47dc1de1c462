/* With SINTER_URL set, `sinter optimize` takes over. Loading libcurl takes longer than a small run does. */
#pragma once

#include "clients/sinter-opt/command_line.h"

bool remote_is_wanted(const CommandLine *command);
/* Replaces this process, so it returns only a failure. */
Status remote_hand_over(Task *task, const CommandLine *command);

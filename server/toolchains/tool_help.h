/* What a tool says of itself, since any program with mlir-opt's command line may be one. */
#pragma once

#include "api/toolchain.h"

/* From what --version printed. */
void tool_read_version(Tool *tool, Text printed);
/* From what --help-hidden printed, which it changes and then points into. False without memory. */
bool tool_read_options(Tool *tool, Buffer *help);

/* The programs that are installed beside this one. */
#pragma once

#include <limits.h>

#include "core/support/buffer.h"

/* Gives `path`; it is the bare name if this program cannot find itself. */
const char *sibling_path(const char *name, char path[PATH_MAX]);
/* An argv of words that each end in a NUL, for memory_free. NULL without memory. */
char **sibling_arguments(const Buffer *words);

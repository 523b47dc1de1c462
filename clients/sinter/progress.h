/* One line on standard error that is redrawn in place. Until it is enabled, nothing is drawn. */
#pragma once

#include "core/support/compiler.h"

#define UNKNOWN_SHARE (-1.0)

void progress_enable(void);
bool progress_is_enabled(void);
/* `share` runs from 0 to 1. `bytes` is left out if it is 0. */
void progress_show(const char *phase, double share, int64_t bytes);
/* Call it before anything else is written to the terminal. */
void progress_clear(void);

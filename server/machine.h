/* What this process may use of the machine, within the limits of its container or service. */
#pragma once

#include <stddef.h>

size_t available_cores(void);
size_t available_memory(void);

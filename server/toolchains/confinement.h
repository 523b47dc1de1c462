/* What a toolchain's process may do: Landlock says which files, and seccomp which system calls. */
#pragma once

#include <linux/filter.h>

#include "server/toolchains/tool_files.h"

enum { MAX_FILTER_LENGTH = 512 };

typedef struct Confinement {
    int ruleset;
    struct sock_filter filter[MAX_FILTER_LENGTH];
    unsigned short filter_length;
} Confinement;

/* NULL if this kernel can confine a process; otherwise what it lacks. */
const char *confinement_obstacle(void);

/* In the daemon. False with errno set. Close it either way. */
bool confinement_open(Confinement *confinement, const ToolFiles *files, const char *scratch);
void confinement_close(Confinement *confinement);
/* In the new process, before exec; nothing undoes it. Makes only system calls. False with errno set. */
bool confinement_enter(Confinement *confinement);

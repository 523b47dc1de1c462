#include "clients/sinter-opt/sibling.h"

#include <libgen.h>
#include <stdio.h>
#include <stdlib.h>

#include "core/support/memory.h"

const char *sibling_path(const char *name, char path[PATH_MAX]) {
    char self[PATH_MAX];
    bool is_found = realpath("/proc/self/exe", self);
    snprintf(path, PATH_MAX, "%s%s%s", is_found ? dirname(self) : "", is_found ? "/" : "", name);
    return path;
}

char **sibling_arguments(const Buffer *words) {
    char **arguments =
        words->failed ? NULL : memory_allocate_zeroed(words->budget, words->length + 1, sizeof *arguments);
    for (size_t offset = 0, count = 0; arguments && offset < words->length; offset += strlen(words->data + offset) + 1)
        arguments[count++] = words->data + offset;
    return arguments;
}

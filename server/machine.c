#include "server/machine.h"

#include <limits.h>
#include <math.h>
#include <stdio.h>
#include <string.h>
#include <uv.h>

#define CGROUPS "/sys/fs/cgroup"

/* The file's number, divided by its second if it has one. Infinite for "max", -1 or no file. */
static double read_limit(const char *group, const char *name) {
    char path[PATH_MAX];
    double amount = 0, period = 1;
    snprintf(path, sizeof path, CGROUPS "%.2000s/%s", group, name);
    FILE *file = fopen(path, "re");
    if (!file) return INFINITY;
    int count = fscanf(file, "%lf %lf", &amount, &period);
    fclose(file);
    return count > 0 && amount > 0 ? amount / period : INFINITY;
}

/* The tightest from our own cgroup (version 2) up to the root. */
static double tightest_limit(const char *name) {
    char line[2000], *group = NULL;
    FILE *file = fopen("/proc/self/cgroup", "re");
    while (file && !group && fgets(line, sizeof line, file))
        if (strncmp(line, "0::", 3) == 0) group = line + 3;
    if (file) fclose(file);
    double limit = read_limit("", name);
    for (char *end = group ? strchr(group, '\n') : NULL; end; end = strrchr(group, '/')) {
        *end = '\0';
        limit = fmin(limit, read_limit(group, name));
    }
    return limit;
}

size_t available_cores(void) {
    /* Where version 1 has no quota this is infinite or NaN, which fmin passes over. */
    double version_1 = read_limit("/cpu", "cpu.cfs_quota_us") / read_limit("/cpu", "cpu.cfs_period_us");
    return (size_t)fmax(1, fmin(uv_available_parallelism(), ceil(fmin(tightest_limit("cpu.max"), version_1))));
}

size_t available_memory(void) {
    double version_1 = read_limit("/memory", "memory.limit_in_bytes");
    return (size_t)fmin((double)uv_get_total_memory(), fmin(tightest_limit("memory.max"), version_1));
}

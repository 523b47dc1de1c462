#include "server/machine.h"

#include <limits.h>
#include <math.h>
#include <stdio.h>
#include <string.h>
#include <uv.h>

#define CGROUPS "/sys/fs/cgroup"

/* The file's number, divided by its second if it has one. Infinite for "max", -1 or no file. */
static double read_number(const char *controller, const char *group, const char *name) {
    char path[PATH_MAX];
    double amount = 0, period = 1;
    snprintf(path, sizeof path, CGROUPS "/%s%.2000s/%s", controller, group, name);
    FILE *file = fopen(path, "re");
    if (!file) return INFINITY;
    int count = fscanf(file, "%lf %lf", &amount, &period);
    fclose(file);
    return count > 0 && amount > 0 ? amount / period : INFINITY;
}

/* A line is "4:cpu,cpuacct:/group", and lists no controller in version 2. Gives the group, or NULL. */
static char *group_in(char *line, const char *controller) {
    strsep(&line, ":");
    for (char *listed = strsep(&line, ":"); listed;)
        if (strcmp(strsep(&listed, ","), controller) == 0) return line;
    return NULL;
}

/* The tightest from our own group up to the root. `controller` is empty for version 2, and `period` is optional. */
static double tightest_limit(const char *controller, const char *name, const char *period) {
    char line[2000], root[] = "", *group = NULL;
    FILE *file = fopen("/proc/self/cgroup", "re");
    while (file && !group && fgets(line, sizeof line, file)) group = group_in(line, controller);
    if (file) fclose(file);
    if (!group) group = root;
    double limit = INFINITY;
    for (char *end = group + strcspn(group, "\n"); end; end = strrchr(group, '/')) {
        *end = '\0';
        /* With neither file this is NaN, which fmin passes over. */
        limit =
            fmin(limit, read_number(controller, group, name) / (period ? read_number(controller, group, period) : 1));
    }
    return limit;
}

size_t available_cores(void) {
    double quota =
        fmin(tightest_limit("", "cpu.max", NULL), tightest_limit("cpu", "cpu.cfs_quota_us", "cpu.cfs_period_us"));
    return (size_t)fmax(1, fmin(uv_available_parallelism(), ceil(quota)));
}

size_t available_memory(void) {
    double limit =
        fmin(tightest_limit("", "memory.max", NULL), tightest_limit("memory", "memory.limit_in_bytes", NULL));
    return (size_t)fmin((double)uv_get_total_memory(), limit);
}

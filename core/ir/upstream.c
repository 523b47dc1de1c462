#include "core/ir/upstream.h"

#include <stdlib.h>

#define NAME_TABLE(table, ...) static const char *const table[] = {__VA_ARGS__, NULL};
#include "core/ir/upstream_names.def"
#undef NAME_TABLE

static const struct {
    const char *const *names;
    size_t count;
} tables[] = {
    [UPSTREAM_DIALECTS] = {dialects, COUNT_OF(dialects) - 1},
    [UPSTREAM_OPERATIONS] = {operations, COUNT_OF(operations) - 1},
    [UPSTREAM_PASSES] = {passes, COUNT_OF(passes) - 1},
    [UPSTREAM_FLAGS] = {flags, COUNT_OF(flags) - 1},
};

static int compare_with_entry(const void *name, const void *entry) {
    return text_compare(*(const Text *)name, text_from(*(const char *const *)entry));
}

const char *upstream_find(UpstreamTable table, Text name) {
    const char *const *found =
        bsearch(&name, tables[table].names, tables[table].count, sizeof *found, compare_with_entry);
    return found ? *found : NULL;
}

void upstream_offer(UpstreamTable table, Suggestion *suggestion) {
    for (const char *const *name = tables[table].names; *name; name++) suggestion_offer(suggestion, *name);
}

const char *const *upstream_names(UpstreamTable table) { return tables[table].names; }

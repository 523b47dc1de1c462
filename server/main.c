#include <locale.h>
#include <malloc.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <sys/stat.h>

#include "server/options.h"
#include "server/server.h"

static void raise_limit(int resource, rlim_t wanted) {
    struct rlimit limit;
    if (getrlimit(resource, &limit) != 0 || (limit.rlim_cur >= wanted && limit.rlim_cur != RLIM_INFINITY)) return;
    limit.rlim_cur = MINIMUM(wanted, limit.rlim_max);
    setrlimit(resource, &limit);
}

static void prepare_process(const Settings *settings) {
    signal(SIGPIPE, SIG_IGN);
    signal(SIGXFSZ, SIG_IGN);
    umask(077);
    /* Each connection may have spool files too. */
    raise_limit(RLIMIT_NOFILE, 8 * settings->max_connections + 1024);
    /* libuv sizes its threads' stacks by this, and at 2 MiB if it is unlimited. */
    raise_limit(RLIMIT_STACK, 8 * MEBIBYTE);
    /* Left to itself glibc raises both after each large free, and then keeps pages that --memory no longer counts. */
    mallopt(M_MMAP_THRESHOLD, (int)MEBIBYTE);
    mallopt(M_TRIM_THRESHOLD, 2 * (int)MEBIBYTE);
    /* Small blocks freed into fast bins end up at the top of a thread's heap, which malloc_trim does not cut. */
    mallopt(M_MXFAST, 0);
    /* libarchive converts each member's date and name. glibc would look at /etc/localtime for each date, and map the
     * locale again for each archive, unless something holds it. The daemon's own dates are in UTC. */
    setenv("TZ", "UTC0", 1);
    static locale_t volatile held;
    if (!held) held = newlocale(LC_CTYPE_MASK, "C.UTF-8", (locale_t)0);
    char threads[24];
    snprintf(threads, sizeof threads, "%zu", LANE_COUNT * settings->workers + CHORE_THREADS);
    setenv("UV_THREADPOOL_SIZE", threads, 1);
}

int main(int count, char **arguments) {
    static Options options;
    static Server server;
    OptionsOutcome outcome = options_read(&options, count, arguments);
    if (outcome != OPTIONS_SERVE) return outcome == OPTIONS_ANSWERED ? 0 : 2;
    prepare_process(&options.settings);
    Task task = {0};
    Status status = server_run(&server, &task, &options.settings);
    const Diagnostic *error = diagnostics_first_error(&task.diagnostics);
    if (status != STATUS_OK) fprintf(stderr, "sinterd: %s\n", error ? error->message : status_describe(status));
    diagnostics_clear(&task.diagnostics);
    return status == STATUS_OK ? 0 : status == STATUS_MALFORMED ? 2 : 1;
}

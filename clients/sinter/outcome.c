#include "clients/sinter/outcome.h"

#include <errno.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdio.h>

#include "clients/sinter/progress.h"

static atomic_int deferred_signal;

Outcome fail(Outcome outcome, const char *format, ...) {
    if (is_interrupted()) return progress_clear(), outcome;
    flockfile(stderr);
    progress_clear();
    va_list arguments;
    va_start(arguments, format);
    fprintf(stderr, "%s: error: ", program_invocation_short_name);
    vfprintf(stderr, format, arguments);
    fputc('\n', stderr);
    va_end(arguments);
    funlockfile(stderr);
    return outcome;
}

Outcome fail_file(const char *verb, const char *name) {
    /* libcurl hides the signal by which `| head` ends a writer quietly. */
    if (errno == EPIPE) deferred_signal = SIGPIPE;
    return fail(OUTCOME_FAILED, "cannot %s '%s': %s", verb, name, strerror(errno));
}

Outcome fail_memory(void) { return fail(OUTCOME_FAILED, "out of memory"); }

Buffer unlimited_buffer(void) {
    static Budget unlimited;
    return (Buffer){.budget = &unlimited};
}

static void defer(int number) { deferred_signal = number; }

void defer_interruptions(void) {
    static const int numbers[] = {SIGINT, SIGTERM, SIGHUP};
    for (size_t index = 0; index < COUNT_OF(numbers); index++) {
        struct sigaction inherited;
        sigaction(numbers[index], NULL, &inherited);
        /* What nohup ignores stays ignored; a second Ctrl-C ends the program at once. */
        if (inherited.sa_handler != SIG_IGN)
            sigaction(numbers[index], &(struct sigaction){.sa_handler = defer, .sa_flags = SA_RESETHAND}, NULL);
    }
    signal(SIGPIPE, SIG_IGN);
    signal(SIGXFSZ, SIG_IGN);
}

bool is_interrupted(void) { return deferred_signal != 0; }

void obey_interruption(void) {
    if (!deferred_signal) return;
    signal(deferred_signal, SIG_DFL);
    raise(deferred_signal);
}

/* How the program ends: exit statuses, error messages and signals. */
#pragma once

#include "core/support/buffer.h"

/* ROW(enumerator, meaning). The numbers are a promise to scripts. */
#define OUTCOMES(ROW)                                                                                                  \
    ROW(OUTCOME_DONE, "Done")                                                                                          \
    ROW(OUTCOME_FAILED, "Bad IR or passes, a bad matrix, a failed program, an unknown name, or a file error")          \
    ROW(OUTCOME_MISUSED, "A wrong command, flag or parameter")                                                         \
    ROW(OUTCOME_UNAVAILABLE, "No daemon, a broken connection, or a daemon that stayed busy")                           \
    ROW(OUTCOME_REFUSED, "The daemon refused the token or the host, or is not the required version")                   \
    ROW(OUTCOME_OVER_LIMIT, "Over one of the daemon's limits on size, time or disk")                                   \
    ROW(OUTCOME_DAEMON_FAULT, "The daemon or a toolchain failed, or the reply made no sense")                          \
    ROW(OUTCOME_UNSUPPORTED, "An unknown dialect, or something that only an absent or unchosen engine has")

#define OUTCOME_ENUMERATOR(enumerator, meaning) enumerator,
typedef enum Outcome { OUTCOMES(OUTCOME_ENUMERATOR) } Outcome;
#undef OUTCOME_ENUMERATOR

/* As TRY, for an Outcome. */
#define REQUIRE(expression)                                                                                            \
    do {                                                                                                               \
        Outcome required_outcome = (expression);                                                                       \
        if (required_outcome != OUTCOME_DONE) return required_outcome;                                                 \
    } while (0)

/* Each prints an error, unless a signal is the cause, and returns the outcome. */
Outcome fail(Outcome outcome, const char *format, ...) PRINTF_LIKE(2, 3);
/* With errno as the reason. */
Outcome fail_file(const char *verb, const char *name);
Outcome fail_memory(void);

/* An empty buffer with no limit on its size. */
Buffer unlimited_buffer(void);

/* From here on a signal to stop only makes is_interrupted() true, so that there is time to clean up. */
void defer_interruptions(void);
bool is_interrupted(void);
/* Dies by the deferred signal, if there was one, so that a calling shell stops too. */
void obey_interruption(void);

/* JSON lines on standard error, written by a thread of their own so that a stalled reader cannot stall the loop. */
#pragma once

#include <pthread.h>
#include <time.h>

#include "core/support/buffer.h"

/* Lines come from the loop's thread only. */
typedef struct Log {
    Budget budget;
    Buffer line;
    time_t second; /* what `stamp` spells */
    char stamp[24];
    size_t dropped;

    pthread_t thread;
    pthread_mutex_t lock;
    pthread_cond_t filled;
    Buffer pending;
    bool stopping;
} Log;

bool log_start(Log *log);
void log_stop(Log *log);

/* Add members to the returned object with api/json.h, then end the line. */
Buffer *log_begin(Log *log, const char *event);
void log_end(Log *log);
void log_message(Log *log, const char *event, const char *format, ...) PRINTF_LIKE(3, 4);

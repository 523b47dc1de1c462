#include "server/log.h"

#include <stdio.h>
#include <unistd.h>

#include "api/json.h"

/* Past this much unwritten text, lines are dropped and counted. */
#define MAX_PENDING (2 * MEBIBYTE)
/* Lines gather for this long between writes, so a busy daemon makes few. */
enum { GATHER_MICROSECONDS = 10000 };

static void *write_lines(void *argument) {
    Log *log = argument;
    Buffer taken = {.budget = &log->budget};
    for (bool stopping = false; !stopping;) {
        pthread_mutex_lock(&log->lock);
        while (log->pending.length == 0 && !log->stopping) pthread_cond_wait(&log->filled, &log->lock);
        Buffer empty = {.budget = taken.budget, .data = taken.data, .capacity = taken.capacity};
        taken = log->pending;
        log->pending = empty;
        stopping = log->stopping;
        pthread_mutex_unlock(&log->lock);
        for (Text rest = buffer_text(&taken); rest.length > 0;) {
            ssize_t written = write(STDERR_FILENO, rest.data, rest.length);
            rest = text_drop(rest, written > 0 ? (size_t)written : rest.length);
        }
        if (!stopping) usleep(GATHER_MICROSECONDS);
    }
    buffer_free(&taken);
    return NULL;
}

bool log_start(Log *log) {
    *log = (Log){.line.budget = &log->budget,
                 .pending.budget = &log->budget,
                 .lock = PTHREAD_MUTEX_INITIALIZER,
                 .filled = PTHREAD_COND_INITIALIZER};
    return pthread_create(&log->thread, NULL, write_lines, log) == 0;
}

void log_stop(Log *log) {
    pthread_mutex_lock(&log->lock);
    log->stopping = true;
    pthread_cond_signal(&log->filled);
    pthread_mutex_unlock(&log->lock);
    /* A reader that has stopped reading must not keep the process from ending. */
    struct timespec patience = {.tv_sec = time(NULL) + 2};
    if (pthread_timedjoin_np(log->thread, NULL, &patience) != 0) return;
    buffer_free(&log->pending);
    buffer_free(&log->line);
}

Buffer *log_begin(Log *log, const char *event) {
    struct timespec now;
    clock_gettime(CLOCK_REALTIME, &now);
    if (now.tv_sec != log->second) {
        struct tm parts;
        strftime(log->stamp, sizeof log->stamp, "%FT%T", gmtime_r(&now.tv_sec, &parts));
        log->second = now.tv_sec;
    }
    log->line.length = 0;
    log->line.failed = false;
    buffer_format(&log->line, "{\"time\":\"%s.%03ldZ\"", log->stamp, now.tv_nsec / 1000000);
    json_string(&log->line, "event", event);
    return &log->line;
}

void log_end(Log *log) {
    buffer_append_text(&log->line, TEXT("}\n"));
    pthread_mutex_lock(&log->lock);
    if (log->line.failed || log->pending.length > MAX_PENDING)
        log->dropped++;
    else
        buffer_append_text(&log->pending, buffer_text(&log->line));
    pthread_cond_signal(&log->filled);
    pthread_mutex_unlock(&log->lock);
}

void log_message(Log *log, const char *event, const char *format, ...) {
    char message[1024];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(message, sizeof message, format, arguments);
    va_end(arguments);
    json_string(log_begin(log, event), "message", message);
    log_end(log);
}

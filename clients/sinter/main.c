/* sinter: the daemon's routes as commands. */
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "clients/sinter/arguments.h"
#include "clients/sinter/progress.h"

#define DEFAULT_PATIENCE 300.0
enum { MAX_TOKEN = 4096 };

/* There is no flag for the token itself, since other users can read a command line. */
static Outcome read_token(const char *path, char token[MAX_TOKEN]) {
    const char *variable = getenv("SINTER_TOKEN");
    char line[MAX_TOKEN] = "";
    if (path) {
        FILE *file = fopen(path, "r");
        if (!file) return fail_file("open", path);
        bool has_line = fgets(line, sizeof line, file);
        fclose(file);
        if (!has_line) return fail(OUTCOME_FAILED, "'%s' holds no token", path);
    }
    snprintf(token, MAX_TOKEN, "%.*s", TEXT_ARGUMENTS(text_trim(text_from(path || !variable ? line : variable))));
    return OUTCOME_DONE;
}

static Outcome require_one_line(const char *what, const char *value) {
    return value && strpbrk(value, "\r\n") ? fail(OUTCOME_MISUSED, "%s has a line break in it", what) : OUTCOME_DONE;
}

static Outcome apply_settings(Invocation *invocation, char token[MAX_TOKEN]) {
    const char **settings = invocation->settings, *cache = settings[SETTING_CACHE];
    REQUIRE(read_token(settings[SETTING_TOKEN_FILE], token));
    REQUIRE(require_one_line("the token", token));
    REQUIRE(require_one_line("the required version", settings[SETTING_VERSION]));
    if (cache && strcmp(cache, "no-cache") != 0 && strcmp(cache, "no-store") != 0)
        return fail(OUTCOME_MISUSED, "--cache must be no-cache or no-store, not '%s'", cache);
    invocation->connection = (Connection){.url = settings[SETTING_URL] ? settings[SETTING_URL] : DEFAULT_URL,
                                          .token = *token ? token : NULL,
                                          .version = settings[SETTING_VERSION],
                                          .authority_file = settings[SETTING_CA_FILE],
                                          .cache_control = cache};

    char *end = "";
    invocation->patience = settings[SETTING_RETRY_FOR] ? strtod(settings[SETTING_RETRY_FOR], &end) : DEFAULT_PATIENCE;
    if (*end || !(invocation->patience >= 0))
        return fail(OUTCOME_MISUSED, "--retry-for must be seconds, not '%s'", settings[SETTING_RETRY_FOR]);

    if (settings[SETTING_OUTPUT] && strcmp(settings[SETTING_OUTPUT], "-") == 0) settings[SETTING_OUTPUT] = NULL;
    invocation->request.makes_job = settings[SETTING_DETACH];
    if (settings[SETTING_DETACH] && strcmp(invocation->request.method, "POST") != 0)
        return fail(OUTCOME_MISUSED, "'%s' starts no work to --detach from", invocation->command->name);
    if (settings[SETTING_DETACH] && settings[SETTING_OUTPUT])
        return fail(OUTCOME_MISUSED, "with --detach, give --format here and -o to 'sinter jobs result'");
    return OUTCOME_DONE;
}

/* The next program of a pipeline may be writing to the same terminal. */
static bool is_watched(const Invocation *invocation) {
    struct stat facts;
    const char *terminal = getenv("TERM");
    bool is_piped = !invocation->settings[SETTING_OUTPUT] && fstat(STDOUT_FILENO, &facts) == 0 &&
                    (S_ISFIFO(facts.st_mode) || S_ISSOCK(facts.st_mode));
    return isatty(STDERR_FILENO) && !is_piped && !invocation->settings[SETTING_NO_PROGRESS] &&
           !(terminal && strcmp(terminal, "dumb") == 0);
}

int main(int count, char **arguments) {
    static Invocation invocation;
    char token[MAX_TOKEN];
    REQUIRE(invocation_read(count, arguments, &invocation));
    if (!invocation.command) return OUTCOME_DONE;
    REQUIRE(apply_settings(&invocation, token));
    if (is_watched(&invocation)) progress_enable();
    defer_interruptions();
    Outcome outcome = connection_open(&invocation.connection);
    if (outcome == OUTCOME_DONE) outcome = invocation.command->perform(&invocation);
    progress_clear();
    connection_close(&invocation.connection);
    obey_interruption();
    return outcome;
}

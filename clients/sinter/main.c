/* sinter: the daemon's routes as commands. */
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "clients/sinter/arguments.h"
#include "clients/sinter/progress.h"
#include "core/numbers/decimal.h"

#define DEFAULT_PATIENCE "300"
enum { MAX_TOKEN = 4096 };

/* The first token of a file such as the daemon reads. No flag gives the token itself, since others can read flags. */
static Outcome read_token(const char *path, char token[MAX_TOKEN]) {
    FILE *file = fopen(path, "r");
    if (!file) return fail_file("open", path);
    char *line = NULL;
    for (size_t capacity = 0; !*token && getline(&line, &capacity, file) > 0;) {
        Text text = text_trim(text_from(line + (text_starts_with(text_from(line), "\xEF\xBB\xBF") ? 3 : 0)));
        /* Its owner may follow it. */
        if (text.length && !text_starts_with(text, "#"))
            snprintf(token, MAX_TOKEN, "%.*s", (int)strcspn(text.data, " \t\r\n"), text.data);
    }
    free(line);
    fclose(file);
    return *token ? OUTCOME_DONE : fail(OUTCOME_FAILED, "'%s' holds no token", path);
}

static Outcome require_one_line(const char *what, const char *value) {
    return value && strpbrk(value, "\r\n") ? fail(OUTCOME_MISUSED, "%s has a line break in it", what) : OUTCOME_DONE;
}

static Outcome apply_settings(Invocation *invocation, char token[MAX_TOKEN]) {
    const char **settings = invocation->settings, *cache = settings[SETTING_CACHE];
    const char *variable = getenv("SINTER_TOKEN");
    if (settings[SETTING_TOKEN_FILE]) REQUIRE(read_token(settings[SETTING_TOKEN_FILE], token));
    if (!*token && variable) snprintf(token, MAX_TOKEN, "%.*s", TEXT_ARGUMENTS(text_trim(text_from(variable))));
    REQUIRE(require_one_line("the token", token));
    REQUIRE(require_one_line("the required version", settings[SETTING_VERSION]));
    if (cache && strcmp(cache, "no-cache") != 0 && strcmp(cache, "no-store") != 0)
        return fail(OUTCOME_MISUSED, "--cache must be no-cache or no-store, not '%s'", cache);
    invocation->connection = (ClientConnection){.url = settings[SETTING_URL] ? settings[SETTING_URL] : DEFAULT_URL,
                                                .token = *token ? token : NULL,
                                                .version = settings[SETTING_VERSION],
                                                .authority_file = settings[SETTING_CA_FILE],
                                                .cache_control = cache};

    Text seconds = text_from(settings[SETTING_RETRY_FOR] ? settings[SETTING_RETRY_FOR] : DEFAULT_PATIENCE);
    if (!decimal_take_double(&seconds, &invocation->patience) || seconds.length || !(invocation->patience >= 0))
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
    char token[MAX_TOKEN] = "";
    REQUIRE(invocation_read(count, arguments, &invocation));
    if (!invocation.command) return OUTCOME_DONE;
    REQUIRE(apply_settings(&invocation, token));
    if (is_watched(&invocation)) progress_enable();
    defer_interruptions();
    Outcome outcome = connection_open(&invocation.connection);
    if (outcome == OUTCOME_DONE) outcome = invocation.command->perform(&invocation);
    progress_clear();
    connection_close(&invocation.connection);
    curl_global_cleanup();
    free(invocation.paths);
    obey_interruption();
    return outcome;
}

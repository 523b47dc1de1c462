#include "server/options.h"

#include <ctype.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

#include "core/numbers/decimal.h"
#include "server/machine.h"

typedef enum DaemonFlagKind { FLAG_TEXT, FLAG_LIST, FLAG_SWITCH, FLAG_COUNT, FLAG_SIZE, FLAG_SECONDS } DaemonFlagKind;

typedef struct DaemonFlag {
    const char *name;
    DaemonFlagKind kind;
    size_t offset;
    const char *placeholder;
    const char *initial; /* NULL: unset, or chosen by choose_defaults */
    const char *help;
    double least, most; /* of a number; most 0 is no bound */
} DaemonFlag;

#define AT(member) offsetof(Settings, member)
static const DaemonFlag flags[] = {
    {"listen", FLAG_TEXT, AT(listen), "HOST:PORT", "127.0.0.1:8080", "where to serve; port 0 picks a free one"},
    {"data", FLAG_TEXT, AT(data), "DIR", NULL, "cache, stored tensors and jobs (default: ~/.local/share/sinterd)"},
    {"threads", FLAG_COUNT, AT(threads), "N", NULL, "cores that running work shares (default: all, within the quota)",
     .least = 1, .most = 1024},
    {"workers", FLAG_COUNT, AT(workers), "N", NULL, "requests at work in each lane (default: the cores, from 2 to 8)",
     .least = 1, .most = 256},
    {"queue", FLAG_COUNT, AT(queue), "N", "256", "requests that may wait in each lane", .most = 1e6},
    {"max-connections", FLAG_COUNT, AT(max_connections), "N", NULL,
     "open connections (default: one per MiB of --memory, or per 2 with TLS, from 256 to 4096)", .least = 1,
     .most = 1e6},
    {"memory", FLAG_SIZE, AT(memory), "SIZE", NULL,
     "memory of all running work together (default: 8G, or 3/4 of what there is)", .least = 16 * MEBIBYTE},
    {"cache-size", FLAG_SIZE, AT(cache_size), "SIZE", "10G", "disk for cached results; 0 turns the cache off"},
    {"max-upload", FLAG_SIZE, AT(max_upload), "SIZE", "4G", "one request's body", .least = 1},
    {"max-inflated", FLAG_SIZE, AT(max_inflated), "SIZE", "32G", "one compressed file, once inflated", .least = 1},
    {"max-result", FLAG_SIZE, AT(max_result), "SIZE", "16G", "one result", .least = 1},
    {"max-output", FLAG_SIZE, AT(max_output), "SIZE", "64M", "the text that one program prints", .least = 1},
    {"max-stored", FLAG_SIZE, AT(max_stored), "SIZE", "100G", "disk for stored tensors", .least = 1},
    {"max-job-results", FLAG_SIZE, AT(max_job_results), "SIZE", "100G", "disk for jobs and their results", .least = 1},
    {"timeout", FLAG_SECONDS, AT(timeout), "SECONDS", "300", "how long one request may run", .least = 0.001},
    {"idle-timeout", FLAG_SECONDS, AT(idle_timeout), "SECONDS", "60", "how long a client may keep us waiting",
     .least = 1, .most = 1e6},
    {"job-lifetime", FLAG_SECONDS, AT(job_lifetime), "SECONDS", "86400", "how long a finished job is kept", .least = 1},
    {"token-file", FLAG_TEXT, AT(token_file), "FILE", NULL, "bearer tokens, one a line; read again on SIGHUP"},
    {"no-auth", FLAG_SWITCH, AT(no_auth), "", NULL, "serve without tokens on an address other than loopback"},
    {"allow-host", FLAG_TEXT, AT(allow_host), "NAMES", NULL, "the daemon's other host names, comma-separated"},
    {"tls-cert", FLAG_TEXT, AT(tls_certificate), "FILE", NULL, "serve HTTPS with this PEM certificate chain"},
    {"tls-key", FLAG_TEXT, AT(tls_key), "FILE", NULL, "the certificate's PEM private key"},
    {"toolchain", FLAG_LIST, AT(toolchains), "NAME=PATH", NULL,
     "serve this mlir-opt-like tool as an engine; may be repeated"},
    {"unconfined-toolchains", FLAG_SWITCH, AT(unconfined_toolchains), "", NULL,
     "run toolchains without Landlock and seccomp; only for trusted clients"},
    {"quiet", FLAG_SWITCH, AT(quiet), "", NULL, "write no log line for each request"},
};

static void print_help(void) {
    puts("Usage: sinterd [FLAGS]\n\n"
         "Optimizes MLIR and multiplies sparse matrices, over HTTP.\n");
    for (const DaemonFlag *flag = flags; flag < flags + COUNT_OF(flags); flag++) {
        int width = printf("  --%s %s", flag->name, flag->placeholder);
        printf("%*s%s", 28 - width, "", flag->help);
        printf(flag->initial ? " (default: %s)\n" : "\n", flag->initial);
    }
    puts("  --help, --version\n\n"
         "A SIZE is bytes, or has K, M, G or T (powers of 1024). Each flag is also a variable in the\n"
         "environment: SINTERD_CACHE_SIZE=1G is --cache-size 1G. The flag wins.\n\n"
         "  curl --data-binary @kernel.mlir 'localhost:8080/optimize?passes=canonicalize'\n"
         "  curl -F a=@A.mtx -F b=@B.mtx localhost:8080/multiply -o C.mtx");
}

/* What "G", "GB" or "GiB" multiplies by; NaN for anything else. */
static double unit_of(const char *suffix) {
    static const char letters[] = "KMGT";
    if (*suffix == '\0') return 1;
    const char *letter = strchr(letters, toupper((unsigned char)*suffix));
    bool well_ended = suffix[1] == '\0' || strcasecmp(suffix + 1, "B") == 0 || strcasecmp(suffix + 1, "iB") == 0;
    return letter && well_ended ? ldexp(1, 10 * (int)(letter - letters + 1)) : NAN;
}

static bool set_number(const DaemonFlag *flag, const char *source, const char *value, void *target) {
    Text suffix = text_from(value);
    double number, most = flag->most > 0 ? flag->most : 0x1p60;
    if (!decimal_take_double(&suffix, &number)) number = NAN;
    number *= flag->kind == FLAG_SIZE ? unit_of(suffix.data) : suffix.length == 0 ? 1 : NAN;
    if (isnan(number) || (flag->kind == FLAG_COUNT && number != floor(number))) {
        const char *example = flag->kind == FLAG_SIZE    ? "a size such as 512M or 10G"
                              : flag->kind == FLAG_COUNT ? "a whole number"
                                                         : "a number of seconds";
        fprintf(stderr, "sinterd: %s takes %s, not '%s'\n", source, example, value);
        return false;
    }
    if (number < flag->least || number > most) {
        fprintf(stderr, "sinterd: %s must be at %s %.15g, not '%s'\n", source, number > most ? "most" : "least",
                number > most ? most : flag->least, value);
        return false;
    }
    if (flag->kind == FLAG_SECONDS)
        *(double *)target = number;
    else
        *(size_t *)target = (size_t)number;
    return true;
}

static bool add_to_list(const char **list, const char *source, const char *value) {
    size_t count = 0;
    while (list[count]) count++;
    if (count == MAX_OWN_TOOLCHAINS) {
        fprintf(stderr, "sinterd: %s may be given %d times\n", source, MAX_OWN_TOOLCHAINS);
        return false;
    }
    list[count] = value;
    return true;
}

/* `source` is the flag or variable, as the user wrote it. */
static bool set_flag(Settings *settings, const DaemonFlag *flag, const char *source, const char *value) {
    void *target = (char *)settings + flag->offset;
    if (flag->kind == FLAG_TEXT) {
        *(const char **)target = value;
        if (*value == '\0') fprintf(stderr, "sinterd: %s is empty; it takes %s\n", source, flag->placeholder);
        return *value != '\0';
    }
    if (flag->kind == FLAG_LIST) return add_to_list(target, source, value);
    if (flag->kind != FLAG_SWITCH) return set_number(flag, source, value, target);
    bool on = strcmp(value, "1") == 0 || strcasecmp(value, "true") == 0;
    *(bool *)target = on;
    if (on || strcmp(value, "0") == 0 || strcasecmp(value, "false") == 0) return true;
    fprintf(stderr, "sinterd: %s takes true or false, not '%s'\n", source, value);
    return false;
}

static bool read_environment(Options *options, const DaemonFlag *flag) {
    Settings *settings = &options->settings;
    char variable[64];
    snprintf(variable, sizeof variable, "SINTERD_%s", flag->name);
    for (char *at = variable; *at; at++) *at = *at == '-' ? '_' : (char)toupper((unsigned char)*at);
    const char *value = getenv(variable);
    if (!value || *value == '\0') value = flag->initial;
    if (value && flag->kind == FLAG_LIST) {
        char *rest = options->listed_in_environment;
        if (strlen(value) >= sizeof options->listed_in_environment)
            return fprintf(stderr, "sinterd: %s is too long\n", variable), false;
        memcpy(rest, value, strlen(value) + 1);
        while (rest)
            if (!set_flag(settings, flag, variable, strsep(&rest, ","))) return false;
        return true;
    }
    return !value || set_flag(settings, flag, variable, value);
}

static const DaemonFlag *find_flag(Text written) {
    Suggestion suggestion = {.word = text_starts_with(written, "--") ? text_drop(written, 2) : written};
    for (const DaemonFlag *flag = flags; flag < flags + COUNT_OF(flags); flag++) {
        if (suggestion.word.length < written.length && text_is(suggestion.word, flag->name)) return flag;
        suggestion_offer(&suggestion, flag->name);
    }
    fprintf(stderr, "sinterd: unknown flag '%.*s'; ", TEXT_ARGUMENTS(written));
    fprintf(stderr, suggestion.nearest ? "did you mean --%s?\n" : "see --help\n", suggestion.nearest);
    return NULL;
}

static bool choose_defaults(Options *options) {
    Settings *settings = &options->settings;
    if (!settings->threads) settings->threads = available_cores();
    if (!settings->workers) settings->workers = MAXIMUM(2, MINIMUM(settings->threads, 8));
    if (!settings->memory) settings->memory = MINIMUM(8 * GIBIBYTE, available_memory() / 4 * 3);
    /* Connections are outside the budget, and TLS nearly doubles what one takes. */
    size_t share = settings->tls_key ? 2 * MEBIBYTE : MEBIBYTE;
    if (!settings->max_connections) settings->max_connections = MAXIMUM(256, MINIMUM(settings->memory / share, 4096));
    if (settings->data) return true;
    const char *base = getenv("XDG_DATA_HOME"), *home = getenv("HOME");
    bool has_base = base && *base == '/';
    if (!has_base && !home) {
        fputs("sinterd: HOME is not set, so there is no default data directory; give --data\n", stderr);
        return false;
    }
    snprintf(options->default_data, sizeof options->default_data, has_base ? "%s/sinterd" : "%s/.local/share/sinterd",
             has_base ? base : home);
    settings->data = options->default_data;
    return true;
}

static bool agree(const Settings *settings) {
    const char *conflict = NULL;
    if (settings->token_file && settings->no_auth) conflict = "--token-file and --no-auth exclude each other";
    if (!settings->tls_certificate != !settings->tls_key) conflict = "--tls-cert and --tls-key go together";
    if (conflict) fprintf(stderr, "sinterd: %s\n", conflict);
    return !conflict;
}

OptionsOutcome options_read(Options *options, int count, char **arguments) {
    Settings *settings = &options->settings;
    *settings = (Settings){0};
    for (const DaemonFlag *flag = flags; flag < flags + COUNT_OF(flags); flag++)
        if (!read_environment(options, flag)) return OPTIONS_WRONG;
    for (int index = 1; index < count; index++) {
        Text rest = text_from(arguments[index]), written = text_split(&rest, '=');
        if (text_is(written, "--help") || text_is(written, "-h")) return print_help(), OPTIONS_ANSWERED;
        if (text_is(written, "--version")) return puts("sinterd " SINTER_VERSION), OPTIONS_ANSWERED;
        const DaemonFlag *flag = find_flag(written);
        if (!flag) return OPTIONS_WRONG;
        char source[64];
        snprintf(source, sizeof source, "--%s", flag->name);
        const char *value = written.data[written.length] == '=' ? written.data + written.length + 1
                            : flag->kind == FLAG_SWITCH         ? "true"
                            : index + 1 < count                 ? arguments[++index]
                                                                : "";
        if (flag->kind == FLAG_LIST && settings->toolchains[0] == options->listed_in_environment)
            memset(settings->toolchains, 0, sizeof settings->toolchains); /* the flag wins */
        if (!set_flag(settings, flag, source, value)) return OPTIONS_WRONG;
    }
    return agree(settings) && choose_defaults(options) ? OPTIONS_SERVE : OPTIONS_WRONG;
}

#include "clients/sinter/optimize.h"

#include <errno.h>
#include <libgen.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "clients/sinter/progress.h"
#include "clients/sinter/replies.h"
#include "clients/sinter/work.h"
#include "core/driver/transcript.h"
#include "core/numbers/decimal.h"

enum { DEFAULT_CONNECTIONS = 4, MAX_CONNECTIONS = 64 };

/* ---- One file ---- */

static Outcome write_whole(const char *path, Text text) {
    OutputFile output;
    REQUIRE(output_file_open(path, false, &output));
    return output_file_close(&output, output_file_write(&output, text));
}

/* As sinter-opt does in process: a failed run still prints the modules that succeeded, but writes no file. */
static Outcome replay(const char *path, const ClientReply *reply) {
    Transcript transcript;
    if (!transcript_decode(buffer_text(&reply->body), &transcript)) return fail_senseless();
    fwrite(transcript.log.data, 1, transcript.log.length, stderr);
    if (!path) REQUIRE(write_whole(NULL, transcript.output));
    fwrite(transcript.diagnostics.data, 1, transcript.diagnostics.length, stderr);
    if (transcript.exit_status) return (Outcome)transcript.exit_status;
    return path ? write_whole(path, transcript.output) : OUTCOME_DONE;
}

Outcome optimize_file(ClientConnection *connection, const ClientRequest *request, double patience, const char *path,
                      bool *was_cached) {
    ClientReply reply = {0};
    Outcome outcome = work_submit(connection, request, true, patience, &reply);
    flockfile(stderr); /* keeps one file's messages together */
    if (outcome == OUTCOME_DONE) outcome = reply_report(request, &reply);
    if (outcome == OUTCOME_DONE) outcome = replay(path, &reply);
    funlockfile(stderr);
    *was_cached = reply.was_cached;
    reply_free(&reply);
    return outcome;
}

/* ---- Where each of many goes ---- */

typedef struct FileSet {
    const Invocation *invocation;
    char **sources; /* each input's path from the root */
    size_t shared;  /* the length of the folder that they all start with */
    char folder[PATH_MAX];
    atomic_size_t next, done, failed, cached;
    atomic_bool is_stopped;
} FileSet;

/* Makes the folders that end in a slash in `path`. */
static Outcome make_folders(char *path) {
    for (char *slash = path; *slash && (slash = strchr(slash + 1, '/'));) {
        *slash = '\0';
        Outcome outcome =
            mkdir(path, 0777) == 0 || errno == EEXIST ? OUTCOME_DONE : fail_file("create the folder", path);
        *slash = '/';
        REQUIRE(outcome);
    }
    return OUTCOME_DONE;
}

/* A link keeps its own name. A file whose folder is missing gets NULL, and fails when its turn comes. */
static Outcome find_source(const char *path, char **source) {
    char copy[PATH_MAX], folder[PATH_MAX];
    if (strcmp(path, "-") == 0) return fail(OUTCOME_MISUSED, "--output-dir needs files, not standard input");
    snprintf(copy, sizeof copy, "%s", path);
    if (!realpath(dirname(copy), folder)) return OUTCOME_DONE;
    const char *slash = strrchr(path, '/');
    return asprintf(source, "%s/%s", folder[1] ? folder : "", slash ? slash + 1 : path) < 0 ? fail_memory()
                                                                                            : OUTCOME_DONE;
}

static Outcome find_target(const FileSet *set, const char *source, char target[PATH_MAX]) {
    if (snprintf(target, PATH_MAX, "%s/%s", set->folder, source + set->shared) < PATH_MAX) return OUTCOME_DONE;
    errno = ENAMETOOLONG;
    return fail_file("write the output of", source);
}

static int compare_files(const void *left, const void *right) {
    const struct stat *first = left, *second = right;
    if (first->st_dev != second->st_dev) return first->st_dev < second->st_dev ? -1 : 1;
    return (first->st_ino > second->st_ino) - (first->st_ino < second->st_ino);
}

static Outcome refuse_to_replace_inputs(const FileSet *set) {
    size_t count = set->invocation->path_count, found = 0;
    struct stat *inputs = calloc(count, sizeof *inputs), facts;
    if (!inputs) return fail_memory();
    for (size_t index = 0; index < count; index++) found += stat(set->invocation->paths[index], &inputs[found]) == 0;
    qsort(inputs, found, sizeof *inputs, compare_files);
    Outcome outcome = OUTCOME_DONE;
    for (size_t index = 0; index < count && outcome == OUTCOME_DONE; index++) {
        char target[PATH_MAX];
        if (!set->sources[index] || (outcome = find_target(set, set->sources[index], target)) != OUTCOME_DONE) continue;
        if (stat(target, &facts) == 0 && bsearch(&facts, inputs, found, sizeof *inputs, compare_files))
            outcome =
                fail(OUTCOME_MISUSED, "an output would replace the input '%s'; give another --output-dir", target);
    }
    free(inputs);
    return outcome;
}

/* Outputs keep their places below the folder that the inputs share, so no two meet. */
static Outcome plan_outputs(FileSet *set) {
    const Invocation *invocation = set->invocation;
    const char *first = NULL, *folder = invocation->settings[SETTING_OUTPUT_DIR];
    for (size_t index = 0; index < invocation->path_count; index++) {
        REQUIRE(find_source(invocation->paths[index], &set->sources[index]));
        const char *source = set->sources[index];
        if (!source) continue;
        if (!first) set->shared = strlen(first = source);
        size_t same = 0;
        while (same < set->shared && source[same] == first[same]) same++;
        while (source[same - 1] != '/') same--;
        set->shared = same;
    }
    if (!*folder) return fail(OUTCOME_MISUSED, "--output-dir needs a value");
    snprintf(set->folder, sizeof set->folder, "%s/", folder);
    REQUIRE(make_folders(set->folder));
    if (!realpath(folder, set->folder)) return fail_file("open the folder", folder);
    return refuse_to_replace_inputs(set);
}

/* ---- Sending many ---- */

typedef struct FileSender {
    FileSet *set;
    ClientConnection connection;
    ClientField fields[MAX_REQUEST_FIELDS + 2];
    Outcome worst;
    pthread_t thread;
} FileSender;

static Outcome send_file(FileSender *sender, size_t index, bool *was_cached) {
    const Invocation *invocation = sender->set->invocation;
    const char *path = invocation->paths[index], *source = sender->set->sources[index];
    ClientRequest request = invocation->request;
    request.is_silent = true;
    request.fields = memcpy(sender->fields, request.fields, request.field_count * sizeof(ClientField));
    request.fields[request.field_count++] = (ClientField){"filename", path};
    ClientField *input = &request.fields[request.field_count++];
    *input = (ClientField){"ir"};

    char target[PATH_MAX];
    Outcome outcome = input_file_open(path, &input->file);
    if (outcome == OUTCOME_DONE)
        outcome = source ? find_target(sender->set, source, target) : fail_file("find the folder of", path);
    if (outcome == OUTCOME_DONE) outcome = make_folders(target);
    if (outcome == OUTCOME_DONE)
        outcome = optimize_file(&sender->connection, &request, invocation->patience, target, was_cached);
    if (input->file.descriptor >= 0) close(input->file.descriptor);
    return outcome;
}

static void *send_files(void *argument) {
    FileSender *sender = argument;
    FileSet *set = sender->set;
    size_t count = set->invocation->path_count;
    for (size_t index; !set->is_stopped && !is_interrupted() && (index = set->next++) < count;) {
        bool was_cached = false;
        Outcome outcome = send_file(sender, index, &was_cached);
        if (outcome == OUTCOME_DONE) {
            set->done++;
            set->cached += was_cached;
        } else {
            set->failed++;
            fail(outcome, "'%s' failed", set->invocation->paths[index]);
            sender->worst = MAXIMUM(sender->worst, outcome);
        }
        /* Every other file would meet the same. */
        if (outcome == OUTCOME_MISUSED || outcome == OUTCOME_UNAVAILABLE || outcome == OUTCOME_REFUSED)
            set->is_stopped = true;
        progress_show("optimizing", (double)(set->done + set->failed) / (double)count, 0);
    }
    return NULL;
}

static Outcome send_all(FileSet *set, size_t count) {
    FileSender *senders = calloc(count, sizeof *senders);
    if (!senders) return fail_memory();
    Outcome outcome = OUTCOME_DONE;
    for (size_t index = 0; index < count && outcome == OUTCOME_DONE; index++) {
        senders[index].set = set;
        senders[index].connection = set->invocation->connection;
        outcome = connection_open(&senders[index].connection);
    }
    size_t started = 1;
    if (outcome == OUTCOME_DONE) {
        while (started < count && pthread_create(&senders[started].thread, NULL, send_files, &senders[started]) == 0)
            started++;
        send_files(&senders[0]);
    }
    for (size_t index = 0; index < count; index++) {
        if (index > 0 && index < started) pthread_join(senders[index].thread, NULL);
        outcome = MAXIMUM(outcome, senders[index].worst);
        connection_close(&senders[index].connection);
    }
    free(senders);
    return outcome;
}

static void print_counts(const FileSet *set) {
    size_t done = set->done, failed = set->failed, cached = set->cached;
    size_t unsent = set->invocation->path_count - done - failed;
    progress_clear();
    if (set->invocation->settings[SETTING_JSON]) {
        printf("{\"done\":%zu,\"failed\":%zu,\"cached\":%zu,\"not_sent\":%zu}\n", done, failed, cached, unsent);
    } else {
        printf("%zu done, %zu failed, %zu cached", done, failed, cached);
        printf(unsent ? ", %zu not sent\n" : "\n", unsent);
    }
    fflush(stdout);
}

Outcome optimize_files(const Invocation *invocation) {
    const char *wanted = invocation->settings[SETTING_CONNECTIONS];
    uint64_t connections = DEFAULT_CONNECTIONS;
    if (wanted && (!decimal_parse(text_from(wanted), MAX_CONNECTIONS, &connections) || connections == 0))
        return fail(OUTCOME_MISUSED, "--connections must be from 1 to %d, not '%s'", MAX_CONNECTIONS, wanted);
    FileSet set = {invocation, calloc(invocation->path_count, sizeof(char *))};
    if (!set.sources) return fail_memory();
    Outcome outcome = plan_outputs(&set);
    if (outcome == OUTCOME_DONE) {
        outcome = send_all(&set, MINIMUM(connections, invocation->path_count));
        print_counts(&set);
    }
    for (size_t index = 0; index < invocation->path_count; index++) free(set.sources[index]);
    free(set.sources);
    return outcome;
}

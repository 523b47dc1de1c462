#include "clients/sinter/work.h"

#include <cjson/cJSON.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

#include "clients/sinter/progress.h"
#include "clients/sinter/replies.h"

#define SHORTEST_PAUSE 0.002
#define LONGEST_PAUSE 0.2

/* A signal cuts it short. */
static void pause_for(double seconds) {
    nanosleep(&(struct timespec){.tv_nsec = (long)(1e9 * MINIMUM(seconds, LONGEST_PAUSE))}, NULL);
}

static ClientRequest job_request(const char *method, const char *id, const char *suffix) {
    ClientRequest request = {method};
    snprintf(request.path, sizeof request.path, "/jobs/%s%s", id, suffix);
    return request;
}

/* Whether the job is still under way. */
static bool show_job(const ClientReply *reply) {
    cJSON *job = reply_parse(reply);
    const char *state = string_in(job, "state");
    bool is_queued = strcmp(state, "queued") == 0, is_running = strcmp(state, "running") == 0;
    double share = number_in(job, "progress");
    if (is_queued || is_running)
        progress_show(is_queued ? "queued" : "computing", share > 0 ? share : UNKNOWN_SHARE, 0);
    cJSON_Delete(job);
    return is_queued || is_running;
}

Outcome work_await(ClientConnection *connection, const char *id, const ClientRequest *destination, ClientReply *reply) {
    ClientRequest question = job_request("GET", id, "");
    question.is_silent = true;
    for (double start = clock_seconds(); true; pause_for(SHORTEST_PAUSE + (clock_seconds() - start) / 10)) {
        if (is_interrupted()) return OUTCOME_FAILED;
        REQUIRE(http_exchange(connection, &question, reply));
        if (!reply_is_success(reply)) return OUTCOME_DONE;
        if (!show_job(reply)) break;
    }
    ClientRequest fetch = job_request("GET", id, "/result");
    fetch.output = destination->output;
    fetch.keeps_json = destination->keeps_json;
    return http_exchange(connection, &fetch, reply);
}

/* DELETE only cancels a job that is under way; it takes another to remove it. */
static void remove_job(ClientConnection *connection, const char *id) {
    ClientRequest removal = job_request("DELETE", id, "");
    removal.is_silent = removal.is_cleanup = true;
    ClientReply reply = {0};
    if (http_exchange(connection, &removal, &reply) == OUTCOME_DONE && reply.status == 200)
        http_exchange(connection, &removal, &reply);
    reply_free(&reply);
}

static Outcome follow_job(ClientConnection *connection, const ClientRequest *request, ClientReply *reply) {
    cJSON *job = reply_parse(reply);
    const char *id = string_in(job, "id");
    Outcome outcome = is_id(id) ? work_await(connection, id, request, reply) : fail_senseless();
    if (is_id(id) && outcome != OUTCOME_UNAVAILABLE) remove_job(connection, id);
    cJSON_Delete(job);
    return outcome;
}

Outcome work_submit(ClientConnection *connection, const ClientRequest *request, bool follows_job, double patience,
                    ClientReply *reply) {
    for (double deadline = 0; true;) {
        REQUIRE(http_exchange(connection, request, reply));
        if (follows_job && reply->status == 202) REQUIRE(follow_job(connection, request, reply));
        if (reply->status != 503) return OUTCOME_DONE;
        if (deadline == 0) deadline = clock_seconds() + patience;
        /* The extra is random, so that the clients of one CI run do not all come back at once. */
        double resumption = clock_seconds() + MAXIMUM(reply->retry_after, 1) + arc4random_uniform(250) / 1000.0;
        if (resumption > deadline) return OUTCOME_DONE;
        for (double left; (left = resumption - clock_seconds()) > 0; pause_for(left)) {
            if (is_interrupted()) return OUTCOME_FAILED;
            progress_show("the daemon is busy; trying again", UNKNOWN_SHARE, 0);
        }
    }
}

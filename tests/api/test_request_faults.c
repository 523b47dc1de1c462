/* Every kind of request, with each allocation and each disk call failing in turn: the reply is the right one or an
 * error, nothing leaks, and the next request works. */
#include <errno.h>
#include <ftw.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include <cmocka.h>

#include "api/call.h"
#include "server/dispatch.h"
#include "server/toolchains/toolchains.h"

#define MATRIX "%%MatrixMarket matrix coordinate real general\n3 3 5\n3 1 1\n1 2 2\n2 3 3\n1 1 4\n1 1 1\n"
#define FUNCTION                                                                                                       \
    "func.func @main(%x: i64) -> i64 {\n %c = arith.constant 0 : i64\n %y = arith.addi %x, %c : i64\n"                 \
    " graphblas.print %y { strings = [\"y\"] } : i64\n return %y : i64\n}\n"
#define CSR                                                                                                            \
    "tensor<?x?xf64, #sparse_tensor.encoding<{ map = (i, j) -> (i : dense, j : compressed), posWidth = 64, "           \
    "crdWidth = 64 }>>"
#define SQUARE                                                                                                         \
    "func.func @main(%a: " CSR ") -> " CSR " {\n %c = graphblas.matrix_multiply %a, %a { semiring = \"plus_times\" }"  \
    " : (" CSR ", " CSR ") to " CSR "\n return %c : " CSR "\n}\n"
/* Stand-ins, filled in when a request is built. */
#define TENSOR "<tensor>"
#define RESIDENT "resident"
#define JOB "<job>"
#define LONG_MATRIX "<long matrix>"
#define COLUMN "<column>"

typedef struct Scenario {
    const char *name, *operation;
    const char *fields[5][2];
    const char *variable, *content_type, *body;
    bool as_job, from_disk_cache;
    bool varies; /* so its bytes are not compared */
} Scenario;

static const Scenario scenarios[] = {
    {"optimize", "optimize", .body = FUNCTION},
    {"optimize in JSON", "optimize", .content_type = "application/json",
     .body = "{\"ir\": \"\", \"passes\": [\"cse\"]}"},
    {"optimize in a form", "optimize", .content_type = "application/x-www-form-urlencoded", .body = "ir=module+%7B%7D"},
    {"bad IR", "optimize", .body = "func.func ("},
    {"multiply", "multiply", {{"a", MATRIX}, {"mask", TENSOR}, {"then", "apply:min:2.5,top:1"}}},
    {"multiply to JSON", "multiply", {{"a", MATRIX}, {"format", "json"}, {"transpose_b", "true"}}},
    {"multiply to a scalar", "multiply", {{"a", TENSOR}, {"then", "reduce:plus"}}},
    {"multiply to a tensor", "multiply", {{"a", MATRIX}, {"format", "tensor"}}},
    {"a resident operand", "multiply", {{"a", RESIDENT}, {"transpose_a", "true"}, {"type", "f32"}}},
    {"explain", "multiply", {{"a", MATRIX}, {"explain", "true"}}},
    {"a spooled upload", "multiply", {{"format", "npz"}}, .body = LONG_MATRIX},
    {"a long reply", "multiply", {{"a", COLUMN}, {"transpose_b", "true"}, {"format", "npz"}}},
    {"a cached row", "multiply", {{"a", MATRIX}}, .from_disk_cache = true},
    {"a cached file", "multiply", {{"a", COLUMN}, {"transpose_b", "true"}, {"format", "npz"}}, .from_disk_cache = true},
    {"run", "run", {{"program", FUNCTION}, {"arg0", "5"}}},
    {"run on a matrix", "run", {{"program", SQUARE}, {"arg0", MATRIX}}},
    {"store", "storeTensor", .body = MATRIX "\n"},
    {"store under a name", "storeTensor", {{"name", "kept"}}, .body = MATRIX},
    {"list", "listTensors", .varies = true},
    {"search", "listTensors", {{"search", "tensor-"}, {"sort", "created"}}, .varies = true},
    {"describe", "getTensor", .variable = TENSOR},
    {"entries", "listEntries", .variable = TENSOR},
    {"rename", "renameTensor", {{"name", "other"}}, .variable = TENSOR},
    {"list jobs", "listJobs", .varies = true},
    {"download", "getTensor", {{"format", "tns"}}, .variable = TENSOR},
    {"draw", "drawTensor", .variable = TENSOR},
    {"delete a tensor", "deleteTensor", .variable = TENSOR},
    {"a job", "multiply", {{"a", MATRIX}}, .as_job = true},
    {"a job's state", "getJob", .variable = JOB, .varies = true},
    {"a job's result", "getJobResult", .variable = JOB},
    {"delete a job", "deleteJob", .variable = JOB},
    {"passes", "listPasses"},
    {"version", "getVersion", {{"routes", "true"}}},
    {"the page", "getPage"},
};

typedef struct Reply {
    unsigned status; /* 503 also where there was no memory for a problem */
    Digest digest;
    char start[128], job_id[2 * JOB_ID_BYTES + 1];
} Reply;

typedef struct Bench {
    char directory[32];
    Settings settings;
    Service service;
    ToolchainSet toolchains;
    uv_loop_t loop;
    Dispatcher dispatcher;
    const Scenario *scenario;
    Reply expected;
    char tensor[TENSOR_ID_LENGTH + 1], job[2 * JOB_ID_BYTES + 1];
    bool has_resident;
    Budget budget;
    Buffer long_matrix, column;
} Bench;

static Text expand(Bench *bench, const char *text) {
    if (!text) return TEXT("");
    if (strcmp(text, LONG_MATRIX) == 0) return buffer_text(&bench->long_matrix);
    if (strcmp(text, COLUMN) == 0) return buffer_text(&bench->column);
    return text_from(strcmp(text, TENSOR) == 0 ? bench->tensor : strcmp(text, JOB) == 0 ? bench->job : text);
}

/* As the transport would. NULL if that was refused. */
static Request *receive(Bench *bench, const Scenario *scenario) {
    const Route *route = routes;
    while (strcmp(route->operation, scenario->operation) != 0) route++;
    Request *request = request_create(&bench->service, route, &SOLE_CALLER, expand(bench, scenario->variable));
    if (!request) return NULL;
    request_set_headers(request, scenario->content_type, NULL, scenario->from_disk_cache ? NULL : "no-cache");
    Status status = STATUS_OK;
    for (size_t index = 0; status == STATUS_OK && scenario->fields[index][0]; index++)
        status = request_add_parameter(request, text_from(scenario->fields[index][0]),
                                       expand(bench, scenario->fields[index][1]));
    for (Text body = expand(bench, scenario->body); status == STATUS_OK && body.length > 0;) {
        size_t count = MINIMUM(body.length, 256 * KIBIBYTE);
        status = request_append(request, (Text){body.data, count});
        if (status == STATUS_OK && request_needs_flush(request)) {
            Upload *upload = request_begin_relay(request);
            if (upload)
                upload_end_relay(upload, upload_relay(upload));
            else
                status = request_flush(request);
        }
        body = text_drop(body, count);
    }
    if (status == STATUS_OK) return request;
    assert_non_null(diagnostics_first_error(&request->task.diagnostics));
    request_free(request);
    return NULL;
}

typedef struct Client {
    Waiter waiter;
    Hasher hasher;
    Reply reply;
    Dispatcher *dispatcher; /* if the waiter is its */
} Client;

static void read_reply(Waiter *waiter) {
    Client *client = OWNER_OF(waiter, Client, waiter);
    static char block[64 * KIBIBYTE];
    size_t count;
    BodyRead outcome = BODY_READ_FAILED;
    while (waiter->result && (outcome = body_read(&waiter->result->body, &waiter->reader, block, sizeof block, true,
                                                  &count)) == BODY_READ_SOME) {
        if (!*client->reply.start) memcpy(client->reply.start, block, MINIMUM(count, sizeof client->reply.start - 1));
        hasher_add(&client->hasher, (Text){block, count});
    }
    client->reply.status = outcome == BODY_READ_END ? waiter->result->status : 503;
    /* A connection is closed when its reply breaks. */
    if (outcome == BODY_READ_FAILED && client->dispatcher) waiter_release(client->dispatcher, waiter);
}

static void settle(Bench *bench) {
    while (!dispatcher_is_idle(&bench->dispatcher)) uv_run(&bench->loop, UV_RUN_ONCE);
    cache_settle(&bench->service.cache);
}

static Reply ask(Bench *bench, const Scenario *scenario) {
    Client client = {.waiter.changed = read_reply, .reply.status = 503, .dispatcher = &bench->dispatcher};
    Request *request = receive(bench, scenario);
    if (!request) return client.reply;
    dispatcher_submit(&bench->dispatcher, &client.waiter, request, scenario->as_job);
    settle(bench);
    assert_true(client.waiter.is_answered && hasher_finish(&client.hasher, &client.reply.digest));
    memcpy(client.reply.job_id, client.waiter.job_id, sizeof client.reply.job_id);
    waiter_release(&bench->dispatcher, &client.waiter);
    settle(bench);
    return client.reply;
}

/* Makes what the scenario uses, which an earlier run may have deleted. */
static void prepare(Bench *bench) {
    const Scenario *scenario = bench->scenario;
    if (!*bench->tensor || strcmp(scenario->operation, "deleteTensor") == 0) {
        Reply stored = ask(bench, &(Scenario){"", "storeTensor",
                                              .body = "%%MatrixMarket matrix array real general\n3 3\n"
                                                      "1\n2\n3\n4\n5\n6\n7\n8\n9\n"});
        assert_int_equal(stored.status, 201);
        memcpy(bench->tensor, stored.start + strlen("{\"id\":\""), TENSOR_ID_LENGTH);
    }
    if (scenario->fields[0][1] && strcmp(scenario->fields[0][1], RESIDENT) == 0 && !bench->has_resident) {
        Reply stored =
            ask(bench, &(Scenario){"",
                                   "storeTensor",
                                   {{"name", RESIDENT}},
                                   .body = "%%MatrixMarket matrix coordinate real general\n9000 2 1\n7 1 3\n"});
        assert_int_equal(stored.status, 201);
        bench->has_resident = true;
    }
    if (!*bench->job || strcmp(scenario->operation, "deleteJob") == 0) {
        Reply accepted = ask(bench, &(Scenario){"", "multiply", {{"a", MATRIX}}, .as_job = true});
        assert_int_equal(accepted.status, 202);
        memcpy(bench->job, accepted.job_id, sizeof bench->job);
    }
}

/* Of a job, the reply that counts is its result's. */
static Reply follow_job(Bench *bench, Reply reply) {
    return reply.status == 202 ? ask(bench, &(Scenario){"", "getJobResult", .variable = reply.job_id}) : reply;
}

static bool is_right(const Bench *bench, const Reply *reply) {
    return reply->status == bench->expected.status &&
           (bench->scenario->varies || digest_equal(&reply->digest, &bench->expected.digest));
}

static void check_after_fault(Bench *bench, Reply reply, size_t fault, bool asks_again) {
    reply = follow_job(bench, reply);
    if (!is_right(bench, &reply) && reply.status < 500)
        fail_msg("fault %zu gave %u: %s", fault, reply.status, reply.start);
    residents_expire(&bench->service.residents, 0);
    assert_int_equal(bench->service.pool.used, 0);
    prepare(bench);
    if (!asks_again) return;
    reply = follow_job(bench, ask(bench, bench->scenario));
    if (!is_right(bench, &reply)) fail_msg("after fault %zu came %u: %s", fault, reply.status, reply.start);
    prepare(bench);
}

/* Run apart from the dispatcher, which gives each run a budget of its own making. */
static void sweep_the_handlers_allocations(Bench *bench) {
    for (size_t fault = 1;; fault++) {
        Request *request = receive(bench, bench->scenario);
        Task task = {.budget = {.pool = &bench->service.pool, .failing_allocation = fault}};
        assert_true(request_finish(request) == STATUS_OK && request_make_key(request) == STATUS_OK);
        Call call = {request, &task, result_create(&bench->service.spool), &(Stage){0}};
        Client client = {0};
        Result *problem;
        body_end(&call.result->body, call_run(&call, &problem) == STATUS_OK ? BODY_COMPLETE : BODY_BROKEN);
        client.waiter.result = problem ? problem : call.substitute ? call.substitute : call.result;
        read_reply(&client.waiter);
        assert_true(hasher_finish(&client.hasher, &client.reply.digest));
        result_release(problem);
        result_release(call.substitute);
        result_release(call.result);
        request_free(request);
        bool was_reached = task.budget.allocation_count >= fault;
        assert_true(was_reached || is_right(bench, &client.reply));
        check_after_fault(bench, client.reply, fault, !was_reached);
        if (!was_reached) return;
    }
}

static void sweep_allocations(Bench *bench, Budget *budget) {
    for (size_t fault = 1, reached = 1; fault <= reached; fault++) {
        budget->allocation_count = 0;
        budget->failing_allocation = fault;
        Reply reply = ask(bench, bench->scenario);
        reached = budget->allocation_count + 1;
        budget->failing_allocation = 0;
        check_after_fault(bench, reply, fault, true);
    }
}

static void sweep_the_disk(Bench *bench, int failure, bool keeps_failing) {
    Disk *disk = &bench->service.disk;
    for (size_t fault = 1, reached = 1; fault <= reached; fault++) {
        *disk = (Disk){.failing_call = fault, .failure = failure, .keeps_failing = keeps_failing};
        Reply reply = ask(bench, bench->scenario);
        reached = disk->call_count + 1;
        *disk = (Disk){0};
        check_after_fault(bench, reply, fault, true);
    }
}

static int count_descriptors(void) {
    int count = 0;
    for (int descriptor = 0; descriptor < 256; descriptor++) count += fcntl(descriptor, F_GETFD) >= 0;
    return count;
}

static void test_scenario(void **state) {
    Bench *bench = *state;
    prepare(bench);
    bench->expected = follow_job(bench, ask(bench, bench->scenario));
    if (bench->expected.status >= 300 && strcmp(bench->scenario->name, "bad IR") != 0)
        fail_msg("%s", bench->expected.start);
    prepare(bench);
    int descriptors = count_descriptors();
    if (!bench->scenario->as_job && !bench->scenario->from_disk_cache) sweep_the_handlers_allocations(bench);
    sweep_allocations(bench, &bench->service.spool.budget);
    sweep_allocations(bench, &bench->service.spool.reserve);
    sweep_the_disk(bench, EIO, false);
    sweep_the_disk(bench, ENOSPC, true);
    assert_int_equal(count_descriptors(), descriptors);
}

static int open_bench(void **state) {
    Bench *bench = calloc(1, sizeof *bench);
    bench->scenario = *state;
    *state = bench;
    /* In memory where there is such a place, since thousands of syncs would take minutes. */
    strcpy(bench->directory, access("/dev/shm", W_OK) == 0 ? "/dev/shm/sinter-XXXXXX" : "/tmp/sinter-XXXXXX");
    bench->settings = (Settings){.data = mkdtemp(bench->directory),
                                 .workers = 2,
                                 .threads = 1,
                                 .queue = 4,
                                 .memory = (bench->scenario->body ? 256 : 16) * MEBIBYTE,
                                 .cache_size = GIBIBYTE,
                                 .max_job_results = GIBIBYTE,
                                 .timeout = 60};
    bench->long_matrix.budget = bench->column.budget = &bench->budget;
    buffer_append_string(&bench->long_matrix, MATRIX "%");
    buffer_append_repeated(&bench->long_matrix, ' ', 2400 * KIBIBYTE);
    /* Its square is a little more than the spool's memory will hold. */
    buffer_append_string(&bench->column, "%%MatrixMarket matrix array real general\n380 1\n");
    for (int row = 0; row < 380; row++) buffer_format(&bench->column, "%d\n", row);
    Task task = {0};
    assert_int_equal(service_open(&bench->service, &task, &bench->settings), STATUS_OK);
    assert_int_equal(toolchains_open(&bench->toolchains, &task, &bench->service), STATUS_OK);
    if (bench->scenario->from_disk_cache) bench->service.cache.memory_limit = 0;
    return uv_loop_init(&bench->loop) == 0 && dispatcher_start(&bench->dispatcher, &bench->loop, &bench->service) ? 0
                                                                                                                  : -1;
}

static int remove_entry(const char *path, UNUSED const struct stat *facts, UNUSED int kind, UNUSED struct FTW *walk) {
    return remove(path);
}

static int close_bench(void **state) {
    Bench *bench = *state;
    dispatcher_stop(&bench->dispatcher);
    uv_run(&bench->loop, UV_RUN_DEFAULT);
    assert_int_equal(uv_loop_close(&bench->loop), 0);
    toolchains_close(&bench->toolchains);
    service_close(&bench->service);
    nftw(bench->directory, remove_entry, 8, FTW_DEPTH | FTW_PHYS);
    assert_int_equal(bench->service.spool.budget.used, 0);
    assert_int_equal(bench->service.spool.reserve.used, 0);
    buffer_free(&bench->long_matrix);
    buffer_free(&bench->column);
    free(bench);
    return 0;
}

int main(void) {
    struct CMUnitTest tests[COUNT_OF(scenarios)];
    for (size_t index = 0; index < COUNT_OF(scenarios); index++)
        tests[index] = (struct CMUnitTest){scenarios[index].name, test_scenario, open_bench, close_bench,
                                           (void *)&scenarios[index]};
    return cmocka_run_group_tests(tests, NULL, NULL);
}

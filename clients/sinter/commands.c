/* One row for each command, and what each does beyond sending its request. */
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "clients/sinter/arguments.h"
#include "clients/sinter/optimize.h"
#include "clients/sinter/progress.h"
#include "clients/sinter/replies.h"
#include "clients/sinter/work.h"
#include "core/driver/compile/compile.h"
#include "core/driver/evaluate.h"
#include "core/driver/store.h"
#include "core/formats/read.h"

static const char *parameter(Invocation *invocation, const char *name) {
    const ClientField *field = invocation_field(invocation, name);
    return field && field->value ? field->value : "";
}

static bool output_ends_with(const Invocation *invocation, const char *suffix) {
    const char *path = invocation->settings[SETTING_OUTPUT], *dot = path ? strrchr(path, '.') : NULL;
    return dot && strcmp(dot, suffix) == 0;
}

static Outcome submit(Invocation *invocation, ClientReply *reply) {
    ClientRequest *request = &invocation->request;
    bool follows_job = !invocation->settings[SETTING_DETACH];
    REQUIRE(work_submit(&invocation->connection, request, follows_job, invocation->patience, reply));
    return reply_report(request, reply);
}

static Outcome write_description(Invocation *invocation, const ClientReply *reply, OutputFile *output) {
    if (reply->is_written || reply->status == 204) return OUTCOME_DONE;
    if (invocation->settings[SETTING_JSON]) return output_file_write(output, buffer_text(&reply->body));
    Buffer lines = unlimited_buffer();
    bool is_long = invocation->settings[SETTING_LONG] || strcmp(invocation->request.path, "/jobs") == 0;
    Outcome outcome = reply_describe(reply, is_long, &lines);
    /* Where one tensor or job has just been made, its id alone is what a script wants. */
    const char *tab = memchr(buffer_text(&lines).data, '\t', lines.length);
    bool is_product = strcmp(invocation->request.path, "/multiply") == 0 || invocation->command->takes_named_operands;
    if (tab && (reply->status == 201 || reply->status == 202 || is_product)) {
        lines.length = (size_t)(tab - lines.data);
        buffer_append_character(&lines, '\n');
    }
    if (outcome == OUTCOME_DONE) outcome = output_file_write(output, buffer_text(&lines));
    buffer_free(&lines);
    return outcome;
}

typedef Outcome CommandStep(Invocation *invocation, ClientReply *reply);

/* The output is opened first, so that a wrong path is known before the work is done. */
static Outcome with_output(Invocation *invocation, CommandStep *step) {
    OutputFile output;
    REQUIRE(output_file_open(invocation->settings[SETTING_OUTPUT], output_ends_with(invocation, ".gz"), &output));
    invocation->request.output = &output;
    ClientReply reply = {0};
    Outcome outcome = step(invocation, &reply);
    reply_free(&reply);
    invocation->request.output = NULL;
    return output_file_close(&output, outcome);
}

static Outcome submit_and_write(Invocation *invocation, ClientReply *reply) {
    REQUIRE(submit(invocation, reply));
    return write_description(invocation, reply, invocation->request.output);
}

static Outcome describe(Invocation *invocation) {
    invocation->request.keeps_json = true;
    return with_output(invocation, submit_and_write);
}

/* ---- Tensors in and out ---- */

static Outcome format_from_output_name(Invocation *invocation) {
    static const char *const unwritten[] = {".bz2", ".xz", ".zst", ".tgz", ".tar", ".zip"};
    const char *path = invocation->settings[SETTING_OUTPUT];
    for (size_t index = 0; index < COUNT_OF(unwritten); index++)
        if (output_ends_with(invocation, unwritten[index]))
            return fail(OUTCOME_MISUSED, "cannot write %s files; use .gz, or a pipe", unwritten[index]);
    Format format = path ? format_of_output(text_from(path)) : FORMAT_UNKNOWN;
    return format == FORMAT_UNKNOWN ? OUTCOME_DONE : invocation_default(invocation, "format", formats[format].name);
}

static bool asks_for_json(Invocation *invocation) { return strcmp(parameter(invocation, "format"), "json") == 0; }

/* Only a job tells its progress. Without one, the result streams and is spared the daemon's disk. */
static Outcome compute(Invocation *invocation) {
    REQUIRE(format_from_output_name(invocation));
    invocation->request.makes_job |= progress_is_enabled();
    invocation->request.keeps_json = !asks_for_json(invocation);
    return with_output(invocation, submit_and_write);
}

static Outcome run(Invocation *invocation) {
    REQUIRE(invocation_default(invocation, "filename", invocation_field(invocation, "program")->file.name));
    return compute(invocation);
}

static Outcome download(Invocation *invocation) { return with_output(invocation, submit_and_write); }

static Outcome get_tensor(Invocation *invocation) {
    REQUIRE(format_from_output_name(invocation));
    REQUIRE(invocation_default(invocation, "format", "mtx"));
    return download(invocation);
}

static Outcome write_pages(Invocation *invocation, ClientReply *reply) {
    char after[1024];
    bool is_one_page = invocation_field(invocation, "limit");
    REQUIRE(invocation_default(invocation, "limit", "1000"));
    while (true) {
        REQUIRE(submit_and_write(invocation, reply));
        cJSON *page = reply_parse(reply);
        snprintf(after, sizeof after, "%s", string_in(page, "next"));
        cJSON_Delete(page);
        if (is_one_page || !*after) return OUTCOME_DONE;
        REQUIRE(invocation_default(invocation, "after", after));
        invocation_field(invocation, "after")->value = after;
    }
}

static Outcome list(Invocation *invocation) {
    invocation->request.keeps_json = true;
    return with_output(invocation, write_pages);
}

static Outcome write_job_result(Invocation *invocation, ClientReply *reply) {
    REQUIRE(work_await(&invocation->connection, invocation->id, &invocation->request, reply));
    return reply_report(&invocation->request, reply);
}

static Outcome await_job(Invocation *invocation) { return with_output(invocation, write_job_result); }

/* ---- IR ---- */

static Outcome optimize_into_folder(Invocation *invocation) {
    const char *clash = invocation->settings[SETTING_OUTPUT]       ? "output"
                        : invocation->settings[SETTING_DETACH]     ? "detach"
                        : invocation_field(invocation, "format")   ? "format"
                        : invocation_field(invocation, "filename") ? "filename"
                        : invocation_field(invocation, "ir")       ? "ir"
                                                                   : NULL;
    if (clash) return fail(OUTCOME_MISUSED, "--%s does not go with --output-dir", clash);
    REQUIRE(invocation_default(invocation, "format", "transcript"));
    return optimize_files(invocation);
}

static Outcome optimize(Invocation *invocation) {
    const char *engine = getenv("SINTER_ENGINE");
    if (engine && *engine) REQUIRE(invocation_default(invocation, "engine", engine));
    invocation->request.sends_bare_file = true;
    if (invocation->settings[SETTING_OUTPUT_DIR]) return optimize_into_folder(invocation);
    REQUIRE(invocation_default(invocation, "filename", invocation_field(invocation, "ir")->file.name));
    if (invocation->settings[SETTING_JSON]) REQUIRE(invocation_default(invocation, "format", "json"));
    if (invocation_field(invocation, "format") || invocation->request.makes_job) return download(invocation);
    REQUIRE(invocation_default(invocation, "format", "transcript"));
    return optimize_file(&invocation->connection, &invocation->request, invocation->patience,
                         invocation->settings[SETTING_OUTPUT], &(bool){0});
}

static Outcome compile(Invocation *invocation) {
    const ClientField *ir = invocation_field(invocation, "ir");
    if (ir) REQUIRE(invocation_default(invocation, "filename", ir->file.name));
    if (output_ends_with(invocation, ".h")) REQUIRE(invocation_default(invocation, "emit", "header"));
    if (output_ends_with(invocation, ".ll")) REQUIRE(invocation_default(invocation, "emit", "llvm-ir"));
    bool gives_object = !invocation_field(invocation, "emit") || strcmp(parameter(invocation, "emit"), "object") == 0;
    if (gives_object && !invocation->settings[SETTING_OUTPUT] && !invocation->settings[SETTING_DETACH] &&
        isatty(STDOUT_FILENO))
        return fail(OUTCOME_MISUSED, "an object file is not for a terminal; name one with -o");
    return download(invocation);
}

/* ---- The table ---- */

const Command commands[] = {
    {"multiply", "A [B]", "Multiply two files or stored tensors, or square one",
     "  sinter multiply A.mtx B.mtx -o C.mtx\n"
     "  sinter multiply ratings.mtx --transpose-b --then top:10 -o similar.npz\n"
     "  sinter multiply L.mtx --mask L.mtx --semiring plus_pair --then reduce:plus\n",
     "POST", "/multiply", compute, multiply_parameters, 2},
    {"evaluate", "EXPRESSION [NAME=VALUE...]", "Compute an expression on files, stored tensors and numbers",
     "  sinter evaluate 'pagerank(G)' G=follows.csv -o ranks.csv\n"
     "  sinter evaluate 'top(offdiag(normalize(A) @ normalize(A).T), 10)' A=docs.npz --name near\n"
     "  sinter evaluate 'sum(A > limit)' A=near limit=0.5\n",
     "POST", "/evaluate", compute, evaluate_parameters, 1, .takes_named_operands = true},
    {"optimize", "[FILE...]", "Run passes on MLIR",
     "  sinter optimize kernel.mlir --passes canonicalize,cse\n"
     "  sinter optimize --pipeline 'builtin.module(func.func(cse))' < in.mlir > out.mlir\n"
     "  sinter optimize kernel.mlir --engine mlir-opt --flag=--emit-bytecode -o kernel.mlirbc\n"
     "  sinter optimize --output-dir optimized src/*.mlir\n",
     "POST", "/optimize", optimize, optimize_parameters, 1},
    {"run", "PROGRAM [ARGUMENT...]", "Run a graphblas program on files, stored tensors and scalars",
     "  sinter run triangles.mlir friends.mtx\n"
     "  sinter run breadth_first_search.mlir friends.mtx 0 -o levels.mtx\n",
     "POST", "/run", run, run_parameters, 2},
    {"compile", "[FILE]", "Compile MLIR or an expression to an object file, or give its header",
     "  sinter compile kernel.mlir -o kernel.o\n"
     "  sinter compile kernel.mlir -o kernel.h\n"
     "  sinter compile --expression 'top(A @ B, 10)' --A.layout csr --B.layout csc --parallel openmp -o top.o\n",
     "POST", "/compile", compile, compile_parameters, 1},
    {"tensors add", "FILE", "Store a tensor, and print its id",
     "  a=$(sinter tensors add A.mtx)\n  sinter multiply \"$a\" B.mtx -o C.mtx\n"
     "  sinter tensors add ratings.npz --name ratings\n  sinter multiply ratings --transpose-b --name similar\n",
     "POST", "/tensors", describe, store_tensor_parameters, 1},
    {"tensors list", "", "Print each stored tensor's id, shape, entries, type and any name",
     "  sinter tensors list | cut -f1\n  sinter tensors list --long --search ratings --sort created\n", "GET",
     "/tensors", list, list_tensors_parameters},
    {"tensors show", "NAME", "Print the same for one; an id serves as its name",
     "  sinter tensors show ratings --json\n", "GET", "/tensors/%s", describe, draw_tensor_parameters},
    {"tensors get", "NAME", "Download a stored tensor", "  sinter tensors get ratings -o ratings.npz\n", "GET",
     "/tensors/%s", get_tensor, get_tensor_parameters},
    {"tensors entries", "NAME", "Print a page of its entries, as JSON", "  sinter tensors entries ratings --limit 10\n",
     "GET", "/tensors/%s/entries", download, list_entries_parameters},
    {"tensors labels", "NAME", "Print the labels of its axes, as JSON",
     "  sinter tensors labels follows -o labels.json\n", "GET", "/tensors/%s/labels", download, list_labels_parameters},
    {"tensors spy", "NAME", "Draw where its entries lie, as SVG", "  sinter tensors spy ratings -o ratings.svg\n",
     "GET", "/tensors/%s/spy.svg", download, draw_tensor_parameters},
    {"tensors rename", "NAME NEW", "Give it another name, or with --to another owner",
     "  sinter tensors rename ratings ratings-2025\n", "PATCH", "/tensors/%s", describe, rename_tensor_parameters, 1},
    {"tensors delete", "NAME", "Remove a name, and with the last its tensor", "  sinter tensors delete ratings\n",
     "DELETE", "/tensors/%s", describe, delete_tensor_parameters},
    {"tensors transfer", "", "For an admin: hand all of one owner's to another",
     "  sinter tensors transfer --owner old-team --to new-team\n", "PATCH", "/tensors", describe, hand_over_parameters},
    {"jobs list", "", "Print each job's id, state, progress, date and route", "  sinter jobs list --state running\n",
     "GET", "/jobs", list, list_jobs_parameters},
    {"jobs show", "ID", "Print a job's state and progress",
     "  job=$(sinter multiply A.mtx --detach)\n  sinter jobs show \"$job\"\n", "GET", "/jobs/%s", describe},
    {"jobs result", "ID", "Wait for a job, and download its result", "  sinter jobs result \"$job\" -o C.mtx\n", "GET",
     "/jobs/%s/result", await_job},
    {"jobs cancel", "ID", "Cancel a job, or remove one that is over", "  sinter jobs cancel \"$job\"\n", "DELETE",
     "/jobs/%s", describe},
    {0},
};

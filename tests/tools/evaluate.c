/* Evaluates each line of standard input in several ways, for the tests of the language.
 *
 *   evaluate FOLDER [NAME=FILE...] [--sweep | --large]
 *
 * For line N it prints one line: "dense" or "sparse", having written FOLDER/N.npy; "refused: " and the error; or
 * "wrong: " and the way that gave other bytes. --sweep also refuses each allocation in turn. --large leaves out the
 * narrow bands, of which a large result has millions. */
#include "core/driver/evaluate.h"

#include <stdio.h>
#include <stdlib.h>

#include "core/formats/read.h"
#include "core/formats/write.h"

typedef struct Way {
    const char *name;
    bool is_unfused, is_portable;
    uint64_t band_entries;
} Way;

typedef enum Effort { EFFORT_USUAL, EFFORT_SWEEP, EFFORT_LARGE } Effort;

static const Way ways[] = {
    {"fused"},
    {"unfused", .is_unfused = true},
    {"a row at a time", .band_entries = 1},
    {"in bands", .is_portable = true, .band_entries = 24},
};

static Status evaluate(Task *task, EvaluateJob job, Way way, Tensor *result) {
    job.options.is_unfused = way.is_unfused;
    job.band_entries = way.band_entries;
    task->budget.portable = way.is_portable;
    return evaluate_run(task, &job, result);
}

static bool are_identical(const Tensor *left, const Tensor *right) {
    Offset entries = tensor_entries(left);
    if (!shape_equal(&left->shape, &right->shape) || tensor_type(left) != tensor_type(right) ||
        tensor_is_dense(left) != tensor_is_dense(right) || entries != tensor_entries(right))
        return false;
    for (TensorCursor one = tensor_cursor(left, 0), other = tensor_cursor(right, 0); one.entry < entries;) {
        uint64_t first[MAX_ORDER] = {0}, second[MAX_ORDER] = {0};
        tensor_cursor_next(&one, first);
        tensor_cursor_next(&other, second);
        if (memcmp(first, second, sizeof first) != 0) return false;
    }
    return memcmp(tensor_values(left), tensor_values(right), entries * value_size(tensor_type(left))) == 0;
}

static bool stores_zero(const Tensor *tensor) {
    for (Offset entry = 0; !tensor_is_dense(tensor) && entry < tensor_entries(tensor); entry++)
        if (element_is_zero(tensor_type(tensor), element_load(tensor_type(tensor), tensor_values(tensor), entry)))
            return true;
    return false;
}

/* With `failing_allocation`, a failure is right if it is explained. *has_met_fault says whether that allocation came.
 */
static bool gives_the_same(const EvaluateJob *job, Way way, const Tensor *expected, size_t failing_allocation,
                           bool *has_met_fault) {
    Task task = {.budget.failing_allocation = failing_allocation};
    Tensor result = {0};
    Status status = evaluate(&task, *job, way, &result);
    *has_met_fault = failing_allocation && task.budget.allocation_count >= failing_allocation;
    bool is_right =
        status == STATUS_OK ? are_identical(&result, expected) : *has_met_fault && task.diagnostics.error_count;
    if (!is_right && status != STATUS_OK) fprintf(stderr, "%s\n", diagnostics_first_error(&task.diagnostics)->message);
    tensor_free(&result);
    diagnostics_clear(&task.diagnostics);
    return is_right && task.budget.used == 0;
}

static const char *find_wrong_way(const EvaluateJob *job, const Tensor *expected, Effort effort) {
    if (stores_zero(expected)) return "it stores a zero";
    for (const Way *way = ways; way < ways + COUNT_OF(ways); way++) {
        if (effort == EFFORT_LARGE && way->band_entries) continue;
        bool goes_on;
        if (!gives_the_same(job, *way, expected, 0, &goes_on)) return way->name;
        goes_on = effort == EFFORT_SWEEP && way->band_entries != 1;
        for (size_t failing = 1; goes_on; failing++)
            if (!gives_the_same(job, *way, expected, failing, &goes_on)) return "short of memory";
    }
    return NULL;
}

static Status write_to(void *stream, const void *data, size_t length) {
    return fwrite(data, 1, length, stream) == length ? STATUS_OK : STATUS_IO;
}

static void try_line(const EvaluateJob *job, const char *path, Effort effort) {
    Task task = {0};
    Tensor result = {0};
    Status status = evaluate(&task, *job, ways[0], &result);
    FILE *file = status == STATUS_OK ? fopen(path, "w") : NULL;
    if (file) {
        status = tensor_write(&task, &result, FORMAT_NPY, (Output){write_to, file});
        fclose(file);
    }
    const char *wrong = status == STATUS_OK ? find_wrong_way(job, &result, effort) : NULL;
    const Diagnostic *error = diagnostics_first_error(&task.diagnostics);
    if (error)
        printf("refused: %u: %s\n", (unsigned)error->place.column, error->message);
    else
        printf("%s%s\n", wrong ? "wrong: " : "", wrong ? wrong : tensor_is_dense(&result) ? "dense" : "sparse");
    fflush(stdout);
    tensor_free(&result);
    diagnostics_clear(&task.diagnostics);
}

static bool read_operand(Task *task, const char *path, Tensor *tensor) {
    FILE *stream = fopen(path, "r");
    if (!stream) return false;
    static char content[1 << 20];
    size_t length = fread(content, 1, sizeof content, stream);
    fclose(stream);
    ReadReport report;
    return tensor_read(task,
                       &(TensorFile){.content = {content, length}, .length = length, .file_name = text_from(path)},
                       tensor, &report) == STATUS_OK &&
           (!report.is_vector || tensor_require_order(task, tensor, 1, NO_PLACE) == STATUS_OK);
}

int main(int count, char **arguments) {
    static Tensor tensors[MAX_EXPRESSION_OPERANDS];
    static EvaluateOperand operands[MAX_EXPRESSION_OPERANDS];
    static Task reading;
    EvaluateJob job = {.operands = operands};
    Text last = text_from(arguments[count - 1]);
    Effort effort = text_is(last, "--sweep") ? EFFORT_SWEEP : text_is(last, "--large") ? EFFORT_LARGE : EFFORT_USUAL;
    for (int index = 2; index < count - (effort != EFFORT_USUAL); index++, job.operand_count++) {
        Text path = text_from(arguments[index]), name = text_split(&path, '=');
        operands[job.operand_count] = (EvaluateOperand){name, &tensors[job.operand_count]};
        if (!read_operand(&reading, path.data, &tensors[job.operand_count])) return 2;
    }
    char *line = NULL, path[4096];
    size_t capacity;
    for (ssize_t length, number = 0; (length = getline(&line, &capacity, stdin)) > 0; number++) {
        job.options.expression = (Text){line, (size_t)length - 1};
        snprintf(path, sizeof path, "%s/%zd.npy", arguments[1], number);
        try_line(&job, path, effort);
    }
    free(line);
    return 0;
}

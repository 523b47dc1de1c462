/* Reads a tensor file and writes it to standard output, for the format tests and benchmark.
 *
 *   convert FILE FORMAT [NAME=VALUE...] [--in-memory] [--sweep] [--time] [--threads=N] [--inflate=BYTES]
 *           [--memory=BYTES]
 *
 * FORMAT may also be `spy`, or `elements` for the element-by-element reader. NAME is a reading option. --sweep first
 * refuses each allocation in turn, and exits with 3 if one is ignored or leaks. */
#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "core/formats/read.h"
#include "core/formats/write.h"

typedef struct Command {
    TensorFile file;
    Text format;
    MemoryPool pool;
    int descriptor, threads;
    bool is_in_memory, sweeps, shows_time;
} Command;

static Status read_at(void *context, uint64_t offset, void *data, size_t length) {
    return pread(*(const int *)context, data, length, (off_t)offset) == (ssize_t)length ? STATUS_OK : STATUS_IO;
}

static Status print(void *stream, const void *data, size_t length) {
    return !stream || fwrite(data, 1, length, stream) == length ? STATUS_OK : STATUS_IO;
}

static Status list_elements(Task *task, const Command *command, FILE *stream) {
    TensorReader *reader;
    TensorHeader header;
    TRY(tensor_reader_open(task, &command->file, &reader, &header));
    if (stream)
        fprintf(stream, "%s %s %s\n", formats[header.format].name, value_type_name(header.type),
                shape_text(&header.shape).text);
    TensorElement element;
    Status status;
    for (bool found; (status = tensor_reader_next(reader, &element, &found)) == STATUS_OK && found;) {
        Complex value;
        values_convert(CONVERSION_WRAPPING, header.type, &element.value, VALUE_C128, &value, 1);
        for (int mode = 0; stream && mode < header.shape.order; mode++)
            fprintf(stream, "%" PRIu64 " ", element.coordinates[mode]);
        if (stream) fprintf(stream, "%.17g%+.17gj\n", value.real, value.imaginary);
    }
    tensor_reader_close(reader);
    return status;
}

/* getrusage would also count the parent's memory at the fork. */
static size_t peak_resident_bytes(void) {
    FILE *status = fopen("/proc/self/status", "r");
    size_t kibibytes = 0;
    for (char line[256]; status && fgets(line, sizeof line, status);)
        if (text_starts_with(text_from(line), "VmHWM:")) kibibytes = strtoull(line + strlen("VmHWM:"), NULL, 10);
    if (status) fclose(status);
    return kibibytes * KIBIBYTE;
}

static Status convert(Task *task, const Command *command, FILE *stream) {
    if (text_is(command->format, "elements")) return list_elements(task, command, stream);
    Tensor tensor;
    ReadReport report;
    double start = clock_seconds();
    TRY(tensor_read(task, &command->file, &tensor, &report));
    double middle = clock_seconds();
    Output output = {print, stream};
    Status status = text_is(command->format, "spy")
                        ? tensor_write_spy(task, &tensor, output)
                        : tensor_write(task, &tensor, format_from_name(command->format), output);
    if (command->shows_time)
        fprintf(stderr, "{\"read\": %f, \"assemble\": %f, \"write\": %f, \"peak\": %zu, \"resident\": %zu}\n",
                middle - start, report.assemble_seconds, clock_seconds() - middle, (size_t)task->budget.peak,
                peak_resident_bytes());
    tensor_free(&tensor);
    return status;
}

static bool survives_sweep(const Command *command) {
    for (size_t failing = 1;; failing++) {
        Task task = {.budget = {.threads = command->threads, .failing_allocation = failing}};
        Status status = convert(&task, command, NULL);
        bool has_met_fault = task.budget.allocation_count >= failing;
        bool is_explained = status == STATUS_OK || task.diagnostics.error_count > 0;
        diagnostics_clear(&task.diagnostics);
        if (task.budget.used || !is_explained || (has_met_fault && status == STATUS_OK)) {
            fprintf(stderr, "allocation %zu: status %d, %zu bytes leaked\n", failing, status, (size_t)task.budget.used);
            return false;
        }
        if (!has_met_fault) return true;
    }
}

static Status parse_argument(Task *task, Text value, Command *command) {
    Text name = text_split(&value, '=');
    if (text_is(name, "--in-memory"))
        command->is_in_memory = true;
    else if (text_is(name, "--sweep"))
        command->sweeps = true;
    else if (text_is(name, "--time"))
        command->shows_time = true;
    else if (text_is(name, "--threads"))
        command->threads = (int)strtol(value.data, NULL, 10);
    else if (text_is(name, "--memory"))
        command->pool.limit = strtoull(value.data, NULL, 10);
    else if (text_is(name, "--inflate"))
        command->file.options.max_inflated = strtoull(value.data, NULL, 10);
    else
        return read_option_set(task, &command->file.options, TEXT("a."), name, value);
    return STATUS_OK;
}

/* Into a block of the exact size, so that a sanitizer sees any read past its end. */
static Status load(TensorFile *file) {
    file->read = NULL;
    file->content = (Text){malloc(file->length), file->length};
    return file->content.data ? read_at(file->context, 0, (void *)file->content.data, file->length)
                              : STATUS_OUT_OF_MEMORY;
}

int main(int count, char **arguments) {
    struct stat facts;
    Command command = {.descriptor = count < 3 ? -1 : open(arguments[1], O_RDONLY), .threads = 2};
    if (fstat(command.descriptor, &facts) != 0) return 2;
    command.format = text_from(arguments[2]);
    command.file =
        (TensorFile){.read = read_at, &command.descriptor, facts.st_size, TEXT("a"), text_from(arguments[1])};
    command.file.options.prefix = "a.";
    Task task = {0};
    Status status = STATUS_OK;
    for (int index = 3; index < count && status == STATUS_OK; index++)
        status = parse_argument(&task, text_from(arguments[index]), &command);
    if (status == STATUS_OK && command.is_in_memory) status = load(&command.file);
    if (status == STATUS_OK && command.sweeps && !survives_sweep(&command)) return 3;
    task.budget.threads = command.threads;
    if (command.pool.limit) task.budget.pool = &command.pool;
    setvbuf(stdout, NULL, _IONBF, 0);
    if (status == STATUS_OK) status = convert(&task, &command, stdout);

    for (const Diagnostic *diagnostic = task.diagnostics.first; diagnostic; diagnostic = diagnostic->next)
        fprintf(stderr, "%.*s:%" PRIu64 ": %s: %s\n", TEXT_ARGUMENTS(diagnostic->place.file), diagnostic->place.line,
                severity_name(diagnostic->severity), diagnostic->message);
    diagnostics_clear(&task.diagnostics);
    memory_pool_trim(&command.pool);
    free((void *)command.file.content.data);
    return status == STATUS_OK ? 0 : 4;
}

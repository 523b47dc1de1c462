/* Each job lists its parameters in one table. The daemon, the library and both command lines find names, check values
 * and write their help from it, so a new parameter is a new row. */
#pragma once

#include "core/support/task.h"

enum { MAX_ARGUMENTS = 64 };

typedef enum ParameterKind {
    PARAMETER_TEXT,
    PARAMETER_INTEGER,        /* from `least` to `most`; stored as its text, so that all zeros means not given */
    PARAMETER_CHOICE,         /* stored as an index into `choices`, in one byte */
    PARAMETER_SWITCH,         /* stored as a bool */
    PARAMETER_NEGATED_SWITCH, /* on by default, so the bool says that it is off */
    PARAMETER_READ_OPTION,    /* in no table: every file that a table names takes those of core/formats */
    /* The rest are inputs, of any length. Each caller of a job fetches them in its own way. */
    PARAMETER_SOURCE,   /* IR */
    PARAMETER_FILE,     /* a tensor's file; its read options have no prefix */
    PARAMETER_OPERAND,  /* a file or a stored tensor's id, with read options such as `a.type` */
    PARAMETER_ARGUMENT, /* the same or a scalar; a number follows its name */
    PARAMETER_NAMED,    /* the same, under any name that an expression can have and no earlier row does */
} ParameterKind;

/* A table ends in a row with no name. */
typedef struct Parameter {
    const char *name;
    ParameterKind kind;
    const char *summary;
    const char *initial; /* giving this is the same as giving nothing; a switch's follows from its kind */
    const char *const *choices;
    int64_t least, most;
    bool is_required;
    bool is_repeatable; /* its values are joined, with a newline between */
    const char *flag;   /* what sinter-opt calls it, if it has it */

    /* Where the value goes in the job's options: a field (see STORED_IN), or wherever `parse` puts it. A row with
     * neither is an input, or shapes the daemon's reply. */
    bool has_field;
    size_t offset;
    Status (*parse)(Task *task, Text value, void *options);
    /* Optional: appends one spelling for all the values that mean the same. */
    void (*normalize)(const void *options, Buffer *output);
} Parameter;
#define CHOICES(...) .choices = ((const char *const[]){__VA_ARGS__, NULL})
#define STORED_IN(Options, field) .has_field = true, .offset = offsetof(Options, field)

#define FILE_FORMAT_NAMES "mtx", "tns", "tns-plain", "npz", "json", "csv", "npy", "numpy"
#define FILENAME_SUMMARY "What diagnostics and locations call the input"

extern const Parameter optimize_parameters[]; /* fills an OptimizeOptions */
extern const Parameter multiply_parameters[]; /* fills a MultiplyProgram */
extern const Parameter run_parameters[];      /* fills a RunRequest */
extern const Parameter store_tensor_parameters[], list_tensors_parameters[], get_tensor_parameters[];

static inline bool parameter_is_switch(const Parameter *row) {
    return row->kind == PARAMETER_SWITCH || row->kind == PARAMETER_NEGATED_SWITCH;
}
static inline bool parameter_is_input(const Parameter *row) { return row->kind >= PARAMETER_SOURCE; }

/* The rows of `table`, which may be NULL, and then the read options that need no prefix. False past the last. */
bool parameter_at(const Parameter *table, size_t index, Parameter *row);
/* False past the last. */
bool read_option_at(size_t index, Parameter *row);

typedef struct ParameterMatch {
    Parameter row;
    Text prefix;           /* the "a." of "a.type" */
    Suggestion suggestion; /* for what follows the prefix, if no row has that name */
} ParameterMatch;
bool parameter_find(const Parameter *table, Text name, ParameterMatch *match);
/* After parameter_find has failed. `subject` is what takes the table's parameters. */
Status parameter_fail_unknown(Task *task, const Parameter *table, const char *subject, const ParameterMatch *match);

/* Gives `options`, which is all zeros, the defaults that zeros do not stand for. */
void parameters_start(const Parameter *table, void *options);
/* Checks the value and stores it; a text is borrowed. `name` is as the user wrote it. Fails with STATUS_MALFORMED.
 * A read option is only checked, since its value belongs to a file and not to the job. */
Status parameter_set(Task *task, const Parameter *row, Text name, Text value, void *options);
/* What would set the row's field to its present value. The data is NULL if that is its default. */
Text parameter_get(const Parameter *row, const void *options);
/* One spelling of a value that has been set, perhaps in `scratch`. The data is NULL if it is the default. */
Text parameter_normalize(const Parameter *row, Text value, const void *options, Buffer *scratch);
/* Of a value that has been checked. */
bool switch_is_on(Text value);
/* Its line of help: the summary, the choices and the default. */
void parameter_describe(const Parameter *row, Buffer *output);

/* The commands and their flags, and a command line read against them. */
#pragma once

#include "clients/sinter/http.h"

typedef enum FlagKind {
    FLAG_PARAMETER, /* sent as it is */
    FLAG_FILE,      /* a file to send */
    FLAG_TENSOR,    /* a file or a stored tensor's id */
    FLAG_ARGUMENT,  /* either, or a scalar */
    FLAG_SETTING,   /* the client's own */
} FlagKind;

/* Its name is the parameter's; on the command line a dash may stand for an underscore. */
typedef struct Flag {
    const char *name;
    const char *placeholder; /* NULL for a switch */
    const char *summary;
    FlagKind kind;
    const char *variable; /* of a setting: its default, in the environment */
} Flag;

typedef enum Setting {
    SETTING_OUTPUT,
    SETTING_JSON,
    SETTING_DETACH,
    SETTING_CACHE,
    SETTING_URL,
    SETTING_TOKEN_FILE,
    SETTING_CA_FILE,
    SETTING_VERSION,
    SETTING_RETRY_FOR,
    SETTING_NO_PROGRESS,
    SETTING_COUNT,
} Setting;
extern const Flag setting_flags[SETTING_COUNT];

typedef struct Invocation Invocation;

typedef struct Command {
    const char *name, *usage, *summary, *examples;
    const char *method, *path; /* a %s in the path is an id, which is then the only operand */
    Outcome (*perform)(Invocation *invocation);
    const Flag *operands; /* in order; each list ends in a flag with no name. An argument repeats, and is numbered. */
    const Flag *flags;
    bool has_optimizer_flags;
    const char *const *read_prefixes; /* what read options may follow, as in "a."; ends in NULL */
} Command;
/* Ends in a command with no name. */
extern const Command commands[];

/* False past the last of the command's own flags, read options aside. */
bool command_flag(const Command *command, size_t index, Flag *flag);

struct Invocation {
    const Command *command;
    const char *id;
    const char *settings[SETTING_COUNT]; /* NULL for one that is unset or off */
    Field fields[MAX_REQUEST_FIELDS];
    FlagKind kinds[MAX_REQUEST_FIELDS]; /* of each field, until the files are opened */
    Request request;
    Connection connection;
    double patience;
};

/* Leaves `command` NULL if there is nothing more to do, as after --help. Opens the files to be sent. */
Outcome invocation_read(int count, char **arguments, Invocation *invocation);
/* NULL if the parameter is not given. */
Field *invocation_field(Invocation *invocation, const char *name);
/* Adds the parameter, unless it is given. `value` is borrowed. */
Outcome invocation_default(Invocation *invocation, const char *name, const char *value);

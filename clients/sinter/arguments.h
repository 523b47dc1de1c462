/* The commands and their flags, and a command line read against them. */
#pragma once

#include "clients/sinter/http.h"
#include "core/driver/parameters.h"

/* A flag of the client's own. The others are a route's parameters, with a dash or an underscore between words. */
typedef struct SettingFlag {
    const char *name;
    const char *placeholder; /* NULL for a switch */
    const char *summary;
    const char *variable; /* its default, in the environment */
    const char *command;  /* the only one that takes it; NULL for all */
} SettingFlag;

typedef enum Setting {
    SETTING_OUTPUT,
    SETTING_OUTPUT_DIR,
    SETTING_CONNECTIONS,
    SETTING_LONG,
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
extern const SettingFlag setting_flags[SETTING_COUNT];

typedef struct Invocation Invocation;

typedef struct Command {
    const char *name, *usage, *summary, *examples;
    const char *method, *path; /* a %s in the path is an id or a name, which is then the first operand */
    Outcome (*perform)(Invocation *invocation);
    const Parameter *parameters; /* its route's; may be NULL */
    size_t operand_count; /* so many of the first are given by position, and the rest as flags. An argument repeats. */
    bool takes_named_operands; /* after those, any number of NAME=VALUE */
} Command;
/* Ends in a command with no name. */
extern const Command commands[];

struct Invocation {
    const Command *command;
    const char *id;
    const char **paths; /* the operands, all of which are files to send one by one if there is an --output-dir */
    size_t path_count;
    const char *settings[SETTING_COUNT]; /* NULL for one that is unset or off */
    ClientField fields[MAX_REQUEST_FIELDS];
    ParameterKind kinds[MAX_REQUEST_FIELDS]; /* of each field, until the files are opened */
    ClientRequest request;
    ClientConnection connection;
    double patience;
};

/* Leaves `command` NULL if there is nothing more to do, as after --help. Opens the files to be sent. */
Outcome invocation_read(int count, char **arguments, Invocation *invocation);
/* NULL if the parameter is not given. */
ClientField *invocation_field(Invocation *invocation, const char *name);
/* Adds the parameter, unless it is given. `value` is borrowed. */
Outcome invocation_default(Invocation *invocation, const char *name, const char *value);

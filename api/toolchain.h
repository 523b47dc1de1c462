/* Programs with mlir-opt's command line, which do the work that the built-in optimizer cannot. The server runs them
 * (server/toolchains); this is how a handler reaches one. */
#pragma once

#include "api/call.h"
#include "core/driver/toolchain/arguments.h"

/* The engine that sinter-mlir is. */
#define UPSTREAM_ENGINE "mlir-opt"
#define ENGINE_HEADER "Sinter-Engine"

typedef enum ToolOptionKind { TOOL_FLAG, TOOL_PASS, TOOL_PASS_OPTION } ToolOptionKind;

/* A line of --help-hidden. The name also ends in a NUL. */
typedef struct ToolOption {
    ToolOptionKind kind;
    Text name, placeholder, summary;
} ToolOption;

/* One build of a toolchain's program and libraries. Shared by count, and unchanging once described. */
typedef struct Tool {
    const char *name;
    Digest digest;
    /* From Toolchains.describe on. */
    char version[64];
    bool is_resident;
    ToolOption *options; /* none if its help is not LLVM's; a pass's options follow it */
    size_t option_count;
} Tool;

typedef struct ToolRun {
    Text flags; /* each ends in a NUL. The caller vouches for them: see toolchain_check_flags */
    Text input_name, input;

    Buffer output, errors; /* the caller's to free, whatever the status */
    uint8_t exit_status;
    bool is_stale; /* the tool was rebuilt meanwhile */
} ToolRun;

/* For any thread but the loop's, since all but the last wait. */
typedef struct Toolchains Toolchains;
struct Toolchains {
    const char *names[MAX_OWN_TOOLCHAINS + 2]; /* UPSTREAM_ENGINE, the operator's, and NULL */
    const char *upstream_absence;              /* why that one cannot run, and how to mend it; or NULL */

    /* The present build of names[index]. STATUS_UNSUPPORTED if it cannot run. */
    Status (*open)(Toolchains *toolchains, Task *task, size_t index, Tool **tool);
    void (*release)(Tool *tool);
    Status (*describe)(Tool *tool, Task *task);
    /* A tool that exits, with any status, is STATUS_OK. One that dies is STATUS_CRASHED. */
    Status (*run)(Tool *tool, Task *task, ToolRun *run);
    /* Both strings last for ever, and are not from the request. */
    void (*count_handover)(Toolchains *toolchains, const char *reason, const char *name);
};

/* Keep it in the request's `options`. */
typedef struct ToolChoice {
    size_t index;
    Digest digest;
} ToolChoice;

static inline bool upstream_is_usable(const Service *service) {
    return service->toolchains && !service->toolchains->upstream_absence;
}

/* For a handler's `prepare`, which must pass its STATUS_ABANDONED on: adds the toolchain's content to the key. */
Status toolchain_choose(Request *request, Text name, ToolChoice *choice, Buffer *key);
/* For the handler. Describes the tool, and names it in the reply. Close it, unless this fails. */
Status toolchain_open(Call *call, const ToolChoice *choice, Tool **tool);
void toolchain_close(Call *call, Tool *tool);
Status toolchain_run(Call *call, Tool *tool, ToolRun *run);

/* NULL if its help has none of that kind and name. */
const ToolOption *tool_find(const Tool *tool, ToolOptionKind kind, Text name);

/* Fails on a pass that the tool does not have, in a list or a pipeline. */
Status toolchain_check_passes(Call *call, const Tool *tool, Text passes);
/* Of ToolRun.flags. Fails on one that the tool does not have, or that names a file. */
Status toolchain_check_flags(Call *call, const Tool *tool, Text flags);
/* Moves what a tool printed as diagnostics to the task, and the rest, such as IR dumps, to `log`. */
void toolchain_read_diagnostics(Text errors, Diagnostics *diagnostics, Buffer *log);

/* The member "engines", of /version and of /passes. */
void json_engines(Call *call, bool with_passes);

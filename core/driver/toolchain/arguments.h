/* The options of `optimize` as mlir-opt's command line, for a toolchain. */
#pragma once

#include "core/support/task.h"

struct OptimizeOptions;

#define DEFAULT_TOOL_PASSES "canonicalize,cse"
/* sinter-mlir's own flags start so. */
#define TOOL_INTERNAL_PREFIX "sinter-"
#define TOOL_GUARD_FLAG "--" TOOL_INTERNAL_PREFIX "guard-rewrites"
#define BYTECODE_MAGIC "ML\xEFR"

enum { MAX_TOOL_NAME = 128, EXIT_UNSUPPORTED = 7 };

/* Letters, digits and "._+-", starting with a letter or digit. Engines and passes are named so. */
bool tool_name_is_valid(Text name);
/* The "a" of "--a=b" and of "-a". */
Text tool_flag_name(Text flag);
/* Whether `engine` is neither auto nor sinter. */
bool engine_names_toolchain(Text engine);
bool optimizer_has_pass(Text name);

/* Takes the name of the next pass from a list or a pipeline, which it does not check. */
bool pipeline_text_next_pass(Text *rest, Text *name);

/* Appends the flags, each with a NUL after it; each starts with a dash. Fails on what only the built-in engine has. */
Status tool_arguments(Task *task, const struct OptimizeOptions *options, Buffer *flags);
/* Whether the first error that a tool printed is that it lacks a dialect. */
bool tool_lacks_dialect(Text errors);
#define UNKNOWN_DIALECT_ADVICE                                                                                         \
    "a team's own dialect needs that team's tool: give it to sinterd with --toolchain NAME=PATH, and choose that "     \
    "engine"

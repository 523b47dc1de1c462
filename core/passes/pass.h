/* A pass is one row of the table in registry/passes.c. */
#pragma once

#include "core/ir/operation.h"

typedef struct PassOption {
    const char *name, *default_value, *summary;
} PassOption;
#define PASS_OPTIONS(...) ((const PassOption[]){__VA_ARGS__, {0}})
enum { MAX_PASS_OPTIONS = 8 };

typedef struct Pass Pass;

typedef struct PassDefinition {
    const char *name, *summary;
    const PassOption *options; /* PASS_OPTIONS; NULL for none */
    /* `root` is the op that the pass was scheduled on: a module, or a function inside one. Fails by escaping. */
    void (*run)(Context *context, Operation *root, const Pass *pass);
    const char *title; /* what upstream calls it in IR dumps and timings, if not its name */
    bool is_local;     /* with its default options, running it on each function is the same as on their module */
    uint32_t only_for; /* if not 0, a bit for each dialect: it leaves alone a module that uses none of them */
    const char *const *missing_options; /* NAMES: those that only upstream's pass of this name has */
} PassDefinition;

/* A pass in a pipeline, with the text of each option in the order of its definition. */
struct Pass {
    const PassDefinition *definition;
    Text options[MAX_PASS_OPTIONS];
    bool has_given_options;
    const PassDefinition *const *available; /* the table that it was found in, for a pass that runs a pipeline */
};

static inline bool pass_is_idle(const Context *context, const Pass *pass) {
    return pass->definition->only_for &&
           !(pass->definition->only_for & context->dialects_used & ~context->dialects_erased);
}

/* Each escapes with STATUS_MALFORMED if the option's text is not of its kind. */
int64_t pass_integer_option(Context *context, const Pass *pass, size_t index);
bool pass_boolean_option(Context *context, const Pass *pass, size_t index);
size_t pass_choice_option(Context *context, const Pass *pass, size_t index, const char *const *choices);

/* Ends in NULL. */
extern const PassDefinition *const standard_passes[];

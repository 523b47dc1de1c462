#include "core/dialects/shape/shape.h"
#include "core/passes/general/simplify_regions.h"
#include "core/passes/passes.h"

enum { TOP_DOWN, REGION_SIMPLIFY, MAX_ITERATIONS, MAX_REWRITES, TEST_CONVERGENCE };

static void canonicalize(Context *context, Operation *root, const Pass *pass) {
    static const char *const levels[] = {"disabled", "normal", "aggressive", NULL};
    static bool (*const simplifiers[])(Rewriter *, Operation *) = {NULL, simplify_regions,
                                                                   simplify_regions_aggressively};
    GreedyOptions options = {.canonicalize = true,
                             .patterns = context->dialects_used >> DIALECT_SHAPE & 1 ? shape_patterns_on_tensors : NULL,
                             .bottom_up = !pass_boolean_option(context, pass, TOP_DOWN),
                             .max_iterations = pass_integer_option(context, pass, MAX_ITERATIONS),
                             .max_rewrites = pass_integer_option(context, pass, MAX_REWRITES),
                             .simplify_regions =
                                 simplifiers[pass_choice_option(context, pass, REGION_SIMPLIFY, levels)]};
    bool must_converge = pass_boolean_option(context, pass, TEST_CONVERGENCE);
    if (options.max_iterations == 0) return;
    options.only_constants = options.max_rewrites == 0;
    if (!rewrite_greedily(context, root, &options) && must_converge)
        context_fail(context, STATUS_INVALID, root->location, "canonicalize did not converge within its limits");
}

const PassDefinition canonicalize_pass = {
    .name = "canonicalize",
    .title = "Canonicalizer",
    .summary = "Fold, apply each op's patterns, and simplify regions",
    .options =
        PASS_OPTIONS([TOP_DOWN] = {"top-down", "true", "Visit ops from first to last"},
                     [REGION_SIMPLIFY] = {"region-simplify", "normal",
                                          "disabled, normal, or aggressive (merges blocks too)"},
                     [MAX_ITERATIONS] = {"max-iterations", "10", "Rounds over the whole input; -1 for no limit"},
                     [MAX_REWRITES] = {"max-num-rewrites", "-1", "Pattern rewrites in one round; -1 for no limit"},
                     [TEST_CONVERGENCE] = {"test-convergence", "false", "Fail if the limits are reached"}),
    .run = canonicalize,
    .is_local = true,
    .missing_options = NAMES("disable-patterns", "enable-patterns"),
};

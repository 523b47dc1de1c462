#include "core/dialects/arith/arith.h"
#include "core/dialects/common/remainders.h"
#include "core/dialects/spirv/spirv.h"
#include "core/ir/rewrite/rewriter.h"
#include "core/passes/passes.h"

/* With equal divisors both rules hold, and the first leaves one op fewer. */
static const RootedPattern patterns[] = {{ARITH_REMUI, remainder_skip_outer},
                                         {ARITH_REMUI, remainder_skip_inner},
                                         {SPIRV_U_MOD, remainder_skip_outer},
                                         {SPIRV_U_MOD, remainder_skip_inner},
                                         {0}};

static void simplify_remainders(Context *context, Operation *root, UNUSED const Pass *pass) {
    rewrite_greedily(context, root, &(GreedyOptions){.patterns = patterns, .no_folding = true});
}

const PassDefinition simplify_remainders_pass = {
    .name = "simplify-remainders",
    .summary = "Drop one of two nested unsigned remainders by constants, where the other decides the result",
    .run = simplify_remainders};

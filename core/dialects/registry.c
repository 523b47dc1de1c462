#include "core/dialects/registry.h"

#include "core/dialects/builtin/builtin.h"
#include "core/dialects/func/func.h"
#include "core/dialects/upgrade.h"

static const Dialect *const dialects[DIALECT_COUNT] = {
    [DIALECT_BUILTIN] = &builtin_dialect,
    [DIALECT_FUNC] = &func_dialect,
};

const Registry standard_registry = {.dialects = dialects,
                                    .dialect_count = DIALECT_COUNT,
                                    .module_code = BUILTIN_MODULE,
                                    .find_old_spelling = find_old_spelling,
                                    .upgrade = upgrade_module};

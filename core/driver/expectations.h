/* `// expected-error {{text}}` and its relatives, for --verify-diagnostics. */
#pragma once

#include "core/ir/context.h"

/* Holds `produced` to the designators in the context's source. Each mismatch is reported as an error, and any makes
 * it escape with STATUS_INVALID. With `only_expected`, a diagnostic that nothing expects is no mismatch. */
void check_expectations(Context *context, const Diagnostics *produced, bool only_expected);

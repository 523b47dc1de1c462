/* A fold that is a known monoid may round otherwise than the same regions would if they were not recognised: it goes
 * row by row, and `min` starts from the infinity. So a pass must not turn one into the other. */
#pragma once

#include "core/ir/operation.h"

/* Before a pass: marks each fold that is no known monoid, so that it does not become one. Returns whether it has
 * marked any, which a pass within another pass has not. */
bool pin_custom_folds(Context *context, Operation *root);
/* After it: leaves only the marks without which a result could change. */
void unpin_custom_folds(Context *context, Operation *root);

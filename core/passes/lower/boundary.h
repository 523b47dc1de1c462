/* The signatures of lowered functions. */
#pragma once

#include "core/passes/lower/tensors.h"

/* Each tensor becomes its parts, as private functions take and give them. */
TypeList all_part_types(Emitter *out, TypeList types);
void give_handle_signature(Emitter *out, Operation *function);

/* For a public function whose body is lowered, and whose type is not yet: it takes and gives plain arrays instead, as
 * convention.h says. If it is also called, the body moves to a private function of that name. */
void give_public_signature(Context *context, LoweredModule *module, Operation *function, const bool *is_changed);

#pragma once

#include "core/ir/operation.h"

/* Checks `root` and all inside it; escapes with STATUS_INVALID if anything is wrong. Returns how many ops are inside.
 */
size_t verify_operation(Context *context, const Operation *root);

/* The same for a module that is a batch of a larger one. Its symbols are left unchecked, and the ops that use them go
 * in `symbol_users`. */
size_t verify_batch(Context *context, const Operation *module, OperationList *symbol_users);
/* What verify_batch leaves out, given a module with the operation_outline of every symbol and user. */
void verify_outline(Context *context, const Operation *outline);

/* Reports "'name' op <message>" at the op, and escapes. */
_Noreturn void operation_error(Context *context, const Operation *op, const char *format, ...) PRINTF_LIKE(3, 4);
/* The same with no prefix. */
_Noreturn void operation_plain_error(Context *context, const Operation *op, const char *format, ...) PRINTF_LIKE(3, 4);
/* Reports as operation_error does, but returns, so that notes can follow before context_escape. */
void operation_report_error(Context *context, const Operation *op, const char *format, ...) PRINTF_LIKE(3, 4);

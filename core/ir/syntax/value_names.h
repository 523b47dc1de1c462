/* Decides what each value and block prints as. Private to the printer. */
#pragma once

#include "core/ir/syntax/printer.h"

/* Sets printer->names, and claims and sets the scratch of every value and block in `root`. The caller releases it. */
enum { SCRATCH_OF_NAMES = SCRATCH_OF_VALUES | SCRATCH_OF_BLOCKS };
void name_values(Printer *printer, const Operation *root);
/* `%0:2, %name = `, or nothing for an op with no results. */
void print_result_names(Printer *printer, const Operation *op);

/* Decides what each value and block prints as. Private to the printer. */
#pragma once

#include "core/ir/syntax/printer.h"

/* Sets printer->names, and the `scratch` of every value and block in `root`. */
void name_values(Printer *printer, const Operation *root);
/* `%0:2, %name = `, or nothing for an op with no results. */
void print_result_names(Printer *printer, const Operation *op);

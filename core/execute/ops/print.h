/* For the functions of the C library through which lowered code prints. */
#pragma once

#include "core/execute/machine.h"
#include "core/numbers/number_text.h"

void print_output(Machine *machine, Text text);
/* As "%.*g", or in a strict machine with every digit. Returns the text, which is in `room`. */
Text format_double(const Machine *machine, double value, int digits, char room[NUMBER_TEXT_ROOM]);

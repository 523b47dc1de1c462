/* Seeded inputs for a function: the same on any machine, for the same trial. */
#pragma once

#include "core/execute/machine.h"

/* The constants of a function, around which its behaviour is likeliest to change. */
typedef struct SampleConstants {
    NumberList integers;
    LIST_OF(double) floats;
} SampleConstants;

SampleConstants sample_constants_of(Context *context, const Operation *function);
/* The first trials give every number the same boundary value; later ones mix small numbers, boundaries, constants and
 * random bits. Fails as unsupported for a type that has no samples. */
void sample_arguments(Machine *machine, const SampleConstants *constants, uint32_t trial, TypeList types,
                      Datum *arguments);

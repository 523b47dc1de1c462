/* The 64-bit Mersenne Twister, MT19937-64, as programs see it behind a pointer. */
#pragma once

#include "core/execute/machine.h"

typedef struct Generator Generator;

Generator *generator_create(Machine *machine, uint64_t seed);
Generator *datum_generator(Machine *machine, Datum datum);
uint64_t generator_next(Generator *generator);
/* In [0, 1). */
double generator_fraction(Generator *generator);

/* `select "probability"`: keeps an entry when its draw is below `probability`. */
CustomOperator random_selector(Machine *machine, Datum probability, Datum generator);
/* Writes `count` distinct offsets below `length`, ascending. Each draw is in proportion to `weights`, if not NULL. */
void choose_offsets(Machine *machine, Generator *generator, size_t count, size_t length, const Dense *weights,
                    uint64_t *offsets);

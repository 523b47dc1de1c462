/* The lines that nearly every matrix file consists of, read with vectors: two indices, then no value or one decimal
 * number, in 63 characters. It refuses nothing: at any other line it just stops, and its caller takes over. */
#pragma once

#include "core/formats/text/text_header.h"

/* One thread's cache of line shapes: where a line's digits are, and what its other characters are. */
typedef struct LineShapes LineShapes;

bool simd_read_applies(const Budget *budget, const TextLayout *layout, const EntryList *list);
/* An array with one for each thread, to be freed with memory_free; NULL if the memory is refused. */
LineShapes *line_shapes_create(Budget *budget);
LineShapes *line_shapes_of(LineShapes *all, int worker);

/* Reads from `*at`, a line's start before `end`, and moves it on. The entries go to `entry` and after, where there must
 * be room. Returns how many there were. */
Offset simd_read(LineShapes *shapes, const TextLayout *layout, const char **at, const char *end, const EntryList *list,
                 Offset entry);

/* Numbers labels as they come, and sorts them at the end. */
#pragma once

#include "core/sparse/labels.h"

/* Start with {.text.budget = ..., .seed = ...}. */
typedef struct Dictionary {
    Buffer text;
    uint64_t seed; /* no result depends on it, so it can differ on each run and no file is always slow */
    struct DictionarySlot *slots;
    size_t slot_count;
    Index count;
} Dictionary;

/* Sets each label's number. Labels are under 1 MiB. Adds no diagnostic: false if memory was refused, or if there
 * would be more than MAX_AXIS_COUNT. */
bool dictionary_number(Dictionary *dictionary, const Text *labels, size_t count, Index *numbers);

/* The labels in byte order, and the coordinate that each number has among them. Nothing more can be numbered. The
 * caller frees both, even on failure. */
Status dictionary_sort(Task *task, Dictionary *dictionary, Labels *labels, Index **coordinates);

void dictionary_free(Dictionary *dictionary);

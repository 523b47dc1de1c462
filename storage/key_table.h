/* Finds entries by digest, and keeps them in order of age. Entries are embedded in their owners; nothing allocates. */
#pragma once

#include "storage/digest.h"

typedef struct KeyEntry {
    Digest key;
    struct KeyEntry *next_in_bucket, *older, *newer;
} KeyEntry;

enum { KEY_TABLE_BUCKETS = 1 << 14 };

/* All zeros is empty. */
typedef struct KeyTable {
    KeyEntry *buckets[KEY_TABLE_BUCKETS];
    KeyEntry *oldest, *newest;
    size_t count;
} KeyTable;

/* Of several with one key, the newest. */
KeyEntry *key_table_find(const KeyTable *table, const Digest *key);
/* As the newest. */
void key_table_add(KeyTable *table, KeyEntry *entry);
void key_table_remove(KeyTable *table, KeyEntry *entry);

#include "storage/key_table.h"

static size_t bucket_of(const Digest *key) { return (key->bytes[0] | (size_t)key->bytes[1] << 8) % KEY_TABLE_BUCKETS; }

KeyEntry *key_table_find(const KeyTable *table, const Digest *key) {
    KeyEntry *entry = table->buckets[bucket_of(key)];
    while (entry && !digest_equal(&entry->key, key)) entry = entry->next_in_bucket;
    return entry;
}

void key_table_add(KeyTable *table, KeyEntry *entry) {
    KeyEntry **bucket = &table->buckets[bucket_of(&entry->key)];
    entry->next_in_bucket = *bucket;
    *bucket = entry;
    entry->older = table->newest;
    entry->newer = NULL;
    *(table->newest ? &table->newest->newer : &table->oldest) = entry;
    table->newest = entry;
    table->count++;
}

void key_table_remove(KeyTable *table, KeyEntry *entry) {
    KeyEntry **link = &table->buckets[bucket_of(&entry->key)];
    while (*link != entry) link = &(*link)->next_in_bucket;
    *link = entry->next_in_bucket;
    *(entry->older ? &entry->older->newer : &table->oldest) = entry->newer;
    *(entry->newer ? &entry->newer->older : &table->newest) = entry->older;
    table->count--;
}

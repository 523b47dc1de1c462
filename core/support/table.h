/* Hash tables in an arena. All zeros is empty. Their order follows addresses, so no output may depend on it. */
#pragma once

#include "core/support/arena.h"
#include "core/support/hash.h"

/* A set of items that carry their own keys. */
typedef struct TableSlot {
    uint64_t hash;
    void *item; /* NULL while the slot is free */
} TableSlot;

typedef struct Table {
    TableSlot *slots;
    size_t count, capacity;
} Table;

typedef bool TableMatch(const void *item, const void *key);

static ALWAYS_INLINE void *table_find(const Table *table, uint64_t hash, TableMatch *matches, const void *key) {
    if (table->count == 0) return NULL;
    size_t mask = table->capacity - 1;
    for (size_t index = hash & mask; table->slots[index].item; index = (index + 1) & mask)
        if (table->slots[index].hash == hash && matches(table->slots[index].item, key)) return table->slots[index].item;
    return NULL;
}
/* The item must not be there yet. */
void table_insert(Arena *arena, Table *table, uint64_t hash, void *item);
void table_remove(Table *table, uint64_t hash, const void *item);
void table_release(Arena *arena, Table *table);

/* From a pointer to a pointer. An absent key reads as NULL, and storing NULL removes the key. */
typedef struct Map {
    Table table;
} Map;

void *map_get(const Map *map, const void *key);
void map_put(Arena *arena, Map *map, const void *key, const void *value);
static inline void map_release(Arena *arena, Map *map) { table_release(arena, &map->table); }

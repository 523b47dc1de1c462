#include "core/support/table.h"

static void place(Table *table, TableSlot slot) {
    size_t mask = table->capacity - 1, index = slot.hash & mask;
    while (table->slots[index].item) index = (index + 1) & mask;
    table->slots[index] = slot;
}

static void grow(Arena *arena, Table *table) {
    Table grown = {.count = table->count, .capacity = table->capacity ? 2 * table->capacity : 16};
    grown.slots = arena_borrow(arena, grown.capacity * sizeof(TableSlot));
    memset(grown.slots, 0, grown.capacity * sizeof(TableSlot));
    for (size_t index = 0; index < table->capacity; index++)
        if (table->slots[index].item) place(&grown, table->slots[index]);
    table_release(arena, table);
    *table = grown;
}

void table_insert(Arena *arena, Table *table, uint64_t hash, void *item) {
    if (8 * table->count >= 5 * table->capacity) grow(arena, table);
    place(table, (TableSlot){hash, item});
    table->count++;
}

/* Later slots of the run move up into the hole, so that no tombstones pile up. */
static void vacate(Table *table, size_t hole) {
    size_t mask = table->capacity - 1;
    for (size_t index = (hole + 1) & mask; table->slots[index].item; index = (index + 1) & mask) {
        size_t distance_from_home = (index - table->slots[index].hash) & mask;
        if (distance_from_home < ((index - hole) & mask)) continue;
        table->slots[hole] = table->slots[index];
        hole = index;
    }
    table->slots[hole].item = NULL;
    table->count--;
}

void table_remove(Table *table, uint64_t hash, const void *item) {
    if (table->count == 0) return;
    size_t mask = table->capacity - 1, index = hash & mask;
    while (table->slots[index].item && table->slots[index].item != item) index = (index + 1) & mask;
    if (table->slots[index].item) vacate(table, index);
}

void table_release(Arena *arena, Table *table) {
    arena_give_back(arena, table->slots, table->capacity * sizeof(TableSlot));
    *table = (Table){0};
}

/* One to one, so that a map can keep the hash in place of the key. */
static uint64_t scramble(const void *key) {
    uint64_t product = (uintptr_t)key * 0x9e3779b97f4a7c15U;
    return product ^ product >> 32;
}

static TableSlot *find_slot(const Table *table, uint64_t hash) {
    if (table->count == 0) return NULL;
    size_t mask = table->capacity - 1;
    for (size_t index = hash & mask; table->slots[index].item; index = (index + 1) & mask)
        if (table->slots[index].hash == hash) return &table->slots[index];
    return NULL;
}

void *map_get(const Map *map, const void *key) {
    TableSlot *slot = find_slot(&map->table, scramble(key));
    return slot ? slot->item : NULL;
}

void map_put(Arena *arena, Map *map, const void *key, const void *value) {
    TableSlot *slot = find_slot(&map->table, scramble(key));
    if (slot && value) slot->item = (void *)value;
    if (slot && !value) vacate(&map->table, (size_t)(slot - map->table.slots));
    if (!slot && value) table_insert(arena, &map->table, scramble(key), (void *)value);
}

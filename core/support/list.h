/* Typed arrays that grow in an arena. All zeros is empty. A capacity of 0 marks borrowed items, which are copied on
 * the first push. Releasing is optional, and worth it in code that runs once for every op. */
#pragma once

#include "core/support/arena.h"

#define LIST_OF(Element)                                                                                               \
    struct {                                                                                                           \
        Element *items;                                                                                                \
        uint32_t count, capacity;                                                                                      \
    }

void *list_grow_filled(Arena *arena, void *items, uint32_t count, uint32_t *capacity, size_t item_size);

enum { LIST_FIRST_CAPACITY = 4 };

static inline void *list_grow(Arena *arena, void *items, uint32_t count, uint32_t *capacity, size_t item_size) {
    if (count) return list_grow_filled(arena, items, count, capacity, item_size);
    *capacity = LIST_FIRST_CAPACITY;
    return arena_borrow(arena, LIST_FIRST_CAPACITY * item_size);
}

/* `list` is evaluated more than once, and `item` must not change the list. */
#define list_push(arena, list, ...)                                                                                    \
    do {                                                                                                               \
        __typeof__(*(list)->items) pushed_item = __VA_ARGS__;                                                          \
        if (UNLIKELY((list)->count >= (list)->capacity))                                                               \
            (list)->items =                                                                                            \
                list_grow(arena, (void *)(list)->items, (list)->count, &(list)->capacity, sizeof *(list)->items);      \
        (list)->items[(list)->count++] = pushed_item;                                                                  \
    } while (0)

#define list_pop(list) ((list)->items[--(list)->count])
#define list_last(list) ((list)->items[(list)->count - 1])

#define list_release(arena, list)                                                                                      \
    do {                                                                                                               \
        if ((list)->capacity) arena_give_back(arena, (void *)(list)->items, (list)->capacity * sizeof *(list)->items); \
        (list)->items = NULL;                                                                                          \
        (list)->count = (list)->capacity = 0;                                                                          \
    } while (0)

/* A borrowed list of the arguments, alive until the end of the enclosing block. */
#define LIST_LITERAL(List, Element, ...)                                                                               \
    ((List){(Element[]){__VA_ARGS__}, sizeof((Element[]){__VA_ARGS__}) / sizeof(Element), 0})

typedef LIST_OF(int64_t) NumberList;

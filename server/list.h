/* A doubly linked list of links embedded in their owners. All zeros is empty. */
#pragma once

#include "core/support/compiler.h"

typedef struct Link {
    struct Link *previous, *next;
} Link;

typedef struct List {
    Link *first, *last;
    size_t count;
} List;

#define OWNER_OF(pointer, Type, member) ((Type *)((char *)(pointer)-offsetof(Type, member)))

/* Before `next`, or last if that is NULL. */
static inline void list_insert(List *list, Link *link, Link *next) {
    *link = (Link){next ? next->previous : list->last, next};
    *(link->previous ? &link->previous->next : &list->first) = link;
    *(next ? &next->previous : &list->last) = link;
    list->count++;
}

static inline void list_append(List *list, Link *link) { list_insert(list, link, NULL); }

static inline void list_remove(List *list, Link *link) {
    *(link->previous ? &link->previous->next : &list->first) = link->next;
    *(link->next ? &link->next->previous : &list->last) = link->previous;
    list->count--;
}

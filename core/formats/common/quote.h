#pragma once

#include "core/support/text.h"

/* A file's text for a message: in quotes, cut short, and with all but printable ASCII escaped. */
typedef struct Quoted {
    char text[416];
} Quoted;
Quoted quote(Text text);
/* Adds to a comma-separated list, which ends in "..." once it is full. */
void quote_into_list(char *list, size_t capacity, Text text);

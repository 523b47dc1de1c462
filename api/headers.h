/* The values of HTTP headers. */
#pragma once

#include "core/support/text.h"

/* Equal but for letter case. */
bool same_name(Text left, Text right);
static inline bool same_word(Text text, const char *word) { return same_name(text, text_from(word)); }
/* Takes the next element from a list such as "a;q=0.5, b", and gives its name and weight. */
Text header_next_element(Text *rest, double *quality);
/* Whether the list, which may be NULL, has the element with a weight above zero. */
bool header_lists(const char *header, const char *element);
/* From a value such as `form-data; name="a"`, without its quotes. Its data is NULL if there is none. */
Text header_parameter(Text value, const char *name);

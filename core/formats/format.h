/* The options by which a request says how to read a file. */
#pragma once

#include "core/formats/common/file.h"

/* The names of the options, without an operand's prefix; NULL past the last. */
const char *read_option_name(size_t index);
/* One line for a help text. */
const char *read_option_help(size_t index);
/* STATUS_MALFORMED for a bad name or value. Messages put `prefix`, such as "a." or "", before the name. */
Status read_option_set(Task *task, ReadOptions *options, Text prefix, Text name, Text value);

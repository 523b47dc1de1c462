/* The form of a stored tensor's id and of its names. */
#pragma once

#include "core/support/task.h"

enum { TENSOR_ID_LENGTH = 64, MAX_TENSOR_NAME_LENGTH = 128 };

bool tensor_id_is_valid(Text id);
/* No name is an id, a number or a truth value, so a word never has two meanings. */
bool tensor_name_is_valid(Text name);
/* The same, failing with STATUS_MALFORMED and the rule. */
Status tensor_name_check(Task *task, Text name);

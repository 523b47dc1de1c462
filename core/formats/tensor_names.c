#include <strings.h>

#include "core/formats/common/quote.h"
#include "core/formats/tensor_names.h"

#define LETTERS "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ"

static bool has_only(Text text, const char *characters) {
    for (size_t index = 0; index < text.length; index++)
        if (!text.data[index] || !strchr(characters, text.data[index])) return false;
    return true;
}

bool tensor_id_is_valid(Text id) { return id.length == TENSOR_ID_LENGTH && has_only(id, "0123456789abcdef"); }

bool tensor_name_is_valid(Text name) {
    static const char *const scalars[] = {"true", "false", "inf", "infinity", "nan"};
    for (size_t index = 0; index < COUNT_OF(scalars); index++)
        if (name.length == strlen(scalars[index]) && strncasecmp(name.data, scalars[index], name.length) == 0)
            return false;
    return name.length > 0 && name.length <= MAX_TENSOR_NAME_LENGTH && has_only((Text){name.data, 1}, LETTERS) &&
           has_only(name, LETTERS "0123456789-_.") && !tensor_id_is_valid(name);
}

Status tensor_name_check(Task *task, Text name) {
    if (tensor_name_is_valid(name)) return STATUS_OK;
    return task_fail(task, STATUS_MALFORMED, NO_PLACE,
                     "%s cannot be a name: a name starts with a letter, has up to %d ASCII letters, digits and -_. "
                     "and is not an id, a number, true or false",
                     quote(name).text, MAX_TENSOR_NAME_LENGTH);
}

#include "storage/owner.h"

#include <ctype.h>

bool owner_from_text(Text text, Owner *owner) {
    if (text.length == 0 || text.length > MAX_OWNER_LENGTH) return false;
    for (size_t index = 0; index < text.length && !text_is(text, SHARED_OWNER); index++) {
        unsigned char character = (unsigned char)text.data[index];
        if (!isalnum(character) && (index == 0 || !character || !strchr("-_.@", character))) return false;
    }
    *owner = (Owner){0};
    memcpy(owner->text, text.data, text.length);
    return true;
}

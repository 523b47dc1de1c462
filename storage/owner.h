/* Whom names and jobs belong to. */
#pragma once

#include "core/support/text.h"

enum { MAX_OWNER_LENGTH = 64 };

/* Owns what was stored with no token, or before there were owners. Everybody sees it, and no label can spell it. */
#define SHARED_OWNER "_shared"

typedef struct Owner {
    char text[MAX_OWNER_LENGTH + 1];
} Owner;

/* Who is asking. */
typedef struct Caller {
    Owner owner;
    bool is_admin;
} Caller;

/* The one owner of a daemon with no tokens. */
#define SOLE_CALLER ((Caller){{SHARED_OWNER}, .is_admin = true})

#define OWNER_RULE "up to 64 letters, digits and -_.@, and starts with a letter or a digit"
/* False unless the text is SHARED_OWNER or follows OWNER_RULE, so an owner is safe in a file's name. */
bool owner_from_text(Text text, Owner *owner);

static inline bool owner_equal(const Owner *left, const Owner *right) { return strcmp(left->text, right->text) == 0; }
static inline bool owner_is_shared(const Owner *owner) { return strcmp(owner->text, SHARED_OWNER) == 0; }
static inline bool caller_sees(const Caller *caller, const Owner *owner) {
    return caller->is_admin || owner_is_shared(owner) || owner_equal(&caller->owner, owner);
}

/* The choice that `engine=auto` makes between the built-in optimizer and upstream.
 *
 * The built-in optimizer simply starts, so a request that it wholly knows pays nothing for the choice. It stops at the
 * first gap (core/ir/gap.h), and only then is the request searched for something that upstream lacks. */
#pragma once

#include "core/ir/context.h"

/* One word, as "op". */
const char *gap_kind_name(GapKind kind);

/* A flag's name has no dashes before it. */
bool upstream_has_pass(Text name);
bool upstream_has_flag(Text name);
/* Offers upstream's passes and flags. */
void upstream_suggest(Suggestion *suggestion);
/* Each ends in NULL. */
const char *const *upstream_passes(void);
const char *const *upstream_dialects(void);

/* For optimize.c. */

/* Notes a toolchain's flags, of which there is at least one, as a gap; or fails on one that no engine has. */
_Noreturn void refuse_flags(Context *context, Text flags);
/* Sets the context's `own_feature` if its source has one. Reports whatever the parser does. */
void find_own_feature(Context *context);
/* Tells the user that the built-in optimizer went on in spite of the gap. */
void remark_on_gap(Task *task, Gap gap);

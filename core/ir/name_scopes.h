/* What `%names` and `^names` mean while parsing. Private to the parser. */
#pragma once

#include "core/ir/parser.h"

typedef struct RegionScope {
    struct RegionScope *outer;
    uint32_t first_definition;
    Table blocks;
    LIST_OF(struct BlockName *) block_names;
} RegionScope;

typedef struct NameScopes {
    Table values, forward_references;
    LIST_OF(struct ValueName *) definitions; /* of all open regions, innermost last */
    LIST_OF(struct ForwardReference *) all_forward_references;
    RegionScope *innermost;
} NameScopes;

void scope_open(Parser *parser, RegionScope *scope);
/* Fails on a block that was used and never defined. */
void scope_close(Parser *parser);
/* At the end of the source: fails on a value that was used and never defined. */
void scopes_check_resolved(Parser *parser);

/* Names `count` values that lie next to each other. `name` points into the source. */
void scope_define_values(Parser *parser, Text name, Value *first, uint32_t count);
/* Fails if the name of a region's argument has been met already. */
void scope_require_fresh_argument(Parser *parser, Text name);
/* Starts loading the place where `name` will go, which in a long function is out of cache. */
void scope_expect_value(Parser *parser, Text name);
Block *scope_use_block(Parser *parser, Text name);
/* `existing` is the block to name, or NULL for a new one. */
Block *scope_define_block(Parser *parser, Text name, Block *existing);

/* The tables that reading and building a /multiply program share. */
#pragma once

#include "core/frontend/multiply_program.h"
#include "core/ir/types.h"

typedef struct ThenRow {
    const char *name;
    unsigned plain_uses, constant_uses; /* the operators that it takes without and with a constant */
    bool is_last;
} ThenRow;
extern const ThenRow then_rows[THEN_KIND_COUNT];

typedef struct ValueTypeRow {
    const char *name;
    TypeKind kind;
    uint32_t width; /* of each part, for a complex number */
    bool only_in_files;
} ValueTypeRow;
/* The row whose name is NULL if there is no such type. */
const ValueTypeRow *value_type_row(Text name);

enum { THEN_STEP_ROOM = 160 };
/* As it would be written, with a NUL. */
void then_step_format(const ThenStep *step, char text[THEN_STEP_ROOM]);

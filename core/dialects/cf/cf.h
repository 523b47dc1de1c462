/* Branches between blocks. What each passes to a successor is in core/ir/analysis/control_flow.h. */
#pragma once

#include "core/dialects/registry.h"
#include "core/ir/attributes.h"
#include "core/ir/builder.h"

enum {
    CF_BEFORE_FIRST = DIALECT_CF * OPCODES_PER_DIALECT,
#define OP OP_AS_OPCODE
#include "core/dialects/cf/cf.def"
#undef OP
};

extern const Dialect cf_dialect;

/* Operand 0 is what cf.assert, cf.cond_br and cf.switch test. cf.cond_br's successor 0 is taken when it is true. */
static inline Text assert_message(const Operation *op) { return property_of(op, 0)->text; }

static inline const Attribute *branch_weights(const Operation *op) { return property_of(op, 1); }

/* cf.switch's successor 0 is the default, and successor i + 1 is case i. */
static inline uint32_t switch_case_count(const Operation *op) { return op->successor_count - 1; }
Integer switch_case_value(Context *context, const Operation *op, uint32_t index);
/* The successor that it takes for this flag. */
uint32_t switch_successor_for(Context *context, const Operation *op, Integer flag);

/* A block, and the values of its arguments. */
typedef struct Destination {
    Block *block;
    ValueList operands;
} Destination;

Operation *build_branch(Builder *builder, Destination destination);
/* `weights` may be NULL. */
Operation *build_conditional_branch(Builder *builder, Value *condition, Destination if_true, Destination if_false,
                                    const Attribute *weights);

typedef struct SwitchCase {
    Integer value;
    Destination destination;
} SwitchCase;
typedef LIST_OF(SwitchCase) SwitchCaseList;

Operation *build_switch(Builder *builder, Value *flag, Destination by_default, SwitchCaseList cases);
SwitchCaseList switch_cases(Context *context, const Operation *op);
/* Of any branch. */
Destination successor_destination(Context *context, const Operation *op, uint32_t successor);

/* Pushes what the branch is to pass to this successor from now on. An edit only adds values or only leaves some out. */
typedef void PassedEdit(Context *context, const Operation *branch, uint32_t successor, ValueList *operands,
                        const void *user);
/* Edits a cf.br, cf.cond_br or cf.switch for all its successors at once, as a switch may have very many. */
void edit_passed_operands(Context *context, Operation *op, PassedEdit *edit, const void *user);

/* An op is one row. The row drives its parser, printer, verifier, folder and interpreter entry; hooks cover what data
 * cannot say. core/dialects/builtin shows a whole dialect. */
#pragma once

#include "core/ir/forward.h"

typedef struct Range {
    uint32_t start, count;
} Range;

typedef uint32_t Traits;
enum {
    /* Effects. An op with none of these six may do anything. */
    TRAIT_NO_MEMORY_EFFECT = 1 << 0,
    TRAIT_READS = 1 << 1,
    TRAIT_WRITES = 1 << 2,
    TRAIT_ALLOCATES = 1 << 3, /* its own results, so it is dead when they are unused */
    TRAIT_FREES = 1 << 4,
    TRAIT_RECURSIVE_EFFECTS = 1 << 5, /* has those of the ops inside it */
    TRAIT_SPECULATABLE = 1 << 6,      /* may run ahead of its place; with regions, if their ops may too */
    TRAIT_PURE = TRAIT_NO_MEMORY_EFFECT | TRAIT_SPECULATABLE, /* for rows; has_trait tests for any bit */

    TRAIT_CONSTANT = 1 << 7,     /* its value is property 0 */
    TRAIT_COMMUTATIVE = 1 << 8,  /* folding moves constant operands last */
    TRAIT_IDEMPOTENT = 1 << 9,   /* folds f(f(x)) to f(x), and f(x, x) to x */
    TRAIT_INVOLUTION = 1 << 10,  /* folds f(f(x)) to x */
    TRAIT_CAST = 1 << 11,        /* folds to its operands when the types are the same */
    TRAIT_ELEMENTWISE = 1 << 12, /* works lane by lane on vectors and tensors of one shape */

    TRAIT_SAME_OPERAND_AND_RESULT_TYPE = 1 << 13,
    TRAIT_SAME_OPERAND_TYPES = 1 << 14,
    TRAIT_SAME_OPERAND_AND_RESULT_SHAPE = 1 << 15,

    TRAIT_TERMINATOR = 1 << 16,
    TRAIT_RETURN_LIKE = 1 << 17,
    TRAIT_ISOLATED = 1 << 18,      /* its regions use no value from outside */
    TRAIT_SINGLE_BLOCK = 1 << 19,  /* each region has at most one block */
    TRAIT_NO_TERMINATOR = 1 << 20, /* its blocks need none */
    TRAIT_GRAPH_REGIONS = 1 << 21, /* a use may come before its definition */
    TRAIT_SYMBOL = 1 << 22,        /* named by sym_name */
    TRAIT_SYMBOL_TABLE = 1 << 23,
    TRAIT_UNREGISTERED = 1 << 24,

    TRAIT_MAY_FAIL = 1 << 25, /* some operands stop the program, so it runs ahead only if it was certain to run */
    TRAIT_LOOP = 1 << 26,     /* runs its regions, of one block each, any number of times */
    TRAIT_REGIONS_RUN_ONCE = 1 << 27, /* runs each region at most once */
    TRAIT_FUNCTION = 1 << 28,
    TRAIT_CALL = 1 << 29,             /* of the function that property 0 names */
    TRAIT_STACK_ALLOCATION = 1 << 30, /* its memory lasts until the function returns */
};

/* A kind of type that a format insists on as it reads one, long before the verifier sees it. */
typedef struct WrittenKind {
    bool (*accepts)(const Type *type);
    const char *name; /* for the error, as "builtin.tensor"; NULL if it goes unnamed */
} WrittenKind;

typedef struct TypeConstraint {
    const char *description; /* completes "operand #0 must be ..." */
    bool (*accepts)(const Type *type);
    const Type *(*only_type)(Context *context); /* if there is just one, a format need not print it */
    WrittenKind written;
} TypeConstraint;

typedef enum Arity { ARITY_ONE, ARITY_OPTIONAL, ARITY_VARIADIC } Arity;

/* A group of operands or results. When more than one operand group varies, the op needs a property named
 * "operandSegmentSizes" (SEGMENT_SIZES), unless it has hooks that split its operands some other way. */
typedef struct ValueDefinition {
    const char *name;
    const TypeConstraint *constraint; /* NULL for any type */
    Arity arity;
    /* Its type is that of this operand, result or typed property, passed through `derive` if that is set. The parser
     * infers it so, and the verifier checks it. `derive` returns NULL for a type that it cannot work from. */
    const char *type_from;
    const Type *(*derive)(Context *context, const Type *source);
    const char *rule; /* completes "failed to verify that ..."; needed with `derive` */
} ValueDefinition;

typedef struct AttributeConstraint {
    const char *description; /* completes "attribute 'name' failed to satisfy constraint: ..." */
    bool (*accepts)(const Attribute *attribute);
    /* How `$name` reads and prints in a format, if not as a whole attribute. */
    const Attribute *(*parse)(Parser *parser);
    void (*print)(Printer *printer, const Attribute *attribute);
    const char *const *keywords; /* instead of all three: an i64 that prints as the word at its index; ends in NULL */
    uint32_t keyword_width;      /* of that integer, if not 64 */
} AttributeConstraint;

static inline uint32_t keyword_width(const AttributeConstraint *constraint) {
    return constraint->keyword_width ? constraint->keyword_width : 64;
}

/* An attribute that belongs to the op, and prints inside `<{ }>` in generic form. */
typedef struct PropertyDefinition {
    const char *name;
    const AttributeConstraint *constraint; /* NULL for any attribute */
    bool optional;
    const Attribute *(*default_value)(Context *context); /* filled in when absent; left out of the custom form */
    bool may_stay_absent;                                /* its default is not filled in */
} PropertyDefinition;

#define VALUE_GROUPS(...) ((const ValueDefinition[]){__VA_ARGS__, {0}})
#define PROPERTIES(...) ((const PropertyDefinition[]){__VA_ARGS__, {0}})
#define NAMES(...) ((const char *const[]){__VA_ARGS__, NULL})
#define OPCODES(...) ((const Opcode[]){__VA_ARGS__, 0})
#define SEGMENT_SIZES_NAME "operandSegmentSizes"
#define SEGMENT_SIZES                                                                                                  \
    { SEGMENT_SIZES_NAME }
enum { ANY_NUMBER = -1 };

/* Folding. A fold makes no op: it gives each result a value or a constant, or edits its op in place. */

typedef struct Folded {
    Value *value;
    const Attribute *attribute;
} Folded;

typedef struct Fold {
    Context *context;
    Operation *op;
    const Attribute *const *constants; /* for each operand, its constant value or NULL */
    Folded *results;
} Fold;

typedef enum FoldOutcome { FOLD_NOTHING, FOLD_IN_PLACE, FOLD_REPLACED } FoldOutcome;

/* For ops with one result. NULL folds nothing. */
static inline FoldOutcome fold_to_value(Fold *fold, Value *value) {
    fold->results[0] = (Folded){.value = value};
    return value ? FOLD_REPLACED : FOLD_NOTHING;
}
static inline FoldOutcome fold_to_attribute(Fold *fold, const Attribute *attribute) {
    fold->results[0] = (Folded){.attribute = attribute};
    return attribute ? FOLD_REPLACED : FOLD_NOTHING;
}

static inline bool always(UNUSED const Operation *op) { return true; }

/* A pattern matches first, and then edits only through the rewriter, which stands just before `op`. */
typedef struct Pattern {
    bool (*apply)(Builder *rewriter, Operation *op);
} Pattern;
#define PATTERNS(...) ((const Pattern[]){__VA_ARGS__, {0}})

/* One lane of an elementwise op; see core/ir/evaluation.h. */
typedef struct Evaluation Evaluation;
typedef enum EvaluationOutcome {
    EVALUATION_DEFINED,
    EVALUATION_POISON,      /* such as a shift past the width */
    EVALUATION_UNDEFINED,   /* such as division by zero: never folded, an error when run */
    EVALUATION_UNSUPPORTED, /* we cannot compute it in this type */
} EvaluationOutcome;

/* How a row compares with upstream's op of that name, which decides the engine that `auto` chooses. */
typedef enum Coverage {
    COVERAGE_WHOLE,   /* it has each of upstream's folds and patterns that is not wrong */
    COVERAGE_PARTIAL, /* it lacks some */
    COVERAGE_OWN,     /* upstream has the dialect, but no longer the op */
} Coverage;

struct OperationDefinition {
    const char *name;
    Opcode code;
    uint8_t coverage; /* a Coverage */
    Traits traits;

    const ValueDefinition *operands, *results; /* VALUE_GROUPS; NULL for none */
    const PropertyDefinition *properties;      /* PROPERTIES; at most MAX_PROPERTIES */
    int8_t regions, successors;                /* how many, or ANY_NUMBER */
    const Opcode *parents;                     /* OPCODES: the ops that may hold it */
    bool has_bounds; /* a loop that counts from operand group 0 up to group 1; any other always enters region 0 */
    Opcode implicit_terminator; /* ends each block; added by the parser when left out */

    /* MLIR's declarative format: `literals`, $operands, $properties, $regions (`$body` or any other free name stands
     * for the next region), type(...), functional-type(..., ...), operands, results, regions, successors, attr-dict,
     * attr-dict-with-keyword, qualified(...), and optional groups `( ... ^ ... )?`. Otherwise `parse` and `print`. */
    const char *format;
    void (*parse)(Parser *parser, OperationState *state);
    void (*print)(Printer *printer, const Operation *op); /* all that follows the name, from its leading space */
    /* Pushes the result types when the format leaves them out and no type_from gives them. */
    void (*infer_results)(Context *context, OperationState *state);
    const char *name_2022;       /* its whole name in the 2022 syntax, if that differs */
    const char *default_dialect; /* whose prefix is left out directly inside its regions */
    /* The name that a result or an entry block's argument prints with, as "cst"; NULL for a number. */
    const char *(*name_result)(Context *context, const Operation *op, uint32_t index);
    const char *(*name_argument)(Context *context, const Operation *op, const Value *argument);

    /* These fail through operation_error. The first runs before the traits are checked, the others after. */
    void (*verify_types)(Context *context, const Operation *op);
    void (*verify)(Context *context, const Operation *op);
    void (*verify_regions)(Context *context, const Operation *op); /* once the ops inside have verified */
    void (*verify_symbol_uses)(Context *context, const Operation *op, SymbolTables *symbols);

    /* Folding and the interpreter both call this, so they cannot disagree. */
    EvaluationOutcome (*evaluate)(Evaluation *evaluation);
    FoldOutcome (*fold)(Fold *fold);
    const Pattern *patterns; /* PATTERNS: canonicalization, tried in order */

    Traits (*effects)(const Operation *op);        /* in place of the effect traits, when they depend on the op */
    bool (*is_speculatable)(const Operation *op);  /* whether its operands rule out failure; overrides the traits */
    bool (*may_give_poison)(const Operation *op);  /* from operands that are not poison; NULL if it never does */
    size_t (*successor_group)(uint32_t successor); /* the operand group that is passed to that successor */
    /* In place of successor_group, for an op that splits its operands itself. */
    Range (*successor_operands)(const Operation *op, uint32_t successor);
};

/* A type or attribute that a dialect defines, as `!shape.size` or `#arith.fastmath<fast>`. Its instances keep their
 * content as a list of parameters. */
typedef struct ExtensionDefinition {
    const char *name; /* "arith.fastmath" */
    /* What follows the name. NULL for both when there are no parameters. */
    AttributeList (*parse)(Parser *parser);
    void (*print)(Printer *printer, AttributeList parameters);
    const char *alias; /* printed once at the top under this name, as "sparse" */
    /* In place of `alias`: NULL prints it inline. Definitions are sorted by `precedence`, then by name. */
    const char *(*choose_alias)(const Printer *printer, AttributeList parameters, int *precedence);
    /* For a tensor encoding: why it does not suit `tensor`, or NULL. */
    const char *(*check_tensor)(Context *context, AttributeList parameters, const Type *tensor);
    bool is_bracketed; /* prints as `#dialect<name...>`, as upstream does unless `<...>` follows the name */
    bool is_pointer;   /* a type that vectors may hold */
} ExtensionDefinition;

struct Dialect {
    const char *name;
    const OperationDefinition *operations; /* row i has the dialect's opcode i + 1 */
    size_t operation_count;
    const ExtensionDefinition *const *types, *const *attributes; /* each ends in NULL */
    /* Builds the op that holds a folded constant; NULL if this dialect has none for it. */
    Operation *(*materialize_constant)(Builder *builder, const Attribute *value, const Type *type);
    /* For an attribute of any op whose name has this dialect's prefix. */
    void (*verify_attribute)(Context *context, const Operation *op, Text name, const Attribute *value);
    bool is_partial; /* its other ops are treated as unregistered */
    /* The names of the types and attributes that upstream has besides, which pass through as written. "*" is any. */
    const char *const *other_types, *const *other_attributes;
};

/* A name that an earlier MLIR used. */
typedef struct OldSpelling {
    Opcode code;
    void (*parse)(Parser *parser, OperationState *state); /* if the syntax differed too */
} OldSpelling;

struct Registry {
    const Dialect *const *dialects; /* indexed by opcode / OPCODES_PER_DIALECT; entries may be NULL */
    size_t dialect_count;
    Opcode module_code;
    bool (*find_old_spelling)(Context *context, Text name, OldSpelling *found);
    /* Called for each op that may have an old form, once the module is parsed and before it is verified. */
    void (*upgrade)(Context *context, Operation *op);
};

/* In a dialect's header, between `enum { X_BEFORE_FIRST = DIALECT_X * OPCODES_PER_DIALECT,` and `};`, define OP as
 * OP_AS_OPCODE and include the rows; in its table, define OP as OP_AS_ROW and include them again. */
#define OP_AS_OPCODE(opcode, ...) opcode,
#define OP_AS_ROW(opcode, ...) {.code = opcode, __VA_ARGS__},

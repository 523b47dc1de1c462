/* Reports each shape computation that is certain to fail. What is known of each shape flows forward in one walk. */
#include "core/dialects/common/elementwise.h"
#include "core/dialects/shape/shape.h"
#include "core/dialects/tensor/tensor.h"
#include "core/ir/syntax/printer.h"
#include "core/ir/verify/verifier.h"
#include "core/passes/passes.h"

typedef struct Checker {
    Context *context;
    Map known; /* from a value to its NumberList */
    bool failed;
} Checker;

static bool recall(Checker *checker, const Value *value, NumberList *extents) {
    const NumberList *known = map_get(&checker->known, value);
    if (known) *extents = *known;
    return known || extents_of_value(checker->context, value, extents);
}

static void learn(Checker *checker, const Value *value, NumberList extents) {
    Arena *arena = &checker->context->arena;
    if (extents.count <= MAX_EXTENTS)
        map_put(arena, &checker->known, value, arena_copy(arena, &extents, sizeof extents));
}

enum { SHOWN_EXTENTS = 32 };

static const char *show(Checker *checker, NumberList extents) {
    Arena *arena = &checker->context->arena;
    const char *text = "";
    for (uint32_t index = 0; index < MINIMUM(extents.count, SHOWN_EXTENTS); index++) {
        const char *extent =
            extents.items[index] == DYNAMIC ? "?" : arena_format(arena, "%lld", (long long)extents.items[index]);
        text = arena_format(arena, "%s%s%s", text, index ? ", " : "", extent);
    }
    return arena_format(arena, "[%s%s]", text, extents.count > SHOWN_EXTENTS ? ", ..." : "");
}

static void report(Checker *checker, const Operation *op, const char *reason) {
    operation_report_error(checker->context, op, "is certain to fail: %s", reason);
    checker->failed = true;
}

/* What two equal shapes must be; false if they cannot be equal. */
static bool extents_meet(Context *context, NumberList left, NumberList right, NumberList *result) {
    if (left.count != right.count) return false;
    NumberList merged = {ARENA_ARRAY(&context->arena, int64_t, left.count), left.count};
    for (uint32_t index = 0; index < left.count; index++) {
        if (!extents_are_compatible(left.items[index], right.items[index])) return false;
        merged.items[index] = left.items[index] == DYNAMIC ? right.items[index] : left.items[index];
    }
    *result = merged;
    return true;
}

/* Two known operands that clash are enough, whatever the others are. */
static void check_combination(Checker *checker, const Operation *op, const char *failure,
                              bool (*combine)(Context *, NumberList, NumberList, NumberList *)) {
    NumberList merged = {0}, next;
    uint32_t known_count = 0;
    for (uint32_t index = 0; index < op->operand_count; index++) {
        if (!recall(checker, operand_of(op, index), &next)) continue;
        if (known_count++ == 0) {
            merged = next;
        } else if (!combine(checker->context, merged, next, &merged)) {
            report(checker, op,
                   arena_format(&checker->context->arena, "shapes %s and %s %s", show(checker, merged),
                                show(checker, next), failure));
            return;
        }
    }
    if (known_count == op->operand_count) learn(checker, result_of(op, 0), merged);
}

static void check_split(Checker *checker, const Operation *op) {
    NumberList extents, head, tail;
    int64_t position;
    if (!match_int64(operand_of(op, 1), &position) || !recall(checker, operand_of(op, 0), &extents)) return;
    if (!extents_split(extents, position, &head, &tail)) {
        report(checker, op,
               arena_format(&checker->context->arena, "position %lld is outside shape %s", (long long)position,
                            show(checker, extents)));
        return;
    }
    learn(checker, result_of(op, 0), head);
    learn(checker, result_of(op, 1), tail);
}

static void learn_listed_extents(Checker *checker, const Operation *op) {
    NumberList extents = {0};
    for (uint32_t index = 0; index < op->operand_count; index++) {
        int64_t extent;
        list_push(&checker->context->arena, &extents, match_int64(operand_of(op, index), &extent) ? extent : DYNAMIC);
    }
    learn(checker, result_of(op, 0), extents);
}

static void check_operation(Checker *checker, const Operation *op) {
    Context *context = checker->context;
    NumberList first, second;
    switch (op->code) {
    case SHAPE_BROADCAST:
    case SHAPE_CSTR_BROADCASTABLE: check_combination(checker, op, "cannot broadcast", extents_broadcast); break;
    case SHAPE_MEET:
    case SHAPE_CSTR_EQ: check_combination(checker, op, "are not equal", extents_meet); break;
    case SHAPE_SPLIT_AT: check_split(checker, op); break;
    case SHAPE_CSTR_REQUIRE:
        if (match_zero(context, value_constant(operand_of(op, 0))))
            report(checker, op,
                   arena_format(&context->arena, "the condition of %s is false",
                                attribute_string(context, property_of(op, 0))));
        break;
    case SHAPE_CONCAT:
        if (recall(checker, operand_of(op, 0), &first) && recall(checker, operand_of(op, 1), &second))
            learn(checker, result_of(op, 0), extents_concatenate(context, first, second));
        break;
    case SHAPE_FROM_EXTENTS:
    case TENSOR_FROM_ELEMENTS: learn_listed_extents(checker, op); break;
    case SHAPE_FROM_EXTENT_TENSOR:
    case SHAPE_TO_EXTENT_TENSOR:
    case TENSOR_CAST:
        if (recall(checker, operand_of(op, 0), &first)) learn(checker, result_of(op, 0), first);
        break;
    default: break;
    }
}

static void shape_check(Context *context, Operation *root, const Pass *pass UNUSED) {
    Checker checker = {context};
    FOR_EACH_NESTED (op, root) {
        context_step(context);
        check_operation(&checker, op);
    }
    if (checker.failed) context_escape(context, STATUS_INVALID);
}

const PassDefinition shape_check_pass = {.name = "shape-check",
                                         .summary =
                                             "Report each broadcast, split or constraint that is certain to fail",
                                         .run = shape_check};

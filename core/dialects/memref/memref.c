#include "core/dialects/memref/memref.h"

#include "core/dialects/arith/arith.h"
#include "core/dialects/common/elementwise.h"
#include "core/dialects/common/shaped.h"
#include "core/dialects/memref/globals.h"
#include "core/dialects/memref/layout.h"
#include "core/ir/constraints.h"
#include "core/ir/rewrite/rewriter.h"
#include "core/ir/syntax/parser.h"
#include "core/ir/syntax/printer.h"
#include "core/ir/verify/verifier.h"

enum { ALLOCATION_SEGMENTS, ALLOCATION_ALIGNMENT }; /* properties */
enum { ALLOCATION_EXTENTS, ALLOCATION_SYMBOLS };    /* operand groups */

static bool is_memref(const Type *type) { return type->kind == TYPE_MEMREF; }
static bool is_ranked(const Type *type) { return is_memref(type) && !type->is_unranked; }
static bool is_measurable(const Type *type) { return is_memref(type) && (type->is_unranked || type->rank > 0); }
static bool is_row(const Type *type) { return is_ranked(type) && type->rank == 1; }
static bool holds_memref_type(const Attribute *attribute) {
    return attribute->kind == ATTRIBUTE_TYPE && is_ranked(attribute->held_type);
}
static bool is_alignment(const Attribute *attribute) {
    return i64_property.accepts(attribute) && attribute_int64(attribute) > 0 &&
           integer_population(attribute->bits) == 1;
}
static const Attribute *false_attribute(Context *context) { return attribute_boolean(context, false); }

static const TypeConstraint memref_constraint = {"ranked or unranked memref of any type values", is_memref,
                                                 .written = {is_memref}};
static const TypeConstraint ranked_constraint = {"memref of any type values", is_ranked,
                                                 .written = {is_ranked, "builtin.memref"}};
static const TypeConstraint measurable_constraint = {
    "unranked.memref of any type values or non-0-ranked.memref of any type values", is_measurable,
    .written = {is_memref}};
static const TypeConstraint row_constraint = {"1D memref of any type values", is_row,
                                              .written = {is_ranked, "builtin.memref"}};
static const AttributeConstraint memref_type_property = {"memref type attribute", holds_memref_type};
static const AttributeConstraint alignment_property = {
    "64-bit signless integer attribute whose value is positive and whose value is a power of two > 0", is_alignment};

static void verify_allocation(Context *context, const Operation *op) {
    const Type *type = result_type(op, 0);
    uint32_t extents = operand_group(op, ALLOCATION_EXTENTS).count,
             symbols = operand_group(op, ALLOCATION_SYMBOLS).count;
    if (extents != type_dynamic_extent_count(type, type->rank))
        operation_error(context, op, "incorrect number of dynamic sizes, has %u, expected %u", extents,
                        type_dynamic_extent_count(type, type->rank));
    if (symbols != memref_symbol_count(type))
        operation_error(context, op, "symbol operand count does not equal memref symbol count: expected %u, got %u",
                        memref_symbol_count(type), symbols);
}

static void verify_reallocation(Context *context, const Operation *op) {
    const Type *source = operand_type(op, 0), *result = result_type(op, 0);
    if (source->layout || result->layout)
        operation_error(context, op, "unsupported layout for %s memref type '%s'", source->layout ? "source" : "result",
                        type_string(context, source->layout ? source : result));
    if (source->memory_space != result->memory_space || source->element != result->element)
        operation_error(context, op, "different %s specified for source memref type '%s' and result memref type '%s'",
                        source->memory_space != result->memory_space ? "memory spaces" : "element types",
                        type_string(context, source), type_string(context, result));
    if (type_has_static_shape(result) != (op->operand_count == 1))
        operation_error(context, op, "%s dimension operand for result type '%s'",
                        op->operand_count == 1 ? "missing" : "unnecessary", type_string(context, result));
}

Value *build_allocation(Builder *builder, Opcode code, const Type *type, ValueList extents) {
    const Attribute *segments =
        attribute_dense_array(builder->context, type_integer(builder->context, 32), (int64_t[]){extents.count, 0}, 2);
    return result_of(BUILD(builder, code, .operands = extents, .results = TYPES(type), .properties = {segments}), 0);
}

/* An unregistered op might be such a scope. */
static bool frees_on_exit(const Operation *op) {
    return op->definition->has_bounds || has_trait(op, TRAIT_FUNCTION | TRAIT_UNREGISTERED);
}

static void verify_stack_allocation(Context *context, const Operation *op) {
    const Operation *scope = operation_parent(op);
    while (scope && !frees_on_exit(scope)) scope = operation_parent(scope);
    if (!scope) operation_error(context, op, "requires an ancestor op with AutomaticAllocationScope trait");
    verify_allocation(context, op);
}

static void verify_access(Context *context, const Operation *op) {
    bool stores = op->code == MEMREF_STORE;
    verify_indices_after(context, op, stores,
                         stores ? "store index operand count not equal to memref rank"
                                : "incorrect number of indices for load");
}

enum { PREFETCH_IS_WRITE, PREFETCH_LOCALITY, PREFETCH_IS_DATA, NEAREST_LOCALITY = 3 };
static const char *const access_words[] = {"read", "write", NULL}, *const cache_words[] = {"instr", "data", NULL};

static bool is_locality(const Attribute *attribute) {
    return attribute->kind == ATTRIBUTE_INTEGER && type_is_signless(attribute->type) && attribute->type->width == 32 &&
           attribute->bits.word <= NEAREST_LOCALITY;
}
static const AttributeConstraint locality_property = {
    "32-bit signless integer attribute whose minimum value is 0 whose maximum value is 3", is_locality};

static void parse_prefetch(Parser *parser, OperationState *state) {
    Context *context = parser->context;
    Reference memref = parse_reference(parser);
    ReferenceList indices = {0};
    expect(parser, '[');
    parse_references(parser, &indices);
    expect(parser, ']');
    expect(parser, ',');
    state->properties[PREFETCH_IS_WRITE] =
        attribute_boolean(context, parse_choice(parser, access_words, "rw specifier"));
    expect(parser, ',');
    expect_word(parser, "locality");
    expect(parser, '<');
    state->properties[PREFETCH_LOCALITY] = parse_attribute_of_type(parser, type_integer(context, 32));
    expect(parser, '>');
    expect(parser, ',');
    state->properties[PREFETCH_IS_DATA] = attribute_boolean(context, parse_choice(parser, cache_words, "cache type"));
    parse_optional_attributes(parser, state);
    expect(parser, ':');
    list_push(&context->arena, &state->operands, resolve_reference(parser, memref, parse_type(parser)));
    resolve_references_as(parser, indices, type_index(context), &state->operands);
}

static void print_prefetch(Printer *printer, const Operation *op) {
    print_character(printer, ' ');
    print_value(printer, operand_of(op, 0));
    print_character(printer, '[');
    print_operands(printer, op, (Range){1, op->operand_count - 1});
    buffer_format(
        printer->output, "], %s, locality<%d>, %s", access_words[property_of(op, PREFETCH_IS_WRITE)->bits.word],
        (int)property_of(op, PREFETCH_LOCALITY)->bits.word, cache_words[property_of(op, PREFETCH_IS_DATA)->bits.word]);
    print_optional_attributes(printer, op, (2U << PREFETCH_IS_DATA) - 1);
    print_string(printer, " : ");
    print_type(printer, operand_type(op, 0));
}

static void verify_prefetch(Context *context, const Operation *op) {
    if (op->operand_count != 1 + operand_type(op, 0)->rank) operation_error(context, op, "too few indices");
}

void build_prefetch(Builder *builder, Value *memref, Value *index) {
    Context *context = builder->context;
    BUILD(builder, MEMREF_PREFETCH, .operands = VALUES(memref, index),
          .properties = {attribute_boolean(context, false),
                         attribute_integer(context, type_integer(context, 32), NEAREST_LOCALITY),
                         attribute_boolean(context, true)});
}

static void verify_copy(Context *context, const Operation *op) {
    if (operand_type(op, 0)->element != operand_type(op, 1)->element)
        operation_error(context, op, "requires the same element type for all operands");
    if (!type_shapes_are_compatible(operand_type(op, 0), operand_type(op, 1)))
        operation_error(context, op, "requires the same shape for all operands");
}

/* Whether two memrefs of one rank have strides, and `holds` for their offsets and for each pair of strides. */
static bool strides_agree(Context *context, const Type *source, const Type *result, bool (*holds)(int64_t, int64_t)) {
    const int64_t *before = memref_offset_and_strides(context, source),
                  *after = memref_offset_and_strides(context, result);
    if (!before || !after) return false;
    for (uint32_t index = 0; index <= source->rank; index++)
        if (!holds(before[index], after[index])) return false;
    return true;
}

static bool can_cast(Context *context, const Type *source, const Type *result) {
    if (source->element != result->element || source->memory_space != result->memory_space) return false;
    if (source->is_unranked || result->is_unranked) return source->is_unranked != result->is_unranked;
    return type_shapes_are_compatible(source, result) &&
           (source->layout == result->layout || strides_agree(context, source, result, extents_are_compatible));
}

static void verify_cast(Context *context, const Operation *op) {
    if (!can_cast(context, operand_type(op, 0), result_type(op, 0))) refuse_cast(context, op);
}

/* What `value` is a cast of, if that is ranked; otherwise NULL. */
static Value *before_cast(const Value *value) {
    const Operation *cast = defined_by(value, MEMREF_CAST);
    return cast && is_ranked(operand_type(cast, 0)) ? operand_of(cast, 0) : NULL;
}

static FoldOutcome fold_operand_to(Fold *fold, uint32_t index, Value *value) {
    if (!value) return FOLD_NOTHING;
    operation_set_operand(fold->op, index, value);
    return FOLD_IN_PLACE;
}

/* load(cast(m)) -> load(m), and so on. A memref that is being stored keeps its cast. */
static FoldOutcome look_through_casts(Fold *fold) {
    uint32_t index = fold->op->code == MEMREF_STORE;
    return fold_operand_to(fold, index, before_cast(operand_of(fold->op, index)));
}

/* cast(cast(m)) -> cast(m), if that verifies. */
static FoldOutcome fold_cast(Fold *fold) {
    Value *source = before_cast(operand_of(fold->op, 0));
    return fold_operand_to(fold, 0,
                           source && can_cast(fold->context, source->type, result_type(fold->op, 0)) ? source : NULL);
}

static FoldOutcome fold_dim(Fold *fold) {
    uint32_t dimension;
    if (!dim_has_known_dimension(fold->op, &dimension)) return FOLD_NOTHING;
    if (fold_static_dim(fold, dimension)) return FOLD_REPLACED;
    const Operation *source = value_definition(operand_of(fold->op, 0));
    if (source && (source->code == MEMREF_ALLOC || source->code == MEMREF_ALLOCA))
        return fold_to_value(fold, dynamic_extent_of(source, dimension));
    return look_through_casts(fold);
}

/* copy(cast(m), _) -> copy(m, _), when the cast only forgets and the shapes still agree. */
static FoldOutcome fold_copy(Fold *fold) {
    for (uint32_t index = 0; index < 2; index++) {
        const Type *vague = operand_type(fold->op, index);
        Value *source = before_cast(operand_of(fold->op, index));
        if (source && shape_refines(source->type, vague) &&
            strides_agree(fold->context, source->type, vague, extent_refines) &&
            type_shapes_are_compatible(source->type, operand_type(fold->op, 1 - index)))
            return fold_operand_to(fold, index, source);
    }
    return FOLD_NOTHING;
}

static bool has_no_elements(const Type *type) {
    for (uint32_t dimension = 0; dimension < type->rank; dimension++)
        if (type->shape[dimension] == 0) return true;
    return false;
}

static bool erase_idle_copy(Rewriter *rewriter, Operation *op) {
    bool is_idle = operand_of(op, 0) == operand_of(op, 1) || has_no_elements(operand_type(op, 0)) ||
                   has_no_elements(operand_type(op, 1));
    return is_idle && rewriter_erase(rewriter, op);
}

/* alloc(4) : memref<?> -> cast(alloc() : memref<4>) */
static bool absorb_constant_extents(Rewriter *rewriter, Operation *op) {
    Context *context = rewriter->context;
    ValueList operands = {0};
    const Type *type = type_with_constant_extents(context, op, &operands);
    if (!type) return false;
    Range symbols = operand_group(op, ALLOCATION_SYMBOLS);
    const Attribute *segments =
        attribute_dense_array(context, type_integer(context, 32), (int64_t[]){operands.count, symbols.count}, 2);
    for (uint32_t index = 0; index < symbols.count; index++)
        list_push(&context->arena, &operands, operand_of(op, symbols.start + index));
    Operation *refined =
        BUILD(rewriter, op->code, .operands = operands, .results = TYPES(type),
              .properties = {
                  [ALLOCATION_SEGMENTS] = segments, [ALLOCATION_ALIGNMENT] = property_of(op, ALLOCATION_ALIGNMENT)});
    return rewriter_replace(rewriter, op,
                            build_value(rewriter, MEMREF_CAST, result_type(op, 0), VALUES(result_of(refined, 0))));
}

/* A buffer that is only stored to and freed goes, with those ops. */
static bool erase_unread_buffer(Rewriter *rewriter, Operation *op) {
    Value *buffer = result_of(op, 0);
    FOR_EACH_USE (use, buffer)
        if (use->owner->code != MEMREF_DEALLOC && (use->owner->code != MEMREF_STORE || use_index(use) == 0))
            return false;
    while (buffer->uses) rewriter_erase(rewriter, buffer->uses->owner);
    return rewriter_erase(rewriter, op);
}

#define ALLOCATION(result, more_traits)                                                                                \
    .operands = VALUE_GROUPS(INDICES("dynamicSizes"), INDICES("symbolOperands")),                                      \
    NAMED_RESULT(result, &ranked_constraint),                                                                          \
    .properties = PROPERTIES(SEGMENT_SIZES, {"alignment", &alignment_property, .optional = true}),                     \
    .traits = TRAIT_ALLOCATES | (more_traits),                                                                         \
    .format = "`(` $dynamicSizes `)` (`` `[` $symbolOperands^ `]`)? attr-dict `:` type($" result ")",                  \
    .patterns = PATTERNS({absorb_constant_extents}, {erase_unread_buffer})
#define ACCESS                                                                                                         \
    .properties =                                                                                                      \
        PROPERTIES({"nontemporal", &boolean_property, .default_value = false_attribute, .may_stay_absent = true},      \
                   {"alignment", &alignment_property, .optional = true}),                                              \
    .verify = verify_access, .fold = look_through_casts

static const OperationDefinition operations[] = {
#define OP OP_AS_ROW
#include "core/dialects/memref/memref.def"
#undef OP
};

const Dialect memref_dialect = {"memref", operations, COUNT_OF(operations),
                                .materialize_constant = arith_materialize_constant, .is_partial = true};

#include "core/dialects/sparse_tensor/encoding.h"

#include "core/dialects/complex/complex.h"
#include "core/ir/context.h"
#include "core/ir/syntax/printer.h"

enum {
    LEVELS,
    MAP,
    HAS_ORDERING,
    POSITION_WIDTH,
    COORDINATE_WIDTH,
    EXPLICIT_VALUE,
    IMPLICIT_VALUE,
    SLICES,
    PARAMETER_COUNT
};

Encoding encoding_from_parameters(AttributeList parameters) {
    const Attribute **items = parameters.items;
    return (Encoding){.levels = (const Level *)items[LEVELS]->text.data,
                      .level_count = (uint32_t)(items[LEVELS]->text.length / sizeof(Level)),
                      .map = items[MAP],
                      .has_ordering = attribute_int64(items[HAS_ORDERING]) != 0,
                      .position_width = attribute_int64(items[POSITION_WIDTH]),
                      .coordinate_width = attribute_int64(items[COORDINATE_WIDTH]),
                      .explicit_value = items[EXPLICIT_VALUE],
                      .implicit_value = items[IMPLICIT_VALUE],
                      .slices = items[SLICES]};
}

AttributeList encoding_parameters(Context *context, const Encoding *encoding) {
    const Attribute *items[PARAMETER_COUNT] = {
        [LEVELS] =
            attribute_string_of(context, (Text){(const char *)encoding->levels, encoding->level_count * sizeof(Level)}),
        [MAP] = encoding->map,
        [HAS_ORDERING] = attribute_boolean(context, encoding->has_ordering),
        [POSITION_WIDTH] = attribute_i64(context, encoding->position_width),
        [COORDINATE_WIDTH] = attribute_i64(context, encoding->coordinate_width),
        [EXPLICIT_VALUE] = encoding->explicit_value,
        [IMPLICIT_VALUE] = encoding->implicit_value,
        [SLICES] = encoding->slices,
    };
    return (AttributeList){arena_copy(&context->arena, items, sizeof items), PARAMETER_COUNT};
}

static const Level matrix_levels[] = {{LEVEL_DENSE}, {LEVEL_COMPRESSED}};

static bool is_dimension(const Affine *expression, int64_t position) {
    return expression->kind == AFFINE_DIMENSION && expression->value == position;
}

SparseLayout encoding_layout(const Encoding *encoding) {
    uint32_t count = encoding->level_count;
    if (count == 0 || count > 2 || encoding->map->dimension_count != count || encoding->slices ||
        memcmp(encoding->levels, matrix_levels + 2 - count, count * sizeof(Level)) != 0)
        return SPARSE_OTHER;
    if (affine_is_identity(encoding->map)) return count == 1 ? SPARSE_VECTOR : SPARSE_CSR;
    const Affine **results = affine_expressions(encoding->map).items;
    return count == 2 && is_dimension(results[0], 1) && is_dimension(results[1], 0) ? SPARSE_CSC : SPARSE_OTHER;
}

SparseLayout encoding_standard_layout(const Encoding *encoding) {
    bool is_standard = encoding->position_width == 64 && encoding->coordinate_width == 64 &&
                       encoding->has_ordering == (encoding->level_count > 1) && !encoding->explicit_value &&
                       !encoding->implicit_value && !encoding->map->symbol_count;
    return is_standard ? encoding_layout(encoding) : SPARSE_OTHER;
}

SparseLayout type_sparse_layout(const Type *type) {
    if (!type_is_sparse(type)) return SPARSE_OTHER;
    Encoding encoding = type_encoding(type);
    return encoding_layout(&encoding);
}

const Attribute *attribute_standard_encoding(Context *context, SparseLayout layout) {
    uint32_t rank = layout == SPARSE_VECTOR ? 1 : 2;
    const Affine *results[] = {affine_leaf(context, AFFINE_DIMENSION, layout == SPARSE_CSC),
                               affine_leaf(context, AFFINE_DIMENSION, layout != SPARSE_CSC)};
    Encoding encoding = {.levels = matrix_levels + 2 - rank,
                         .level_count = rank,
                         .map = attribute_affine(context, ATTRIBUTE_AFFINE_MAP, rank, 0, (AffineList){results, rank}),
                         .has_ordering = rank > 1,
                         .position_width = 64,
                         .coordinate_width = 64};
    return attribute_extension(context, &sparse_encoding, encoding_parameters(context, &encoding));
}

static const char *level_fault(const Encoding *encoding, uint32_t index) {
    Level level = encoding->levels[index];
    const Level *previous = index ? &encoding->levels[index - 1] : NULL;
    if (level.format == LEVEL_SINGLETON && previous && previous->format == LEVEL_SINGLETON)
        return (level.properties ^ previous->properties) & LEVEL_SOA
                   ? "expected all singleton lvlTypes stored in the same memory layout (SoA vs AoS)."
                   : NULL;
    if (level.format == LEVEL_SINGLETON)
        return previous && (previous->format == LEVEL_COMPRESSED || previous->format == LEVEL_LOOSE_COMPRESSED)
                   ? NULL
                   : "expected compressed or loose_compressed level before singleton level";
    if (level.properties & LEVEL_SOA) return "SoA is only applicable to singleton lvlTypes.";
    if (level.format == LEVEL_BATCH && previous && previous->format != LEVEL_BATCH)
        return "Batch lvlType can only be leading levels.";
    if (level.format != LEVEL_STRUCTURED) return NULL;
    if (index + 1 < encoding->level_count) return "expected n_out_of_m to be the last level type";
    while (index-- > 0)
        if (encoding->levels[index].format != LEVEL_DENSE)
            return "expected all dense lvlTypes before a n_out_of_m level";
    return NULL;
}

/* For a map of whole dimensions and of pairs `d floordiv size`, `d mod size`: how many pairs, and the last one's size.
 * 0 for any other map. */
static uint32_t count_blocked_dimensions(Context *context, const Attribute *map, int64_t *size) {
    int64_t *sizes = ARENA_ARRAY(&context->arena, int64_t, map->dimension_count); /* -1 for a whole dimension */
    AffineList results = affine_expressions(map);
    uint32_t count = 0;
    for (uint32_t index = 0; index < results.count; index++) {
        const Affine *result = results.items[index], *right = result->right, *dimension = right ? result->left : result;
        if (dimension->kind != AFFINE_DIMENSION || (right && (right->kind != AFFINE_CONSTANT || right->value <= 0)))
            return 0;
        int64_t *known = &sizes[dimension->value];
        if (result->kind == AFFINE_MODULO && *known == right->value) {
            *size = *known;
            count++;
        } else if (*known == 0 && (!right || result->kind == AFFINE_FLOOR_DIVIDE)) {
            *known = right ? right->value : -1;
        } else {
            return 0;
        }
    }
    return count;
}

static const char *map_fault(Context *context, const Encoding *encoding) {
    const Attribute *map = encoding->map;
    int64_t block_size = 0;
    uint32_t blocked = count_blocked_dimensions(context, map, &block_size);
    Level last = encoding->levels[encoding->level_count - 1];
    if (last.format == LEVEL_STRUCTURED && map->dimension_count != encoding->level_count) {
        if (blocked == 0) return "expected 1xm block structure for n_out_of_m level";
        if (blocked > 1) return "expected only one blocked level with the same coefficients";
        if (block_size != last.block) /* upstream's spelling, which tests expect */
            return "expected coeffiencts of Affine expressions to be equal to m of n_out_of_m level";
    }
    if (!map->symbol_count && !blocked && !affine_is_permutation(context, map))
        return "failed to infer lvlToDim from dimToLvl";
    if (map->dimension_count > encoding->level_count)
        return "unexpected dimToLvl mapping to fewer levels than dimensions";
    if (encoding->slices && map->dimension_count != encoding->level_count)
        return "dimSlices expected dimension-rank to match level-rank";
    return NULL;
}

const char *encoding_fault(Context *context, const Encoding *encoding) {
    if (encoding->level_count == 0) return "expected a non-empty array for lvlTypes";
    for (uint32_t index = 0; index < encoding->level_count; index++) {
        const char *fault = level_fault(encoding, index);
        if (fault) return fault;
    }
    return map_fault(context, encoding);
}

static const char *value_fault(Context *context, const char *which, const Attribute *value, const Type *tensor) {
    if (!value) return NULL;
    const Type *type = value->extension == &complex_number
                           ? type_get(context, &(Type){TYPE_COMPLEX, .element = value->items.items[0]->type})
                           : value->type;
    if (type == tensor->element) return NULL;
    return arena_format(&context->arena,
                        "%s value type mismatch between encoding and tensor element type: '%s' != '%s'", which,
                        type_string(context, type), type_string(context, tensor->element));
}

static bool is_zero(const Attribute *number) {
    if (number->extension == &complex_number) return is_zero(number->items.items[0]) && is_zero(number->items.items[1]);
    return number->kind == ATTRIBUTE_FLOAT ? float_is_zero(number->type->float_kind, number->bits)
                                           : integer_is_zero(number->bits);
}

const char *encoding_fault_for_tensor(Context *context, AttributeList parameters, const Type *tensor) {
    Encoding encoding = encoding_from_parameters(parameters);
    if (tensor->rank == 0) return "expected non-scalar sparse tensor";
    if (tensor->rank != encoding.map->dimension_count)
        return arena_format(&context->arena, "dimension-rank mismatch between encoding and tensor shape: %u != %u",
                            encoding.map->dimension_count, tensor->rank);
    const char *fault = value_fault(context, "explicit", encoding.explicit_value, tensor);
    if (!fault) fault = value_fault(context, "implicit", encoding.implicit_value, tensor);
    if (fault || !encoding.implicit_value) return fault;
    return is_zero(encoding.implicit_value) ? NULL : "implicit value must be zero";
}

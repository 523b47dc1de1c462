#include "core/ir/affine.h"

#include "core/ir/uniquer.h"

static bool is_constant(const Affine *expression) { return expression->kind == AFFINE_CONSTANT; }
static bool equals(const Affine *expression, int64_t value) {
    return is_constant(expression) && expression->value == value;
}
/* Whether it is `something <kind> constant`. */
static bool has_constant(const Affine *expression, AffineKind kind) {
    return expression->kind == kind && is_constant(expression->right);
}
static uint64_t absolute(int64_t value) { return value < 0 ? -(uint64_t)value : (uint64_t)value; }
static bool is_multiple(const Affine *expression, int64_t factor) {
    return expression->divisor % absolute(factor) == 0;
}

static uint64_t common_divisor(uint64_t left, uint64_t right) {
    return right ? common_divisor(right, left % right) : left;
}

static uint64_t known_divisor(const Affine *node) {
    uint64_t product;
    switch (node->kind) {
    case AFFINE_CONSTANT: return absolute(node->value);
    case AFFINE_MULTIPLY:
        return __builtin_mul_overflow(node->left->divisor, node->right->divisor, &product) ? 1 : product;
    case AFFINE_ADD:
    case AFFINE_MODULO: return common_divisor(node->left->divisor, node->right->divisor);
    case AFFINE_FLOOR_DIVIDE:
    case AFFINE_CEILING_DIVIDE:
        if (!is_constant(node->right) || node->right->value == 0 || !is_multiple(node->left, node->right->value))
            return 1;
        return node->left->divisor / absolute(node->right->value);
    default: return 1;
    }
}

static bool nodes_match(const void *item, const void *key) {
    const Affine *left = item, *right = key;
    return left->kind == right->kind && left->value == right->value && left->left == right->left &&
           left->right == right->right;
}

static const Affine *get(Context *context, Affine description);
static void get_in_place(Context *context, void *place) {
    const Affine *description = *(const void **)place;
    *(const void **)place = get(context, *description);
}

static const Affine *get(Context *context, Affine description) {
    Uniquer *uniquer = uniquer_of(context);
    uint64_t hash = hash_combine(hash_combine(0, description.kind), (uint64_t)description.value);
    hash = hash_pointer(hash_pointer(hash, description.left), description.right);
    context_step(context);
    Affine *node = table_find(&uniquer->expressions, hash, nodes_match, &description);
    if (node) return node;
    if (context->parent) return uniquer_adopt(context, &uniquer->expressions, hash, get_in_place, &description);
    node = arena_copy(&context->arena, &description, sizeof *node);
    node->has_dimension = node->kind == AFFINE_DIMENSION;
    if (node->right) {
        node->has_dimension = node->left->has_dimension || node->right->has_dimension;
        node->depth = MAXIMUM(node->left->depth, node->right->depth) + 1;
    }
    node->size = 1 + (node->left ? node->left->size : 0) + (node->right ? node->right->size : 0);
    if (node->depth > MAX_NESTING)
        context_fail(context, STATUS_TOO_LARGE, uniquer->blamed,
                     "an affine expression nests deeper than the limit of %d", MAX_NESTING);
    node->divisor = known_divisor(node);
    table_insert(&context->arena, &uniquer->expressions, hash, node);
    return node;
}

const Affine *affine_leaf(Context *context, AffineKind kind, int64_t value) {
    return get(context, (Affine){kind, .value = value});
}

const Affine *affine_constraint(Context *context, AffineKind kind, const Affine *expression) {
    return get(context, (Affine){kind, .left = expression});
}

static const Affine *add(Context *context, const Affine *left, const Affine *right) {
    return affine_binary(context, AFFINE_ADD, left, right);
}

static const Affine *with_constant(Context *context, AffineKind kind, const Affine *left, int64_t right) {
    return affine_binary(context, kind, left, affine_constant(context, right));
}

const Affine *affine_negate(Context *context, const Affine *expression) {
    return with_constant(context, AFFINE_MULTIPLY, expression, -1);
}

/* Each rule below gives NULL when it does not apply, or when a constant would overflow. */

static const Affine *fold_constants(Context *context, AffineKind kind, int64_t left, int64_t right) {
    int64_t result;
    if (kind == AFFINE_ADD || kind == AFFINE_MULTIPLY) {
        bool overflows = kind == AFFINE_ADD ? __builtin_add_overflow(left, right, &result)
                                            : __builtin_mul_overflow(left, right, &result);
        return overflows ? NULL : affine_constant(context, result);
    }
    if (right == 0 || (right < 0 && kind == AFFINE_MODULO) || (left == INT64_MIN && right == -1)) return NULL;
    int64_t quotient = left / right, remainder = left % right;
    bool is_below = remainder && (remainder < 0) != (right < 0); /* the true quotient, against C's */
    if (kind == AFFINE_MODULO) return affine_constant(context, is_below ? remainder + right : remainder);
    return affine_constant(context,
                           kind == AFFINE_FLOOR_DIVIDE ? quotient - is_below : quotient + (remainder && !is_below));
}

/* Sums and products keep constants last and symbols after dimensions: (e + 2) + 3 -> e + 5. */
static const Affine *gather_constants(Context *context, AffineKind kind, const Affine *left, const Affine *right) {
    if (is_constant(left) || (!left->has_dimension && right->has_dimension))
        return affine_binary(context, kind, right, left);
    if (equals(right, kind == AFFINE_MULTIPLY)) return left;
    if (!is_constant(right) || !has_constant(left, kind)) return NULL;
    const Affine *both = fold_constants(context, kind, left->right->value, right->value);
    return both ? affine_binary(context, kind, left->left, both) : NULL;
}

/* (e + 2) + f -> (e + f) + 2 */
static const Affine *move_constant_last(Context *context, AffineKind kind, const Affine *left, const Affine *right) {
    if (!has_constant(left, kind) || is_constant(right)) return NULL;
    return affine_binary(context, kind, affine_binary(context, kind, left->left, right), left->right);
}

/* e * 2 + e * 3 -> e * 5 */
static const Affine *merge_like_terms(Context *context, const Affine *left, const Affine *right) {
    bool left_is_scaled = has_constant(left, AFFINE_MULTIPLY), right_is_scaled = has_constant(right, AFFINE_MULTIPLY);
    const Affine *term = left_is_scaled ? left->left : left;
    if (term != (right_is_scaled ? right->left : right)) return NULL;
    const Affine *factor = fold_constants(context, AFFINE_ADD, left_is_scaled ? left->right->value : 1,
                                          right_is_scaled ? right->right->value : 1);
    return factor ? affine_binary(context, AFFINE_MULTIPLY, term, factor) : NULL;
}

static const Affine *simplify(Context *context, AffineKind kind, const Affine *left, const Affine *right);

/* e - (e floordiv q) * q -> e mod q, also when e is the last term of a sum. */
static const Affine *recognize_modulo(Context *context, const Affine *left, const Affine *right) {
    if (right->kind != AFFINE_MULTIPLY) return NULL;
    const Affine *inner = right->left;
    if (equals(right->right, -1) && inner->kind == AFFINE_MULTIPLY) {
        const Affine *quotient = inner->left;
        bool matches =
            quotient->kind == AFFINE_FLOOR_DIVIDE && quotient->left == left && quotient->right == inner->right;
        return matches ? affine_binary(context, AFFINE_MODULO, left, inner->right) : NULL;
    }
    if (inner->kind != AFFINE_FLOOR_DIVIDE) return NULL;
    if (inner->left == left && is_constant(inner->right) && inner->right->value > 0 &&
        equals(right->right, -inner->right->value))
        return affine_binary(context, AFFINE_MODULO, left, inner->right);
    const Affine *last = left->kind == AFFINE_ADD ? simplify(context, AFFINE_ADD, left->right, right) : NULL;
    return last ? add(context, left->left, last) : NULL;
}

static const Affine *simplify_sum(Context *context, const Affine *left, const Affine *right) {
    const Affine *result = gather_constants(context, AFFINE_ADD, left, right);
    if (!result) result = merge_like_terms(context, left, right);
    if (!result) result = move_constant_last(context, AFFINE_ADD, left, right);
    return result ? result : recognize_modulo(context, left, right);
}

static const Affine *simplify_product(Context *context, const Affine *left, const Affine *right) {
    if (left->has_dimension && right->has_dimension) return NULL;
    if (equals(right, 0)) return right;
    const Affine *result = gather_constants(context, AFFINE_MULTIPLY, left, right);
    return result ? result : move_constant_last(context, AFFINE_MULTIPLY, left, right);
}

static const Affine *simplify_quotient(Context *context, AffineKind kind, const Affine *left, int64_t divisor) {
    if (divisor == 1) return left;
    if (has_constant(left, AFFINE_MULTIPLY) && is_multiple(left->right, divisor)) {
        const Affine *factor = fold_constants(context, kind, left->right->value, divisor);
        return factor ? affine_binary(context, AFFINE_MULTIPLY, left->left, factor) : NULL;
    }
    if (kind == AFFINE_FLOOR_DIVIDE && left->kind == AFFINE_ADD &&
        (is_multiple(left->left, divisor) || is_multiple(left->right, divisor)))
        return add(context, with_constant(context, kind, left->left, divisor),
                   with_constant(context, kind, left->right, divisor));
    return NULL;
}

static const Affine *simplify_modulo(Context *context, const Affine *left, int64_t divisor) {
    if (is_multiple(left, divisor)) return affine_constant(context, 0);
    if (left->kind == AFFINE_ADD && is_multiple(left->left, divisor))
        return with_constant(context, AFFINE_MODULO, left->right, divisor);
    if ((left->kind == AFFINE_ADD || (has_constant(left, AFFINE_MODULO) && left->right->value >= 1)) &&
        is_multiple(left->right, divisor))
        return with_constant(context, AFFINE_MODULO, left->left, divisor);
    return NULL;
}

static const Affine *simplify(Context *context, AffineKind kind, const Affine *left, const Affine *right) {
    if (is_constant(left) && is_constant(right)) return fold_constants(context, kind, left->value, right->value);
    if (kind == AFFINE_ADD) return simplify_sum(context, left, right);
    if (kind == AFFINE_MULTIPLY) return simplify_product(context, left, right);
    if (!is_constant(right) || right->value == 0) return NULL;
    if (kind != AFFINE_MODULO) return simplify_quotient(context, kind, left, right->value);
    return right->value > 0 ? simplify_modulo(context, left, right->value) : NULL;
}

const Affine *affine_binary(Context *context, AffineKind kind, const Affine *left, const Affine *right) {
    const Affine *simpler = simplify(context, kind, left, right);
    if (simpler) return simpler;
    bool swaps = (kind == AFFINE_ADD || kind == AFFINE_MULTIPLY) && left->kind == right->kind &&
                 (left->kind == AFFINE_DIMENSION || left->kind == AFFINE_SYMBOL) && left->value > right->value;
    return get(context, (Affine){kind, .left = swaps ? right : left, .right = swaps ? left : right});
}

const Attribute *attribute_affine(Context *context, AttributeKind kind, uint32_t dimension_count, uint32_t symbol_count,
                                  AffineList expressions) {
    size_t size = (size_t)dimension_count + symbol_count;
    for (uint32_t index = 0; index < expressions.count; index++) size += expressions.items[index]->size;
    return attribute_get(context, &(Attribute){kind, .text = LIST_BYTES(expressions), .count = size,
                                               .dimension_count = dimension_count, .symbol_count = symbol_count});
}

const Attribute *affine_identity(Context *context, uint32_t rank) {
    AffineList results = {0};
    for (uint32_t index = 0; index < rank; index++)
        list_push(&context->arena, &results, affine_leaf(context, AFFINE_DIMENSION, index));
    const Attribute *map = attribute_affine(context, ATTRIBUTE_AFFINE_MAP, rank, 0, results);
    list_release(&context->arena, &results);
    return map;
}

bool affine_is_identity(const Attribute *map) {
    AffineList results = affine_expressions(map);
    for (uint32_t index = 0; index < results.count; index++)
        if (results.items[index]->kind != AFFINE_DIMENSION || results.items[index]->value != index) return false;
    return results.count == map->dimension_count;
}

bool affine_is_permutation(Context *context, const Attribute *map) {
    AffineList results = affine_expressions(map);
    if (results.count != map->dimension_count) return false;
    bool *seen = ARENA_ARRAY(&context->arena, bool, results.count);
    for (uint32_t index = 0; index < results.count; index++) {
        const Affine *result = results.items[index];
        if (result->kind != AFFINE_DIMENSION || seen[result->value]) return false;
        seen[result->value] = true;
    }
    return true;
}

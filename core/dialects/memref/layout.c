#include "core/dialects/memref/layout.h"

#include "core/ir/affine.h"
#include "core/ir/context.h"

static int64_t product(int64_t left, int64_t right) {
    int64_t result;
    return left == DYNAMIC || right == DYNAMIC || __builtin_mul_overflow(left, right, &result) ? DYNAMIC : result;
}

static int64_t sum(int64_t left, int64_t right) {
    int64_t result;
    return left == DYNAMIC || right == DYNAMIC || __builtin_add_overflow(left, right, &result) ? DYNAMIC : result;
}

/* Of an expression with no dimension in it. */
static int64_t known_value(const Affine *expression) {
    return expression->kind == AFFINE_CONSTANT ? expression->value : DYNAMIC;
}

/* Adds `expression` times `factor` to the offset and strides; false if it is not linear in the dimensions. */
static bool add_terms(const Affine *expression, int64_t factor, int64_t *numbers) {
    const Affine *left = expression->left, *right = expression->right;
    if (!expression->has_dimension) {
        numbers[0] = sum(numbers[0], product(known_value(expression), factor));
        return true;
    }
    switch (expression->kind) {
    case AFFINE_DIMENSION: numbers[expression->value + 1] = sum(numbers[expression->value + 1], factor); return true;
    case AFFINE_ADD: return add_terms(left, factor, numbers) && add_terms(right, factor, numbers);
    case AFFINE_MULTIPLY: return add_terms(left, product(factor, known_value(right)), numbers);
    default: return false;
    }
}

const int64_t *memref_offset_and_strides(Context *context, const Type *type) {
    if (attribute_is(type->layout, ATTRIBUTE_STRIDED_LAYOUT)) return attribute_numbers(type->layout);
    int64_t *numbers = ARENA_ARRAY(&context->arena, int64_t, (size_t)type->rank + 1);
    if (type->layout) {
        AffineList results = affine_expressions(type->layout);
        return results.count == 1 && add_terms(results.items[0], 1, numbers) ? numbers : NULL;
    }
    int64_t stride = 1;
    for (uint32_t dimension = type->rank; dimension-- > 0; stride = product(stride, type->shape[dimension]))
        numbers[dimension + 1] = stride;
    return numbers;
}

uint32_t memref_symbol_count(const Type *type) {
    if (!attribute_is(type->layout, ATTRIBUTE_STRIDED_LAYOUT)) return type->layout ? type->layout->symbol_count : 0;
    uint32_t count = 0;
    for (uint32_t index = 0; index <= type->rank; index++) count += attribute_numbers(type->layout)[index] == DYNAMIC;
    return count;
}

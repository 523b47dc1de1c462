#include "core/ir/attributes.h"

#include <stdlib.h>

#include "core/ir/uniquer.h"

static uint64_t hash_scalar(const Type *type, Integer bits) {
    if (integer_is_wide(bits))
        return hash_bytes(hash_pointer(0, type), bits.words, integer_word_count(bits.width) * sizeof(uint64_t));
    return hash_combine(hash_pointer(0, type), bits.word);
}

static bool is_scalar(const Attribute *attribute) {
    return attribute->kind == ATTRIBUTE_INTEGER || attribute->kind == ATTRIBUTE_FLOAT;
}

static uint64_t hash_attribute(const Attribute *attribute) {
    if (is_scalar(attribute)) return hash_scalar(attribute->type, attribute->bits);
    uint64_t hash = hash_pointer(attribute->kind + (attribute->count << 8), attribute->type);
    hash = hash_pointer(hash + attribute->dimension_count + ((uint64_t)attribute->symbol_count << 32),
                        attribute->extension ? (const void *)attribute->extension : attribute->held_type);
    return hash_text(hash_text(hash, attribute->text), LIST_BYTES(attribute->items));
}

static bool attributes_match(const void *item, const void *key) {
    const Attribute *left = item, *right = key;
    if (left->kind != right->kind || left->type != right->type) return false;
    if (is_scalar(left)) return integer_equal(left->bits, right->bits);
    return left->held_type == right->held_type && left->extension == right->extension && left->count == right->count &&
           left->dimension_count == right->dimension_count && left->symbol_count == right->symbol_count &&
           text_equal(left->text, right->text) && text_equal(LIST_BYTES(left->items), LIST_BYTES(right->items));
}

static Summary summarize(Context *context, const Attribute *attribute) {
    Summary summary = summary_of_size(0);
    if (attribute->type) summary_include(&summary, &attribute->type->summary);
    if (attribute->held_type) summary_include(&summary, &attribute->held_type->summary);
    summary_include_attributes(&summary, attribute->items);
    summary_check(context, &summary);
    summary.size += attribute->text.length + attribute->bits.width / 64;
    if (attribute->kind != ATTRIBUTE_DISTINCT) summary.size += 3 * attribute->count;
    summary.has_extension |= attribute->extension != NULL;
    summary.has_resource |= attribute->kind == ATTRIBUTE_DENSE_RESOURCE;
    summary.has_file_location |= attribute->kind == ATTRIBUTE_FILE_LOCATION;
    /* Locations alone are no reason to search for aliases, as they seldom print. */
    summary.may_have_alias |= attribute_is_location(attribute);
    if (attribute->kind == ATTRIBUTE_AFFINE_MAP || attribute->kind == ATTRIBUTE_INTEGER_SET ||
        attribute->kind == ATTRIBUTE_DISTINCT || extension_may_have_alias(attribute->extension))
        summary.may_have_alias = uniquer_of(context)->may_need_aliases = true;
    return summary;
}

void attribute_check_significance(Context *context, const Type *type, Integer bits) {
    if (bits.width > MAX_SIGNIFICANT_BITS &&
        integer_significant_bits(bits, type->signedness != UNSIGNED) > MAX_SIGNIFICANT_BITS + 1)
        context_fail(context, STATUS_TOO_LARGE, uniquer_of(context)->blamed,
                     "an integer constant has more significant bits than the limit of %d", MAX_SIGNIFICANT_BITS);
}

static void get_in_place(Context *context, void *place) {
    *(const void **)place = attribute_get(context, *(const void **)place);
}

static NEVER_INLINE const Attribute *insert(Context *context, const Attribute *description, uint64_t hash) {
    if (context->parent) return uniquer_adopt(context, &context->uniquer->attributes, hash, get_in_place, description);
    Attribute *attribute = arena_copy(&context->arena, description, sizeof *attribute);
    attribute->summary = summarize(context, attribute);
    attribute->text = attribute->text.length ? arena_copy_text(&context->arena, attribute->text) : TEXT("");
    KEEP_LIST(context, attribute->items);
    if (integer_is_wide(attribute->bits)) {
        attribute_check_significance(context, attribute->type, attribute->bits);
        attribute->bits = integer_resize_unsigned(&context->arena, attribute->bits, attribute->bits.width);
    }
    table_insert(&context->arena, &context->uniquer->attributes, hash, attribute);
    return attribute;
}

const Attribute *attribute_get(Context *context, const Attribute *description) {
    uint64_t hash = hash_attribute(description);
    const Attribute *found = table_find(&uniquer_of(context)->attributes, hash, attributes_match, description);
    return found ? found : insert(context, description, hash);
}

typedef struct ScalarKey {
    const Type *type;
    Integer bits;
} ScalarKey;

static bool scalar_matches(const void *item, const void *key) {
    const Attribute *attribute = item;
    const ScalarKey *scalar = key;
    if (attribute->type != scalar->type || !is_scalar(attribute)) return false;
    return integer_is_wide(scalar->bits) ? integer_equal(attribute->bits, scalar->bits)
                                         : attribute->bits.word == scalar->bits.word;
}

const Attribute *attribute_scalar(Context *context, const Type *type, Integer bits) {
    uint64_t hash = hash_scalar(type, bits);
    const Attribute *found = table_find(&context->uniquer->attributes, hash, scalar_matches, &(ScalarKey){type, bits});
    if (found) return found;
    return insert(context, &(Attribute){type_is_float(type) ? ATTRIBUTE_FLOAT : ATTRIBUTE_INTEGER, type, bits}, hash);
}

const Attribute *attribute_unit(Context *context) { return attribute_get(context, &(Attribute){ATTRIBUTE_UNIT}); }

const Attribute *attribute_boolean(Context *context, bool value) {
    return attribute_integer(context, type_boolean(context), value);
}

const Attribute *attribute_integer(Context *context, const Type *type, int64_t value) {
    return attribute_scalar(context, type, integer_from_signed(&context->arena, type->width, value));
}

const Attribute *attribute_i64(Context *context, int64_t value) {
    return attribute_integer(context, type_integer(context, 64), value);
}

const Attribute *attribute_float(Context *context, const Type *type, double value) {
    return attribute_scalar(context, type, float_from_double(&context->arena, type->float_kind, value));
}

const Attribute *attribute_string_of(Context *context, Text text) {
    return attribute_get(context, &(Attribute){ATTRIBUTE_STRING, .text = text});
}

const Attribute *attribute_type(Context *context, const Type *type) {
    return attribute_get(context, &(Attribute){ATTRIBUTE_TYPE, .held_type = type});
}

const Attribute *attribute_array(Context *context, AttributeList items) {
    return attribute_get(context, &(Attribute){ATTRIBUTE_ARRAY, .items = items});
}

const Attribute *attribute_extension(Context *context, const ExtensionDefinition *extension, AttributeList parameters) {
    return attribute_get(context, &(Attribute){ATTRIBUTE_EXTENSION, .items = parameters, .extension = extension});
}

static int compare_entries(const void *left, const void *right) {
    return text_compare((*(const Attribute *const *)left)->text, (*(const Attribute *const *)right)->text);
}

const Attribute *attribute_dictionary(Context *context, AttributeList names_and_values) {
    Attribute description = {ATTRIBUTE_DICTIONARY, .items = names_and_values};
    bool is_sorted = true;
    for (size_t index = 1; index < dictionary_count(&description) && is_sorted; index++)
        is_sorted = text_compare(dictionary_name(&description, index - 1), dictionary_name(&description, index)) < 0;
    if (is_sorted) return attribute_get(context, &description);

    Text bytes = LIST_BYTES(names_and_values);
    void *sorted = memcpy(arena_borrow(&context->arena, bytes.length), bytes.data, bytes.length);
    qsort(sorted, dictionary_count(&description), 2 * sizeof(const Attribute *), compare_entries);
    description.items.items = sorted;
    const Attribute *dictionary = attribute_get(context, &description);
    arena_give_back(&context->arena, sorted, bytes.length);
    return dictionary;
}

/* Of the first name that is not before `name`. */
static size_t dictionary_position(const Attribute *dictionary, Text name) {
    size_t low = 0, high = dictionary_count(dictionary);
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        if (text_compare(dictionary_name(dictionary, middle), name) < 0)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

const Attribute *dictionary_find(const Attribute *dictionary, Text name) {
    size_t position = dictionary_position(dictionary, name);
    bool found = position < dictionary_count(dictionary) && text_equal(dictionary_name(dictionary, position), name);
    return found ? dictionary_value(dictionary, position) : NULL;
}

const Attribute *dictionary_with(Context *context, const Attribute *dictionary, Text name, const Attribute *value) {
    AttributeList entries = {0};
    size_t count = dictionary_count(dictionary), position = dictionary_position(dictionary, name);
    for (size_t index = 0; index <= count; index++) {
        if (index == position && value) {
            list_push(&context->arena, &entries, attribute_string_of(context, name));
            list_push(&context->arena, &entries, value);
        }
        if (index == count || text_equal(dictionary_name(dictionary, index), name)) continue;
        list_push(&context->arena, &entries, dictionary->items.items[2 * index]);
        list_push(&context->arena, &entries, dictionary_value(dictionary, index));
    }
    const Attribute *result = entries.count ? attribute_dictionary(context, entries) : NULL;
    list_release(&context->arena, &entries);
    return result;
}

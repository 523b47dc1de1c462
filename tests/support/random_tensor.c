#include "tests/support/random_tensor.h"

#include <setjmp.h>
#include <stdarg.h>

#include "core/sparse/assemble.h"

#include <cmocka.h>

static Element any_bits_but_nan(uint64_t *seed, ValueType type) {
    for (;;) {
        uint64_t bits[] = {random_next(seed), random_next(seed)};
        Element element;
        memcpy(&element, bits, sizeof element);
        Complex number;
        values_convert(CONVERSION_WRAPPING, type, &element, VALUE_C128, &number, 1);
        if (!__builtin_isunordered(number.real, number.imaginary)) return element;
    }
}

Tensor random_tensor(Task *task, uint64_t *seed, Shape shape, ValueType type, Offset count) {
    EntryList list = entry_list_start(&shape, type);
    assert_int_equal(entry_list_set_capacity(task, &list, count), STATUS_OK);
    for (; list.count < count; list.count++) {
        for (int mode = 0; mode < shape.order; mode++)
            entry_list_set_coordinate(&list, mode, list.count, random_next(seed) % shape.sizes[mode]);
        element_store(type, list.values, list.count, any_bits_but_nan(seed, type));
    }
    Tensor tensor;
    assert_int_equal(assemble_tensor(task, &list, &(AssembleOptions){DUPLICATES_LAST}, &tensor), STATUS_OK);
    diagnostics_clear(&task->diagnostics);
    return tensor;
}

void assert_same_tensor(const Tensor *actual, const Tensor *expected) {
    assert_string_equal(shape_text(&actual->shape).text, shape_text(&expected->shape).text);
    assert_int_equal(tensor_type(actual), tensor_type(expected));
    Offset count = tensor_entries(expected);
    assert_int_equal(tensor_entries(actual), count);
    assert_memory_equal(tensor_values(actual), tensor_values(expected), count * value_size(tensor_type(actual)));
    TensorCursor cursors[] = {tensor_cursor(actual, 0), tensor_cursor(expected, 0)};
    while (cursors[0].entry < count) {
        uint64_t coordinates[2][MAX_ORDER];
        for (int side = 0; side < 2; side++) tensor_cursor_next(&cursors[side], coordinates[side]);
        assert_memory_equal(coordinates[0], coordinates[1], actual->shape.order * sizeof(uint64_t));
    }
}

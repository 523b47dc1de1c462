/* Matrix files read and written with vectors, against strtod and the portable path. */
#include <float.h>
#include <math.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

#include "core/formats/read.h"
#include "core/formats/write.h"
#include "tests/support/random_tensor.h"

#include <cmocka.h>

#define PICK(seed, Type, ...) ((const Type[]){__VA_ARGS__}[random_below(seed, COUNT_OF(((const Type[]){__VA_ARGS__})))])
typedef const char *String;

static uint64_t rounds(uint64_t usual) {
    const char *asked = getenv("SINTER_TEST_ROUNDS");
    return asked ? strtoull(asked, NULL, 10) : usual;
}

/* Besides any bits: what lies on or beside the edges of rounding, in binary and in decimal. */
static double draw_double(uint64_t *seed) {
    uint64_t bits = random_next(seed), small = bits >> bits % 64;
    double value;
    memcpy(&value, &bits, sizeof value);
    switch (random_below(seed, 7)) {
    case 0: value = ldexp((double)small, (int)random_below(seed, 160) - 100); break;
    case 1: value = (double)small * pow(10, (double)random_below(seed, 60) - 40); break;
    case 2: value = ldexp(1, (int)random_below(seed, 2098) - 1074); break;
    case 3: value = pow(10, (double)random_below(seed, 60) - 30); break;
    case 4: value = (double)(bits >> 11) * 0x1p-50; break;
    case 5: value = ldexp((double)(bits >> 39 | 1), (int)random_below(seed, 290) - 180); break;
    default: break;
    }
    if (random_below(seed, 4) == 0) value = nextafter(value, PICK(seed, double, 0, INFINITY));
    return random_below(seed, 2) ? value : -value;
}

static void draw_number(uint64_t *seed, ValueType type, char *text, size_t room) {
    if (value_kind(type) == VALUE_KIND_INTEGER) {
        int bits = 8 * (int)value_size(type) - 1;
        uint64_t size = random_next(seed) >> (63 - random_below(seed, bits));
        snprintf(text, room, "%s%llu", PICK(seed, String, "", "", "+", "00", type == VALUE_U64 ? "" : "-"),
                 (unsigned long long)size);
        return;
    }
    double value;
    do value = draw_double(seed);
    while (!(fabs(value) < (type == VALUE_F32 ? FLT_MAX : DBL_MAX) / 10));
    String format = PICK(seed, String, "%.*g", "%.*e", "%+.*E", "%#.*g", fabs(value) < 1e9 ? "%.*f" : "%.*g");
    snprintf(text, room, format, PICK(seed, int, 0, 1, 6, 8, 15, 16, 16, 17, 17, 18, 22, 23), value);
}

enum { LINES = 400 };

/* Line n is in row n, and `expected` gets its value. */
static void draw_file(uint64_t *seed, ValueType type, bool is_pattern, Buffer *file, Element *expected) {
    unsigned long long width = PICK(seed, uint64_t, 9, 100000, MAX_AXIS_COUNT);
    String field = is_pattern ? "pattern" : value_kind(type) == VALUE_KIND_INTEGER ? "integer" : "real";
    String line = PICK(seed, String, "%d %llu %s\n", "%d %llu %s\r\n", "%6d %11llu  %s \n", "%09d\t%llu\t%s\n");
    buffer_format(file, "%%%%MatrixMarket matrix coordinate %s general\n%d %llu %d\n", field, LINES, width, LINES);
    for (int row = 0; row < LINES; row++) {
        char number[64] = "1";
        if (!is_pattern) draw_number(seed, type, number, sizeof number);
        expected[row] = type == VALUE_F64   ? (Element){.f64 = strtod(number, NULL)}
                        : type == VALUE_F32 ? (Element){.f32 = strtof(number, NULL)}
                                            : (Element){.i64 = strtoll(number, NULL, 10)};
        buffer_format(file, line, row + 1, width - random_below(seed, width), is_pattern ? "" : number);
        if (random_below(seed, 100) == 0) buffer_append_string(file, PICK(seed, String, "\n", "% 1 1 1\n", " \r"));
    }
}

/* Both paths must give the same tensor or the same complaint. */
static Status read_both_ways(const TensorFile *file, Task *task, Tensor *tensor) {
    Task portable = {.budget.portable = true};
    Tensor other;
    Status status = tensor_read(task, file, tensor, NULL);
    assert_int_equal(status, tensor_read(&portable, file, &other, NULL));
    if (status == STATUS_OK) {
        assert_same_tensor(tensor, &other);
        tensor_free(&other);
    } else {
        assert_string_equal(task->diagnostics.first->message, portable.diagnostics.first->message);
    }
    diagnostics_clear(&portable.diagnostics);
    diagnostics_clear(&task->diagnostics);
    return status;
}

static void lines_read_as_strtod_reads_them_and_damage_is_met_alike(UNUSED void **state) {
    size_t refused = 0;
    for (uint64_t round = 1; round <= rounds(300); round++) {
        uint64_t seed = round;
        Task task = {0};
        Buffer text = {.budget = &task.budget};
        Element expected[LINES];
        ValueType type =
            PICK(&seed, ValueType, VALUE_F64, VALUE_F64, VALUE_F64, VALUE_F32, VALUE_I64, VALUE_I8, VALUE_U64);
        draw_file(&seed, type, random_below(&seed, 8) == 0, &text, expected);
        TensorFile file = {buffer_text(&text), .options = {.has_type = true, .type = type}};
        Tensor tensor;
        assert_int_equal(read_both_ways(&file, &task, &tensor), STATUS_OK);
        assert_int_equal(tensor_entries(&tensor), LINES);
        for (int row = 0; row < LINES; row++)
            assert_memory_equal(values_at(type, tensor.matrix.values, row), &expected[row], value_size(type));
        tensor_free(&tensor);
        for (int damage = 0; damage < 10; damage++) {
            static const char strays[] = "0099-+.eEdx,/: \t\r\n%\xB0";
            char *byte = text.data + 100 + random_below(&seed, text.length - 100), before = *byte;
            *byte = strays[random_below(&seed, sizeof strays)];
            if (read_both_ways(&file, &task, &tensor) == STATUS_OK)
                tensor_free(&tensor);
            else
                refused++;
            *byte = before;
        }
        buffer_free(&text);
        assert_int_equal(task.budget.used, 0);
    }
    assert_true(refused > rounds(300));
}

static void both_paths_write_the_same_bytes(UNUSED void **state) {
    for (uint64_t round = 1; round <= rounds(100); round++) {
        uint64_t seed = round;
        Task task = {0};
        ValueType type = PICK(&seed, ValueType, VALUE_F64, VALUE_F64, VALUE_F64, VALUE_I64);
        Shape shape = {2,
                       {PICK(&seed, uint64_t, 3, 900, MAX_EXTENT), PICK(&seed, uint64_t, 900, 200000000, MAX_EXTENT)}};
        Tensor tensor = random_tensor(&task, &seed, shape, type, 1 + random_below(&seed, 4000));
        Element *values = tensor.matrix.values;
        for (Offset entry = 0; entry < tensor_entries(&tensor); entry++) {
            Element value = {.i64 = (int64_t)random_next(&seed) / ((int64_t)1 << random_below(&seed, 63))};
            if (type == VALUE_F64)
                value.f64 = random_below(&seed, 50) ? draw_double(&seed) : PICK(&seed, double, 0, -0.0, NAN, -INFINITY);
            element_store(type, values, entry, value);
        }
        Buffer files[2] = {{.budget = &task.budget}, {.budget = &task.budget}};
        for (int path = 0; path < 2; path++) {
            task.budget.portable = path;
            assert_int_equal(tensor_write(&task, &tensor, FORMAT_MTX, output_to_buffer(&files[path])), STATUS_OK);
        }
        assert_string_equal(buffer_string(&files[0]), buffer_string(&files[1]));
        buffer_free(&files[0]);
        buffer_free(&files[1]);
        tensor_free(&tensor);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(lines_read_as_strtod_reads_them_and_damage_is_met_alike),
                                       cmocka_unit_test(both_paths_write_the_same_bytes)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}

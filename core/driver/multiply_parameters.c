#include "core/driver/store.h"
#include "core/frontend/multiply_program.h"

#define AT(field) STORED_IN(MultiplyProgram, field)

static Status parse_semiring(Task *task, Text value, void *program) {
    return multiply_program_set_semiring(task, value, program);
}
static Status parse_type(Task *task, Text value, void *program) {
    return multiply_program_set_type(task, value, program);
}
static Status parse_steps(Task *task, Text value, void *program) {
    return multiply_program_set_steps(task, value, program);
}
static void normalize_steps(const void *program, Buffer *output) { multiply_program_format_steps(program, output); }

const Parameter multiply_parameters[] = {
    {"a", PARAMETER_OPERAND, "The left operand", .is_required = true},
    {"b", PARAMETER_OPERAND, "The right operand; by default the left one"},
    {"mask", PARAMETER_OPERAND, "Compute only where this file or stored tensor has entries"},
    {"mask_complement", PARAMETER_SWITCH, "Compute only where it has none", AT(mask_complement)},
    {"transpose_a", PARAMETER_SWITCH, "Use the transpose of A", AT(transpose_a)},
    {"transpose_b", PARAMETER_SWITCH, "Use the transpose of B", AT(transpose_b)},
    {"semiring", PARAMETER_TEXT, "How to add and multiply, as in min_plus", DEFAULT_SEMIRING, .parse = parse_semiring},
    {"then", PARAMETER_TEXT, "Steps to fuse in, as in apply:abs,select:gt:0,top:10,reduce:plus", "",
     .parse = parse_steps, .normalize = normalize_steps},
    {"type", PARAMETER_TEXT, "The type to compute in: i8, i32, i64, f32, f64 or c128", "", .parse = parse_type},
    {"overflow", PARAMETER_CHOICE, "Refuse an integer that does not fit, or let it wrap around", "exact",
     CHOICES("exact", "wrap"), AT(wraps)},
    {"format", PARAMETER_CHOICE, "The result's format, if not that of A (tensor stores it)",
     CHOICES(FILE_FORMAT_NAMES, "tensor")},
    {"explain", PARAMETER_SWITCH, "Compute nothing; give the plan, the method and estimates"},
    NAMING_PARAMETERS,
    {0},
};

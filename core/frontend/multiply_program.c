/* Reads and normalises the parameters. multiply_build.c makes the function. */
#include "core/frontend/multiply_program.h"

#include <math.h>
#include <stdio.h>

#include "core/frontend/multiply_steps.h"
#include "core/numbers/decimal.h"
#include "core/numbers/number_text.h"

const ThenRow then_rows[THEN_KIND_COUNT] = {
    [THEN_APPLY] = {"apply", USE_APPLY, USE_APPLY_THUNK},
    [THEN_SELECT] = {"select", USE_SELECT, USE_SELECT_THUNK},
    [THEN_TOP] = {"top"},
    [THEN_REDUCE] = {"reduce", USE_MONOID | USE_AGGREGATE, .is_last = true},
    [THEN_REDUCE_ROWS] = {"reduce_rows", USE_MONOID | USE_AGGREGATE, .is_last = true},
    [THEN_REDUCE_COLUMNS] = {"reduce_columns", USE_MONOID | USE_AGGREGATE, .is_last = true},
};

static const ValueTypeRow value_type_rows[] = {
    {"i8", TYPE_INTEGER, 8}, {"i32", TYPE_INTEGER, 32}, {"i64", TYPE_INTEGER, 64},  {"u64", TYPE_INTEGER, 64, true},
    {"f32", TYPE_FLOAT, 32}, {"f64", TYPE_FLOAT, 64},   {"c128", TYPE_COMPLEX, 64}, {NULL},
};

const ValueTypeRow *value_type_row(Text name) {
    const ValueTypeRow *row = value_type_rows;
    while (row->name && !text_is(name, row->name)) row++;
    return row;
}

/* Choices, for errors. */

typedef struct Choices {
    char text[512];
    size_t length;
} Choices;

static void offer(Choices *choices, const char *name) {
    size_t room = sizeof choices->text - choices->length;
    int written = snprintf(choices->text + choices->length, room, "%s%s", choices->length ? ", " : "", name);
    choices->length += MINIMUM((size_t)written, room - 1);
}

/* A request has no generator, and a matrix has no first entry or position of its extreme. */
static bool is_offered(NamedOperator named, unsigned uses, bool gives_scalar) {
    if (!named_operator_has_use(named, uses) || named == NAMED_PROBABILITY) return false;
    return !gives_scalar || named == NAMED_COUNT || named_operator_has_use(named, USE_MONOID);
}

static Choices operator_choices(unsigned uses, bool gives_scalar) {
    Choices choices = {0};
    for (NamedOperator named = NAMED_NONE; named < NAMED_OPERATOR_COUNT; named++)
        if (is_offered(named, uses, gives_scalar)) offer(&choices, named_operator_name(named));
    return choices;
}

/* The semiring and the type. */

Status multiply_program_set_semiring(Task *task, Text semiring, MultiplyProgram *program) {
    Text multiply = semiring.length ? semiring : TEXT(DEFAULT_SEMIRING);
    Text add = text_split(&multiply, '_');
    program->add = named_operator_find(add, USE_MONOID);
    program->multiply = named_operator_find(multiply, USE_MULTIPLY);
    if (program->add && program->multiply) return STATUS_OK;
    Choices monoids = operator_choices(USE_MONOID, false), operators = operator_choices(USE_MULTIPLY, false);
    Text wrong = program->add ? multiply : add;
    return task_fail(task, STATUS_MALFORMED, NO_PLACE,
                     "semiring '%.*s': '%.*s' is not a supported %s; write ADD_MULTIPLY, where ADD is one of %s and "
                     "MULTIPLY is one of %s",
                     TEXT_ARGUMENTS(semiring), TEXT_ARGUMENTS(wrong), program->add ? "binary operator" : "monoid",
                     monoids.text, operators.text);
}

Status multiply_program_set_type(Task *task, Text name, MultiplyProgram *program) {
    const ValueTypeRow *row = value_type_row(name);
    program->type = row->name;
    if (name.length == 0 || (row->name && !row->only_in_files)) return STATUS_OK;
    Choices choices = {0};
    for (row = value_type_rows; row->name; row++)
        if (!row->only_in_files) offer(&choices, row->name);
    return task_fail(task, STATUS_MALFORMED, NO_PLACE, "unknown type '%.*s'; the types are %s", TEXT_ARGUMENTS(name),
                     choices.text);
}

/* Constants. */

static bool is_imaginary_unit(Text text) { return text_is(text, "i") || text_is(text, "j"); }

/* 7, 2.5, inf, 2i or 1-2i. */
static bool parse_number(Text text, ThenConstant *constant) {
    Text rest = text;
    if (!decimal_take_double(&rest, &constant->real)) return false;
    if (rest.length == 0) {
        constant->kind = decimal_parse_signed(text, &constant->integer) ? CONSTANT_INTEGER : CONSTANT_REAL;
        return true;
    }
    constant->kind = CONSTANT_COMPLEX;
    if (is_imaginary_unit(rest)) {
        constant->imaginary = constant->real;
        constant->real = 0;
        return true;
    }
    bool has_sign = rest.data[0] == '+' || rest.data[0] == '-';
    return has_sign && decimal_take_double(&rest, &constant->imaginary) && is_imaginary_unit(rest);
}

enum { MAX_CONSTANT_LENGTH = 1024 };

/* A '+' that was not escaped in a query arrives as a space. */
static bool parse_constant(Text text, ThenConstant *constant) {
    char restored[MAX_CONSTANT_LENGTH];
    if (text.length > sizeof restored) return false;
    for (size_t index = 0; index < text.length; index++)
        restored[index] = (char)(text.data[index] == ' ' ? '+' : text.data[index]);
    return parse_number((Text){restored, text.length}, constant);
}

/* Steps. */

#define FAIL_STEP(format, ...)                                                                                         \
    task_fail(task, STATUS_MALFORMED, NO_PLACE, "step '%.*s' of 'then': " format, TEXT_ARGUMENTS(whole), __VA_ARGS__)

static Status parse_operator(Task *task, Text whole, Text rest, ThenStep *step) {
    const ThenRow *row = &then_rows[step->kind];
    unsigned uses = row->plain_uses | row->constant_uses;
    bool gives_scalar = step->kind == THEN_REDUCE;
    bool has_constant = rest.length && memchr(rest.data, ':', rest.length);
    Text name = text_trim(text_split(&rest, ':'));
    step->named = named_operator_find(name, uses);
    if (!is_offered(step->named, uses, gives_scalar)) {
        Choices plain = operator_choices(row->plain_uses, gives_scalar);
        Choices with_constant = operator_choices(row->constant_uses, false);
        return FAIL_STEP("unknown operator '%.*s'; %s takes %s%s%s", TEXT_ARGUMENTS(name), row->name, plain.text,
                         with_constant.length ? "; or, with a constant, " : "", with_constant.text);
    }
    const char *known = named_operator_name(step->named);
    if (!named_operator_has_use(step->named, row->constant_uses))
        return has_constant ? FAIL_STEP("'%s' takes no constant", known) : STATUS_OK;
    rest = text_trim(rest);
    if (rest.length == 0) return FAIL_STEP("'%s' needs a constant, as in %s:%s:2", known, row->name, known);
    if (!parse_constant(rest, &step->constant))
        return FAIL_STEP("'%.*s' is not a number that we can hold, such as 2, 2.5, inf or 1-2i", TEXT_ARGUMENTS(rest));
    return STATUS_OK;
}

static Status parse_step(Task *task, Text whole, ThenStep *step) {
    Text rest = whole, name = text_trim(text_split(&rest, ':'));
    Choices choices = {0};
    for (step->kind = 0; step->kind < THEN_KIND_COUNT && !text_is(name, then_rows[step->kind].name); step->kind++)
        offer(&choices, then_rows[step->kind].name);
    if (step->kind == THEN_KIND_COUNT) return FAIL_STEP("unknown step; the steps are %s", choices.text);
    if (step->kind != THEN_TOP) return parse_operator(task, whole, rest, step);
    step->constant.kind = CONSTANT_INTEGER;
    if (decimal_parse_signed(text_trim(rest), &step->constant.integer) && step->constant.integer >= 0) return STATUS_OK;
    return FAIL_STEP("%s needs a count of entries, as in top:10", then_rows[THEN_TOP].name);
}

Status multiply_program_set_steps(Task *task, Text then, MultiplyProgram *program) {
    then = text_trim(then);
    program->step_count = 0;
    for (bool more = then.length > 0; more; program->step_count++) {
        more = then.length && memchr(then.data, ',', then.length);
        Text whole = text_trim(text_split(&then, ','));
        if (program->step_count == MAX_MULTIPLY_STEPS)
            return task_fail(task, STATUS_MALFORMED, NO_PLACE, "'then' has more than %d steps", MAX_MULTIPLY_STEPS);
        ThenStep *step = &program->steps[program->step_count];
        *step = (ThenStep){0};
        TRY(parse_step(task, whole, step));
        if (more && then_rows[step->kind].is_last) return FAIL_STEP("%s must come last", then_rows[step->kind].name);
    }
    return STATUS_OK;
}

/* The normal form. */

void then_step_format(const ThenStep *step, char text[THEN_STEP_ROOM]) {
    const ThenConstant *constant = &step->constant;
    char *end = stpcpy(text, then_rows[step->kind].name);
    if (step->named) end = stpcpy(stpcpy(end, ":"), named_operator_name(step->named));
    if (constant->kind != CONSTANT_ABSENT) *end++ = ':';
    char *digits = end;
    if (constant->kind == CONSTANT_INTEGER) {
        end = number_write_signed(end, constant->integer);
    } else if (constant->kind != CONSTANT_ABSENT) {
        end = number_write_double(end, constant->real);
    }
    if (constant->kind == CONSTANT_COMPLEX) {
        if (!signbit(constant->imaginary) || isnan(constant->imaginary)) *end++ = '+';
        end = stpcpy(number_write_double(end, constant->imaginary), "i");
    }
    if (constant->kind == CONSTANT_REAL && decimal_parse_signed(text_between(digits, end), &(int64_t){0}))
        end = stpcpy(end, ".0");
    *end = '\0';
}

void multiply_program_format_steps(const MultiplyProgram *program, Buffer *output) {
    for (size_t index = 0; index < program->step_count; index++) {
        char text[THEN_STEP_ROOM];
        then_step_format(&program->steps[index], text);
        buffer_format(output, "%s%s", index ? "," : "", text);
    }
}

void multiply_program_choose_type(MultiplyProgram *program, const char *a_type, const char *b_type) {
    if (program->type) return;
    const ValueTypeRow *a = value_type_row(text_from(a_type)), *b = value_type_row(text_from(b_type));
    bool is_complex = a->kind == TYPE_COMPLEX || b->kind == TYPE_COMPLEX;
    bool is_real = a->kind == TYPE_FLOAT || b->kind == TYPE_FLOAT;
    for (size_t index = 0; index < program->step_count; index++) {
        is_complex |= program->steps[index].constant.kind == CONSTANT_COMPLEX;
        is_real |= program->steps[index].constant.kind == CONSTANT_REAL;
    }
    program->type = is_complex ? "c128" : a == b && a->kind == TYPE_FLOAT ? a->name : is_real ? "f64" : "i64";
}

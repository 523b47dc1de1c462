/* Canonicalizes each chain of two ops in a family, and holds the result to the ops' own `evaluate`: on every input of a
 * narrow type, and on the edge values of a wider one. The same runs hold each row's word on whether it may fail. */
#include <inttypes.h>
#include <math.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>

#include <cmocka.h>

#include "core/dialects/arith/arith.h"
#include "core/dialects/arith/evaluate.h"
#include "core/dialects/arith/families.h"
#include "core/dialects/math/math.h"
#include "core/dialects/spirv/spirv.h"
#include "core/ir/analysis/effects.h"
#include "core/ir/syntax/parser.h"
#include "core/ir/verify/verifier.h"
#include "core/passes/pipeline.h"

/* A form is "OPERAND-TYPES>RESULT-TYPE text", with a letter for each type and a `$` for each operand. In the text, `@T`
 * is that type, and each `{a|b}` makes one form for each choice. `>>` marks two results, of which the second is used.
 */
typedef struct Family {
    const char *name;
    const char *types[3]; /* A, B and C; P is i1 and X is index */
    const char *const *forms;
    size_t most_fillings; /* of one chain's operands; more are sampled */
} Family;

#define OVERFLOW "{|overflow<nsw>|overflow<nuw>|overflow<nsw,nuw>}"
#define SUMS "AA>A arith.{addi|subi|muli} $, $ " OVERFLOW " : @A"
#define DIVISIONS                                                                                                      \
    "AA>A arith.{divui|divsi|shrui|shrsi} $, $ {|exact} : @A",                                                         \
        "AA>A arith.{ceildivui|ceildivsi|floordivsi|remui|remsi} $, $ : @A"
#define BITS "AA>A arith.{andi|ori|xori} $, $ : @A"
#define CMPI "AA>P arith.cmpi {eq|ne|slt|sle|sgt|sge|ult|ule|ugt|uge}, $, $ : @A"
#define CMPF "BB>P arith.cmpf {false|oeq|ogt|oge|olt|ole|one|ord|ueq|ugt|uge|ult|ule|une|uno|true}, $, $ : @B"
#define RESIZE(narrow, wide)                                                                                           \
    narrow ">" wide " arith.{extui|extsi} $ : @" narrow " to @" wide,                                                  \
        wide ">" narrow " arith.trunci $ " OVERFLOW " : @" wide " to @" narrow
#define INDEX_CASTS(type)                                                                                              \
    type ">X arith.{index_cast|index_castui} $ : @" type " to index",                                                  \
        "X>" type " arith.{index_cast|index_castui} $ : index to @" type
#define TO_FLOAT(type) "A>" type " arith.{sitofp|uitofp} $ : @A to @" type

/* NOLINTBEGIN(bugprone-suspicious-missing-comma): a form is joined from pieces */
static const char *const *const integer_forms = NAMES(
    SUMS, DIVISIONS, BITS, "AA>A arith.shli $, $ " OVERFLOW " : @A", "AA>A arith.{maxsi|maxui|minsi|minui} $, $ : @A",
    "AA>>A arith.{mulsi_extended|mului_extended} $, $ : @A", "AA>>P arith.addui_extended $, $ : @A, i1",
    "A>A math.{absi|ctlz|cttz|ctpop} $ : @A", "AA>A math.ipowi $, $ : @A");
static const char *const *const choice_forms =
    NAMES(CMPI, RESIZE("P", "A"), "PP>P arith.{andi|ori|xori} $, $ : i1", "PP>P arith.cmpi {eq|ne}, $, $ : i1",
          "PAA>A arith.select $, $, $ : @A", "PPP>P arith.select $, $, $ : i1");
static const char *const *const cast_forms =
    NAMES(RESIZE("A", "B"), RESIZE("B", "C"), RESIZE("A", "C"), INDEX_CASTS("A"), INDEX_CASTS("C"),
          "BB>B arith.{shrsi|shrui} $, $ {|exact} : @B", "BB>B arith.{andi|ori|xori} $, $ : @B",
          "BB>P arith.cmpi {eq|ne|slt|ult}, $, $ : @B");
static const char *const *const conversion_forms =
    NAMES(TO_FLOAT("B"), TO_FLOAT("C"), CMPF, "B>A arith.{fptosi|fptoui} $ : @B to @A", "B>C arith.extf $ : @B to @C",
          "C>B arith.truncf $ {|upward|toward_zero} {|fastmath<contract>} : @C to @B");
static const char *const *const float_forms =
    NAMES("AA>A arith.{addf|subf|mulf|divf|remf|maximumf|minimumf|maxnumf|minnumf} $, $ "
          "{|fastmath<nnan,nsz>|fastmath<ninf>} : @A",
          "A>A arith.negf $ : @A", "A>B arith.bitcast $ : @A to @B", "B>A arith.bitcast $ : @B to @A",
          "AA>A math.{powf|atan2|copysign} $, $ : @A");
static const char *const *const math_forms = NAMES(
    "A>A math.{absf|ceil|floor|round|roundeven|trunc|acos|acosh|asin|asinh|atan|atanh|cbrt|cos|cosh|erf|erfc|exp|exp2|"
    "expm1|log|log10|log1p|log2|rsqrt|sin|sinh|sqrt|tan|tanh} $ : @A",
    "A>P math.{isfinite|isinf|isnan|isnormal} $ : @A", "AAA>A math.fma $, $, $ : @A",
    "AAA>A math.clampf $ to [$, $] : @A", "A>>A math.sincos $ : @A", "AB>A math.fpowi $, $ : @A, @B",
    "AA>C arith.scaling_truncf $, $ : @A, @A to @C", "CA>A arith.scaling_extf $, $ : @C, @A to @A");
static const char *const *const spirv_forms = NAMES(
    "AA>A spirv.{IAdd|ISub|IMul|SDiv|UDiv|SRem|SMod|UMod|BitwiseAnd|BitwiseOr|BitwiseXor} $, $ : @A",
    "A>A spirv.{SNegate|Not|BitCount|BitReverse} $ : @A", "BB>B spirv.BitwiseAnd $, $ : @B",
    "AA>A spirv.Shift{LeftLogical|RightLogical|RightArithmetic} $, $ : @A, @A",
    "AAA>A spirv.BitField{S|U}Extract $, $, $ : @A, @A, @A", "AAAA>A spirv.BitFieldInsert $, $, $, $ : @A, @A, @A",
    "A>B spirv.{S|U}Convert $ : @A to @B", "B>A spirv.{S|U}Convert $ : @B to @A");
static const char *const *const spirv_logic_forms =
    NAMES("AA>P spirv.I{|Not}Equal $, $ : @A", "AA>P spirv.{S|U}{Less|Greater}Than{|Equal} $, $ : @A",
          "PP>P spirv.Logical{And|Or|Equal|NotEqual} $, $ : i1", "P>P spirv.LogicalNot $ : i1",
          "PAA>A spirv.Select $, $, $ : i1, @A");
static const char *const *const spirv_float_forms =
    NAMES("BB>B spirv.F{Add|Sub|Mul|Div|Rem|Mod} $, $ : @B", "B>B spirv.FNegate $ : @B",
          "B>P spirv.Is{Finite|Inf|Nan} $ : @B",
          "BB>P spirv.F{Ord|Unord}{Equal|NotEqual|LessThan|LessThanEqual|GreaterThan|GreaterThanEqual} $, $ : @B",
          "BB>P spirv.{Ordered|Unordered} $, $ : @B", "B>A spirv.{ConvertFToS|ConvertFToU|Bitcast} $ : @B to @A",
          "A>B spirv.{ConvertSToF|ConvertUToF|Bitcast} $ : @A to @B", "B>C spirv.FConvert $ : @B to @C");
/* NOLINTEND(bugprone-suspicious-missing-comma) */

/* The operands of a chain. `%x` and `%y` are arguments, and `%u` is the first op with the two exchanged. */

enum { MAX_FORMS = 80, MAX_TEXT = 160, MAX_SAMPLES = 20, MAX_OPS = 24, MAX_ARGUMENTS = 10, MAX_INPUTS = 256 };
static const char letters[] = "ABCPX";

typedef struct Samples {
    const char *type;
    bool is_float;
    size_t count;
    uint64_t bits[MAX_SAMPLES];
} Samples;

typedef struct Search {
    const Family *family;
    Samples samples[sizeof letters - 1];
    char forms[MAX_FORMS][MAX_TEXT];
    size_t form_count, programs, rewritten;
    uint64_t random;
    char text[4096];
    size_t length;
} Search;

static uint64_t draw(Search *search) { return (search->random = search->random * 6364136223846793005 + 1) >> 24; }
static Samples *samples_of(Search *search, char letter) { return &search->samples[strchr(letters, letter) - letters]; }

static void choose_samples(Samples *samples, const char *type) {
    static const double floats[] = {0,   -0.0, 1,   -1,     0.5,  2.5,      -2.5,      7.5,
                                    127, -128, 256, 0x1p24, 1e30, INFINITY, -INFINITY, NAN};
    static const int64_t integers[] = {0, 1, 2, 3, 4, 6, 8, -1, -2, 127, 128, 300, -1000, 0x1010001};
    *samples = (Samples){type};
    unsigned width = 64;
    FloatKind kind = 0;
    while (kind < FLOAT_KIND_COUNT && strcmp(float_name(kind), type) != 0) kind++;
    samples->is_float = kind < FLOAT_KIND_COUNT;
    if (samples->is_float)
        width = float_width(kind);
    else if (strcmp(type, "index") != 0)
        width = (unsigned)strtoul(type + 1, NULL, 10);
    uint64_t *next = samples->bits;
    if (width <= 4) {
        for (uint64_t bits = 0; bits < 1u << width; bits++) *next++ = bits;
    } else if (samples->is_float) {
        for (size_t index = 0; index < COUNT_OF(floats); index++)
            *next++ = float_from_double(NULL, kind, floats[index]).word;
        *next++ = float_from_double(NULL, kind, INFINITY).word | 1; /* a signaling NaN */
        *next++ = 1;
    } else {
        for (size_t index = 0; index < COUNT_OF(integers); index++)
            *next++ = integer_narrow(width, (uint64_t)integers[index]).word;
        *next++ = (uint64_t)1 << (width - 1);
        *next++ = ((uint64_t)1 << (width - 1)) - 1;
    }
    samples->count = (size_t)(next - samples->bits);
}

static void add_forms(Search *search, const char *form) {
    const char *open = strchr(form, '{');
    if (!open) {
        assert_true(search->form_count < MAX_FORMS);
        snprintf(search->forms[search->form_count++], MAX_TEXT, "%s", form);
    }
    for (const char *choice = open; choice && *choice != '}'; choice += 1 + strcspn(choice + 1, "|}")) {
        char chosen[4 * MAX_TEXT];
        snprintf(chosen, sizeof chosen, "%.*s%.*s%s", (int)(open - form), form, (int)strcspn(choice + 1, "|}"),
                 choice + 1, strchr(open, '}') + 1);
        add_forms(search, chosen);
    }
}

static size_t operand_count(const char *form) { return strcspn(form, ">"); }
static char result_letter(const char *form) { return strchr(form, ' ')[-1]; }

#define WRITE(search, ...) ((search)->length += (size_t)sprintf((search)->text + (search)->length, __VA_ARGS__))

enum { USE_X, USE_Y, USE_FIRST, USE_EXCHANGED, USE_CONSTANT }; /* and each later constant */

static void write_op(Search *search, char name, const char *form, const size_t *uses) {
    for (size_t index = 0; index < operand_count(form); index++) {
        const Samples *samples = samples_of(search, form[index]);
        if (uses[index] >= USE_CONSTANT)
            WRITE(search,
                  samples->is_float ? "%%%c%zu = arith.constant 0x%" PRIX64 " : %s\n"
                                    : "%%%c%zu = arith.constant %" PRId64 " : %s\n",
                  name, index, samples->bits[uses[index] - USE_CONSTANT], samples->type);
    }
    WRITE(search, strstr(form, ">>") ? "%%%c_, %%%c =" : "%%%c =", name, name);
    size_t index = 0;
    for (const char *at = strchr(form, ' '); *at; at++) {
        if (*at == '@')
            WRITE(search, "%s", samples_of(search, *++at)->type);
        else if (*at != '$')
            search->text[search->length++] = *at;
        else if (uses[index] >= USE_CONSTANT)
            WRITE(search, "%%%c%zu", name, index++);
        else if (uses[index] >= USE_FIRST)
            WRITE(search, "%%%c", "tu"[uses[index++] - USE_FIRST]);
        else
            WRITE(search, "%%%c%c", "xy"[uses[index] != (name == 'u')], form[index]), index++;
    }
    WRITE(search, "\n");
}

/* Running. */

typedef struct Known {
    const Value *value;
    Integer bits;
    bool is_poison;
} Known;

static bool evaluated_ops[DIALECT_COUNT * OPCODES_PER_DIALECT];

/* Whether the language leaves the result open: the sign of a zero under nsz, or the bits of a NaN. */
static bool is_open(const Operation *op, const Integer *operands, Integer result) {
    const Type *last = operand_type(op, op->operand_count - 1), *type = result_type(op, 0);
    if (op->code == ARITH_BITCAST || op->code == SPIRV_BITCAST || op->code == MATH_COPYSIGN)
        return type_is_float(last) && float_is_nan(last->float_kind, operands[op->operand_count - 1]);
    return type_is_float(type) && has_fastmath(op, FASTMATH_NSZ) && float_is_zero(type->float_kind, result);
}

/* False if the function is undefined on these arguments. */
static bool run(Context *context, const Block *body, const Known *arguments, size_t count, bool is_original,
                Known *returned) {
    Known known[MAX_ARGUMENTS + 2 * MAX_OPS];
    for (size_t index = 0; index < count; index++) known[index] = arguments[index];
    FOR_EACH_OPERATION (op, body) {
        Known inputs[MAX_LANE_OPERANDS];
        Integer operands[MAX_LANE_OPERANDS], results[MAX_LANE_RESULTS] = {0};
        bool is_poison = false;
        for (uint32_t index = 0; index < op->operand_count; index++) {
            const Known *found = known;
            while (found->value != operand_of(op, index)) found++;
            inputs[index] = *found;
            operands[index] = found->bits;
            is_poison |= found->is_poison;
        }
        if (op == body->last) {
            *returned = inputs[0];
        } else if (has_trait(op, TRAIT_CONSTANT)) {
            results[0] = property_of(op, 0)->bits;
        } else if (op->definition->evaluate == arith_evaluate_select) {
            is_poison = inputs[0].is_poison || inputs[operands[0].word ? 1 : 2].is_poison;
            results[0] = operands[operands[0].word ? 1 : 2];
            evaluated_ops[op->code] = true;
        } else if (is_poison) {
            if (has_trait(op, TRAIT_MAY_FAIL) && (inputs[1].is_poison || !operation_is_speculatable(op))) return false;
        } else {
            EvaluationOutcome outcome = op->definition->evaluate(&(Evaluation){&context->arena, op, operands, results});
            evaluated_ops[op->code] = true;
            if (outcome == EVALUATION_UNDEFINED ? !has_trait(op, TRAIT_MAY_FAIL) || operation_is_speculatable(op)
                                                : outcome != EVALUATION_DEFINED && !operation_may_fail(op))
                fail_msg("%s failed, though its row says that it cannot:\n%s", operation_name(op),
                         context->source.text.data);
            if (outcome == EVALUATION_UNDEFINED) return false;
            is_poison = outcome == EVALUATION_POISON || (is_original && is_open(op, operands, results[0]));
        }
        for (uint32_t index = 0; index < op->result_count; index++)
            known[count++] = (Known){result_of(op, index), results[index], is_poison};
    }
    return true;
}

static bool is_same(Known before, Known after) {
    const Type *type = before.value->type;
    return !after.is_poison && (integer_equal(before.bits, after.bits) ||
                                (type_is_float(type) && float_is_nan(type->float_kind, before.bits) &&
                                 float_is_nan(type->float_kind, after.bits)));
}

static size_t count_ops(const Block *body) {
    size_t count = 0;
    FOR_EACH_OPERATION (op, body) count++;
    return count;
}

static void check_program(Context *context, void *argument) {
    Search *search = argument;
    context->source.text = text_from(search->text);
    Operation *module = parse_module(context);
    verify_operation(context, module);
    const Block *body = body_of(body_of(module, 0)->first, 0);
    Known arguments[MAX_ARGUMENTS];
    const Samples *samples[MAX_ARGUMENTS];
    size_t count = 0, combinations = 1, ops = count_ops(body);
    for (uint32_t index = 0; index < body->arguments.count; index++) {
        if (!argument_of(body, index)->uses) continue;
        arguments[count] = (Known){argument_of(body, index), {argument_of(body, index)->type->width}};
        samples[count] = &search->samples[index / 2];
        combinations *= samples[count++]->count;
    }
    Known before[MAX_INPUTS], after;
    for (int is_original = 1; is_original >= 0; is_original--) {
        for (size_t input = 0; input < MINIMUM(combinations, MAX_INPUTS); input++) {
            size_t digits = combinations > MAX_INPUTS ? input * 7919 : input;
            for (size_t index = 0; index < count; digits /= samples[index++]->count)
                arguments[index].bits.word = samples[index]->bits[digits % samples[index]->count];
            if (is_original) {
                if (!run(context, body, arguments, count, true, &before[input])) before[input].is_poison = true;
            } else if (!before[input].is_poison) {
                before[input].value = operand_of(body->last, 0);
                if (!run(context, body, arguments, count, false, &after) || !is_same(before[input], after))
                    fail_msg("canonicalize changed the result for the first argument %#" PRIx64 ":\n%s",
                             count ? arguments[0].bits.word : 0, search->text);
            }
        }
        if (is_original)
            pipeline_run(context, pipeline_parse(context, standard_passes, TEXT("canonicalize")), module, NULL);
    }
    verify_operation(context, module);
    search->programs++;
    search->rewritten += count_ops(body) < ops;
}

/* Searching. */

static void check_filling(Search *search, const char *first, const char *second, const size_t *uses) {
    search->length = 0;
    WRITE(search, "func.func @f(");
    for (size_t index = 0; index < MAX_ARGUMENTS; index++)
        WRITE(search, "%s%%%c%c: %s", index ? ", " : "", "xy"[index % 2], letters[index / 2],
              search -> samples[index / 2].type);
    const char *type = samples_of(search, result_letter(second))->type;
    WRITE(search, ") -> %s {\n", type);
    write_op(search, 't', first, uses);
    bool uses_exchanged = false;
    for (size_t index = 0; index < operand_count(second); index++)
        uses_exchanged |= uses[operand_count(first) + index] == USE_EXCHANGED;
    if (uses_exchanged) write_op(search, 'u', first, uses);
    write_op(search, 'r', second, uses + operand_count(first));
    WRITE(search, "return %%r : %s }", type);
    Task task = {0};
    Context context;
    context_initialize(&context, &task, &standard_registry);
    if (context_run(&context, check_program, search) != STATUS_OK) fail_msg("cannot read or verify:\n%s", search->text);
    context_destroy(&context);
}

/* Operand `link` of the second op is the result of the first. Every other operand takes each choice that it has. */
static void check_chain(Search *search, const char *first, const char *second, size_t link) {
    size_t inner = operand_count(first), count = inner + operand_count(second), fillings = 1;
    size_t names[2 * MAX_LANE_OPERANDS], choices[2 * MAX_LANE_OPERANDS], uses[2 * MAX_LANE_OPERANDS];
    for (size_t index = 0; index < count; index++) {
        const char *letter = index < inner ? &first[index] : &second[index - inner];
        names[index] = index == 0 ? 1 : index >= inner && *letter == result_letter(first) ? USE_CONSTANT : USE_FIRST;
        choices[index] = index == inner + link ? 1 : names[index] + samples_of(search, *letter)->count;
        fillings *= choices[index];
    }
    bool is_sampled = fillings > search->family->most_fillings;
    for (size_t filling = 0; filling < MINIMUM(fillings, search->family->most_fillings); filling++) {
        for (size_t index = 0, digits = filling; index < count; digits /= choices[index++]) {
            size_t choice = !is_sampled ? digits % choices[index]
                                        : draw(search) % (draw(search) % 2 ? names[index] : choices[index]);
            uses[index] = choice < names[index] ? choice : USE_CONSTANT + choice - names[index];
        }
        uses[inner + link] = USE_FIRST;
        /* Two ops of constants alone would only fold twice. */
        if (uses[0] < USE_CONSTANT || inner == 1 || uses[1] < USE_CONSTANT || filling % 8 == 0)
            check_filling(search, first, second, uses);
    }
}

static void check_family(const Family *family) {
    static Search search;
    search = (Search){family};
    for (size_t index = 0; index < COUNT_OF(search.samples); index++)
        choose_samples(&search.samples[index], index == 4                          ? "index"
                                               : index < 3 && family->types[index] ? family->types[index]
                                                                                   : "i1");
    for (const char *const *form = family->forms; *form; form++) add_forms(&search, *form);
    for (size_t first = 0; first < search.form_count; first++)
        for (size_t second = 0; second < search.form_count; second++)
            for (size_t link = 0; link < operand_count(search.forms[second]); link++)
                if (search.forms[second][link] == result_letter(search.forms[first]))
                    check_chain(&search, search.forms[first], search.forms[second], link);
    print_message("%s of %s: %zu programs, %zu shortened\n", family->name, family->types[0], search.programs,
                  search.rewritten);
    assert_true(search.rewritten > 0);
}

static void canonicalize_keeps_results(UNUSED void **state) {
    const char *scale = getenv("SINTER_FILLINGS"); /* multiplies the samples, for a longer run */
    Family families[] = {
        {"sums", {"i3"}, NAMES(SUMS), 1080},
        {"integers", {"i1"}, integer_forms, 2},
        {"integers", {"i3"}, integer_forms, 6},
        {"integers", {"i64"}, integer_forms, 1},
        {"high halves", {"i2", "i4"}, NAMES(RESIZE("A", "B"), "BB>B arith.{shrsi|shrui} $, $ {|exact} : @B"), 400},
        {"choices", {"i2"}, choice_forms, 40},
        {"casts", {"i2", "i4", "i64"}, cast_forms, 40},
        {"conversions", {"i4", "f4E2M1FN", "f8E4M3FNUZ"}, conversion_forms, 40},
        {"conversions", {"i4", "f6E2M3FN", "f8E8M0FNU"}, conversion_forms, 40},
        {"conversions", {"i16", "f8E4M3FN", "f16"}, conversion_forms, 40},
        {"conversions", {"i32", "bf16", "f32"}, conversion_forms, 40},
        {"floats", {"f64", "i64"}, float_forms, 4},
        {"math", {"f32", "i8", "f16"}, math_forms, 2},
        {"spirv", {"i8", "i16"}, spirv_forms, 6},
        {"spirv logic", {"i8"}, spirv_logic_forms, 10},
        {"spirv floats", {"i32", "f32", "f16"}, spirv_float_forms, 2},
    };
    for (Family *family = families; family < families + COUNT_OF(families); family++) {
        family->most_fillings *= scale ? strtoul(scale, NULL, 10) : 1;
        check_family(family);
    }
    const Dialect *dialects[] = {&arith_dialect, &math_dialect, &spirv_dialect};
    for (size_t index = 0; index < COUNT_OF(dialects); index++)
        for (const OperationDefinition *row = dialects[index]->operations;
             row < dialects[index]->operations + dialects[index]->operation_count; row++)
            if (row->evaluate && !evaluated_ops[row->code]) fail_msg("no family has %s", row->name);
}

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(canonicalize_keeps_results)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}

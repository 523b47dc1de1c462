#include "core/driver/optimize.h"

#define AT(field) offsetof(OptimizeOptions, field)

const OptimizeOption optimize_options[] = {
    {"passes", NULL, "Passes to run, with commas between", OPTION_TEXT, AT(passes)},
    {"pipeline", "pass-pipeline", "Passes to run, as in builtin.module(func.func(cse))", OPTION_TEXT, AT(pipeline)},
    {"syntax", "syntax", "The syntax to print: auto, current or 2022", OPTION_SYNTAX, AT(syntax)},
    {"terse", "terse", "Name the usual encodings #CSR64, #CSC64 and #CV64", OPTION_SWITCH, AT(print.terse)},
    {"validate", "validate", "Run each function before and after the passes, and compare", OPTION_SWITCH, AT(validate)},
    {"allow_unregistered_dialect", "allow-unregistered-dialect",
     "Pass other dialects' ops, types and attributes through", OPTION_SWITCH, AT(allow_unregistered)},
    {"split_input_file", "split-input-file", "Treat each part between markers as a module of its own", OPTION_SWITCH,
     AT(split_input)},
    {"input_split_marker", "input-split-marker", "What splits the input, if not // -----", OPTION_TEXT,
     AT(split_marker)},
    {"output_split_marker", "output-split-marker", "What joins the output, if not // -----", OPTION_TEXT,
     AT(output_marker)},
    {"verify_diagnostics", "verify-diagnostics", "Hold diagnostics to the expected-error lines of the input",
     OPTION_SWITCH, AT(verify_diagnostics)},
    {"verify_only_expected", "verify-only-expected", "With that, allow diagnostics that no line expects", OPTION_SWITCH,
     AT(verify_only_expected)},
    {"verify_each", "verify-each", "Verify after every pass (the default), not only the last", OPTION_NEGATED_SWITCH,
     AT(skip_verify_each)},
    {"print_op_generic", "mlir-print-op-generic", "Print every op in generic form", OPTION_SWITCH, AT(print.generic)},
    {"print_debuginfo", "mlir-print-debuginfo", "Print locations", OPTION_SWITCH, AT(print.debug_info)},
    {"print_local_scope", "mlir-print-local-scope", "Print no aliases", OPTION_SWITCH, AT(print.local_scope)},
    {"elide_elements_if_larger", "mlir-elide-elementsattrs-if-larger", "Leave out constants of more elements",
     OPTION_THRESHOLD, AT(elide_if_larger)},
    {"print_hex_if_larger", "mlir-print-elementsattrs-with-hex-if-larger",
     "Print constants of more elements in hexadecimal; -1 for none", OPTION_THRESHOLD, AT(hexadecimal_if_larger)},
    {"print_ir_before_all", "mlir-print-ir-before-all", "Log the IR before each pass", OPTION_SWITCH,
     AT(print_before_all)},
    {"print_ir_after_all", "mlir-print-ir-after-all", "Log the IR after each pass", OPTION_SWITCH, AT(print_after_all)},
    {"print_ir_before", "mlir-print-ir-before", "Log the IR before these passes", OPTION_TEXT, AT(print_before)},
    {"print_ir_after", "mlir-print-ir-after", "Log the IR after these passes", OPTION_TEXT, AT(print_after)},
    {"print_ir_module_scope", "mlir-print-ir-module-scope", "Log the whole module, not just the op of the pass",
     OPTION_SWITCH, AT(print_module_scope)},
    {"timing", "mlir-timing", "Log the time of each phase and pass", OPTION_SWITCH, AT(timing)},
    {0},
};

static const char *const syntax_names[] = {
    [SYNTAX_AUTO] = "auto", [SYNTAX_CURRENT] = "current", [SYNTAX_2022] = "2022"};

static Status set_syntax(Task *task, Syntax *syntax, Text value) {
    for (size_t index = 0; index < COUNT_OF(syntax_names); index++) {
        if (!text_is(value, syntax_names[index])) continue;
        *syntax = (Syntax)index;
        return STATUS_OK;
    }
    return task_fail(task, STATUS_MALFORMED, NO_PLACE, "syntax must be auto, current or 2022, not '%.*s'",
                     TEXT_ARGUMENTS(value));
}

static Status set_threshold(Task *task, const OptimizeOption *option, Text *threshold, Text value) {
    int64_t count;
    if (!read_decimal(value, &count) || count < -1)
        return task_fail(task, STATUS_MALFORMED, NO_PLACE, "%s must be a count or -1, not '%.*s'", option->parameter,
                         TEXT_ARGUMENTS(value));
    *threshold = value;
    return STATUS_OK;
}

Status optimize_set_option(Task *task, OptimizeOptions *options, const OptimizeOption *option, Text value) {
    void *field = (char *)options + option->offset;
    if (option->kind == OPTION_SYNTAX) return set_syntax(task, field, value);
    if (option->kind == OPTION_THRESHOLD) return set_threshold(task, option, field, value);
    if (option->kind == OPTION_TEXT) {
        *(Text *)field = value;
        return STATUS_OK;
    }
    bool is_on;
    if (!read_switch(value, &is_on))
        return task_fail(task, STATUS_MALFORMED, NO_PLACE, "%s must be true or false, not '%.*s'", option->parameter,
                         TEXT_ARGUMENTS(value));
    *(bool *)field = is_on == (option->kind == OPTION_SWITCH);
    return STATUS_OK;
}

Text optimize_get_option(const OptimizeOptions *options, const OptimizeOption *option) {
    const void *field = (const char *)options + option->offset;
    if (option->kind == OPTION_TEXT || option->kind == OPTION_THRESHOLD) return *(const Text *)field;
    if (option->kind == OPTION_SYNTAX)
        return text_from(*(const Syntax *)field == SYNTAX_AUTO ? "" : syntax_names[*(const Syntax *)field]);
    return text_from(!*(const bool *)field ? "" : option->kind == OPTION_SWITCH ? "true" : "false");
}

/* 0 if no threshold was given. */
static uint64_t least_count_above(Text threshold) {
    int64_t count;
    if (!read_decimal(threshold, &count)) return 0;
    return count < 0 ? UINT64_MAX : (uint64_t)count + 1;
}

PrintOptions optimize_print_options(const Context *context, const OptimizeOptions *options) {
    PrintOptions print = options->print;
    print.elided_from = least_count_above(options->elide_if_larger);
    print.hexadecimal_from = least_count_above(options->hexadecimal_if_larger);
    print.syntax_2022 = options->syntax == SYNTAX_AUTO ? context->saw_2022_encoding : options->syntax == SYNTAX_2022;
    return print;
}

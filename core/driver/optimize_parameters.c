#include "core/driver/optimize.h"
#include "core/driver/parameters.h"
#include "core/numbers/decimal.h"

#define AT(field) STORED_IN(OptimizeOptions, field)

const Parameter optimize_parameters[] = {
    {"ir", PARAMETER_SOURCE, "The IR", .is_required = true},
    {"passes", PARAMETER_TEXT, "Passes to run, with commas between", AT(passes)},
    {"pipeline", PARAMETER_TEXT, "Passes to run, as in builtin.module(func.func(cse))", AT(pipeline),
     .flag = "pass-pipeline"},
    {"engine", PARAMETER_TEXT, "What does the work: auto, sinter, mlir-opt or a toolchain's name", "auto", AT(engine),
     .flag = "engine"},
    {"flag", PARAMETER_TEXT, "Another of the toolchain's flags, such as --emit-bytecode; may be repeated", AT(flags),
     .is_repeatable = true},
    {"syntax", PARAMETER_CHOICE, "The syntax to print", "auto", CHOICES("auto", "current", "2022"), AT(syntax),
     .flag = "syntax"},
    {"terse", PARAMETER_SWITCH, "Name the usual encodings #CSR64, #CSC64 and #CV64", AT(print.terse), .flag = "terse"},
    {"validate", PARAMETER_SWITCH, "Run each function before and after the passes, and compare", AT(validate),
     .flag = "validate"},
    {"allow_unregistered_dialect", PARAMETER_SWITCH, "Pass other dialects' ops, types and attributes through",
     AT(allow_unregistered), .flag = "allow-unregistered-dialect"},
    {"split_input_file", PARAMETER_SWITCH, "Treat each part between markers as a module of its own", AT(split_input),
     .flag = "split-input-file"},
    {"input_split_marker", PARAMETER_TEXT, "What splits the input, if not // -----", AT(split_marker),
     .flag = "input-split-marker"},
    {"output_split_marker", PARAMETER_TEXT, "What joins the output, if not // -----", AT(output_marker),
     .flag = "output-split-marker"},
    {"verify_diagnostics", PARAMETER_SWITCH, "Hold diagnostics to the expected-error lines of the input",
     AT(verify_diagnostics), .flag = "verify-diagnostics"},
    {"verify_only_expected", PARAMETER_SWITCH, "With that, allow diagnostics that no line expects",
     AT(verify_only_expected), .flag = "verify-only-expected"},
    {"verify_each", PARAMETER_NEGATED_SWITCH, "Verify after every pass (the default), not only the last",
     AT(skip_verify_each), .flag = "verify-each"},
    {"print_op_generic", PARAMETER_SWITCH, "Print every op in generic form", AT(print.generic),
     .flag = "mlir-print-op-generic"},
    {"print_debuginfo", PARAMETER_SWITCH, "Print locations", AT(print.debug_info), .flag = "mlir-print-debuginfo"},
    {"print_local_scope", PARAMETER_SWITCH, "Print no aliases", AT(print.local_scope),
     .flag = "mlir-print-local-scope"},
    {"elide_elements_if_larger", PARAMETER_INTEGER, "Leave out constants of more elements", .least = -1,
     .most = INT64_MAX, AT(elide_if_larger), .flag = "mlir-elide-elementsattrs-if-larger"},
    {"print_hex_if_larger", PARAMETER_INTEGER, "Print constants of more elements in hexadecimal; -1 for none",
     .least = -1, .most = INT64_MAX, AT(hexadecimal_if_larger), .flag = "mlir-print-elementsattrs-with-hex-if-larger"},
    {"print_ir_before_all", PARAMETER_SWITCH, "Log the IR before each pass", AT(print_before_all),
     .flag = "mlir-print-ir-before-all"},
    {"print_ir_after_all", PARAMETER_SWITCH, "Log the IR after each pass", AT(print_after_all),
     .flag = "mlir-print-ir-after-all"},
    {"print_ir_before", PARAMETER_TEXT, "Log the IR before these passes", AT(print_before),
     .flag = "mlir-print-ir-before"},
    {"print_ir_after", PARAMETER_TEXT, "Log the IR after these passes", AT(print_after), .flag = "mlir-print-ir-after"},
    {"print_ir_module_scope", PARAMETER_SWITCH, "Log the whole module, not just the op of the pass",
     AT(print_module_scope), .flag = "mlir-print-ir-module-scope"},
    {"timing", PARAMETER_SWITCH, "Log the time of each phase and pass", AT(timing), .flag = "mlir-timing"},
    {"run", PARAMETER_TEXT, "After the passes, run this function, and give its output and results", AT(entry),
     .flag = "run"},
    {"filename", PARAMETER_TEXT, FILENAME_SUMMARY, AT(file_name)},
    {"format", PARAMETER_CHOICE, "The kind of reply", CHOICES("text", "json", "transcript")},
    {0},
};

/* 0 if no threshold was given. */
static uint64_t least_count_above(Text threshold) {
    int64_t count;
    if (!decimal_parse_signed(threshold, &count)) return 0;
    return count < 0 ? UINT64_MAX : (uint64_t)count + 1;
}

PrintOptions optimize_print_options(const Context *context, const OptimizeOptions *options) {
    PrintOptions print = options->print;
    print.elided_from = least_count_above(options->elide_if_larger);
    print.hexadecimal_from = least_count_above(options->hexadecimal_if_larger);
    print.syntax_2022 = options->syntax == SYNTAX_AUTO ? context->saw_2022_encoding : options->syntax == SYNTAX_2022;
    return print;
}

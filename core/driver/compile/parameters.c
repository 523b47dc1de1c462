#include "core/driver/compile/compile.h"

#define AT(field) STORED_IN(CompileOptions, field)

const Parameter compile_parameters[] = {
    {"ir", PARAMETER_SOURCE, "The IR"},
    {"passes", PARAMETER_TEXT, "Passes to run first, if not those that fuse", AT(passes)},
    {"expression", PARAMETER_SOURCE, "Instead of IR: what a function computes, as in top(A @ B, 10)"},
    {"entry", PARAMETER_TEXT, "What that function is called", "evaluate", AT(entry)},
    {"emit", PARAMETER_CHOICE, "What to give", "object", CHOICES(EMIT_NAMES), AT(emit)},
    {"cpu", PARAMETER_TEXT, "An LLVM CPU name, as x86-64-v3; by default the portable baseline", "", AT(cpu)},
    {"parallel", PARAMETER_CHOICE, "How rows are shared among threads", "none", CHOICES("none", "openmp"),
     AT(uses_openmp)},
    {"filename", PARAMETER_TEXT, FILENAME_SUMMARY, AT(file_name)},
    {"NAME.type", PARAMETER_CHOICE, "The elements of a name in the expression; f64 unless given",
     CHOICES("f64", "f32", "i64", "i32", "i8", "c128")},
    {"NAME.layout", PARAMETER_CHOICE, "How it is stored; csr unless given", CHOICES(COMPILED_LAYOUT_NAMES)},
    {"NAME.shape", PARAMETER_TEXT, "Its sizes, as 100,20, if they are fixed; for every name or for none"},
    {0},
};

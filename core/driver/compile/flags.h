/* How the daemon asks sinter-mlir to compile. This file is also C++. */
#pragma once

#define COMPILE_FLAG "sinter-compile" /* with one of the names below */
#define COMPILE_CPU_FLAG "sinter-cpu"
#define COMPILE_OPENMP_FLAG "sinter-openmp"
#define COMPILE_PASSES_FLAG "sinter-passes" /* upstream's, to run first */

#define EMIT_NAMES "object", "llvm-ir", "header"
enum { EMIT_OBJECT, EMIT_LLVM_IR, EMIT_HEADER };

/* The exit status when the flags are at fault; 1 blames the IR. */
enum { EXIT_BAD_COMPILE_FLAG = 2 };

/* On an argument: what the header calls it. */
#define ARGUMENT_NAME_ATTRIBUTE "sinter.name"

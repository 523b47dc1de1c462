/* What graphblas-lower leaves for those who call its functions: the interpreter, and the compiler in sinter-mlir.
 * docs/reference/compiling.md describes it. This file is also C++. */
#pragma once

/* A tensor crosses a public function's boundary as its extents, and then its arrays: positions (a sparse matrix only),
 * coordinates (a sparse tensor only) and values. The first of these has this attribute, which names the layout. */
#define LAYOUT_ATTRIBUTE "sinter.layout"
typedef enum LoweredLayout { LOWERED_DENSE, LOWERED_VECTOR, LOWERED_CSR, LOWERED_CSC } LoweredLayout;
#define LOWERED_LAYOUT_NAMES "dense", "vector", "csr", "csc"

static inline unsigned lowered_array_count(LoweredLayout layout) {
    return layout == LOWERED_DENSE ? 1 : layout == LOWERED_VECTOR ? 2 : 3;
}

/* An argument that the function may change comes back after the results, with its number in this attribute. */
#define CHANGED_ARGUMENT_ATTRIBUTE "sinter.argument"

/* On a cf.assert: what a compiled function returns if it fails. */
#define FAILURE_ATTRIBUTE "sinter.status"
// clang-format off
#define FAILURES(ROW)                                                                                                  \
    ROW(SHAPE, "the shapes do not fit")                                                                                \
    ROW(MEMORY, "out of memory")                                                                                       \
    ROW(STORAGE, "a tensor's arrays are malformed")                                                                    \
    ROW(OVERFLOW, "integer overflow")                                                                                  \
    ROW(DIVISION, "division by zero")                                                                                  \
    ROW(INDEX, "an index is out of bounds")                                                                            \
    ROW(VALUE, "a value is not one that the operation takes")                                                          \
    ROW(ASSERTION, "an assertion failed")
// clang-format on
#define FAILURE_ENUMERATOR(name, meaning) FAILURE_##name,
typedef enum CompiledFailure { FAILURE_NONE, FAILURES(FAILURE_ENUMERATOR) } CompiledFailure;

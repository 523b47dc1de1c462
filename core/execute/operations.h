/* How each family of ops runs. */
#pragma once

#include "core/execute/machine.h"

/* func, cf and scf, tensor.generate, and every terminator. Returns the op to run next, or NULL to go back
 * to C. */
Operation *execute_control(Machine *machine, Operation *op);

/* These only compute their results. */
void execute_constant(Machine *machine, const Operation *op);
/* Poison of the type of the op's result. */
Datum poison_result(Machine *machine, const Operation *op);
const Operation *datum_function(Machine *machine, Datum datum);
/* Any op whose row has `evaluate`, and those of the complex dialect. */
void execute_arithmetic(Machine *machine, const Operation *op);
void execute_dense(Machine *machine, const Operation *op);
/* Those without `evaluate`. */
void execute_spirv(Machine *machine, const Operation *op);
void execute_sparse_tensor(Machine *machine, const Operation *op);
void execute_graphblas(Machine *machine, Operation *op);
/* A multiply, apply, select, top-k, cast or reduction, or a fused line of them. */
void execute_chain(Machine *machine, Operation *op);

void execute_select_random(Machine *machine, const Operation *op);
/* graphblas.print and print_tensor. */
void execute_print(Machine *machine, const Operation *op);
/* As graphblas.print writes it, with a newline. Only a strict machine prints poison. */
#define POISON_TEXT "poison"
void print_datum_line(Machine *machine, Datum datum, const Type *type);

/* A function that the program only declares. */
void call_runtime(Machine *machine, const Operation *function, const Datum *arguments, Datum *results);
/* The value of a constant op, wherever it stands. */
Datum constant_datum(Machine *machine, const Operation *op);
Dense *dense_from_attribute(Machine *machine, const Attribute *attribute);
/* A value that an op's region uses: a constant, or one defined before the op. */
Datum captured_datum(Machine *machine, const Value *value);
/* Of a dense value, a sparse tensor or a view. */
uint32_t datum_rank(Machine *machine, Datum datum);
uint64_t datum_extent(Machine *machine, Datum datum, uint64_t dimension);
/* An error unless its rank and extents suit the type. */
void datum_require_shape(Machine *machine, Datum datum, const Type *type);
/* What a memref holds, whether it is a view or not; any other dense value itself. */
Dense *datum_contents(Machine *machine, Datum datum, const Type *element);
/* Of the result's shape, whose dynamic extents are the operands from `first` on. */
Dense *dense_for_result(Machine *machine, const Operation *op, uint32_t first);
/* The dense operand, or a copy if anything else could see it change. */
Dense *operand_for_writing(Machine *machine, const Operation *op, uint32_t index);
_Noreturn void refuse_operation(Machine *machine, const Operation *op);

/* How each family of ops runs. */
#pragma once

#include "core/execute/constants.h"

extern const OperationTable standard_operations;

Operation *execute_control(Machine *machine, Operation *op);
OperationHandler execute_arithmetic, execute_dense, execute_spirv, execute_sparse_tensor, execute_graphblas,
    execute_on_arrays, execute_by_rows;

/* Whether it is a sparse constant that is only ever made a sparse tensor, so that its dense form need not exist. */
bool constant_is_only_converted(const Operation *constant);
void execute_select_random(Machine *machine, const Operation *op);
/* graphblas.print and print_tensor. */
void execute_print(Machine *machine, const Operation *op);
/* As graphblas.print writes it, with a newline. Only a strict machine prints poison. */
#define POISON_TEXT "poison"
void print_datum_line(Machine *machine, Datum datum, const Type *type);

/* A function that the program only declares. */
void call_runtime(Machine *machine, const Operation *function, const Datum *arguments, Datum *results);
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

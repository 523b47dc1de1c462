/* A region as straight-line code over registers that each hold a batch of values, so that one dispatch serves up to
 * BATCH_SIZE of them. Every lane is 64 bits: a scalar's bits, zero past its width, as the interpreter holds them.
 *
 * Both sides of an scf.if are computed and one is selected. What can fail looks at a guard register, which says which
 * lanes really take that side. A value that may be poison has a second register, of the ops that made it so. */
#pragma once

#include "core/execute/arithmetic.h"
#include "core/execute/objects.h"
#include "core/sparse/operator.h"

typedef uint16_t Register;
/* The first two hold constants. The limit makes 8 MiB of scratch for a thread. */
enum { REGISTER_ZERO, REGISTER_ONE, MAX_REGISTERS = 4096 };

typedef enum InstructionKind {
    /* Integers: `mask` is the result's width, and `shift` is 64 less the operands'. */
    INSTRUCTION_ADD,
    INSTRUCTION_SUBTRACT,
    INSTRUCTION_MULTIPLY,
    INSTRUCTION_AND,
    INSTRUCTION_OR,
    INSTRUCTION_XOR,
    INSTRUCTION_SHIFT_LEFT, /* the amounts of these three are known to be in range */
    INSTRUCTION_SHIFT_RIGHT_UNSIGNED,
    INSTRUCTION_SHIFT_RIGHT_SIGNED,
    INSTRUCTION_RESIZE_SIGNED,
    INSTRUCTION_EQUAL, /* these three are inverted by a `mask` of 1 */
    INSTRUCTION_LESS_UNSIGNED,
    INSTRUCTION_LESS_SIGNED,
    INSTRUCTION_SELECT, /* input 0 is zero or not */
    /* Floats: f32 if `shift` is 32, else f64. */
    INSTRUCTION_FLOAT_ADD,
    INSTRUCTION_FLOAT_SUBTRACT,
    INSTRUCTION_FLOAT_MULTIPLY,
    INSTRUCTION_FLOAT_DIVIDE,
    INSTRUCTION_FLOAT_ROOT,
    INSTRUCTION_FLOAT_COMPARE, /* `mask` has a bit for each FloatOrder that makes it true */
    INSTRUCTION_FLOAT_RESIZE,  /* to the other of the two */
    INSTRUCTION_FLOAT_FROM_SIGNED,
    /* These heed `guard`, and can fail. */
    INSTRUCTION_EVALUATE, /* any op, through its row */
    INSTRUCTION_LOAD,     /* input 0 points to a Dense, and the rest are indices */
    INSTRUCTION_LOOK_UP,  /* input 0 points to a Matrix, and the others are a row and a column */
    INSTRUCTION_REQUIRE_DEFINED,
} InstructionKind;

typedef struct Instruction {
    InstructionKind kind;
    uint8_t shift, input_count, output_count;
    bool is_exact; /* an integer that wraps is a failure */
    uint8_t widths[MAX_OPERAND_LANES];
    Register inputs[MAX_OPERAND_LANES], outputs[MAX_RESULT_LANES];
    Register guard, poison_input, poison_output;
    uint64_t mask;
    const Operation *op;
    _Atomic(const void *) cause; /* of its failure: the op that made a poison value, a reason, or NULL for no memory */
} Instruction;

/* Where a block argument comes from. */
typedef enum Port { PORT_LEFT, PORT_RIGHT, PORT_ROW, PORT_COLUMN, PORT_MIDDLE, PORT_COUNT } Port;

/* A register that is the same in every lane: `bits`, or else a part of a value from outside the region. */
typedef struct Uniform {
    Register target;
    uint32_t part;
    const Value *value;
    uint64_t bits;
} Uniform;

/* A complex value has the register after this one too. */
typedef struct RegisterArgument {
    Register first;
    Port port;
    size_t size; /* of a value in the batch */
} RegisterArgument;

typedef struct RegisterProgram {
    LIST_OF(Instruction) instructions;
    LIST_OF(Uniform) uniforms;
    LIST_OF(RegisterArgument) arguments; /* those that are used */
    Register results[MAX_RESULT_LANES];
    size_t result_size;
    uint32_t register_count;
} RegisterProgram;

/* `ports` has one for each of the block's arguments. NULL if the region holds what only the interpreter can run, such
 * as a loop or a call. */
RegisterProgram *register_program_compile(const Machine *machine, const Block *body, const Port *ports);
/* With the present values of what the region captures; false if one of them needs the interpreter. */
bool register_program_bind(Machine *machine, const RegisterProgram *program, CustomOperator *custom);

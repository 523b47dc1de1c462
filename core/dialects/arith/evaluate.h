/* What each op computes on one lane. Another dialect's op may use these if it has no properties. */
#pragma once

#include "core/dialects/common/elementwise.h"

EvaluateHook arith_evaluate_addi, arith_evaluate_subi, arith_evaluate_muli, arith_evaluate_addui_extended,
    arith_evaluate_mulsi_extended, arith_evaluate_mului_extended, arith_evaluate_divui, arith_evaluate_divsi,
    arith_evaluate_ceildivui, arith_evaluate_ceildivsi, arith_evaluate_floordivsi, arith_evaluate_remui,
    arith_evaluate_remsi, arith_evaluate_andi, arith_evaluate_ori, arith_evaluate_xori, arith_evaluate_shli,
    arith_evaluate_shrui, arith_evaluate_shrsi, arith_evaluate_maxsi, arith_evaluate_maxui, arith_evaluate_minsi,
    arith_evaluate_minui, arith_evaluate_negf, arith_evaluate_addf, arith_evaluate_subf, arith_evaluate_mulf,
    arith_evaluate_divf, arith_evaluate_remf, arith_evaluate_float_extremum, arith_evaluate_unsigned_resize,
    arith_evaluate_signed_resize, arith_evaluate_trunci, arith_evaluate_float_resize, arith_evaluate_scaling_extf,
    arith_evaluate_scaling_truncf, arith_evaluate_uitofp, arith_evaluate_sitofp, arith_evaluate_fptoui,
    arith_evaluate_fptosi, arith_evaluate_cmpi, arith_evaluate_cmpf, arith_evaluate_select;
/* The op's own `evaluate`, with the plain result in place of the poison that a broken flag gives. Folding uses it. */
EvaluateHook arith_evaluate_without_flags;

/* For rows. A promise is an overflow flag or the mark `exact`. */
bool arith_makes_promise(const Operation *op);
bool arith_shift_may_give_poison(const Operation *op);
bool arith_unsigned_division_is_safe(const Operation *op);
bool arith_signed_division_is_safe(const Operation *op);

bool float_is_signaling(Arena *arena, FloatKind kind, Integer value);
/* The larger or smaller operand, with -0 below +0. One NaN gives NaN, unless `skips_nan`. */
Integer float_extremum(Arena *arena, FloatKind kind, Integer left, Integer right, bool largest, bool skips_nan);

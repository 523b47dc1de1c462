/* What scf's rows cannot say about their ops. */
#pragma once

#include "core/ir/forward.h"

void verify_for(Context *context, const Operation *op);
void verify_for_regions(Context *context, const Operation *op);
void verify_if(Context *context, const Operation *op);
void verify_while(Context *context, const Operation *op);
void verify_while_regions(Context *context, const Operation *op);
void verify_execute_region(Context *context, const Operation *op);
void verify_index_switch(Context *context, const Operation *op);
void verify_parallel(Context *context, const Operation *op);
void verify_reduce(Context *context, const Operation *op);
void verify_reduce_regions(Context *context, const Operation *op);
void verify_reduce_return(Context *context, const Operation *op);
/* Every scf.yield directly inside gives the op's results. */
void verify_yields(Context *context, const Operation *op);
/* The operands of `source` from `first` on go to the arguments of `target`, or to the results if that is NULL. */
void verify_edge(Context *context, const Operation *op, const Operation *source, uint32_t first, const Block *target);

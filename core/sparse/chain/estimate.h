/* How large a result will be, and the refusal of one that is too large. */
#pragma once

#include "core/sparse/plan/plan.h"

/* Refuses a product that is estimated to pass max_result. This costs nothing unless the bound on its entries passes
 * too. */
Status plan_check_result(Task *task, const Plan *plan);
bool plan_passes_max_result(const Plan *plan, uint64_t entries);
Status plan_refuse_result(Task *task, const Plan *plan, uint64_t entries);
/* What a result will come to, from the entries up to the end of a span. */
uint64_t plan_extrapolate(const Plan *plan, Span span, uint64_t entries);

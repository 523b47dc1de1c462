/* The checks of a file's header against the request's options, the same for every format. */
#pragma once

#include "core/formats/common/input.h"
#include "core/formats/text/field.h"

/* Replaces the file's own domain by the `type` option, if that can hold its kind of value. A pattern is i64. */
Status options_choose_domain(const Input *input, Domain *domain);
/* For a file that declares its sizes. */
Status options_check_shape(const Input *input, const Shape *declared);
/* Where each of the file's modes goes. */
Status options_choose_targets(const Input *input, int order, int *targets);
Shape permute_shape(const Shape *shape, const int *targets);

AssembleOptions options_for_assembly(const Input *input, const Domain *domain, bool is_boolean, int index_base);

#pragma once

#include "core/ir/definition.h"

extern const Pattern assert_patterns[], branch_patterns[], conditional_branch_patterns[], switch_patterns[];

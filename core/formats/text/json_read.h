#pragma once

#include "core/formats/common/options.h"

Status json_read(Input *input, Listing *listing);

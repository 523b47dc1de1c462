#pragma once

#include "core/formats/common/output.h"

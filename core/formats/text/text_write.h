#pragma once

#include "core/formats/common/runs.h"

Status write_text(Task *task, const Contents *contents, Format format, Output output);

/* A sparse tensor as a zip of NumPy arrays. */
#pragma once

#include "core/formats/common/options.h"
#include "core/formats/common/runs.h"

Status npz_read(Input *archive, Listing *listing);
Status write_npz(Task *task, const Contents *contents, Output output);

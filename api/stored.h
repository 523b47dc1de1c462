/* Stored tensors as every route meets them: whose they are, what they are called, and where they came from. */
#pragma once

#include "api/call.h"
#include "core/driver/store.h"

/* Steps of request_finish. The first makes the caller the owner that `owner=` names. The second checks `name=`, which
 * stands for format=tensor too where a route computes. */
Status request_settle_owner(Request *request);
Status request_settle_names(Request *request);
/* Fails with STATUS_MALFORMED. */
Status read_owner(Task *task, const Request *request, const char *parameter, Owner *owner);

/* Free the result with tensor_free, and never change its arrays. It lasts as long as the call. */
Status read_stored(Call *call, const HeldTensor *held, Tensor *result);

/* Stores all or none, under the request's `name`. A reply that names a stored tensor is never cached. */
Status store_results(Call *call, const Tensor *tensors, size_t count, TensorInfo *infos);
/* The same for an upload, whose notes are kept with it. */
Status store_upload(Call *call, const Tensor *tensor, TensorInfo *info);

/* The members of a description, but for its notes, in an open object. */
void json_tensor_info(Buffer *json, const TensorInfo *info);

/* Tensors on their way into and out of a handler. */
#pragma once

#include "api/stored.h"
#include "core/driver/run.h"

/* All zeros is safe to free, with tensor_free on its tensor. */
typedef struct TensorInput {
    Tensor tensor;
    Format format;  /* of its file; FORMAT_UNKNOWN for a stored one */
    bool is_vector; /* its file has one dimension, but it was read as n x 1 */
} TensorInput;

/* Reads a field that is a file, with its read options, or a stored tensor. Adds to the call's timings. */
Status read_input(Call *call, const Field *field, TensorInput *input);

/* The members that describe a value or a shape, in an open object. */
void json_element(Buffer *json, const char *key, ValueType type, Element element);
void json_scalar(Buffer *json, const RunValue *value);
void json_shape(Buffer *json, const Shape *shape);

/* Begins a reply that is a tensor's file, to be written to *output. `state` must last as long. The JSON form starts
 * with the members of call->json, if the handler has opened it, and the notes and `remarks`. */
typedef struct FileReply {
    Call *call;
    bool awaits_brace;
} FileReply;
Status reply_file_begin(Call *call, Format format, const Diagnostic *remarks, FileReply *state, Output *output);
/* Before reply_file_begin, for a tensor with labels: a note, if the format has no place for them. */
void note_omitted_labels(Call *call, Format format);
/* Does all that, in the format that tensor_choose_format gives. The reply may take over the arrays, and leave *tensor
 * borrowing them. */
Status reply_file(Call *call, Tensor *tensor, Format format);

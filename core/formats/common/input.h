/* A window that slides over a file's bytes. Layers stack: each one that unpacks reads from the one below. */
#pragma once

#include "core/formats/common/file.h"
#include "core/formats/common/quote.h"

typedef struct Input Input;

/* A layer embeds this as its first member. */
struct Input {
    Task *task;
    const TensorFile *file;
    Input *source; /* NULL for the file itself */

    Text window;
    bool is_complete; /* nothing follows the window */
    uint64_t produced;
    Buffer storage;

    /* Gives at least one byte, or none at the end. */
    Status (*produce)(Input *input, char *target, size_t capacity, size_t *length);
    Status (*finish)(Input *input); /* optional: a last check, once all has been read */
    void (*release)(Input *input);  /* optional */
};

/* Every function that opens a layer makes it *top, even when it then fails, so one input_close ends them all. */
Status input_open(Task *task, const TensorFile *file, Input **top);
/* Adds a layer of `size` bytes, all zero but for the links. */
Status input_push(Input **top, size_t size);
void input_pop(Input **top);
void input_close(Input **top);

static inline Place input_place(const Input *input) { return (Place){.file = input->file->operand}; }
/* What a message puts before the name of an option. */
static inline const char *input_prefix(const Input *input) {
    return input->file->options.prefix ? input->file->options.prefix : "";
}
/* Returns STATUS_INVALID, with an error at the operand. */
#define input_refuse(input, ...) task_fail((input)->task, STATUS_INVALID, input_place(input), __VA_ARGS__)
/* Damage explains whatever else looked wrong, so its error replaces all earlier ones. */
Status input_refuse_damage(Input *input, const char *container, const char *cause);
uint64_t tensor_file_length(const TensorFile *file);

/* Makes the window at least `wanted` long, or complete. It may move. */
Status input_fill(Input *input, size_t wanted);
static inline void input_consume(Input *input, size_t length) { input->window = text_drop(input->window, length); }
/* Gives fewer than `wanted` only at the end. */
Status input_read(Input *input, void *target, size_t wanted, size_t *length);
/* Through the file's `read`, bypassing all layers. */
Status input_read_file(const Input *input, uint64_t offset, char *target, size_t length);
/* Reads every layer to its end, where the checksums are. */
Status input_finish(Input *top);

/* How much a layer asks of the one below at a time. */
#define INPUT_BLOCK (256 * KIBIBYTE)

/* Owns one module's memory and uniqued objects. One thread at a time.
 *
 * All IR memory is the arena's, so a failure can jump straight back to context_run and leak nothing. That is why no
 * function here returns NULL for lack of memory, and why parsers and verifiers do not return their errors. Code that
 * runs under context_run holds no other resource, unless its caller can release it. */
#pragma once

#include "core/ir/forward.h"
#include "core/ir/gap.h"
#include "core/support/table.h"
#include "core/support/task.h"

/* Regions, types, attributes and affine expressions each nest at most this deep, which bounds all recursion. */
enum { MAX_NESTING = 512 };

typedef struct Source {
    Text name, text;
    uint64_t first_line;   /* of `text` within its file; 0 reads as 1 */
    uint64_t first_column; /* likewise, for a part of a split file; otherwise 0 */
} Source;

/* Start with context_initialize; a context must not move. */
struct Context {
    Arena arena;
    Task *task;
    const Registry *registry;
    bool allow_unregistered;
    bool prints_locations;  /* otherwise passes need not work out more than where to put an error */
    bool saw_2022_encoding; /* the input had a dimLevelType encoding */
    uint32_t dialects_used; /* a bit for each dialect of which an op was made */
    /* What the module holds as the current pass begins; see survey_module. Zeros are safe for any module. */
    uint32_t dialects_erased;       /* those of dialects_used that have no op left */
    bool sparse_tensors_are_values; /* no op can change or free one */
    bool skips_line_cache;          /* for tests; see line_cache.h */
    Source source;
    Gap gap;                 /* the one that ended the work, or else the first; see context_note_gap */
    bool stops_at_gap;       /* upstream can take the request */
    const char *gap_advice;  /* ends the error of a fatal gap that upstream does not have; may be NULL */
    const char *own_feature; /* something in the request that upstream lacks, as "an older spelling"; or NULL */
    bool is_tentative; /* it reports nothing, and gives up instead: the work can be done again in another context */
    struct Context *parent; /* of a child; see context_run_child */
    pthread_mutex_t lock;   /* of a parent */

    struct Uniquer *uniquer;     /* types and attributes; made on first use */
    Table spellings;             /* op names met in the source */
    struct Schema **schemas[32]; /* by dialect, then by row; see schema.h */
    NumberList line_starts;      /* made on first use */
    Status failure;
    uint32_t steps;
    uint32_t last_mark;
    unsigned claimed_scratch; /* see scratch_claim */
};

void context_initialize(Context *context, Task *task, const Registry *registry);
void context_destroy(Context *context);

/* Calls `work`, and returns the status that it escaped with, if any. Calls may nest. */
Status context_run(Context *context, void (*work)(Context *, void *), void *argument);
/* Leaves the innermost context_run. The error must have been reported. */
_Noreturn void context_escape(Context *context, Status status);

/* Leaves a tentative context's innermost context_run. */
_Noreturn void context_give_up(Context *context);
/* After an allocation outside the arena was refused. */
_Noreturn void context_fail_memory(Context *context);

/* Calls `work` in a child: a context with its own memory, freed on return, that takes its types and attributes from
 * the tentative `parent`. Many may run at once, while nothing else uses the parent. */
Status context_run_child(Context *parent, void (*work)(Context *, void *), void *argument);
/* Calls `work` in the parent, when no other child is. */
void context_run_in_parent(Context *child, void (*work)(Context *, void *), void *argument);

void context_report(Context *context, Severity severity, Location location, const char *format, ...) PRINTF_LIKE(4, 5);
void context_report_list(Context *context, Severity severity, Location location, const char *format, va_list arguments)
    PRINTF_LIKE(4, 0);
/* Reports an error and escapes. */
_Noreturn void context_fail(Context *context, Status status, Location location, const char *format, ...)
    PRINTF_LIKE(4, 5);
/* Adds a note to the error just reported, and escapes with STATUS_INVALID. */
_Noreturn void context_end_with_note(Context *context, Location location, const char *format, ...) PRINTF_LIKE(3, 4);

/* Escapes with STATUS_ABANDONED if upstream is to take the request. Otherwise the caller goes on; or, if the gap is
 * fatal, reports an error that ends in the advice returned. */
const char *context_note_gap(Context *context, Gap gap);
static inline void context_note_older_spelling(Context *context) { context->own_feature = "an older spelling"; }

/* The file, line, column and source line that a diagnostic at `location` names. */
Place context_place(Context *context, Location location);

void context_check_budget(Context *context);
/* Call once for each small unit of work: escapes when the task is cancelled or out of time. */
static inline void context_step(Context *context) {
    if (UNLIKELY((++context->steps & 255) == 0)) context_check_budget(context);
}

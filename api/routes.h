/* A route is a row: its policy, its parameters and its handler. A test holds the table to openapi.yaml. */
#pragma once

#include "core/driver/store.h"

typedef struct Call Call;
typedef struct Request Request;

typedef enum Effort {
    EFFORT_INSTANT,   /* runs on the event loop */
    EFFORT_DISK,      /* waits for the disk, and computes nothing */
    EFFORT_LONG_DISK, /* the same, and reads through a file of any length */
    EFFORT_COMPUTE,   /* goes through the lanes */
} Effort;

/* What a handler's file says about it. */
typedef struct Handler {
    Status (*handle)(Call *call);
    Effort effort;
    const Parameter *parameters; /* may be NULL */
    size_t options_size;         /* of what they fill, the request's `options` */
    const char *body;            /* the parameter that a bare body stands for */
    /* Checks what needs no input read, and adds the reply's format to `key`, in place of `format`. Optional. */
    Status (*prepare)(Request *request, Buffer *key);
    bool is_cached;
    bool stores_unasked; /* it may store its results without format=tensor */
    bool reads_tensor;   /* the path names a stored tensor, which the request holds */
    bool is_often_tiny;  /* a small request is worth trying on the loop */
} Handler;

typedef struct Route {
    const char *method, *path; /* one segment may be {a variable} */
    const char *operation;     /* openapi.yaml's operationId, and its name in metrics and logs */
    const Handler *handler;
    bool is_open; /* needs no token */
} Route;

enum { ROUTE_COUNT = 27 };
extern const Route routes[ROUTE_COUNT];

/* Whether the route has this path; if so, *variable is the path's variable segment, if any. */
bool route_has_path(const Route *route, Text path, Text *variable);

extern const Handler optimize_handler, multiply_handler, evaluate_handler, functions_handler, run_handler,
    compile_handler, store_tensor_handler, list_tensors_handler, get_tensor_handler, delete_tensor_handler,
    draw_tensor_handler, rename_tensor_handler, hand_over_handler, list_entries_handler, list_labels_handler,
    list_jobs_handler, get_job_handler, delete_job_handler, get_job_result_handler, health_handler, readiness_handler,
    metrics_handler, version_handler, passes_handler, openapi_handler, page_handler;

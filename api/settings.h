/* What the operator chose. server/options.c has the flag, default and meaning of each. */
#pragma once

#include "core/support/compiler.h"

typedef struct Settings {
    const char *listen, *data;
    size_t workers, threads, queue, max_connections;
    size_t memory, cache_size, max_upload, max_inflated, max_result, max_output, max_stored, max_job_results;
    double timeout, idle_timeout, job_lifetime;
    const char *token_file, *allow_host, *tls_certificate, *tls_key;
    bool no_auth, quiet;
} Settings;

/* What the operator chose. server/options.c has the flag, default and meaning of each. */
#pragma once

#include "core/support/compiler.h"

enum { MAX_OWN_TOOLCHAINS = 32 };

typedef struct Settings {
    const char *listen, *data;
    size_t workers, threads, queue, max_connections;
    size_t memory, cache_size, max_upload, max_inflated, max_result, max_output, max_stored, max_job_results;
    double timeout, idle_timeout, job_lifetime;
    const char *token_file, *allow_host, *tls_certificate, *tls_key;
    const char *toolchains[MAX_OWN_TOOLCHAINS + 1]; /* each as NAME=PATH, and then NULL */
    bool no_auth, quiet, unconfined_toolchains;
} Settings;

#pragma once

#include "api/service.h"

/* The 202 for a job just accepted; NULL without memory. Its Location is for the transport to add. */
Result *job_acceptance(Spool *spool, const JobInfo *info);

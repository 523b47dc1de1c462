/* `sinter optimize`, whose reply is all that the engine printed. */
#pragma once

#include "clients/sinter/arguments.h"

/* Sends a request for a transcript, and prints it as the engine would have: the output to `path`, or with none to
 * standard output. The outcome is then the engine's exit status. */
Outcome optimize_file(ClientConnection *connection, const ClientRequest *request, double patience, const char *path,
                      bool *was_cached);

/* The same for each of the invocation's paths, into --output-dir. Ends by printing the counts. */
Outcome optimize_files(const Invocation *invocation);

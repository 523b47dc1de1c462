/* What takes more than one exchange: following a job, and retrying while the daemon is busy. */
#pragma once

#include "clients/sinter/http.h"

/* Sends the request again after each 503, for up to `patience` seconds. With `follows_job`, a job that it makes is
 * awaited, gives the reply, and is then removed, or cancelled if it is not over. */
Outcome work_submit(ClientConnection *connection, const ClientRequest *request, bool follows_job, double patience,
                    ClientReply *reply);

/* Shows the job's progress until it is over; then fetches its result to where `destination` sends its reply. */
Outcome work_await(ClientConnection *connection, const char *id, const ClientRequest *destination, ClientReply *reply);

/* Upstream numbers the strings that it lowers with a counter that lasts as long as the process. This program keeps
 * that counter in its place, so that each request can start it again. */
#pragma once

void restart_string_names();

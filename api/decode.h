/* Bodies that hold several fields. Each adds them to the request. */
#pragma once

#include "api/request.h"

/* An object. A string, number or boolean is a field's text, an array a comma-separated list, an object a file in the
 * JSON matrix form, and null nothing. */
Status decode_json(Request *request, Text body);
/* application/x-www-form-urlencoded. */
Status decode_form(Request *request, Text body);

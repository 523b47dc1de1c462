/* Bodies that hold several fields. Each reads a finished upload through a small window, and adds them to the request,
 * so that a body of any length takes little memory. */
#pragma once

#include "api/request.h"

/* An object. A string, number or boolean is a field's text, an array a comma-separated list, an object a file in the
 * JSON matrix form, and null nothing. */
Status decode_json(Request *request, Upload *body);
/* application/x-www-form-urlencoded. */
Status decode_form(Request *request, Upload *body);

/* Numbers to and from decimal text: exact, and independent of the locale. */
#pragma once

#include "core/support/compiler.h"

#ifdef __cplusplus
extern "C" {
#endif

/* Each reads the longest number at `begin`, correctly rounded, and returns its end; NULL if there is none.
 * A number is an optional '-', then decimal digits with an optional point and exponent, or inf, infinity or nan.
 * One too large for the type becomes an infinity, and one too small a zero. */
const char *number_scan_double(const char *begin, const char *end, double *value);
const char *number_scan_float(const char *begin, const char *end, float *value);

/* The writers below return the end of their text, which has no NUL. They may scribble on this many bytes. */
enum { NUMBER_TEXT_ROOM = 40 };

/* The fewest digits that read back to the same bits: 0.1, 100000, 1e-05, 1e+16, -0, inf, -inf, nan. */
char *number_write_double(char *output, double value);
char *number_write_float(char *output, float value);
char *number_write_unsigned(char *output, uint64_t value);
char *number_write_signed(char *output, int64_t value);
/* As printf's "%.*e". Needs NUMBER_TEXT_ROOM + `precision` bytes. */
char *number_write_scientific(char *output, double value, int precision);

#ifdef __cplusplus
}
#endif

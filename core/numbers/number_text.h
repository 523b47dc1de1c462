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

/* The writers below return the end of their text, which has no NUL. They may overwrite this many bytes. */
enum { NUMBER_TEXT_ROOM = 40 };

/* The fewest digits that read back to the same bits: 0.1, 100000, 1e-05, 1e+16, -0, inf, -inf, nan. */
char *number_write_double(char *output, double value);
char *number_write_float(char *output, float value);
/* Whether those write a number whose first digit has this power of ten without an exponent, and if not, its "e+16". */
static inline bool number_is_positional(int64_t power) { return power >= -4 && power < 16; }
char *number_write_exponent(char *output, int exponent);
char *number_write_unsigned(char *output, uint64_t value);
char *number_write_signed(char *output, int64_t value);

/* The same texts for up to NUMBER_BATCH numbers at once, which is faster. None is longer than LONGEST_NUMBER. */
enum { NUMBER_BATCH = 64, LONGEST_NUMBER = 24 };
typedef struct NumberText {
    char text[NUMBER_TEXT_ROOM];
    size_t length;
} NumberText;
void number_write_doubles(NumberText *texts, const double *values, size_t count);
void number_write_floats(NumberText *texts, const float *values, size_t count);
void number_write_unsigneds(NumberText *texts, const uint64_t *values, size_t count);

#ifdef __cplusplus
}
#endif

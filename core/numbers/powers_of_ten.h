/* Powers of ten to twice a double's precision, for converting numbers in vectors. */
#pragma once

/* Far enough inside a double's range that no part of a product with one of them overflows or is subnormal. */
enum { LARGEST_POWER_OF_TEN = 240 };

/* Their sum is within 2^-104 of the power, relatively. */
typedef struct PowerOfTen {
    double high, low;
} PowerOfTen;

typedef struct PowersOfTen {
    PowerOfTen from_smallest[2 * LARGEST_POWER_OF_TEN + 1];
} PowersOfTen;

#ifdef __cplusplus
extern "C" const PowersOfTen powers_of_ten;
#else
extern const PowersOfTen powers_of_ten;
#endif

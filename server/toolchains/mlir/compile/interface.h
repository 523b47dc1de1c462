/* The C face of a module's public functions; docs/reference/compiling.md describes it. */
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "core/passes/lower/convention.h"

/* An argument or a result. */
struct Port {
    enum Kind {
        NUMBER,  /* an argument of this kind is passed by value */
        WIDE,    /* a complex number or a vector, which C compilers do not agree how to pass: always by pointer */
        LOWERED, /* a tensor that graphblas-lower has made extents and arrays */
        MEMREF,
    } kind = NUMBER;
    std::string name;
    std::string c_type, element_name; /* of the number, or of one element */
    unsigned element_bytes = 0;
    bool is_unsigned = false;

    LoweredLayout layout = LOWERED_DENSE;
    std::vector<int64_t> shape; /* negative where it is not known */
    bool is_changed = false;    /* of an argument */
    int changed_argument = -1;  /* of a result that is not one in C, but goes back into that argument */

    bool is_tensor() const { return kind == LOWERED || kind == MEMREF; }
    /* A tensor's struct is 8-byte fields: its extents, the count of entries if it is sparse, and then its arrays. */
    unsigned first_array_field() const { return static_cast<unsigned>(shape.size()) + (layout != LOWERED_DENSE); }
};

struct PublicFunction {
    std::string name;
    std::vector<Port> arguments, results;
};

/* What the function is called within the module, since its own name goes to the C function around it. */
inline std::string inner_name(const PublicFunction &function) { return "sinter.function." + function.name; }

std::string c_header(const std::vector<PublicFunction> &functions);

/* A predicate is the set of orders in which it holds. */
#include "core/dialects/arith/arith.h"

enum {
    LESS = 1 << FLOAT_LESS,
    EQUAL = 1 << FLOAT_EQUAL,
    GREATER = 1 << FLOAT_GREATER,
    UNORDERED = 1 << FLOAT_UNORDERED,
};

static const struct {
    uint8_t orders;
    IntegerPredicate inverse, swapped;
} integer_predicates[] = {
    [CMPI_EQ] = {EQUAL, CMPI_NE, CMPI_EQ},      [CMPI_NE] = {LESS | GREATER, CMPI_EQ, CMPI_NE},
    [CMPI_SLT] = {LESS, CMPI_SGE, CMPI_SGT},    [CMPI_SLE] = {LESS | EQUAL, CMPI_SGT, CMPI_SGE},
    [CMPI_SGT] = {GREATER, CMPI_SLE, CMPI_SLT}, [CMPI_SGE] = {GREATER | EQUAL, CMPI_SLT, CMPI_SLE},
    [CMPI_ULT] = {LESS, CMPI_UGE, CMPI_UGT},    [CMPI_ULE] = {LESS | EQUAL, CMPI_UGT, CMPI_UGE},
    [CMPI_UGT] = {GREATER, CMPI_ULE, CMPI_ULT}, [CMPI_UGE] = {GREATER | EQUAL, CMPI_ULT, CMPI_ULE},
};

static const uint8_t float_predicates[] = {
    [CMPF_FALSE] = 0,
    [CMPF_OEQ] = EQUAL,
    [CMPF_OGT] = GREATER,
    [CMPF_OGE] = GREATER | EQUAL,
    [CMPF_OLT] = LESS,
    [CMPF_OLE] = LESS | EQUAL,
    [CMPF_ONE] = LESS | GREATER,
    [CMPF_ORD] = LESS | EQUAL | GREATER,
    [CMPF_UEQ] = UNORDERED | EQUAL,
    [CMPF_UGT] = UNORDERED | GREATER,
    [CMPF_UGE] = UNORDERED | GREATER | EQUAL,
    [CMPF_ULT] = UNORDERED | LESS,
    [CMPF_ULE] = UNORDERED | LESS | EQUAL,
    [CMPF_UNE] = UNORDERED | LESS | GREATER,
    [CMPF_UNO] = UNORDERED,
    [CMPF_TRUE] = UNORDERED | LESS | EQUAL | GREATER,
};

bool integer_predicate_holds(IntegerPredicate predicate, Integer left, Integer right) {
    int order = predicate >= CMPI_ULT ? integer_compare_unsigned(left, right) : integer_compare_signed(left, right);
    return integer_predicates[predicate].orders & (order < 0 ? LESS : order > 0 ? GREATER : EQUAL);
}

bool float_predicate_holds(FloatPredicate predicate, FloatOrder order) {
    return float_predicates[predicate] >> order & 1;
}

bool integer_predicate_is_reflexive(IntegerPredicate predicate) { return integer_predicates[predicate].orders & EQUAL; }

IntegerPredicate integer_predicate_inverse(IntegerPredicate predicate) { return integer_predicates[predicate].inverse; }
IntegerPredicate integer_predicate_swapped(IntegerPredicate predicate) { return integer_predicates[predicate].swapped; }

IntegerPredicate integer_predicate_for(bool if_less, bool if_equal, bool if_greater, bool is_signed) {
    unsigned orders = (if_less ? LESS : 0) | (if_equal ? EQUAL : 0) | (if_greater ? GREATER : 0);
    IntegerPredicate predicate = CMPI_EQ;
    while (predicate < CMPI_SGE && integer_predicates[predicate].orders != orders) predicate++;
    return is_signed || predicate <= CMPI_NE ? predicate : predicate + (CMPI_ULT - CMPI_SLT);
}

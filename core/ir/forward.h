/* The IR's names, and lists of them. */
#pragma once

#include "core/support/list.h"

typedef struct Context Context;
typedef struct Type Type;
typedef struct Attribute Attribute;
typedef struct Value Value;
typedef struct Operation Operation;
typedef struct Block Block;
typedef struct Region Region;
typedef struct OperationDefinition OperationDefinition;
typedef struct OperationState OperationState;
typedef struct Dialect Dialect;
typedef struct Registry Registry;
typedef struct Parser Parser;
typedef struct Printer Printer;
typedef struct Builder Builder;
typedef struct SymbolTables SymbolTables;

typedef LIST_OF(const Type *) TypeList;
typedef LIST_OF(const Attribute *) AttributeList;
typedef LIST_OF(Value *) ValueList;
typedef LIST_OF(Operation *) OperationList;
typedef LIST_OF(Block *) BlockList;
typedef LIST_OF(Region *) RegionList;

#define TYPES(...) LIST_LITERAL(TypeList, const Type *, __VA_ARGS__)
#define VALUES(...) LIST_LITERAL(ValueList, Value *, __VA_ARGS__)
#define BLOCKS(...) LIST_LITERAL(BlockList, Block *, __VA_ARGS__)
#define NO_TYPES ((TypeList){0})
#define NO_VALUES ((ValueList){0})

/* The dialect's place in the registry times OPCODES_PER_DIALECT, plus the op's row counted from 1. */
typedef uint16_t Opcode;
enum { OPCODES_PER_DIALECT = 256, OPCODE_UNREGISTERED = 0 };

/* Either an offset into the source, which costs nothing to make, or a location attribute. Zero is unknown. */
typedef struct Location {
    uintptr_t bits;
} Location;
#define UNKNOWN_LOCATION ((Location){0})

static inline Location location_at_offset(size_t offset) { return (Location){offset << 1 | 1}; }
/* The file, with line and column 0: where a module that the parser supplies is. */
static inline Location location_of_whole_source(void) { return (Location){UINTPTR_MAX}; }
static inline bool location_is_offset(Location location) { return location.bits & 1; }
static inline size_t location_offset(Location location) { return location.bits >> 1; }
static inline Location location_from_attribute(const Attribute *attribute) { return (Location){(uintptr_t)attribute}; }

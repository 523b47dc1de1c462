#pragma once

#include "core/ir/operation.h"

typedef struct PrintOptions {
    bool generic;
    bool debug_info;
    bool local_scope; /* no aliases */
    bool syntax_2022;
    bool terse; /* name the usual encodings #CSR64, #CSC64 and #CV64 */
    /* The fewest elements of a constant that is left out, and of one that prints in hexadecimal; 0 for the usual. */
    uint64_t elided_from, hexadecimal_from;
} PrintOptions;

/* The ops of a batch as text, with gaps for aliases, which are numbered for the whole module. All zeros is empty. */
typedef struct PrintedBatch {
    Buffer text;
    Buffer found, gaps; /* of AliasGap: each aliased thing in the order of the search, and each of its uses */
} PrintedBatch;
typedef LIST_OF(PrintedBatch) PrintedBatchList;

/* Where in the output a type was printed before. */
typedef struct TypeSpelling {
    const Type *type;
    size_t offset, length;
} TypeSpelling;

struct Printer {
    Context *context;
    Buffer *output;
    PrintOptions options;
    uint32_t indent;
    const char *default_dialect;
    struct ValueNames *names;
    struct Aliases *aliases;  /* NULL when nothing prints under an alias */
    PrintedBatch *batch;      /* that is being printed, if any */
    PrintedBatchList batches; /* that are the body of the module being printed */
    TypeSpelling spellings[64];
};

/* Appends `root`, with its aliases and a final newline. Claims the scratch of values and blocks. */
void print_module(Context *context, const Operation *root, PrintOptions options, Buffer *output);
/* In a child context: the ops of `module`. Free `printed` whatever happens. */
void print_batch(Context *context, const Operation *module, PrintOptions options, PrintedBatch *printed);
void printed_batch_free(PrintedBatch *printed);
/* As print_module, for an empty module whose ops are in `batches`. */
void print_module_around(Context *context, const Operation *root, PrintedBatchList batches, PrintOptions options,
                         Buffer *output);

static inline void print_string(Printer *printer, const char *string) { buffer_append_string(printer->output, string); }
static inline void print_text(Printer *printer, Text text) { buffer_append_text(printer->output, text); }
static inline void print_character(Printer *printer, char character) {
    buffer_append_character(printer->output, character);
}
static inline void print_int64(Printer *printer, int64_t number) { buffer_append_signed(printer->output, number); }
/* And the current indentation. */
void print_newline(Printer *printer);

/* Types, attributes and locations. */

void print_type(Printer *printer, const Type *type);
/* An extent, stride or offset: `?` for DYNAMIC. */
void print_extent(Printer *printer, int64_t extent);
void print_types(Printer *printer, TypeList types);
/* What follows an arrow: in parentheses, unless it is one type that is no function. */
void print_result_types(Printer *printer, TypeList types);
void print_attribute(Printer *printer, const Attribute *attribute);
void print_attribute_without_type(Printer *printer, const Attribute *attribute);
/* `name = value`, or just the name for a unit. */
void print_named_attribute(Printer *printer, Text name, const Attribute *value);
void print_quoted(Printer *printer, Text text);
/* `@name`, quoted if need be. */
void print_symbol_name(Printer *printer, Text name);
/* ` loc(...)`, if debug info is on. An op's location may print as an alias; a block argument's may not. */
void print_optional_location(Printer *printer, Location location, bool allow_alias);

/* Aliases. print_module prints twice if aliases_begin returns true: first to find them, with the output dropped. */
bool aliases_begin(Printer *printer);
bool aliases_are_searched(const Printer *printer);
/* Does nothing outside the search, which meets an op's location before the rest of the op. */
void aliases_visit_location(Printer *printer, Location location, bool may_trail);
/* Ends the search, and prints the definitions that come before the module. */
void aliases_print_leading(Printer *printer);
/* Ends the search of a batch. */
void aliases_note_found(Printer *printer);
/* Appends a batch's text with its gaps filled; during the search, meets what the batch found. */
void aliases_print_batch(Printer *printer, const PrintedBatch *batch);
/* Those that come after it, and any resources. Called after every module. */
void aliases_print_trailing(Printer *printer);

/* For messages: in the input's syntax, with no aliases, in the arena. */
const char *type_string(Context *context, const Type *type);
const char *attribute_string(Context *context, const Attribute *attribute);

/* The parts of an op. Lists have commas between their items. */

void print_value(Printer *printer, const Value *value);
void print_operands(Printer *printer, const Operation *op, Range range);
void print_operand_types(Printer *printer, const Operation *op, Range range);
void print_types_of_results(Printer *printer, const Operation *op);
/* `(operand types) -> result types` */
void print_functional_type(Printer *printer, const Operation *op);
/* `%name: type`, then its attributes if not NULL, then its location. */
void print_argument(Printer *printer, const Value *argument, const Attribute *attributes);
void print_successor(Printer *printer, const Block *block);
void print_successor_with_operands(Printer *printer, const Operation *op, uint32_t successor);

enum {
    REGION_ENTRY_ARGUMENTS = 1 << 0, /* the entry block's label, if it has arguments */
    REGION_TERMINATORS = 1 << 1,     /* otherwise each block's terminator is left out */
    REGION_EMPTY_BLOCK = 1 << 2,     /* the label of an entry block with no ops */
    REGION_WHOLE = REGION_ENTRY_ARGUMENTS | REGION_TERMINATORS,
};
void print_region(Printer *printer, const Region *region, unsigned parts);

/* ` {...}` of the attributes and properties, sorted, or nothing. `elided` has bit i set to leave out property i;
 * segment sizes and properties at their default are always left out. */
void print_optional_attributes(Printer *printer, const Operation *op, unsigned elided);
/* The same as ` attributes {...}`. */
void print_optional_attributes_with_keyword(Printer *printer, const Operation *op, unsigned elided);

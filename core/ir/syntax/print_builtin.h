/* What the printer's files share. */
#pragma once

#include "core/ir/syntax/printer.h"
#include "core/ir/uniquer.h"

/* Whether an attribute prints its `: type`. */
typedef enum TypeSuffix { SUFFIX_ALWAYS, SUFFIX_UNLESS_DEFAULT, SUFFIX_NEVER } TypeSuffix;

/* These never use an alias for the whole, though they may for its parts. */
void print_type_body(Printer *printer, const Type *type);
void print_attribute_body(Printer *printer, const Attribute *attribute, TypeSuffix suffix);
/* What stands inside `loc(...)`. */
void print_location_body(Printer *printer, const Attribute *location);
/* A dense, sparse or array attribute, without the `: type` after it. */
void print_elements(Printer *printer, const Attribute *attribute);

void print_attribute_with(Printer *printer, const Attribute *attribute, TypeSuffix suffix);
void print_lane(Printer *printer, const Type *type, Integer bits);
void print_hex_string(Printer *printer, Text bytes);
void print_word_or_quoted(Printer *printer, Text text);
void print_extension(Printer *printer, char sigil, const ExtensionDefinition *extension, AttributeList parameters);
void print_opaque(Printer *printer, char sigil, Text dialect, Text body);

/* Prints the alias of a type or an attribute (the other is NULL), or during the search records it and its parts.
 * False if the caller must print it in full. */
bool print_alias(Printer *printer, const Type *type, const Attribute *attribute);
/* Distinct attributes are numbered as they are first printed. */
size_t aliases_distinct_number(Printer *printer, const Attribute *distinct);
/* Asks for the blob of this name after the module. */
void aliases_use_resource(Printer *printer, const Attribute *name);
void print_resources(Printer *printer, AttributeList used);

static inline char hex_digit(unsigned value) { return "0123456789ABCDEF"[value & 15]; }

/* Sets printer->names, and claims and sets the scratch of every value and block in `root`. The caller releases it. */
enum { SCRATCH_OF_NAMES = SCRATCH_OF_VALUES | SCRATCH_OF_BLOCKS };
void name_values(Printer *printer, const Operation *root);
/* `%0:2, %name = `, or nothing for an op with no results. */
void print_result_names(Printer *printer, const Operation *op);

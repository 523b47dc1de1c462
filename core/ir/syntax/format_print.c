/* Prints an op by its format. */
#include "core/ir/attributes.h"
#include "core/ir/constraints.h"
#include "core/ir/syntax/format.h"
#include "core/ir/syntax/printer.h"

static inline Range range_of(const Schema *schema, const Operation *op, Part part) {
    if (part.index == EVERY_GROUP) return (Range){0, part.kind == PART_OPERAND ? op->operand_count : op->result_count};
    return group_range(schema, op, part);
}

static const Type *type_at(const Operation *op, Part part, uint32_t index) {
    return part.kind == PART_OPERAND ? operand_type(op, index) : result_type(op, index);
}

static inline void print_part_types(Printer *printer, const Operation *op, Part part, Range range) {
    for (uint32_t index = 0; index < range.count; index++) {
        if (index) print_string(printer, ", ");
        print_type(printer, type_at(op, part, range.start + index));
    }
}

static void print_signature(Printer *printer, const Schema *schema, const Operation *op, const FormatElement *element) {
    Range results = range_of(schema, op, element->second_part);
    bool is_bare = results.count == 1 && type_at(op, element->second_part, results.start)->kind != TYPE_FUNCTION;
    print_character(printer, '(');
    print_part_types(printer, op, element->part, range_of(schema, op, element->part));
    print_string(printer, is_bare ? ") -> " : ") -> (");
    print_part_types(printer, op, element->second_part, results);
    if (!is_bare) print_character(printer, ')');
}

static void print_property(Printer *printer, const AttributeConstraint *constraint, const Attribute *value) {
    if (!value || constraint == &unit_property) return;
    if (constraint && constraint->keywords)
        print_string(printer, constraint->keywords[attribute_int64(value)]);
    else
        (constraint && constraint->print ? constraint->print : print_attribute)(printer, value);
}

static void print_body(Printer *printer, const Operation *op, size_t index) {
    const Operation *last = body_of(op, index) ? body_of(op, index)->last : NULL;
    bool is_implied = last && op->definition->implicit_terminator &&
                      last->code == op->definition->implicit_terminator && !last->operand_count && !last->attributes;
    print_region(printer, region_of(op, index), is_implied ? REGION_ENTRY_ARGUMENTS : REGION_WHOLE);
}

static Range listed(const FormatElement *element, uint32_t total) {
    return element->part.index == EVERY_GROUP ? (Range){0, total} : (Range){element->part.index, 1};
}

static bool is_present(const Schema *schema, const Operation *op, const FormatElement *anchor) {
    size_t index = anchor->part.index;
    switch (anchor->kind) {
    case ELEMENT_PROPERTY: return property_of(op, index) && property_of(op, index) != schema->defaults[index];
    case ELEMENT_REGIONS: return index == EVERY_GROUP ? op->region_count > 0 : body_of(op, index) != NULL;
    case ELEMENT_SUCCESSORS: return op->successor_count > 0;
    default: return range_of(schema, op, anchor->part).count > 0;
    }
}

void format_print(Printer *printer, const Operation *op) {
    Schema *schema = schema_of(printer->context, op->code);
    const OperationFormat *format = format_of(printer->context, schema);
    for (const FormatElement *element = format->elements; element < format->end; element++) {
        Part part = element->part;
        if (element->space_before) print_character(printer, ' ');
        switch (element->kind) {
        case ELEMENT_LITERAL:
        case ELEMENT_WHITESPACE:
            if (element->text.length == 1)
                print_character(printer, element->text.data[0]);
            else
                print_text(printer, element->text);
            break;
        case ELEMENT_OPERANDS: print_operands(printer, op, range_of(schema, op, part)); break;
        case ELEMENT_PROPERTY:
            print_property(printer, op->definition->properties[part.index].constraint, property_of(op, part.index));
            break;
        case ELEMENT_REGIONS:
        case ELEMENT_SUCCESSORS: {
            bool is_regions = element->kind == ELEMENT_REGIONS;
            Range range = listed(element, is_regions ? op->region_count : op->successor_count);
            for (uint32_t index = range.start; index < range.start + range.count; index++) {
                if (index > range.start) print_string(printer, ", ");
                if (is_regions)
                    print_body(printer, op, index);
                else
                    print_successor(printer, successor_of(op, index));
            }
            break;
        }
        case ELEMENT_TYPES: print_part_types(printer, op, part, range_of(schema, op, part)); break;
        case ELEMENT_FUNCTIONAL_TYPE: print_signature(printer, schema, op, element); break;
        case ELEMENT_ATTRIBUTES: print_optional_attributes(printer, op, format->printed_properties); break;
        case ELEMENT_ATTRIBUTES_WITH_KEYWORD:
            print_optional_attributes_with_keyword(printer, op, format->printed_properties);
            break;
        case ELEMENT_OPTIONAL:
            if (!is_present(schema, op, element + element->anchor)) element += element->length;
            break;
        }
    }
}

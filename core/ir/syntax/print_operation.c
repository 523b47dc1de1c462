/* Modules, regions, blocks and operations. */
#include <stdlib.h>

#include "core/ir/analysis/control_flow.h"
#include "core/ir/attributes.h"
#include "core/ir/syntax/format.h"
#include "core/ir/syntax/print_builtin.h"

enum { INDENT_WIDTH = 2 };

void print_newline(Printer *printer) {
    static const char start[] = "\n               ";
    Buffer *output = printer->output;
    if (!buffer_reserve(output, printer->indent + sizeof start)) return;
    memcpy(output->data + output->length, start, strlen(start));
    if (printer->indent >= strlen(start)) memset(output->data + output->length + 1, ' ', printer->indent);
    output->length += 1 + printer->indent;
}

/* Operands and types. */

void print_operands(Printer *printer, const Operation *op, Range range) {
    for (uint32_t index = 0; index < range.count; index++) {
        if (index) print_string(printer, ", ");
        print_value(printer, operand_of(op, range.start + index));
    }
}

void print_operand_types(Printer *printer, const Operation *op, Range range) {
    for (uint32_t index = 0; index < range.count; index++) {
        if (index) print_string(printer, ", ");
        print_type(printer, operand_type(op, range.start + index));
    }
}

void print_types_of_results(Printer *printer, const Operation *op) {
    for (uint32_t index = 0; index < op->result_count; index++) {
        if (index) print_string(printer, ", ");
        print_type(printer, result_type(op, index));
    }
}

void print_functional_type(Printer *printer, const Operation *op) {
    bool is_bare = op->result_count == 1 && result_type(op, 0)->kind != TYPE_FUNCTION;
    print_character(printer, '(');
    print_operand_types(printer, op, all_operands(op));
    print_string(printer, is_bare ? ") -> " : ") -> (");
    print_types_of_results(printer, op);
    if (!is_bare) print_character(printer, ')');
}

void print_successor(Printer *printer, const Block *block) {
    print_string(printer, "^bb");
    print_int64(printer, block->scratch);
}

void print_successor_with_operands(Printer *printer, const Operation *op, uint32_t successor) {
    Range range = successor_operands(op, successor);
    print_successor(printer, successor_of(op, successor));
    if (range.count == 0) return;
    print_character(printer, '(');
    print_operands(printer, op, range);
    print_string(printer, " : ");
    print_operand_types(printer, op, range);
    print_character(printer, ')');
}

/* Attributes. */

typedef struct NamedValue {
    Text name;
    const Attribute *value;
} NamedValue;

/* The properties that are set and not in `elided`, sorted by name. Returns their count. */
static size_t sorted_properties(const Operation *op, unsigned elided, NamedValue *sorted) {
    size_t count = 0;
    for (size_t index = 0; index < op->property_count; index++) {
        if (!property_of(op, index) || (elided >> index & 1)) continue;
        NamedValue entry = {text_from(op->definition->properties[index].name), property_of(op, index)};
        size_t place = count++;
        for (; place > 0 && text_compare(sorted[place - 1].name, entry.name) > 0; place--)
            sorted[place] = sorted[place - 1];
        sorted[place] = entry;
    }
    return count;
}

/* Merges two sorted lists between braces; prints nothing if both are empty. */
static void print_entries(Printer *printer, const char *opening, const NamedValue *properties, size_t property_count,
                          const Attribute *dictionary) {
    size_t entry_count = dictionary_count(dictionary);
    if (property_count + entry_count == 0) return;
    print_string(printer, opening);
    for (size_t property = 0, entry = 0; property < property_count || entry < entry_count;) {
        if (property + entry) print_string(printer, ", ");
        if (entry == entry_count || (property < property_count &&
                                     text_compare(properties[property].name, dictionary_name(dictionary, entry)) < 0)) {
            print_named_attribute(printer, properties[property].name, properties[property].value);
            property++;
        } else {
            print_named_attribute(printer, dictionary_name(dictionary, entry), dictionary_value(dictionary, entry));
            entry++;
        }
    }
    print_character(printer, '}');
}

static void print_remaining_attributes(Printer *printer, const Operation *op, unsigned elided, const char *opening) {
    const Schema *schema = schema_of(printer->context, op->code);
    if (schema->segment_property >= 0) elided |= 1U << schema->segment_property;
    for (size_t index = 0; index < op->property_count; index++)
        if (property_of(op, index) == schema->defaults[index]) elided |= 1U << index;
    if (!op->attributes && !(~elided & ((1U << op->property_count) - 1))) return;
    NamedValue properties[MAX_PROPERTIES];
    print_entries(printer, opening, properties, sorted_properties(op, elided, properties), op->attributes);
}

void print_optional_attributes(Printer *printer, const Operation *op, unsigned elided) {
    print_remaining_attributes(printer, op, elided, " {");
}

void print_optional_attributes_with_keyword(Printer *printer, const Operation *op, unsigned elided) {
    print_remaining_attributes(printer, op, elided, " attributes {");
}

void print_argument(Printer *printer, const Value *argument, const Attribute *attributes) {
    print_value(printer, argument);
    print_string(printer, ": ");
    print_type(printer, argument->type);
    print_entries(printer, " {", NULL, 0, attributes);
    print_optional_location(printer, value_location(argument), false);
}

/* Operations. */

static void print_generic_regions(Printer *printer, const Operation *op) {
    for (size_t index = 0; index < op->region_count; index++) {
        print_string(printer, index ? ", " : " (");
        print_region(printer, region_of(op, index), REGION_WHOLE | REGION_EMPTY_BLOCK);
    }
    if (op->region_count) print_character(printer, ')');
}

static void print_generic_attributes(Printer *printer, const Operation *op, bool as_properties) {
    NamedValue properties[MAX_PROPERTIES];
    bool is_registered = op->code != OPCODE_UNREGISTERED;
    size_t count = is_registered ? sorted_properties(op, 0, properties) : 0;
    if (!as_properties) { /* MLIR of 2022 had no properties */
        print_entries(printer, " {", properties, printer->options.syntax_2022 ? count : 0, op->attributes);
    } else if (count && !printer->options.syntax_2022) {
        print_entries(printer, " <{", properties, count, NULL);
        print_character(printer, '>');
    } else if (!is_registered && property_of(op, 0)) {
        print_string(printer, " <");
        print_attribute(printer, property_of(op, 0));
        print_character(printer, '>');
    }
}

/* Aliases are numbered as they are met, and upstream meets an op's regions, then its types, then its attributes. */
static void find_generic_aliases(Printer *printer, const Operation *op) {
    print_generic_regions(printer, op);
    print_functional_type(printer, op);
    NamedValue properties[MAX_PROPERTIES];
    size_t count = op->code != OPCODE_UNREGISTERED ? sorted_properties(op, 0, properties) : 0;
    print_entries(printer, "", properties, count, op->attributes);
}

static void print_generic_operation(Printer *printer, const Operation *op) {
    if (aliases_are_searched(printer)) {
        find_generic_aliases(printer, op);
        return;
    }
    print_quoted(printer, text_from(operation_name(op)));
    print_character(printer, '(');
    print_operands(printer, op, all_operands(op));
    print_character(printer, ')');
    for (uint32_t index = 0; index < op->successor_count; index++) {
        print_string(printer, index ? ", " : "[");
        print_successor(printer, successor_of(op, index));
    }
    if (op->successor_count) print_character(printer, ']');
    print_generic_attributes(printer, op, true);
    print_generic_regions(printer, op);
    print_generic_attributes(printer, op, false);
    print_string(printer, " : ");
    print_functional_type(printer, op);
}

static Text custom_name(Printer *printer, const Operation *op) {
    if (printer->options.syntax_2022 && op->definition->name_2022) return text_from(op->definition->name_2022);
    Text name = schema_of(printer->context, op->code)->name;
    if (!printer->default_dialect || name.data[0] != printer->default_dialect[0]) return name;
    Text rest = name, dialect = text_split(&rest, '.');
    return text_is(dialect, printer->default_dialect) && !memchr(rest.data, '.', rest.length) ? rest : name;
}

static void print_operation(Printer *printer, const Operation *op) {
    const OperationDefinition *definition = op->definition;
    context_step(printer->context);
    if (UNLIKELY(printer->output->failed)) context_fail_memory(printer->context);
    if (printer->aliases) aliases_visit_location(printer, op->location, true);
    print_result_names(printer, op);
    if (printer->options.generic || (!definition->print && !definition->format)) {
        print_generic_operation(printer, op);
    } else {
        print_text(printer, custom_name(printer, op));
        (definition->print ? definition->print : format_print)(printer, op);
    }
    if (printer->options.debug_info) print_optional_location(printer, op->location, true);
}

/* Blocks and regions. */

static int compare_numbers(const void *left, const void *right) {
    return (*(const int64_t *)left > *(const int64_t *)right) - (*(const int64_t *)left < *(const int64_t *)right);
}

static void print_predecessors(Printer *printer, const Block *block) {
    if (!block->predecessors) {
        if (block->previous) print_string(printer, "  // no predecessors");
        return;
    }
    NumberList numbers = {0};
    for (const Edge *edge = block->predecessors; edge; edge = edge->next)
        list_push(&printer->context->arena, &numbers, edge->owner->block->scratch);
    qsort(numbers.items, numbers.count, sizeof *numbers.items, compare_numbers);
    print_string(printer, "  // ");
    if (numbers.count > 1) print_int64(printer, numbers.count);
    print_string(printer, numbers.count > 1 ? " preds: " : "pred: ");
    for (uint32_t index = 0; index < numbers.count; index++) {
        print_string(printer, index ? ", ^bb" : "^bb");
        print_int64(printer, numbers.items[index]);
    }
    list_release(&printer->context->arena, &numbers);
}

static void print_block_label(Printer *printer, const Block *block) {
    print_newline(printer);
    print_successor(printer, block);
    for (uint32_t index = 0; index < block->arguments.count; index++) {
        print_string(printer, index ? ", " : "(");
        print_argument(printer, argument_of(block, index), NULL);
    }
    print_string(printer, block->arguments.count ? "):" : ":");
    print_predecessors(printer, block);
}

void print_region(Printer *printer, const Region *region, unsigned parts) {
    const char *outer_dialect = printer->default_dialect;
    printer->default_dialect = region->owner->definition->default_dialect;
    print_character(printer, '{');
    FOR_EACH_BLOCK (block, region) {
        bool is_entry = !block->previous;
        if (!is_entry || ((parts & REGION_ENTRY_ARGUMENTS) && block->arguments.count) ||
            ((parts & REGION_EMPTY_BLOCK) && !block->first))
            print_block_label(printer, block);
        printer->indent += INDENT_WIDTH;
        FOR_EACH_OPERATION (op, block) {
            if (is_entry && !op->next && !(parts & REGION_TERMINATORS) && has_trait(op, TRAIT_TERMINATOR)) break;
            print_newline(printer);
            print_operation(printer, op);
        }
        printer->indent -= INDENT_WIDTH;
    }
    for (uint32_t index = 0; index < printer->batches.count; index++)
        aliases_print_batch(printer, &printer->batches.items[index]);
    print_newline(printer);
    print_character(printer, '}');
    printer->default_dialect = outer_dialect;
}

void print_module_around(Context *context, const Operation *root, PrintedBatchList batches, PrintOptions options,
                         Buffer *output) {
    Printer printer = {
        .context = context, .output = output, .options = options, .default_dialect = "builtin", .batches = batches};
    name_values(&printer, root);
    if (aliases_begin(&printer)) {
        size_t start = output->length;
        print_operation(&printer, root);
        if (!output->failed) output->length = start;
        aliases_print_leading(&printer);
    }
    print_operation(&printer, root);
    print_character(&printer, '\n');
    aliases_print_trailing(&printer);
    scratch_release(context, SCRATCH_OF_NAMES);
    if (output->failed) context_fail_memory(context);
}

void print_module(Context *context, const Operation *root, PrintOptions options, Buffer *output) {
    print_module_around(context, root, (PrintedBatchList){0}, options, output);
}

/* Batches. */

static void print_each_operation(Printer *printer, const Block *block) {
    FOR_EACH_OPERATION (op, block) {
        print_newline(printer);
        print_operation(printer, op);
    }
}

void print_batch(Context *context, const Operation *module, PrintOptions options, PrintedBatch *printed) {
    Buffer empty = {.budget = &context->task->budget};
    *printed = (PrintedBatch){empty, empty, empty};
    Printer printer = {context,         &printed->text, options, INDENT_WIDTH, module->definition->default_dialect,
                       .batch = printed};
    name_values(&printer, module);
    if (aliases_begin(&printer)) {
        print_each_operation(&printer, body_of(module, 0));
        if (!printed->text.failed) printed->text.length = 0;
        aliases_note_found(&printer);
    }
    print_each_operation(&printer, body_of(module, 0));
    scratch_release(context, SCRATCH_OF_NAMES);
    if (printed->text.failed || printed->found.failed || printed->gaps.failed) context_fail_memory(context);
}

void printed_batch_free(PrintedBatch *printed) {
    buffer_free(&printed->text);
    buffer_free(&printed->found);
    buffer_free(&printed->gaps);
}

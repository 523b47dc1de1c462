/* Decides what each value and block prints as. */
#include "core/ir/syntax/print_builtin.h"

/* A value's `scratch` is one of these kinds in its top bits, and a number below. */
typedef enum NameKind {
    NAME_NUMBER,   /* %7 */
    NAME_ARGUMENT, /* %arg7 */
    NAME_TEXT,     /* the number indexes ValueNames.texts */
    NAME_FOLLOWER, /* a later result of a group: the number is the index of the group's first */
} NameKind;
enum { KIND_SHIFT = 30 };

static void set_name(Value *value, NameKind kind, uint32_t number) {
    value->scratch = (uint32_t)kind << KIND_SHIFT | number;
}
static NameKind name_kind(const Value *value) { return value->scratch >> KIND_SHIFT; }
static uint32_t name_number(const Value *value) { return value->scratch & ((1U << KIND_SHIFT) - 1); }

typedef struct Counters {
    uint32_t value, argument, conflict;
} Counters;

typedef struct ValueNames {
    LIST_OF(Text) texts;
    Table taken; /* the texts of the regions around the one being named */
    Counters next;
} ValueNames;

static uint64_t hash_string(const char *string) { return hash_bytes(0, string, strlen(string)); }
static bool is_same_string(const void *item, const void *key) { return strcmp(item, key) == 0; }

static const char *with_suffix(Arena *arena, const char *stem, uint32_t number) {
    size_t length = strlen(stem), digits = 1;
    for (uint32_t rest = number; rest >= 10; rest /= 10) digits++;
    char *name = arena_allocate(arena, length + digits + 2), *end = stpcpy(name, stem);
    *end = '_';
    for (end[digits + 1] = '\0'; digits > 0; digits--, number /= 10) end[digits] = (char)('0' + number % 10);
    return name;
}

static void give_text(Printer *printer, Value *value, const char *wanted) {
    Arena *arena = &printer->context->arena;
    ValueNames *names = printer->names;
    const char *name = wanted;
    uint64_t hash;
    while (table_find(&names->taken, hash = hash_string(name), is_same_string, name))
        name = with_suffix(arena, wanted, names->next.conflict++);
    table_insert(arena, &names->taken, hash, (void *)name);
    set_name(value, NAME_TEXT, names->texts.count);
    list_push(arena, &names->texts, text_from(name));
}

static void name_results(Printer *printer, const Operation *op) {
    bool has_hook = op->definition->name_result && !printer->options.generic;
    for (uint32_t index = 0, leader = 0; index < op->result_count; index++) {
        const char *wanted = has_hook ? op->definition->name_result(printer->context, op, index) : NULL;
        if (wanted) {
            give_text(printer, result_of(op, index), wanted);
            leader = index;
        } else if (index == 0) {
            set_name(result_of(op, 0), NAME_NUMBER, printer->names->next.value++);
        } else {
            set_name(result_of(op, index), NAME_FOLLOWER, leader);
        }
    }
}

static void name_arguments(Printer *printer, const Block *block) {
    const Operation *owner = block_owner(block);
    bool is_entry = !block->previous,
         has_hook = is_entry && owner->definition->name_argument && !printer->options.generic;
    for (uint32_t index = 0; index < block->arguments.count; index++) {
        Value *argument = argument_of(block, index);
        const char *wanted = has_hook ? owner->definition->name_argument(printer->context, owner, argument) : NULL;
        if (wanted)
            give_text(printer, argument, wanted);
        else if (is_entry)
            set_name(argument, NAME_ARGUMENT, printer->names->next.argument++);
        else
            set_name(argument, NAME_NUMBER, printer->names->next.value++);
    }
}

static void name_regions(Printer *printer, const Operation *op);

/* A region is named whole before those inside it. They each count on from where it ended, so siblings reuse numbers;
 * in generic form no number is reused, and the last region goes first. */
static void name_region(Printer *printer, const Region *region) {
    ValueNames *names = printer->names;
    Counters outer = names->next;
    uint32_t first_text = names->texts.count, block_number = 0;
    OperationList holders = {0};
    FOR_EACH_BLOCK (block, region) {
        block->scratch = block_number++;
        name_arguments(printer, block);
        FOR_EACH_OPERATION (op, block) {
            name_results(printer, op);
            if (op->region_count) list_push(&printer->context->arena, &holders, op);
        }
    }
    uint32_t end_text = names->texts.count;
    while (holders.count) name_regions(printer, list_pop(&holders));
    list_release(&printer->context->arena, &holders);
    for (uint32_t index = first_text; index < end_text; index++)
        table_remove(&names->taken, hash_string(names->texts.items[index].data), names->texts.items[index].data);
    if (!printer->options.generic) names->next = outer;
}

static void name_regions(Printer *printer, const Operation *op) {
    context_step(printer->context);
    for (size_t index = op->region_count; index-- > 0;) name_region(printer, region_of(op, index));
}

void name_values(Printer *printer, const Operation *root) {
    scratch_claim(printer->context, SCRATCH_OF_NAMES);
    printer->names = ARENA_NEW(&printer->context->arena, ValueNames);
    name_results(printer, root);
    name_regions(printer, root);
}

static void print_name(Printer *printer, const Value *value) {
    Buffer *output = printer->output;
    uint32_t number = name_number(value);
    if (name_kind(value) == NAME_TEXT) {
        print_character(printer, '%');
        print_text(printer, printer->names->texts.items[number]);
    } else if (buffer_reserve(output, sizeof "%arg4294967295")) {
        char *end = output->data + output->length;
        memcpy(end, "%arg", sizeof "%arg");
        end += (name_kind(value) == NAME_ARGUMENT ? strlen("%arg") : 1) + 1 + (number >= 10) + (number >= 100);
        for (uint32_t rest = number; rest >= 1000; rest /= 10) end++;
        output->length = (size_t)(end - output->data);
        do *--end = (char)('0' + number % 10);
        while (number /= 10);
    }
}

static bool has_follower(const Operation *op, uint32_t index) {
    return index + 1 < op->result_count && name_kind(result_of(op, index + 1)) == NAME_FOLLOWER;
}

void print_value(Printer *printer, const Value *value) {
    const Operation *op = value_definition(value);
    const Value *leader = name_kind(value) == NAME_FOLLOWER ? result_of(op, name_number(value)) : value;
    print_name(printer, leader);
    if (!op || !has_follower(op, leader->index)) return;
    print_character(printer, '#');
    print_int64(printer, value->index - leader->index);
}

void print_result_names(Printer *printer, const Operation *op) {
    for (uint32_t leader = 0, last; leader < op->result_count; leader = last + 1) {
        for (last = leader; has_follower(op, last);) last++;
        print_name(printer, result_of(op, leader));
        if (last > leader) {
            print_character(printer, ':');
            print_int64(printer, last - leader + 1);
        }
        if (last + 1 < op->result_count)
            print_string(printer, ", ");
        else
            print_string(printer, " = ");
    }
}

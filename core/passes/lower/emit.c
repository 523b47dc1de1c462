#include "core/passes/lower/emit.h"

#include "core/dialects/cf/cf.h"
#include "core/dialects/complex/complex.h"
#include "core/dialects/func/func.h"
#include "core/dialects/scf/scf.h"
#include "core/ir/syntax/printer.h"
#include "core/ir/verify/verifier.h"

Emitter emitter_for(Context *context, LoweredModule *module, const Operation *function) {
    Block *entry = function_entry(function);
    return (Emitter){{context, entry, entry->first, function->location}, context, module, entry};
}

_Noreturn void refuse_to_lower(Emitter *out, const Operation *op, const char *reason) {
    operation_error(out->context, op, "cannot be lowered: %s", reason);
}

ValueList kept_values(Emitter *out, ValueList values) {
    ValueList copy = {0};
    append_values(out->context, &copy, values);
    return copy;
}

Value *constant(Emitter *out, const Attribute *value) {
    Value *known = map_get(&out->constants, value);
    if (known) return known;
    Builder top = {out->context, out->entry, out->last_constant ? out->last_constant->next : out->entry->first,
                   out->builder.location};
    known = build_constant(&top, value);
    out->last_constant = value_definition(known);
    map_put(&out->context->arena, &out->constants, value, known);
    return known;
}

Value *typed_number(Emitter *out, const Type *type, int64_t value) {
    if (type->kind == TYPE_COMPLEX)
        return build_complex_constant(&out->builder, type, complex_attribute(out->context, type, (double)value, 0));
    return constant(out, type_is_float(type) ? attribute_float(out->context, type, (double)value)
                                             : attribute_integer(out->context, type, value));
}

void require(Emitter *out, Value *condition, CompiledFailure failure, const char *message) {
    Context *context = out->context;
    Operation *op = BUILD(&out->builder, CF_ASSERT, .operands = VALUES(condition),
                          .properties = {attribute_string_of(context, text_from(message))});
    operation_set_attribute(context, op, FAILURE_ATTRIBUTE, attribute_i64(context, failure));
}

/* Scopes. An op is made only when its scope ends, since only then is it known which variables it changes. Until then
 * each block of a loop has an argument for every variable. */

typedef struct ScopeBlock {
    Region *region;
    ValueList starting, ending; /* the value of each variable */
} ScopeBlock;

typedef struct OpenScope {
    Opcode code;
    Builder outside;
    ValueList operands, initial;
    Value *condition; /* of an scf.while */
    ScopeBlock blocks[2];
    uint32_t block_count;
} OpenScope;

Variable *declare(Emitter *out, Value *initial) {
    Variable *variable = ARENA_NEW(&out->context->arena, Variable);
    variable->value = initial;
    list_push(&out->context->arena, &out->variables, variable);
    return variable;
}

static ValueList present_values(Emitter *out) {
    ValueList values = {0};
    for (uint32_t index = 0; index < out->variables.count; index++)
        list_push(&out->context->arena, &values, out->variables.items[index]->value);
    return values;
}

static bool carries_values(const OpenScope *scope) { return scope->code == SCF_FOR || scope->code == SCF_WHILE; }

static Block *enter_block(Emitter *out, OpenScope *scope, TypeList counters) {
    ScopeBlock *entered = &scope->blocks[scope->block_count++];
    entered->region = region_create(out->context);
    Block *block = builder_add_block(&out->builder, entered->region, counters);
    for (uint32_t index = 0; index < scope->initial.count; index++) {
        Value *initial = scope->initial.items[index];
        out->variables.items[index]->value =
            carries_values(scope) ? block_add_argument(out->context, block, initial->type, out->builder.location)
                                  : initial;
    }
    entered->starting = present_values(out);
    return block;
}

static void leave_block(Emitter *out, OpenScope *scope) {
    out->variables.count = scope->initial.count;
    scope->blocks[scope->block_count - 1].ending = present_values(out);
}

static Block *begin_scope(Emitter *out, Opcode code, ValueList operands, TypeList counters) {
    context_step(out->context);
    OpenScope *scope = ARENA_NEW(&out->context->arena, OpenScope);
    *scope = (OpenScope){code, out->builder, kept_values(out, operands), present_values(out)};
    list_push(&out->context->arena, &out->scopes, scope);
    return enter_block(out, scope, counters);
}

Value *begin_for(Emitter *out, Value *first, Value *last) {
    return argument_of(begin_scope(out, SCF_FOR, VALUES(first, last, number(out, 1)), TYPES(first->type)), 0);
}

Value *begin_parallel(Emitter *out, Value *first, Value *last) {
    return argument_of(begin_scope(out, SCF_PARALLEL, VALUES(first, last, number(out, 1)), TYPES(first->type)), 0);
}

void begin_if(Emitter *out, Value *condition) { begin_scope(out, SCF_IF, VALUES(condition), NO_TYPES); }

void begin_else(Emitter *out) {
    leave_block(out, list_last(&out->scopes));
    enter_block(out, list_last(&out->scopes), NO_TYPES);
}

void begin_while(Emitter *out) { begin_scope(out, SCF_WHILE, NO_VALUES, NO_TYPES); }

void begin_while_body(Emitter *out, Value *condition) {
    list_last(&out->scopes)->condition = condition;
    begin_else(out);
}

static bool changes_variable(const OpenScope *scope, uint32_t index) {
    for (const ScopeBlock *block = scope->blocks; block < scope->blocks + scope->block_count; block++)
        if (block->ending.items[index] != block->starting.items[index]) return true;
    return false;
}

static void append_changed(Emitter *out, const OpenScope *scope, ValueList *list, ValueList values) {
    for (uint32_t index = 0; index < values.count; index++)
        if (changes_variable(scope, index)) list_push(&out->context->arena, list, values.items[index]);
}

static void terminate_block(Emitter *out, const OpenScope *scope, const ScopeBlock *ended) {
    Block *block = ended->region->first;
    bool tests = scope->condition && ended == scope->blocks;
    ValueList passed = tests ? kept_values(out, VALUES(scope->condition)) : NO_VALUES;
    append_changed(out, scope, &passed, ended->ending);
    builder_move_to_end(&out->builder, block);
    BUILD(&out->builder,
          tests                         ? SCF_CONDITION
          : scope->code == SCF_PARALLEL ? SCF_REDUCE
                                        : SCF_YIELD,
          .operands = passed);
    if (!carries_values(scope)) return;
    bool *is_idle = ARENA_ARRAY(&out->context->arena, bool, block->arguments.count);
    for (uint32_t index = 0; index < scope->initial.count; index++) {
        if (changes_variable(scope, index)) continue;
        value_replace_uses(ended->starting.items[index], scope->initial.items[index]);
        is_idle[ended->starting.items[index]->index] = true;
    }
    block_erase_arguments(block, is_idle);
}

void end(Emitter *out) {
    OpenScope *scope = list_pop(&out->scopes);
    leave_block(out, scope);
    ValueList initial = {0};
    append_changed(out, scope, &initial, scope->initial);
    if (scope->code == SCF_IF && scope->block_count == 1 && initial.count) {
        enter_block(out, scope, NO_TYPES);
        leave_block(out, scope);
    }
    OperationState state = {scope->code, .operands = scope->operands, .results = value_types(out->context, initial)};
    for (const ScopeBlock *block = scope->blocks; block < scope->blocks + scope->block_count; block++) {
        terminate_block(out, scope, block);
        list_push(&out->context->arena, &state.regions, block->region);
    }
    if (carries_values(scope)) append_values(out->context, &state.operands, initial);
    if (scope->code == SCF_PARALLEL) state.properties[0] = parallel_segment_sizes(out->context, 1, 0);
    out->builder = scope->outside;
    Operation *op = builder_create(&out->builder, &state);
    for (uint32_t index = 0, result = 0; index < scope->initial.count; index++)
        out->variables.items[index]->value =
            changes_variable(scope, index) ? result_of(op, result++) : scope->initial.items[index];
}

void end_to(Emitter *out, uint32_t depth) {
    while (open_scopes(out) > depth) end(out);
}

/* Functions. */

static const Attribute *string_attribute(Emitter *out, const char *string) {
    return attribute_string_of(out->context, text_from(string));
}

const Attribute *unused_name(Emitter *out, const char *wanted) {
    const Attribute *name = string_attribute(out, wanted);
    for (uint32_t suffix = 1; symbol_find(&out->module->symbols, out->module->op, name); suffix++)
        name = string_attribute(out, arena_format(&out->context->arena, "%s_%u", wanted, suffix));
    return name;
}

Operation *call_named(Emitter *out, const Attribute *name, ValueList arguments, TypeList results) {
    const Attribute *callee = attribute_get(out->context, &(Attribute){ATTRIBUTE_SYMBOL, .items = ATTRIBUTES(name)});
    return BUILD(&out->builder, FUNC_CALL, .operands = arguments, .results = results, .properties = {callee});
}

static Operation *add_private_function(Emitter *out, const Attribute *name, const Type *type) {
    Builder builder = {out->context, body_of(out->module->op, 0), NULL, out->module->op->location};
    return BUILD(&builder, FUNC_FUNC,
                 .properties = {name, attribute_type(out->context, type), string_attribute(out, "private")});
}

static Operation *write_helper(Emitter *out, const char *name, HelperBody *body, TypeList inputs) {
    Context *context = out->context;
    Operation *function = add_private_function(out, unused_name(out, name), type_function(context, inputs, NO_TYPES));
    block_insert(block_create(context, inputs, function->location), region_of(function, 0), NULL);
    Emitter inside = emitter_for(context, out->module, function);
    ValueList results = body(&inside, inside.entry->arguments.items);
    BUILD(&inside.builder, FUNC_RETURN, .operands = results);
    properties_of(function)[FUNCTION_TYPE] =
        attribute_type(context, type_function(context, inputs, value_types(context, results)));
    return function;
}

Operation *call_helper(Emitter *out, const char *name, const Type *variant, HelperBody *body, ValueList arguments) {
    Context *context = out->context;
    const Attribute *key =
        string_attribute(out, arena_format(&context->arena, "sinter.%s%s%s", name, variant ? "." : "",
                                           variant ? type_string(context, variant) : ""));
    Operation *function = map_get(&out->module->helpers, key);
    if (!function) {
        function = write_helper(out, key->text.data, body, value_types(context, arguments));
        map_put(&context->arena, &out->module->helpers, key, function);
    }
    return call_named(out, symbol_name(function), arguments, function_type(function)->results);
}

Operation *call_library(Emitter *out, const char *name, ValueList arguments, TypeList results) {
    Context *context = out->context;
    const Attribute *key = string_attribute(out, name);
    if (!map_get(&out->module->helpers, key)) {
        const Type *type = type_function(context, value_types(context, arguments), results);
        Operation *function = symbol_find(&out->module->symbols, out->module->op, key);
        if (function && (function->code != FUNC_FUNC || function_entry(function) || function_type(function) != type))
            refuse_to_lower(out, function, "it has the name of a C function that the lowered code calls");
        if (!function) function = add_private_function(out, key, type);
        operation_set_attribute(context, function, "llvm.bareptr", attribute_unit(context));
        map_put(&context->arena, &out->module->helpers, key, function);
    }
    return call_named(out, key, arguments, results);
}

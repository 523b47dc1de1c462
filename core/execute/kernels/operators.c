#include "core/execute/kernels/operators.h"

#include <float.h>
#include <math.h>

#include "core/execute/constants.h"
#include "core/execute/generator.h"
#include "core/execute/kernels/register_program.h"
#include "core/ir/syntax/printer.h"

typedef struct RolePlan {
    bool is_recognised, is_compiled;
    KnownFunction known;
    const RegisterProgram *program;
} RolePlan;

static RolePlan *plan_role(Machine *machine, const Operation *op, YieldKind kind) {
    RolePlan *plans = map_get(&machine->plans, op);
    if (!plans) {
        plans = ARENA_ARRAY(&machine->context->arena, RolePlan, YIELD_KIND_COUNT);
        map_put(&machine->context->arena, &machine->plans, op, plans);
    }
    if (!plans[kind].is_recognised) plans[kind].known = graphblas_function(machine->context, op, kind);
    plans[kind].is_recognised = true;
    return &plans[kind];
}

NamedOperator role_name(Machine *machine, const Operation *op, YieldKind kind) {
    return plan_role(machine, op, kind)->known.named;
}

static ValueType batch_type(Machine *machine, const Type *type) {
    ValueType value_type = VALUE_I8;
    if (!type_is_boolean(type) && !value_type_of(type, &value_type))
        machine_fail_unsupported(machine, "operators on '%s' cannot be executed", type_string(machine->context, type));
    return value_type;
}

static bool takes_two_values(Role role) { return role.kind != YIELD_TRANSFORM_OUT && role.kind != YIELD_SELECT_OUT; }

/* A pass may have moved the region to another op, but what is in it keeps its place. */
static Location role_location(Role role) {
    const Block *body = graphblas_body(role.op, role.kind);
    return body ? value_location(graphblas_yielded(body)) : role.op->location;
}

/* False if the kernels' operator would not mean what the role does. */
static bool make_known(Machine *machine, Role role, KnownFunction known, Operator *result) {
    OperatorKind kind = OPERATOR_ROW;
    if (known.named == NAMED_NONE || (known.thunk && takes_two_values(role))) return false;
    if (known.named != NAMED_INDEX && !operator_kind_from_name(text_from(named_operator_name(known.named)), &kind))
        return false;
    if (role.position_twice && (kind == OPERATOR_TRIL || kind == OPERATOR_TRIU)) return false;
    if (role.position_twice && kind == OPERATOR_ROW) kind = OPERATOR_COLUMN;
    ValueType type = batch_type(machine, role.operand);
    if (!operator_takes(kind, type)) return false;
    *result = operator_known(kind, type);
    result->result_type = batch_type(machine, role.result);
    if (known.thunk && (operator_table[kind].traits & OPERATOR_IS_BINARY)) {
        result->thunk_side = known.thunk_is_first ? THUNK_LEFT : THUNK_RIGHT;
        result->thunk = datum_to_element(machine, captured_datum(machine, known.thunk), known.thunk->type);
    }
    if (operator_may_fail(result) || machine->has_exact_integers)
        result->place = context_place(machine->context, role_location(role));
    return true;
}

/* A region that the interpreter runs. */
typedef struct Interpreted {
    Machine *machine;
    Block *body;
    const Port *ports;
    const Batch *batch;
    Status status;
} Interpreted;

static void interpret_lanes(UNUSED Context *context, void *argument) {
    const Interpreted *region = argument;
    Machine *machine = region->machine;
    const Batch *batch = region->batch;
    const void *arrays[PORT_COUNT] = {batch->left, batch->right, batch->rows, batch->columns, batch->middles};
    const Operation *caller = machine->op;
    const Type *result_type = graphblas_yielded(region->body)->type;
    uint32_t temporaries = machine->temporaries.count;
    for (size_t lane = 0; lane < batch->count; lane++) {
        Datum arguments[PORT_COUNT] = {0};
        for (uint32_t index = 0; index < region->body->arguments.count; index++) {
            const Value *value = argument_of(region->body, index);
            if (!value->uses) continue;
            Element element = element_load(batch_type(machine, value->type), arrays[region->ports[index]], lane);
            arguments[index] = datum_from_element(machine, element, value->type);
        }
        Datum result = machine_run_region(machine, region->body, arguments);
        machine->op = region->body->last;
        element_store(batch_type(machine, result_type), batch->result, lane,
                      datum_to_element(machine, result, result_type));
        machine_release_temporaries(machine, temporaries);
    }
    machine->op = caller;
}

/* An escape must not jump over the kernel's frames, so it is caught here and passed on as a fault. */
static Fault interpret_batch(const void *program, UNUSED void *scratch, const Batch *batch) {
    Interpreted *region = (Interpreted *)program;
    region->batch = batch;
    if (region->status == STATUS_OK) region->status = context_run(region->machine->context, interpret_lanes, region);
    return region->status == STATUS_OK ? NULL : region;
}

static Status report_interpreted(const void *program, UNUSED Task *task, UNUSED Fault fault) {
    return ((const Interpreted *)program)->status;
}

static const Port *ports_of(Role role) {
    static const Port ports[2][2][PORT_COUNT] = {
        {{PORT_LEFT, PORT_ROW, PORT_COLUMN}, {PORT_LEFT, PORT_COLUMN, PORT_COLUMN}},
        {{PORT_LEFT, PORT_RIGHT, PORT_ROW, PORT_COLUMN, PORT_MIDDLE},
         {PORT_LEFT, PORT_RIGHT, PORT_COLUMN, PORT_COLUMN}},
    };
    return ports[takes_two_values(role)][role.position_twice];
}

static CustomOperator make_custom(Machine *machine, Role role, Block *body, RolePlan *plan) {
    static const unsigned port_traits[PORT_COUNT] = {
        [PORT_ROW] = OPERATOR_READS_ROW, [PORT_COLUMN] = OPERATOR_READS_COLUMN, [PORT_MIDDLE] = OPERATOR_READS_MIDDLE};
    const Port *ports = ports_of(role);
    CustomOperator custom = {0};
    for (uint32_t index = 0; index < body->arguments.count; index++)
        if (argument_of(body, index)->uses) custom.traits |= port_traits[ports[index]];
    if (!plan->is_compiled) plan->program = register_program_compile(machine, body, ports);
    plan->is_compiled = true;
    if (plan->program && register_program_bind(machine, plan->program, &custom)) return custom;
    Interpreted *region = temporary_array(machine, 1, sizeof *region);
    *region = (Interpreted){machine, body, ports};
    custom.program = region;
    custom.evaluate = interpret_batch;
    custom.report = report_interpreted;
    custom.is_serial = true;
    return custom;
}

Operator role_operator(Machine *machine, Role role) {
    RolePlan *plan = plan_role(machine, role.op, role.kind);
    Operator result;
    if (make_known(machine, role, plan->known, &result)) return result;
    result = (Operator){OPERATOR_CUSTOM, batch_type(machine, role.operand), batch_type(machine, role.result)};
    Block *body = graphblas_body(role.op, role.kind);
    if (body)
        result.custom = make_custom(machine, role, body, plan);
    else if (plan->known.named == NAMED_PROBABILITY)
        result.custom =
            random_selector(machine, operand_datum(machine, role.op, 1), operand_datum(machine, role.op, 2));
    else
        machine_fail_unsupported(machine, "\"%s\" cannot be executed on '%s'", named_operator_name(plan->known.named),
                                 type_string(machine->context, role.operand));
    return result;
}

static Block *identity_body(const Operation *op, YieldKind kind) {
    return graphblas_body(op, kind == YIELD_ADD ? YIELD_ADD_IDENTITY : YIELD_AGG_IDENTITY);
}

static Element run_identity(Machine *machine, Block *body, const Type *element) {
    const Value *yielded = graphblas_yielded(body);
    Datum identity =
        body->first == body->last ? captured_datum(machine, yielded) : machine_run_region(machine, body, NULL);
    return datum_to_element(machine, identity, element);
}

Monoid role_monoid(Machine *machine, const Operation *op, YieldKind kind, const Type *element) {
    Operator combine = role_operator(machine, (Role){op, kind, element, element});
    if (combine.kind != OPERATOR_CUSTOM) return monoid_known(combine.kind, combine.type);
    return (Monoid){combine, run_identity(machine, identity_body(op, kind), element)};
}

Element role_empty_value(Machine *machine, const Operation *op, YieldKind kind, const Type *element) {
    Block *body = identity_body(op, kind);
    if (body) return run_identity(machine, body, element);
    Monoid monoid = role_monoid(machine, op, kind, element);
    if (monoid.combine.kind == OPERATOR_FMIN || monoid.combine.kind == OPERATOR_FMAX)
        return monoid_known(monoid.combine.kind == OPERATOR_FMIN ? OPERATOR_MIN : OPERATOR_MAX, monoid.combine.type)
            .identity;
    if (monoid.combine.type == VALUE_F64) monoid.identity.f64 = fmax(-DBL_MAX, fmin(DBL_MAX, monoid.identity.f64));
    if (monoid.combine.type == VALUE_F32) monoid.identity.f32 = fmaxf(-FLT_MAX, fminf(FLT_MAX, monoid.identity.f32));
    return monoid.identity;
}

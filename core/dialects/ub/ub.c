#include "core/dialects/ub/ub.h"

#include "core/ir/builder.h"

const ExtensionDefinition ub_poison_attribute = {.name = "ub.poison"};

static const AttributeConstraint poison_property = {"PoisonAttrInterface instance", attribute_is_poison};

const Attribute *attribute_poison(Context *context) {
    return attribute_extension(context, &ub_poison_attribute, (AttributeList){0});
}

Operation *ub_materialize_constant(Builder *builder, const Attribute *value, const Type *type) {
    if (!attribute_is_poison(value)) return NULL;
    return BUILD(builder, UB_POISON, .results = TYPES(type), .properties = {value});
}

static FoldOutcome fold_poison(Fold *fold) { return fold_to_attribute(fold, property_of(fold->op, 0)); }

static const OperationDefinition operations[] = {
#define OP OP_AS_ROW
#include "core/dialects/ub/ub.def"
#undef OP
};

const Dialect ub_dialect = {"ub", operations, COUNT_OF(operations),
                            .attributes = (const ExtensionDefinition *const[]){&ub_poison_attribute, NULL},
                            .materialize_constant = ub_materialize_constant};

#include "core/formats/common/options.h"

const ValueDomain domains[DOMAIN_COUNT] = {
    [VALUE_I8] = {"int8_t", "|i1", VALUE_I8, INT8_MIN, INT8_MAX},
    [VALUE_I32] = {"int32_t", "<i4", VALUE_I32, INT32_MIN, INT32_MAX},
    [VALUE_I64] = {"int64_t", "<i8", VALUE_I64, INT64_MIN, INT64_MAX},
    [VALUE_U64] = {"uint64_t", "<u8", VALUE_U64, 0, UINT64_MAX},
    [VALUE_F32] = {"float", "<f4", VALUE_F32},
    [VALUE_F64] = {"double", "<f8", VALUE_F64},
    [VALUE_C128] = {"double complex", "<c16", VALUE_C128},
    {"float complex", "<c8", VALUE_C128},
    {"bool", "|b1", VALUE_I8, 0, 1},
    {"int16_t", "<i2", VALUE_I32, INT16_MIN, INT16_MAX},
    {"uint8_t", "|u1", VALUE_I32, 0, UINT8_MAX},
    {"uint16_t", "<u2", VALUE_I32, 0, UINT16_MAX},
    {"uint32_t", "<u4", VALUE_I64, 0, UINT32_MAX},
    {"_Float16", "<f2", VALUE_F32},
    {"long double", "<f16", VALUE_F64},
    {"long double complex", "<c32", VALUE_C128},
};

ValueDomain domain_of_type(ValueType type) {
    ValueDomain domain = domains[type];
    domain.name = value_type_name(type);
    return domain;
}

Status options_choose_values(const Input *input, ValueDomain domain, bool is_padded, ValueRules *rules) {
    const ReadOptions *options = &input->file->options;
    if (options->has_type && domain.type == VALUE_C128 && options->type != VALUE_C128)
        return input_refuse(input, "the file holds complex values, which %s cannot; set %stype=c128",
                            value_type_name(options->type), input_prefix(input));
    /* A stored False says that there is no entry, and is not known as such once it has become a number. */
    bool is_boolean = domain.maximum == 1, drops_zeros = options->drops_zeros || is_boolean || is_padded;
    /* Even type=pattern must read the values if some entries depend on them. */
    bool is_ignored = options->drops_values && !drops_zeros;
    domain.is_assumed &= !options->drops_values;
    if (options->has_type || is_ignored) domain = domain_of_type(is_ignored ? VALUE_I64 : options->type);
    *rules = (ValueRules){domain, is_ignored, is_boolean || is_ignored, drops_zeros};
    return STATUS_OK;
}

Status options_check_shape(const Input *input, const Shape *declared) {
    const Shape *wanted = &input->file->options.shape;
    if (wanted->order == 0 || shape_equal(wanted, declared)) return STATUS_OK;
    if (wanted->order == 1 && shape_equal(&(Shape){2, {wanted->sizes[0], 1}}, declared)) return STATUS_OK;
    return input_refuse(input, "the file declares the shape %s, but %sshape asks for %s", shape_text(declared).text,
                        input_prefix(input), shape_text(wanted).text);
}

Status options_choose_targets(const Input *input, int order, int *targets) {
    const ReadOptions *options = &input->file->options;
    if (options->permute_count && options->permute_count != order)
        return input_refuse(input, "%spermute lists %d dimensions, but the tensor has order %d", input_prefix(input),
                            options->permute_count, order);
    for (int mode = 0; mode < order; mode++) targets[mode] = options->permute_count ? options->permute[mode] : mode;
    return STATUS_OK;
}

Shape permute_shape(const Shape *shape, const int *targets) {
    Shape permuted = {shape->order};
    for (int mode = 0; mode < shape->order; mode++) permuted.sizes[targets[mode]] = shape->sizes[mode];
    return permuted;
}

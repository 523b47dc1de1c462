#include "core/formats/common/options.h"

Status options_choose_domain(const Input *input, Domain *domain) {
    const ReadOptions *options = &input->file->options;
    if (options->has_type && domain->type == VALUE_C128 && options->type != VALUE_C128)
        return input_refuse(input, "the file holds complex values, which type=%s cannot; use type=c128",
                            value_type_name(options->type));
    if (options->has_type) *domain = domain_of_type(options->type);
    if (options->drops_values) *domain = domain_of_type(VALUE_I64);
    return STATUS_OK;
}

Status options_check_shape(const Input *input, const Shape *declared) {
    const Shape *wanted = &input->file->options.shape;
    if (wanted->order == 0 || shape_equal(wanted, declared)) return STATUS_OK;
    if (wanted->order == 1 && shape_equal(&(Shape){2, {wanted->sizes[0], 1}}, declared)) return STATUS_OK;
    return input_refuse(input, "the file declares the shape %s, but shape asks for %s", shape_text(declared).text,
                        shape_text(wanted).text);
}

Status options_choose_targets(const Input *input, int order, int *targets) {
    const ReadOptions *options = &input->file->options;
    if (options->permute_count && options->permute_count != order)
        return input_refuse(input, "permute lists %d dimensions, but the tensor has order %d", options->permute_count,
                            order);
    for (int mode = 0; mode < order; mode++) targets[mode] = options->permute_count ? options->permute[mode] : mode;
    return STATUS_OK;
}

Shape permute_shape(const Shape *shape, const int *targets) {
    Shape permuted = {shape->order};
    for (int mode = 0; mode < shape->order; mode++) permuted.sizes[targets[mode]] = shape->sizes[mode];
    return permuted;
}

AssembleOptions options_for_assembly(const Input *input, const Domain *domain, bool is_boolean, int index_base) {
    return (AssembleOptions){.duplicates = input->file->options.duplicates,
                             .is_boolean = is_boolean || input->file->options.drops_values,
                             .minimum = domain->minimum,
                             .maximum = (int64_t)MINIMUM(domain->maximum, INT64_MAX),
                             .place = input_place(input),
                             .index_base = index_base};
}

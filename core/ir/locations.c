#include "core/ir/uniquer.h"

static const Attribute *unknown_location(Context *context) {
    return attribute_get(context, &(Attribute){ATTRIBUTE_UNKNOWN_LOCATION});
}

const Attribute *attribute_file_location(Context *context, Text file, const int64_t *numbers, size_t count) {
    return attribute_get(context,
                         &(Attribute){ATTRIBUTE_FILE_LOCATION, .text = {(const char *)numbers, count * sizeof *numbers},
                                      .items = ATTRIBUTES(attribute_string_of(context, file))});
}

const Attribute *location_attribute(Context *context, Location location) {
    if (!location_is_offset(location))
        return location.bits ? (const Attribute *)location.bits : unknown_location(context);
    Place place = context_place(context, location);
    return attribute_file_location(context, place.file, (int64_t[]){(int64_t)place.line, (int64_t)place.column}, 2);
}

/* With room to spare, so that a printed location can be read again inside a deep module. */
static bool can_be_joined(Context *context, AttributeList parts) {
    Summary summary = summary_of_size(0);
    summary_include_attributes(&summary, parts);
    return summary.depth <= MAX_NESTING / 2 && summary.size <= summary_size_limit(context) / 2;
}

Location location_call_site(Context *context, Location callee, Location caller) {
    AttributeList parts = ATTRIBUTES(location_attribute(context, callee), location_attribute(context, caller));
    if (!can_be_joined(context, parts)) return callee;
    return location_from_attribute(attribute_get(context, &(Attribute){ATTRIBUTE_CALL_SITE_LOCATION, .items = parts}));
}

const Attribute *attribute_fused_location(Context *context, AttributeList parts, const Attribute *metadata) {
    Arena *arena = &context->arena;
    AttributeList items = {0};
    Map seen = {0};
    list_push(arena, &items, metadata);
    for (uint32_t index = 0; index < parts.count; index++) {
        const Attribute *part = parts.items[index];
        bool is_flattened = part->kind == ATTRIBUTE_FUSED_LOCATION && part->items.items[0] == metadata;
        AttributeList pieces = is_flattened ? part->items : ATTRIBUTES(NULL, part);
        for (uint32_t piece = 1; piece < pieces.count; piece++) {
            const Attribute *location = pieces.items[piece];
            context_step(context);
            if ((!is_flattened && location->kind == ATTRIBUTE_UNKNOWN_LOCATION) || map_get(&seen, location)) continue;
            map_put(arena, &seen, location, location);
            list_push(arena, &items, location);
        }
    }
    if (items.count == 1) list_push(arena, &items, unknown_location(context));
    const Attribute *fused = items.count == 2 && !metadata
                                 ? items.items[1]
                                 : attribute_get(context, &(Attribute){ATTRIBUTE_FUSED_LOCATION, .items = items});
    map_release(arena, &seen);
    list_release(arena, &items);
    return fused;
}

Location location_fused(Context *context, const Location *locations, size_t count) {
    AttributeList parts = {0};
    for (size_t index = 0; index < count; index++)
        list_push(&context->arena, &parts, location_attribute(context, locations[index]));
    Location fused = can_be_joined(context, parts)
                         ? location_from_attribute(attribute_fused_location(context, parts, NULL))
                         : locations[0];
    list_release(&context->arena, &parts);
    return fused;
}

bool location_find_file(const Attribute *location, Place *place) {
    if (location->kind == ATTRIBUTE_FILE_LOCATION) {
        place->file = location->items.items[0]->text;
        place->line = (uint64_t)attribute_numbers(location)[0];
        place->column = attribute_number_count(location) > 1 ? (uint64_t)attribute_numbers(location)[1] : 0;
        return true;
    }
    for (uint32_t index = location->kind == ATTRIBUTE_FUSED_LOCATION; index < location->items.count; index++) {
        const Attribute *part = location->items.items[index];
        if (part->summary.has_file_location) return location_find_file(part, place);
    }
    return false;
}

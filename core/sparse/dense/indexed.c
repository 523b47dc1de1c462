#include "core/sparse/dense/indexed.h"

#include "core/sparse/parallel.h"
#include "core/sparse/sorting/keyed.h"

Letters letters_union(const Letters *first, const char *second) {
    Letters result = *first;
    for (size_t length = strlen(result.text); *second; second++)
        if (!letters_have(&result, *second)) result.text[length++] = *second;
    return result;
}

Letters letters_filter(const Letters *letters, const Letters *other, bool in_other) {
    Letters result = {""};
    size_t length = 0;
    for (const char *letter = letters->text; *letter; letter++)
        if (letters_have(other, *letter) == in_other) result.text[length++] = *letter;
    return result;
}

double letters_volume(const Contraction *work, const Letters *letters) {
    double volume = 1;
    for (const char *letter = letters->text; *letter; letter++) {
        if (!work->extents[letter_slot(*letter)]) return 0;
        volume *= (double)work->extents[letter_slot(*letter)];
    }
    return volume;
}

size_t letters_lay_out(const Contraction *work, const Letters *letters, size_t strides[LETTER_SLOTS]) {
    size_t size = 1;
    for (size_t at = strlen(letters->text); at-- > 0;) {
        strides[letter_slot(letters->text[at])] = size;
        size = saturating_multiply(size, work->extents[letter_slot(letters->text[at])]);
    }
    return size;
}

Status indexed_create_sparse(const Contraction *work, const Letters *letters, size_t count, Indexed *result) {
    Budget *budget = &work->task->budget;
    *result = (Indexed){*letters, .count = count, .values = memory_allocate(budget, count, value_size(work->type))};
    if (!result->values) return task_fail_memory(work->task);
    for (const char *letter = letters->text; *letter; letter++)
        if (!(result->coordinates[letter_slot(*letter)] = memory_allocate(budget, count, sizeof(uint64_t))))
            return task_fail_memory(work->task);
    return STATUS_OK;
}

/* Only the entries whose coordinates agree wherever a letter repeats. */
static Status copy_entries(const Contraction *work, EinsumOperand operand, const Letters *letters, Indexed *result) {
    const Tensor *tensor = operand.tensor;
    size_t total = tensor_entries(tensor), kept = 0, size = value_size(work->type);
    TRY(indexed_create_sparse(work, letters, total, result));
    uint64_t *arrays[MAX_ORDER], coordinates[MAX_ORDER];
    for (int mode = 0; mode < tensor->shape.order; mode++)
        arrays[mode] = result->coordinates[letter_slot(operand.subscripts[mode])];
    for (TensorCursor cursor = tensor_cursor(tensor, 0); cursor.entry < total;) {
        if (cursor.entry % LIGHT_GRAIN == 0) TRY(task_check(work->task));
        value_copy(size, result->values, kept, tensor_values(tensor), cursor.entry);
        tensor_cursor_next(&cursor, coordinates);
        bool agrees = true;
        for (int mode = 0; mode < tensor->shape.order; mode++) arrays[mode][kept] = coordinates[mode];
        for (int mode = 0; mode < tensor->shape.order; mode++) agrees &= arrays[mode][kept] == coordinates[mode];
        kept += agrees;
    }
    result->count = kept;
    result->is_sorted = true;
    return STATUS_OK;
}

Status indexed_from_operand(const Contraction *work, EinsumOperand operand, Indexed *result) {
    const Tensor *tensor = operand.tensor;
    Letters letters = letters_union(&(Letters){""}, operand.subscripts);
    bool is_dense = tensor_is_dense(tensor);
    if (!is_dense && (tensor_has_matrix(tensor) || strcmp(letters.text, operand.subscripts) != 0))
        return copy_entries(work, operand, &letters, result);
    *result = (Indexed){letters, is_dense, .is_borrowed = true, .is_sorted = true, .values = tensor_values(tensor)};
    result->count = is_dense ? (size_t)letters_volume(work, &letters) : tensor_entries(tensor);
    for (size_t mode = tensor->shape.order, stride = 1; mode-- > 0; stride *= tensor->shape.sizes[mode]) {
        if (is_dense) result->strides[letter_slot(operand.subscripts[mode])] += stride;
        result->coordinates[letter_slot(operand.subscripts[mode])] = tensor->list.coordinates[mode];
    }
    return STATUS_OK;
}

void indexed_free(Indexed *indexed) {
    if (!indexed->is_borrowed) {
        memory_free(indexed->values);
        for (size_t slot = 0; slot < LETTER_SLOTS; slot++) memory_free(indexed->coordinates[slot]);
    }
    *indexed = (Indexed){0};
}

typedef struct EntryPair {
    const Indexed *first, *second;
    size_t count;
} EntryPair;

static inline uint64_t coordinate_of(EntryPair pair, char letter, Offset entry) {
    return entry < pair.first->count ? pair.first->coordinates[letter_slot(letter)][entry]
                                     : pair.second->coordinates[letter_slot(letter)][entry - pair.first->count];
}

/* For few possible coordinates: a table says which of them occur. */
static Status group_by_table(const Contraction *work, EntryPair pair, const Letters *letters, size_t volume,
                             EntryGroups *groups) {
    Index *table = memory_allocate_zeroed(&work->task->budget, volume, sizeof *table), *numbers = groups->numbers;
    if (!table) return task_fail_memory(work->task);
    for (Offset entry = 0; entry < pair.count; entry++) {
        uint64_t place = 0;
        for (const char *letter = letters->text; *letter; letter++)
            place = place * work->extents[letter_slot(*letter)] + coordinate_of(pair, *letter, entry);
        table[numbers[entry] = (Index)place] = 1;
    }
    for (size_t place = 0; place < volume; place++) {
        Index occurs = table[place];
        table[place] = (Index)groups->count;
        groups->count += occurs;
    }
    for (Offset entry = 0; entry < pair.count; entry++)
        groups->examples[numbers[entry] = table[numbers[entry]]] = entry;
    memory_free(table);
    return task_check(work->task);
}

static int compare_entries(EntryPair pair, const Letters *letters, Offset first, Offset second) {
    for (const char *letter = letters->text; *letter; letter++) {
        uint64_t of_first = coordinate_of(pair, *letter, first), of_second = coordinate_of(pair, *letter, second);
        if (of_first != of_second) return of_first < of_second ? -1 : 1;
    }
    return 0;
}

/* `block` has room for twice the entries. */
static Status group_by_sorting(Task *task, EntryPair pair, const Letters *letters, Keyed *block, EntryGroups *groups) {
    Keyed *sorted = block;
    bool is_sorted = true;
    for (Offset entry = 0; entry < pair.count; entry++) {
        sorted[entry].entry = entry;
        is_sorted = is_sorted && (!entry || compare_entries(pair, letters, entry - 1, entry) <= 0);
    }
    for (size_t at = strlen(letters->text); !is_sorted && at-- > 0;) {
        for (Keyed *item = sorted; item < sorted + pair.count; item++)
            item->key = coordinate_of(pair, letters->text[at], item->entry);
        sorted = keyed_sort(&task->budget, sorted, sorted == block ? block + pair.count : block, pair.count);
        if (!sorted) return task_check(task);
    }
    for (size_t at = 0; at < pair.count; at++) {
        if (at % LIGHT_GRAIN == 0) TRY(task_check(task));
        if (!at || compare_entries(pair, letters, sorted[at - 1].entry, sorted[at].entry) != 0)
            groups->examples[groups->count++] = sorted[at].entry;
        groups->numbers[sorted[at].entry] = (Index)(groups->count - 1);
    }
    if (groups->count <= MAX_AXIS_COUNT) return STATUS_OK;
    return task_fail(task, STATUS_TOO_LARGE, NO_PLACE, "more than %u rows or columns hold entries", MAX_AXIS_COUNT);
}

Status indexed_group(const Contraction *work, const Indexed *first, const Indexed *second, const Letters *letters,
                     EntryGroups *result) {
    Task *task = work->task;
    EntryPair pair = {first, second, first->count + (second ? second->count : 0)};
    double volume = letters_volume(work, letters), entries = (double)pair.count;
    result->numbers = memory_allocate(&task->budget, pair.count, sizeof(Index));
    result->examples = memory_allocate(&task->budget, (size_t)MINIMUM(volume, entries), sizeof(Offset));
    if (!result->numbers || !result->examples) return task_fail_memory(task);
    if (volume <= MINIMUM(8 * entries, MAX_AXIS_COUNT))
        return group_by_table(work, pair, letters, (size_t)volume, result);
    Keyed *block = memory_allocate(&task->budget, 2 * pair.count, sizeof *block);
    Status status = block ? group_by_sorting(task, pair, letters, block, result) : task_fail_memory(task);
    memory_free(block);
    return status;
}

void entry_groups_free(EntryGroups *groups) {
    memory_free(groups->numbers);
    memory_free(groups->examples);
}

#include "core/formats/table/dictionary.h"

#include "core/sparse/parallel.h"
#include "core/support/hash.h"

enum { LENGTH_BITS = 20, FIRST_SLOT_COUNT = 256 };

typedef struct DictionarySlot {
    uint64_t place; /* the label's start in the text, above its length; 0 in a free slot, as no label is empty */
    uint32_t hash;
    Index number;
} DictionarySlot;

static Text label_at(const Dictionary *dictionary, uint64_t place) {
    return (Text){dictionary->text.data + (place >> LENGTH_BITS), place & ((1 << LENGTH_BITS) - 1)};
}

static bool grow(Dictionary *dictionary) {
    size_t count = MAXIMUM(2 * dictionary->slot_count, FIRST_SLOT_COUNT);
    DictionarySlot *slots = memory_allocate_zeroed(dictionary->text.budget, count, sizeof *slots);
    if (!slots) return false;
    for (size_t old = 0; old < dictionary->slot_count; old++) {
        if (!dictionary->slots[old].place) continue;
        size_t at = dictionary->slots[old].hash & (count - 1);
        while (slots[at].place) at = (at + 1) & (count - 1);
        slots[at] = dictionary->slots[old];
    }
    memory_free(dictionary->slots);
    dictionary->slots = slots;
    dictionary->slot_count = count;
    return true;
}

/* The first slot from `at` on that is free or has this hash. */
static ALWAYS_INLINE DictionarySlot *probe(const Dictionary *dictionary, size_t at, uint32_t hash) {
    for (;; at++) {
        DictionarySlot *slot = &dictionary->slots[at & (dictionary->slot_count - 1)];
        if (slot->hash == hash || !slot->place) return slot;
    }
}

/* Each label misses the cache twice, at its slot and at its text. Within a batch those misses overlap. */
enum { LOOKUP_BATCH = 64 };

static bool number_batch(Dictionary *dictionary, const Text *labels, size_t count, Index *numbers) {
    if (2 * (dictionary->count + count) > dictionary->slot_count && !grow(dictionary)) return false;
    uint32_t hashes[LOOKUP_BATCH];
    for (size_t index = 0; index < count; index++) {
        hashes[index] = (uint32_t)hash_bytes(dictionary->seed, labels[index].data, labels[index].length);
        __builtin_prefetch(&dictionary->slots[hashes[index] & (dictionary->slot_count - 1)]);
    }
    for (size_t index = 0; index < count && dictionary->count; index++)
        __builtin_prefetch(label_at(dictionary, probe(dictionary, hashes[index], hashes[index])->place).data);
    for (size_t index = 0; index < count; index++) {
        Text label = labels[index];
        DictionarySlot *slot = probe(dictionary, hashes[index], hashes[index]);
        while (slot->place && !text_equal(label_at(dictionary, slot->place), label))
            slot = probe(dictionary, (size_t)(slot - dictionary->slots) + 1, hashes[index]);
        if (!slot->place) {
            uint64_t place = dictionary->text.length << LENGTH_BITS | label.length;
            buffer_append_text(&dictionary->text, label);
            if (dictionary->text.failed || dictionary->count == MAX_AXIS_COUNT) return false;
            *slot = (DictionarySlot){place, hashes[index], dictionary->count++};
        }
        numbers[index] = slot->number;
    }
    return true;
}

bool dictionary_number(Dictionary *dictionary, const Text *labels, size_t count, Index *numbers) {
    for (size_t first = 0; first < count; first += LOOKUP_BATCH)
        if (!number_batch(dictionary, labels + first, MINIMUM(count - first, LOOKUP_BATCH), numbers + first))
            return false;
    return true;
}

/* ---- Sorting ---- */

typedef struct SortedLabel {
    uint64_t key; /* the first bytes after what all labels start with, so that few comparisons read the text */
    uint64_t place;
    Index number;
} SortedLabel;

typedef struct MergePass {
    const Dictionary *dictionary;
    SortedLabel *source, *target;
    size_t run; /* the length of the runs that are sorted already */
} MergePass;

static bool precedes(const Dictionary *dictionary, const SortedLabel *left, const SortedLabel *right) {
    if (left->key != right->key) return left->key < right->key;
    return text_compare(label_at(dictionary, left->place), label_at(dictionary, right->place)) < 0;
}

static void merge_runs(void *context, size_t begin, size_t end, UNUSED int worker) {
    const MergePass *pass = context;
    for (size_t at = begin; at < end;) {
        const SortedLabel *left = pass->source + at, *middle = pass->source + MINIMUM(at + pass->run, end);
        const SortedLabel *right = middle, *last = pass->source + MINIMUM(at + 2 * pass->run, end);
        while (left < middle || right < last) {
            bool takes_left = right == last || (left < middle && precedes(pass->dictionary, left, right));
            pass->target[at++] = *(takes_left ? left : right);
            left += takes_left;
            right += !takes_left;
        }
    }
}

static void list_labels(const Dictionary *dictionary, SortedLabel *items) {
    for (const DictionarySlot *slot = dictionary->slots; slot < dictionary->slots + dictionary->slot_count; slot++)
        if (slot->place) items[slot->number] = (SortedLabel){0, slot->place, slot->number};
    Text common = label_at(dictionary, items->place);
    for (Index number = 1; number < dictionary->count && common.length; number++) {
        Text label = label_at(dictionary, items[number].place);
        size_t length = 0;
        while (length < MINIMUM(common.length, label.length) && common.data[length] == label.data[length]) length++;
        common.length = length;
    }
    for (SortedLabel *item = items; item < items + dictionary->count; item++) {
        Text rest = text_drop(label_at(dictionary, item->place), common.length);
        memcpy(&item->key, rest.data, MINIMUM(rest.length, sizeof item->key));
        item->key = __builtin_bswap64(item->key);
    }
}

static Status sort_labels(Task *task, Dictionary *dictionary, MergePass *pass) {
    if (!(pass->source = memory_allocate(&task->budget, dictionary->count, sizeof(SortedLabel))))
        return task_fail_memory(task);
    if (dictionary->count) list_labels(dictionary, pass->source);
    memory_free(dictionary->slots);
    dictionary->slots = NULL;
    if (!(pass->target = memory_allocate(&task->budget, dictionary->count, sizeof(SortedLabel))))
        return task_fail_memory(task);
    for (; pass->run < dictionary->count; *pass = (MergePass){dictionary, pass->target, pass->source, 2 * pass->run})
        TRY(parallel_for(task, dictionary->count, MAXIMUM(2 * pass->run, LIGHT_GRAIN), merge_runs, pass));
    return STATUS_OK;
}

Status dictionary_sort(Task *task, Dictionary *dictionary, Labels *labels, Index **coordinates) {
    *coordinates = memory_allocate(&task->budget, dictionary->count, sizeof(Index));
    if (!*coordinates) return task_fail_memory(task);
    MergePass pass = {dictionary, .run = 1};
    Status status = sort_labels(task, dictionary, &pass);
    memory_free(pass.target);
    if (status == STATUS_OK) status = labels_create(task, dictionary->count, dictionary->text.length, labels);
    for (Index coordinate = 0; status == STATUS_OK && pass.source && coordinate < dictionary->count; coordinate++) {
        labels_append(labels, label_at(dictionary, pass.source[coordinate].place));
        (*coordinates)[pass.source[coordinate].number] = coordinate;
    }
    memory_free(pass.source);
    return status;
}

void dictionary_free(Dictionary *dictionary) {
    buffer_free(&dictionary->text);
    memory_free(dictionary->slots);
    dictionary->slots = NULL;
}

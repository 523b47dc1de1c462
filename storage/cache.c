#include "storage/cache.h"

#include <sys/random.h>
#include <time.h>
#include <unistd.h>

#include "core/support/threads.h"

#define MOST_MEMORY (32 * MEBIBYTE)
#define READERS_FIRST_SECONDS 0.7
enum { TOUCH_SECONDS = 2, READERS_POLL_MICROSECONDS = 5000 };

typedef struct Recent {
    KeyEntry entry;
    Result *result;
    size_t size;
    bool is_lasting;
} Recent;

/* ---- The memory tier; all under the lock ---- */

static void drop_recent(Cache *cache, Recent *recent) {
    key_table_remove(&cache->recent, &recent->entry);
    cache->memory -= recent->size;
    result_release(recent->result);
    memory_free(recent);
}

static void add_recent(Cache *cache, const Digest *key, Result *result, bool lasting) {
    BodyFacts facts = body_facts(&result->body);
    size_t size = sizeof(Recent) + sizeof *result + result->headers.capacity + facts.memory;
    if (facts.has_file || facts.length > LARGEST_ROW || size > cache->memory_limit) return;
    Recent *recent = (Recent *)key_table_find(&cache->recent, key);
    if (recent) drop_recent(cache, recent);
    while (cache->memory + size > cache->memory_limit) drop_recent(cache, (Recent *)cache->recent.oldest);
    recent = memory_allocate(&cache->disk.spool->reserve, 1, sizeof *recent);
    if (!recent) return;
    *recent = (Recent){.entry.key = *key, .result = result_retain(result), .size = size, .is_lasting = lasting};
    key_table_add(&cache->recent, &recent->entry);
    cache->memory += size;
}

static void add_touch(Cache *cache, const Digest *key) {
    if (cache->touch_count > 0 && digest_equal(&cache->touches[cache->touch_count - 1], key)) return;
    if (cache->touch_count < MAX_PENDING_TOUCHES) cache->touches[cache->touch_count++] = *key;
    if (cache->touch_count == MAX_PENDING_TOUCHES) pthread_cond_broadcast(&cache->changed);
}

static PendingWrite *pending_write(Cache *cache, size_t index) {
    return &cache->writes[(cache->first_write + index) % MAX_PENDING_WRITES];
}

static Result *find_pending(Cache *cache, const Digest *key) {
    for (size_t index = 0; index < cache->write_count; index++)
        if (digest_equal(&pending_write(cache, index)->key, key)) return pending_write(cache, index)->result;
    return NULL;
}

/* ---- The writer; each step is entered and left under the lock ---- */

static void write_touches(Cache *cache) {
    Digest keys[MAX_PENDING_TOUCHES];
    size_t count = cache->touch_count;
    memcpy(keys, cache->touches, count * sizeof *keys);
    cache->touch_count = 0;
    pthread_mutex_unlock(&cache->lock);
    disk_cache_touch(&cache->disk, keys, count);
    pthread_mutex_lock(&cache->lock);
}

/* Writing a long result now would slow its download, which needs the same cores and the same page cache. */
static void let_readers_finish(Result *result) {
    double until = clock_seconds() + READERS_FIRST_SECONDS;
    uint64_t at_first = result_is_large(result) ? body_facts(&result->body).unread : 0;
    for (uint64_t unread = at_first;
         unread > 0 && clock_seconds() < until + ((double)at_first - (double)unread) / FAST_READER_BYTES_A_SECOND;
         unread = body_facts(&result->body).unread)
        usleep(READERS_POLL_MICROSECONDS);
}

static void write_oldest(Cache *cache) {
    PendingWrite write = *pending_write(cache, 0);
    pthread_mutex_unlock(&cache->lock);
    let_readers_finish(write.result);
    disk_cache_store(&cache->disk, &write.key, write.result);
    pthread_mutex_lock(&cache->lock);
    cache->first_write++;
    cache->write_count--;
    uint64_t length = write.result->body.length;
    pthread_mutex_unlock(&cache->lock);
    result_release(write.result);
    pthread_mutex_lock(&cache->lock);
    cache->pending_bytes -= length + 1;
    pthread_cond_broadcast(&cache->changed);
}

static void *write_in_background(void *argument) {
    Cache *cache = argument;
    pthread_mutex_lock(&cache->lock);
    while (!cache->is_closing || cache->write_count > 0 || cache->touch_count > 0) {
        if (cache->write_count == 0 && !cache->is_closing) {
            struct timespec until = {.tv_sec = time(NULL) + TOUCH_SECONDS};
            pthread_cond_timedwait(&cache->changed, &cache->lock, &until);
        }
        /* Touches first, so that what was just used is not evicted. */
        if (cache->touch_count > 0) write_touches(cache);
        if (cache->write_count > 0) write_oldest(cache);
    }
    pthread_mutex_unlock(&cache->lock);
    return NULL;
}

/* ---- The secret ---- */

#define SECRET_NAME "index.secret"

static void save_secret(Disk *disk, const char *directory, const Digest *seed) {
    Path temporary;
    int file;
    if (disk_create_temporary(disk, directory, &temporary, &file) != STATUS_OK) return;
    bool saved = disk_append(disk, file, seed, sizeof *seed) == STATUS_OK && disk_sync(disk, file) == STATUS_OK &&
                 disk_rename(disk, temporary.text, path_join(directory, SECRET_NAME).text) == STATUS_OK;
    disk_close(file);
    if (!saved) disk_remove(disk, temporary.text);
}

/* Entries for long uploads are found again only under the same secret. If the disk fails, one lasts for this run. It
 * is a digest of what is stored, so that no damage gives zeros, under which all contents would agree. */
static bool choose_secret(Spool *spool, const char *directory) {
    Digest seed;
    int file;
    uint64_t size;
    Status status = disk_open(spool->disk, path_join(directory, SECRET_NAME).text, &file, &size);
    if (status == STATUS_OK)
        status = size == sizeof seed ? disk_read(spool->disk, file, 0, &seed, sizeof seed) : STATUS_DAMAGED;
    disk_close(file);
    if (status != STATUS_OK && getrandom(&seed, sizeof seed, 0) != sizeof seed) return false;
    if (status == STATUS_NOT_FOUND) save_secret(spool->disk, directory, &seed);
    return digest_of(digest_bytes(&seed), &spool->secret);
}

/* ---- The interface ---- */

bool cache_open(Cache *cache, Spool *spool, const char *directory, uint64_t limit) {
    disk_cache_open(&cache->disk, spool, directory, limit);
    if (!choose_secret(spool, cache->disk.directory.text)) return false;
    cache->memory_limit = MINIMUM(MINIMUM(limit, MOST_MEMORY), spool->pool.limit / 4);
    pthread_mutex_init(&cache->lock, NULL);
    pthread_cond_init(&cache->changed, NULL);
    cache->has_writer = thread_start(&cache->writer, write_in_background, cache);
    return cache->has_writer;
}

void cache_close(Cache *cache) {
    if (cache->has_writer) {
        pthread_mutex_lock(&cache->lock);
        cache->is_closing = true;
        pthread_cond_broadcast(&cache->changed);
        pthread_mutex_unlock(&cache->lock);
        pthread_join(cache->writer, NULL);
    }
    while (cache->recent.oldest) drop_recent(cache, (Recent *)cache->recent.oldest);
    disk_cache_close(&cache->disk);
}

void cache_settle(Cache *cache) {
    pthread_mutex_lock(&cache->lock);
    while (cache->pending_bytes > 0) pthread_cond_wait(&cache->changed, &cache->lock);
    pthread_mutex_unlock(&cache->lock);
}

Result *cache_find(Cache *cache, const Digest *key) {
    pthread_mutex_lock(&cache->lock);
    Recent *recent = (Recent *)key_table_find(&cache->recent, key);
    Result *result = recent ? recent->result : find_pending(cache, key);
    if (recent) {
        key_table_remove(&cache->recent, &recent->entry);
        key_table_add(&cache->recent, &recent->entry);
        if (recent->is_lasting) add_touch(cache, key);
    }
    if (result) result_retain(result);
    pthread_mutex_unlock(&cache->lock);
    return result;
}

Result *cache_load(Cache *cache, const Digest *key, uint64_t most, bool *is_longer) {
    Result *result = disk_cache_load(&cache->disk, key, most, is_longer);
    if (!result) return NULL;
    pthread_mutex_lock(&cache->lock);
    add_recent(cache, key, result, true);
    add_touch(cache, key);
    pthread_mutex_unlock(&cache->lock);
    return result;
}

void cache_store(Cache *cache, const Digest *key, Result *result, bool lasting) {
    BodyFacts facts = body_facts(&result->body);
    if (!facts.is_whole && !result->repeatable) return;
    pthread_mutex_lock(&cache->lock);
    add_recent(cache, key, result, lasting);
    /* Each counts one byte more than it has, so that pending_bytes is 0 only when nothing is pending. */
    if (lasting && cache->write_count < MAX_PENDING_WRITES && facts.length < cache->disk.limit &&
        cache->pending_bytes < cache->disk.limit && !find_pending(cache, key)) {
        *pending_write(cache, cache->write_count++) = (PendingWrite){*key, result_retain(result)};
        cache->pending_bytes += facts.length + 1;
        pthread_cond_broadcast(&cache->changed);
    }
    pthread_mutex_unlock(&cache->lock);
}

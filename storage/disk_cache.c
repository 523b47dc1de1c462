#include "storage/disk_cache.h"

#include <sqlite3.h>

#define DATABASE_NAME "index.sqlite"
enum { SCHEMA_VERSION = 1 };
/* What an entry's rows take besides its record. */
enum { ENTRY_OVERHEAD = 160 };

/* The time of use is kept apart from the record, which sqlite would otherwise rewrite with it. */
static const char schema[] =
    "CREATE TABLE entries (key BLOB PRIMARY KEY, size INTEGER NOT NULL, used INTEGER NOT NULL) WITHOUT ROWID;"
    "CREATE INDEX entries_by_use ON entries (used);"
    "CREATE TABLE records (key BLOB PRIMARY KEY, record BLOB NOT NULL);"
    "PRAGMA user_version = 1;";
static const char settings[] = "PRAGMA auto_vacuum = INCREMENTAL;"
                               "PRAGMA journal_mode = WAL; PRAGMA synchronous = NORMAL; PRAGMA secure_delete = OFF;"
                               "PRAGMA journal_size_limit = 4194304; PRAGMA cache_size = -2000;";

/* ---- sqlite; all under the lock ---- */

static bool succeeded(DiskCache *cache, int code) {
    if (code == SQLITE_CORRUPT || code == SQLITE_NOTADB || code == SQLITE_ERROR || code == SQLITE_TOOBIG)
        cache->is_damaged = true;
    return code == SQLITE_OK || code == SQLITE_ROW || code == SQLITE_DONE;
}

static bool execute(DiskCache *cache, const char *sql) {
    return cache->database && succeeded(cache, sqlite3_exec(cache->database, sql, NULL, NULL, NULL));
}

/* ?1 is the key. NULL on failure, which sqlite's other calls take. */
static sqlite3_stmt *prepare(DiskCache *cache, const char *sql, const Digest *key) {
    sqlite3_stmt *statement = NULL;
    if (!cache->database || !succeeded(cache, sqlite3_prepare_v2(cache->database, sql, -1, &statement, NULL)))
        return NULL;
    if (key) sqlite3_bind_blob(statement, 1, key->bytes, DIGEST_SIZE, SQLITE_STATIC);
    return statement;
}

static bool has_row(DiskCache *cache, sqlite3_stmt *statement) {
    int code = statement ? sqlite3_step(statement) : SQLITE_DONE;
    return succeeded(cache, code) && code == SQLITE_ROW;
}

static bool run(DiskCache *cache, sqlite3_stmt *statement) {
    bool done = statement && succeeded(cache, sqlite3_step(statement));
    sqlite3_finalize(statement);
    return done;
}

/* -1 if there is none. */
static int64_t ask_number(DiskCache *cache, const char *sql, const Digest *key) {
    sqlite3_stmt *statement = prepare(cache, sql, key);
    int64_t number = has_row(cache, statement) ? sqlite3_column_int64(statement, 0) : -1;
    sqlite3_finalize(statement);
    return number;
}

static bool end_transaction(DiskCache *cache, bool complete) {
    if (complete && execute(cache, "COMMIT")) return true;
    if (cache->database) sqlite3_exec(cache->database, "ROLLBACK", NULL, NULL, NULL);
    return false;
}

static int64_t size_of(DiskCache *cache, const Digest *key) {
    return ask_number(cache, "SELECT size FROM entries WHERE key = ?1", key);
}

/* ---- Opening ---- */

static Path path_of(const DiskCache *cache, const Digest *key) {
    char name[DIGEST_TEXT_SIZE];
    hexadecimal_write(key->bytes, DIGEST_SIZE, name);
    return path_join(cache->directory.text, name);
}

/* The folder may hold the user's files too, even under names like ours, so only what is a record goes. */
static Status remove_if_orphan(void *context, const char *name, UNUSED uint64_t size) {
    DiskCache *cache = context;
    Digest key;
    unsigned status;
    if (!hexadecimal_read(text_from(name), key.bytes, DIGEST_SIZE) || size_of(cache, &key) >= 0) return STATUS_OK;
    Path path = path_of(cache, &key);
    if (result_peek_status(cache->spool, path.text, &status) == STATUS_OK) disk_remove(cache->spool->disk, path.text);
    return STATUS_OK;
}

/* Another program's database is neither changed nor removed; results are then kept in memory only. */
static bool is_ours_or_empty(DiskCache *cache) {
    return ask_number(cache, "SELECT count(*) = 0 OR total(name = 'entries_by_use') FROM sqlite_master", NULL) == 1;
}

static void close_database(DiskCache *cache) {
    sqlite3_close(cache->database);
    cache->database = NULL;
    cache->bytes = cache->entries = 0;
}

static void open_database(DiskCache *cache) {
    Path path = path_join(cache->directory.text, DATABASE_NAME);
    int flags = SQLITE_OPEN_READWRITE | SQLITE_OPEN_CREATE | SQLITE_OPEN_NOMUTEX;
    bool opened = disk_prepare_directory(cache->spool->disk, cache->directory.text) == STATUS_OK &&
                  sqlite3_open_v2(path.text, &cache->database, flags, NULL) == SQLITE_OK &&
                  execute(cache, "PRAGMA locking_mode = EXCLUSIVE") && is_ours_or_empty(cache) &&
                  execute(cache, settings);
    /* With the page cache's size, this bounds sqlite's memory, even on a damaged file. */
    if (opened) sqlite3_limit(cache->database, SQLITE_LIMIT_LENGTH, 2 * LARGEST_ROW);
    int64_t version = opened ? ask_number(cache, "PRAGMA user_version", NULL) : -1;
    if (version == 0 && end_transaction(cache, execute(cache, "BEGIN") && execute(cache, schema)))
        version = SCHEMA_VERSION;
    if (version > 0 && version != SCHEMA_VERSION) cache->is_damaged = true;
    int64_t bytes = version == SCHEMA_VERSION ? ask_number(cache, "SELECT total(size) FROM entries", NULL) : -1;
    if (bytes < 0) {
        close_database(cache);
        return;
    }
    cache->bytes = (uint64_t)bytes;
    cache->entries = (uint64_t)ask_number(cache, "SELECT count(*) FROM entries", NULL);
    cache->clock = ask_number(cache, "SELECT max(used) FROM entries", NULL);
    disk_list(cache->spool->disk, cache->directory.text, remove_if_orphan, cache);
}

/* Every use of the database ends here, so that damage found is mended before the next. */
static void unlock(DiskCache *cache) {
    if (cache->is_damaged) {
        close_database(cache);
        static const char *const files[] = {DATABASE_NAME, DATABASE_NAME "-wal", DATABASE_NAME "-shm",
                                            DATABASE_NAME "-journal"};
        for (size_t index = 0; index < COUNT_OF(files); index++)
            disk_remove(cache->spool->disk, path_join(cache->directory.text, files[index]).text);
        open_database(cache);
        cache->is_damaged = false;
        cache->rebuilds++;
    }
    pthread_mutex_unlock(&cache->lock);
}

/* ---- Removing ---- */

static bool forget(DiskCache *cache, const Digest *key) {
    pthread_mutex_lock(&cache->lock);
    int64_t size = size_of(cache, key);
    bool removed =
        size >= 0 && end_transaction(cache, execute(cache, "BEGIN") &&
                                                run(cache, prepare(cache, "DELETE FROM entries WHERE key = ?1", key)) &&
                                                run(cache, prepare(cache, "DELETE FROM records WHERE key = ?1", key)) &&
                                                execute(cache, "PRAGMA incremental_vacuum(128)"));
    if (removed) {
        cache->bytes -= (uint64_t)size;
        cache->entries--;
    }
    unlock(cache);
    Path path = path_of(cache, key);
    if (size >= 0) disk_remove(cache->spool->disk, path.text);
    return removed;
}

static bool find_least_recent(DiskCache *cache, Digest *key) {
    pthread_mutex_lock(&cache->lock);
    sqlite3_stmt *statement = prepare(cache, "SELECT key FROM entries ORDER BY used LIMIT 1", NULL);
    bool found = has_row(cache, statement) && sqlite3_column_bytes(statement, 0) == DIGEST_SIZE;
    if (found) memcpy(key->bytes, sqlite3_column_blob(statement, 0), DIGEST_SIZE);
    sqlite3_finalize(statement);
    unlock(cache);
    return found;
}

static bool make_room(DiskCache *cache, uint64_t size) {
    Digest key;
    if (size > cache->limit) return false;
    while (cache->bytes + size > cache->limit && find_least_recent(cache, &key) && forget(cache, &key))
        cache->evictions++;
    return cache->bytes + size <= cache->limit;
}

void disk_cache_open(DiskCache *cache, Spool *spool, const char *directory, uint64_t limit) {
    *cache = (DiskCache){
        .spool = spool, .directory = path_join(directory, "cache"), .limit = limit, .lock = PTHREAD_MUTEX_INITIALIZER};
    pthread_mutex_lock(&cache->lock);
    open_database(cache);
    unlock(cache);
    make_room(cache, 0);
}

void disk_cache_close(DiskCache *cache) { close_database(cache); }

/* ---- Using ---- */

Result *disk_cache_load(DiskCache *cache, const Digest *key, uint64_t most, bool *is_longer) {
    Result *result = NULL;
    Status status = STATUS_OK;
    pthread_mutex_lock(&cache->lock);
    sqlite3_stmt *statement =
        prepare(cache, "SELECT record, size FROM entries LEFT JOIN records USING (key) WHERE key = ?1", key);
    bool found = has_row(cache, statement), in_file = found && sqlite3_column_type(statement, 0) == SQLITE_NULL;
    *is_longer = in_file && (uint64_t)sqlite3_column_int64(statement, 1) > most;
    if (found && !in_file) {
        const char *record = sqlite3_column_blob(statement, 0);
        status = result_from_record(cache->spool, (Text){record, (size_t)sqlite3_column_bytes(statement, 0)}, &result);
    }
    sqlite3_finalize(statement);
    unlock(cache);
    if (in_file && !*is_longer) {
        Path path = path_of(cache, key);
        status = result_load(cache->spool, path.text, &result);
    }
    if ((status == STATUS_DAMAGED || status == STATUS_NOT_FOUND) && forget(cache, key)) cache->damaged_entries++;
    return result;
}

/* `record` is NULL for one that is in a file. */
static bool insert(DiskCache *cache, const Digest *key, uint64_t size, const Buffer *record) {
    pthread_mutex_lock(&cache->lock);
    bool inserted = execute(cache, "BEGIN");
    if (inserted) {
        sqlite3_stmt *entry = prepare(cache, "INSERT INTO entries VALUES (?1, ?2, ?3)", key);
        sqlite3_bind_int64(entry, 2, (int64_t)size);
        sqlite3_bind_int64(entry, 3, ++cache->clock);
        inserted = run(cache, entry);
    }
    if (inserted && record) {
        sqlite3_stmt *row = prepare(cache, "INSERT OR REPLACE INTO records VALUES (?1, ?2)", key);
        sqlite3_bind_blob64(row, 2, record->data, record->length, SQLITE_STATIC);
        inserted = run(cache, row);
    }
    inserted = end_transaction(cache, inserted);
    if (inserted) {
        cache->bytes += size;
        cache->entries++;
    }
    unlock(cache);
    return inserted;
}

static bool store_in_row(DiskCache *cache, const Digest *key, uint64_t size, Result *result) {
    Buffer record = {.budget = &cache->spool->reserve};
    bool stored = result_write_record(result, output_to_buffer(&record)) == STATUS_OK && !record.failed &&
                  insert(cache, key, size, &record);
    buffer_free(&record);
    return stored;
}

/* Not synced: a file that a power cut tears fails its checksum, and is a miss. */
static bool store_in_file(DiskCache *cache, const Digest *key, uint64_t size, Result *result) {
    char name[DIGEST_TEXT_SIZE];
    uint64_t written;
    hexadecimal_write(key->bytes, DIGEST_SIZE, name);
    if (result_save(result, cache->directory.text, name, false, &written) != STATUS_OK) return false;
    if (insert(cache, key, size, NULL)) return true;
    disk_remove(cache->spool->disk, path_of(cache, key).text);
    return false;
}

void disk_cache_store(DiskCache *cache, const Digest *key, Result *result) {
    uint64_t length = body_facts(&result->body).length, size = length + result->headers.length + ENTRY_OVERHEAD;
    pthread_mutex_lock(&cache->lock);
    if (!cache->database) open_database(cache);
    unlock(cache);
    forget(cache, key);
    if (make_room(cache, size) && !(length <= LARGEST_ROW ? store_in_row : store_in_file)(cache, key, size, result))
        cache->failed_writes++;
}

void disk_cache_touch(DiskCache *cache, const Digest *keys, size_t count) {
    pthread_mutex_lock(&cache->lock);
    bool touched = execute(cache, "BEGIN");
    for (size_t index = 0; touched && index < count; index++) {
        sqlite3_stmt *statement = prepare(cache, "UPDATE entries SET used = ?2 WHERE key = ?1", &keys[index]);
        sqlite3_bind_int64(statement, 2, ++cache->clock);
        touched = run(cache, statement);
    }
    end_transaction(cache, touched);
    unlock(cache);
}

#include "storage/catalogue.h"

#include <sqlite3.h>
#include <stdio.h>
#include <stdlib.h>

#include "core/formats/common/quote.h"

#define DATABASE_NAME "names.sqlite"
enum { SCHEMA_VERSION = 1 };

/* Triggers keep the totals and the index for searches, so that no page has to count or read all the rows. Rows are
 * added and removed, and never updated. */
static const char schema[] =
    "BEGIN;"
    "CREATE TABLE names (number INTEGER PRIMARY KEY, owner TEXT NOT NULL, name TEXT NOT NULL, id TEXT NOT NULL,"
    " entries INTEGER NOT NULL, bytes INTEGER NOT NULL, created INTEGER NOT NULL, origin TEXT NOT NULL,"
    " words TEXT NOT NULL, UNIQUE (owner, name));"
    "CREATE INDEX names_of_content ON names (id);"
    "CREATE INDEX names_by_id ON names (owner, id, name);"
    "CREATE INDEX names_by_created ON names (owner, created, name);"
    "CREATE INDEX names_by_entries ON names (owner, entries, name);"
    "CREATE INDEX names_by_bytes ON names (owner, bytes, name);"
    "CREATE TABLE totals (owner TEXT PRIMARY KEY, names INTEGER NOT NULL, bytes INTEGER NOT NULL) WITHOUT ROWID;"
    "CREATE VIRTUAL TABLE search USING fts5 (words, content = names, content_rowid = number, tokenize = trigram,"
    " columnsize = 0);"
    "CREATE TRIGGER name_added AFTER INSERT ON names BEGIN"
    " INSERT INTO search (rowid, words) VALUES (new.number, new.words);"
    " INSERT OR IGNORE INTO totals VALUES (new.owner, 0, 0);"
    " UPDATE totals SET names = names + 1, bytes = bytes + new.bytes * NOT EXISTS"
    "  (SELECT 1 FROM names WHERE owner = new.owner AND id = new.id AND number != new.number) WHERE owner = new.owner;"
    "END;"
    "CREATE TRIGGER name_removed AFTER DELETE ON names BEGIN"
    " INSERT INTO search (search, rowid, words) VALUES ('delete', old.number, old.words);"
    " UPDATE totals SET names = names - 1, bytes = max(0, bytes - old.bytes * NOT EXISTS"
    "  (SELECT 1 FROM names WHERE owner = old.owner AND id = old.id)) WHERE owner = old.owner;"
    " DELETE FROM totals WHERE owner = old.owner AND names = 0;"
    "END;"
    "PRAGMA user_version = 1;"
    "COMMIT;";
/* Other programs may read it meanwhile, which is how it is backed up. */
static const char settings[] = "PRAGMA journal_mode = WAL; PRAGMA synchronous = FULL; PRAGMA temp_store = MEMORY;"
                               "PRAGMA journal_size_limit = 4194304;";
enum { BUSY_MILLISECONDS = 5000 };

#define COLUMNS "id, entries, bytes, owner, name, created, origin"
enum { COLUMN_ID, COLUMN_ENTRIES, COLUMN_BYTES, COLUMN_OWNER, COLUMN_NAME, COLUMN_CREATED, COLUMN_ORIGIN, COLUMN_KEY };

struct Catalogue {
    sqlite3 *database;
    sqlite3_stmt *statements[48]; /* each is prepared once, with every kind of page */
};

/* ---- sqlite ---- */

static Status check(Catalogue *catalogue, Task *task, int code) {
    if (code == SQLITE_OK || code == SQLITE_ROW || code == SQLITE_DONE) return STATUS_OK;
    Status status = code == SQLITE_FULL                               ? STATUS_DISK_FULL
                    : code == SQLITE_NOMEM                            ? STATUS_OUT_OF_MEMORY
                    : code == SQLITE_CORRUPT || code == SQLITE_NOTADB ? STATUS_DAMAGED
                                                                      : STATUS_IO;
    return task_fail(task, status, NO_PLACE, "the catalogue of names failed: %s", sqlite3_errmsg(catalogue->database));
}

static Status execute(Catalogue *catalogue, Task *task, const char *sql) {
    return check(catalogue, task, sqlite3_exec(catalogue->database, sql, NULL, NULL, NULL));
}

/* Binds the texts as ?1, ?2 and so on. The caller resets the statement when it has its rows. */
static Status prepare(Catalogue *catalogue, Task *task, const char *sql, const Text *texts, size_t count,
                      sqlite3_stmt **result) {
    sqlite3_stmt **slot = catalogue->statements, **last = slot + COUNT_OF(catalogue->statements) - 1;
    while (slot < last && *slot && strcmp(sqlite3_sql(*slot), sql) != 0) slot++;
    if (!*slot || slot == last) {
        sqlite3_finalize(*slot);
        TRY(check(catalogue, task, sqlite3_prepare_v2(catalogue->database, sql, -1, slot, NULL)));
    }
    *result = *slot;
    for (size_t index = 0; index < count; index++)
        sqlite3_bind_text(*slot, (int)index + 1, texts[index].data ? texts[index].data : "", (int)texts[index].length,
                          SQLITE_STATIC);
    return STATUS_OK;
}
#define TEXTS(...) (const Text[]){__VA_ARGS__}, COUNT_OF(((const Text[]){__VA_ARGS__}))

static void copy_column(sqlite3_stmt *statement, int column, char *text, size_t size) {
    const unsigned char *value = sqlite3_column_text(statement, column);
    snprintf(text, size, "%s", value ? (const char *)value : "");
}

static void read_row(sqlite3_stmt *statement, TensorInfo *row) {
    Naming *naming = &row->naming;
    copy_column(statement, COLUMN_ID, row->id.text, sizeof row->id.text);
    copy_column(statement, COLUMN_OWNER, naming->owner.text, sizeof naming->owner.text);
    copy_column(statement, COLUMN_NAME, naming->name, sizeof naming->name);
    copy_column(statement, COLUMN_ORIGIN, naming->origin, sizeof naming->origin);
    row->entries = (Offset)sqlite3_column_int64(statement, COLUMN_ENTRIES);
    row->bytes = (uint64_t)sqlite3_column_int64(statement, COLUMN_BYTES);
    naming->created = sqlite3_column_int64(statement, COLUMN_CREATED);
}

static Status ask_row(Catalogue *catalogue, Task *task, const char *sql, const Text *texts, size_t count,
                      TensorInfo *row) {
    sqlite3_stmt *statement;
    TRY(prepare(catalogue, task, sql, texts, count, &statement));
    if (sqlite3_step(statement) == SQLITE_ROW)
        read_row(statement, row);
    else
        *row->naming.name = '\0';
    return check(catalogue, task, sqlite3_reset(statement));
}

/* Also runs what gives no row. */
static Status ask_number(Catalogue *catalogue, Task *task, const char *sql, const Text *texts, size_t count,
                         int64_t *number) {
    sqlite3_stmt *statement;
    TRY(prepare(catalogue, task, sql, texts, count, &statement));
    *number = sqlite3_step(statement) == SQLITE_ROW ? sqlite3_column_int64(statement, 0) : 0;
    return check(catalogue, task, sqlite3_reset(statement));
}

/* ---- Opening ---- */

static Status open_database(Catalogue *catalogue, Task *task, const char *path) {
    int flags = SQLITE_OPEN_READWRITE | SQLITE_OPEN_CREATE | SQLITE_OPEN_NOMUTEX;
    TRY(check(catalogue, task, sqlite3_open_v2(path, &catalogue->database, flags, NULL)));
    sqlite3_busy_timeout(catalogue->database, BUSY_MILLISECONDS);
    int64_t version, is_sound;
    TRY(ask_number(catalogue, task, "PRAGMA user_version", NULL, 0, &version));
    if (version > SCHEMA_VERSION)
        return task_fail(task, STATUS_INVALID, NO_PLACE,
                         "%s has version %d, from a newer sinterd; this one reads version %d", path, (int)version,
                         SCHEMA_VERSION);
    TRY(ask_number(catalogue, task, "SELECT quick_check = 'ok' FROM pragma_quick_check", NULL, 0, &is_sound));
    if (!is_sound) return STATUS_DAMAGED;
    TRY(execute(catalogue, task, settings));
    return version == 0 ? execute(catalogue, task, schema) : STATUS_OK;
}

static void close_database(Catalogue *catalogue) {
    for (size_t index = 0; index < COUNT_OF(catalogue->statements); index++)
        sqlite3_finalize(catalogue->statements[index]);
    sqlite3_close(catalogue->database);
    *catalogue = (Catalogue){0};
}

Status catalogue_open(Task *task, Disk *disk, const char *directory, Catalogue **result) {
    Path path = path_join(directory, DATABASE_NAME);
    if (disk_make_directory(disk, directory) != STATUS_OK)
        return task_fail(task, STATUS_IO, NO_PLACE, "cannot make %s: %m", directory);
    Catalogue *catalogue = calloc(1, sizeof *catalogue);
    if (!catalogue) return task_fail_memory(task);
    Status status = open_database(catalogue, task, path.text);
    if (status == STATUS_DAMAGED) {
        close_database(catalogue);
        diagnostics_clear(&task->diagnostics);
        diagnostics_add(&task->diagnostics, SEVERITY_WARNING, NO_PLACE,
                        "%s is damaged, and is kept as " DATABASE_NAME ".damaged; every tensor gets a name again",
                        path.text);
        status = disk_rename(disk, path.text, path_join(directory, DATABASE_NAME ".damaged").text) == STATUS_OK
                     ? open_database(catalogue, task, path.text)
                     : task_fail(task, STATUS_IO, NO_PLACE, "cannot move the damaged %s: %m", path.text);
    }
    if (status == STATUS_OK)
        *result = catalogue;
    else
        catalogue_close(catalogue);
    return status;
}

void catalogue_close(Catalogue *catalogue) {
    if (catalogue) close_database(catalogue);
    free(catalogue);
}

/* ---- Rows ---- */

Status catalogue_begin(Catalogue *catalogue, Task *task) { return execute(catalogue, task, "BEGIN IMMEDIATE"); }

Status catalogue_end(Catalogue *catalogue, Task *task, Status status) {
    if (status == STATUS_OK) status = execute(catalogue, task, "COMMIT");
    if (status != STATUS_OK) sqlite3_exec(catalogue->database, "ROLLBACK", NULL, NULL, NULL);
    return status;
}

Status catalogue_find_name(Catalogue *catalogue, Task *task, const Owner *owner, Text name, TensorInfo *row) {
    return ask_row(catalogue, task, "SELECT " COLUMNS " FROM names WHERE owner = ?1 AND name = ?2",
                   TEXTS(text_from(owner->text), name), row);
}

static Text owner_or_any(const Owner *owner) { return text_from(owner ? owner->text : ""); }

Status catalogue_find_id(Catalogue *catalogue, Task *task, const Owner *owner, Text id, Text preferred,
                         TensorInfo *row) {
    return ask_row(catalogue, task,
                   "SELECT " COLUMNS " FROM names WHERE id = ?2 AND ?1 IN ('', owner)"
                   " ORDER BY name != ?3, created, name LIMIT 1",
                   TEXTS(owner_or_any(owner), id, preferred), row);
}

Status catalogue_count_names(Catalogue *catalogue, Task *task, const Owner *owner, Text id, int64_t *count) {
    return ask_number(catalogue, task,
                      "SELECT count(*) FROM (SELECT 1 FROM names WHERE id = ?2 AND ?1 IN ('', owner) LIMIT 2)",
                      TEXTS(owner_or_any(owner), id), count);
}

Status catalogue_find_first(Catalogue *catalogue, Task *task, const Owner *owner, TensorInfo *row) {
    return ask_row(catalogue, task, "SELECT " COLUMNS " FROM names WHERE owner = ?1 ORDER BY name LIMIT 1",
                   TEXTS(text_from(owner->text)), row);
}

Status catalogue_add(Catalogue *catalogue, Task *task, const TensorInfo *row) {
    const Naming *naming = &row->naming;
    sqlite3_stmt *statement;
    TRY(prepare(catalogue, task,
                "INSERT INTO names (id, owner, name, origin, entries, bytes, created, words) VALUES (?1, ?2, ?3, ?4,"
                " ?5, ?6, ?7, lower(?3 || char(10) || ifnull(json_extract(?4, '$.file'), '')))",
                TEXTS(text_from(row->id.text), text_from(naming->owner.text), text_from(naming->name),
                      text_from(naming->origin)),
                &statement));
    sqlite3_bind_int64(statement, 5, (int64_t)row->entries);
    sqlite3_bind_int64(statement, 6, (int64_t)row->bytes);
    sqlite3_bind_int64(statement, 7, naming->created);
    sqlite3_step(statement);
    return check(catalogue, task, sqlite3_reset(statement));
}

Status catalogue_remove_name(Catalogue *catalogue, Task *task, const Owner *owner, Text name) {
    return ask_number(catalogue, task, "DELETE FROM names WHERE owner = ?1 AND name = ?2",
                      TEXTS(text_from(owner->text), name), &(int64_t){0});
}

Status catalogue_remove_id(Catalogue *catalogue, Task *task, const Owner *owner, Text id) {
    return ask_number(catalogue, task, "DELETE FROM names WHERE owner = ?1 AND id = ?2",
                      TEXTS(text_from(owner->text), id), &(int64_t){0});
}

/* ---- Pages ----
 *
 * ?1 is the caller; ?2 and ?3 are the other owner in sight, and whether all are; ?4 is the search; ?5 to ?7 are the
 * cursor's key, name and owner; and ?8 is the number of rows. */

#define IN_SIGHT "(?3 = 'all' OR totals.owner IN (?1, ?2))"
#define MATCHES "SELECT rowid FROM search WHERE search MATCH '\"' || replace(lower(?4), '\"', '\"\"') || '\"'"
/* A search with more matches than this soon fills a page from the rows in order, and one with fewer is quick to sort.
 */
#define MOST_SORTED "1000"

typedef struct Cursor {
    Text key, name, owner;
} Cursor;

/* "KEY:NAME:OWNER", or a bare key to pass every row that has it. Each part has only characters below '~'. */
static Cursor read_cursor(const NameQuery *query) {
    Text last = query->is_descending ? TEXT("") : TEXT("~"), rest = query->after;
    /* Any text is larger than any number, and "-1" is smaller than any key. */
    if (rest.length == 0) return (Cursor){query->is_descending ? TEXT("~") : TEXT("-1"), last, last};
    Text key = text_split(&rest, ':'), name = text_split(&rest, ':');
    return (Cursor){key, name.length ? name : last, rest};
}

/* The index of searches knows every three characters in a row. */
static Status has_few_matches(Catalogue *catalogue, Task *task, Text search, bool *is_few) {
    size_t characters = 0;
    for (size_t index = 0; index < search.length; index++) characters += (search.data[index] & 0xC0) != 0x80;
    int64_t answer = 0;
    if (characters >= 3)
        TRY(ask_number(catalogue, task, "SELECT count(*) < " MOST_SORTED " FROM (" MATCHES " LIMIT " MOST_SORTED ")",
                       TEXTS({0}, {0}, {0}, search), &answer));
    *is_few = answer;
    return STATUS_OK;
}

/* A page of each owner's rows is taken from an index, and those are merged. The caller's own name hides a shared one.
 */
static void write_page_query(const NameQuery *query, bool has_few, char *sql, size_t size) {
    char key[16], order[64];
    const char *past = query->is_descending ? "<" : ">", *direction = query->is_descending ? "DESC" : "ASC";
    snprintf(key, sizeof key, "%.*s", TEXT_ARGUMENTS(query->sort));
    if (text_is(query->sort, "name"))
        snprintf(order, sizeof order, "name %s", direction);
    else
        snprintf(order, sizeof order, "%s %s, name %s", key, direction, direction);
    snprintf(sql, size,
             "SELECT " COLUMNS ", %s FROM (SELECT names.* FROM totals CROSS JOIN names WHERE " IN_SIGHT
             " AND number IN (SELECT number FROM names AS own %s owner = totals.owner"
             "  AND (%s, name) %s= (?5, ?6) AND (%s, name, owner) %s (?5, ?6, ?7) AND instr(words, lower(?4))"
             "  AND (owner != ?2 OR owner = ?1 OR ?3 = 'all'"
             "   OR NOT EXISTS (SELECT 1 FROM names WHERE owner = ?1 AND name = own.name))"
             "  ORDER BY %s LIMIT ?8)) ORDER BY %s, owner %s LIMIT ?8",
             key, has_few ? "NOT INDEXED WHERE number IN (" MATCHES ") AND" : "WHERE", key, past, key, past, order,
             order, direction);
}

static Status read_page(Catalogue *catalogue, Task *task, sqlite3_stmt *statement, size_t limit, NamePage *page) {
    char key[MAX_TENSOR_NAME_LENGTH + 1] = "", following[sizeof key];
    sqlite3_bind_int64(statement, 8, (int64_t)limit + 1);
    while (sqlite3_step(statement) == SQLITE_ROW) {
        if (page->count < limit) {
            read_row(statement, &page->rows[page->count++]);
            copy_column(statement, COLUMN_KEY, key, sizeof key);
            continue;
        }
        const Naming *last = &page->rows[limit - 1].naming;
        copy_column(statement, COLUMN_KEY, following, sizeof following);
        if (strcmp(key, following) == 0)
            snprintf(page->next, sizeof page->next, "%s:%s:%s", key, last->name, last->owner.text);
        else
            snprintf(page->next, sizeof page->next, "%s", key);
    }
    return check(catalogue, task, sqlite3_reset(statement));
}

static Status check_search(Task *task, Text search) {
    bool is_plain = search.length <= 256;
    for (size_t index = 0; index < search.length; index++) is_plain &= (unsigned char)search.data[index] >= ' ';
    if (is_plain) return STATUS_OK;
    return task_fail(task, STATUS_MALFORMED, NO_PLACE, "'search' may be one line of up to 256 bytes, not %s",
                     quote(search).text);
}

Status catalogue_list(Catalogue *catalogue, Task *task, const NameQuery *query, NamePage *page) {
    Text caller = text_from(query->caller.owner.text), other = query->is_exact ? caller : TEXT(SHARED_OWNER);
    Text sight = query->caller.is_admin && !query->is_exact ? TEXT("all") : TEXT("");
    Cursor cursor = read_cursor(query);
    bool has_few;
    char sql[1024];
    sqlite3_stmt *statement;
    TRY(check_search(task, query->search));
    TRY(has_few_matches(catalogue, task, query->search, &has_few));
    write_page_query(query, has_few, sql, sizeof sql);
    TRY(prepare(catalogue, task, sql, TEXTS(caller, other, sight, query->search, cursor.key, cursor.name, cursor.owner),
                &statement));
    TRY(read_page(catalogue, task, statement, query->limit, page));
    TRY(prepare(catalogue, task, "SELECT sum(names), sum(bytes) FROM totals WHERE " IN_SIGHT,
                TEXTS(caller, other, sight), &statement));
    if (sqlite3_step(statement) == SQLITE_ROW) {
        page->total_names = (uint64_t)sqlite3_column_int64(statement, 0);
        page->total_bytes = (uint64_t)sqlite3_column_int64(statement, 1);
    }
    return check(catalogue, task, sqlite3_reset(statement));
}

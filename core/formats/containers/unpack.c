#include "core/formats/containers/unpack.h"

#include "core/formats/containers/archive.h"
#include "core/formats/containers/compression.h"

/* A zip of a tar.gz of .mtx.gz files is four, and a file can be made to unpack to itself. */
enum { MAX_LAYERS = 6, TAR_MAGIC_OFFSET = 257 };

/* ---- Names ---- */

static Text without_dot_folder(Text path) { return text_starts_with(path, "./") ? text_drop(path, 2) : path; }

static Text base_name(Text path) {
    const char *slash = memrchr(path.data, '/', path.length);
    return slash ? text_drop(path, (size_t)(slash + 1 - path.data)) : path;
}

/* NAME/NAME.mtx, as the SuiteSparse collection sets a matrix apart from its right-hand sides. */
static bool is_named_after_folder(Text path) {
    Text folder = text_split(&path, '/');
    return strip_suffix(&path, ".mtx") && text_equal(folder, path);
}

/* ---- Choosing an archive's member ---- */

typedef enum Rank { RANK_NONE, RANK_FILE, RANK_TABLE, RANK_ARRAY, RANK_TENSOR, RANK_CERTAIN } Rank;

static Rank rank_member(Text path, Text wanted) {
    if (wanted.length && text_equal(path, without_dot_folder(wanted))) return RANK_CERTAIN;
    if (text_starts_with(base_name(path), ".")) return RANK_NONE; /* as macOS adds beside every file */
    if (wanted.length) return text_equal(base_name(path), wanted) ? RANK_TENSOR : RANK_NONE;
    if (is_named_after_folder(path)) return RANK_CERTAIN;
    Format format = format_by_suffix(path);
    /* A .txt or a .json is as likely to describe the data, and a table to go with a matrix. */
    if (format == FORMAT_UNKNOWN || format == FORMAT_JSON || strip_suffix(&path, ".txt")) return RANK_FILE;
    return format == FORMAT_CSV ? RANK_TABLE : format == FORMAT_NPY ? RANK_ARRAY : RANK_TENSOR;
}

typedef struct MemberSearch {
    Text wanted;
    size_t member_count;
    Rank rank;              /* the best so far */
    size_t ties, first_tie; /* members of that rank, and the number of the first, from 1 */
    Format format;          /* by that member's name */
    char names[1024];       /* of those members, or of all while none has a rank */
} MemberSearch;

static void note_member(MemberSearch *search, Text path) {
    Rank rank = rank_member(path, search->wanted);
    search->member_count++;
    if (rank < search->rank) return;
    if (rank > search->rank)
        *search =
            (MemberSearch){search->wanted, search->member_count, rank, 0, search->member_count, format_by_suffix(path)};
    search->ties++;
    quote_into_list(search->names, sizeof search->names, path);
}

/* Stops early at a member that is certain, or at member number `last`. */
static Status search_members(Input *archive, MemberSearch *search, size_t last) {
    size_t certain_before = search->rank == RANK_CERTAIN ? search->ties : 0;
    while (search->member_count != last && (search->rank != RANK_CERTAIN || search->ties == certain_before)) {
        Text path;
        TRY(archive_next_member(archive, &path));
        if (!path.data) break;
        note_member(search, without_dot_folder(path));
    }
    return STATUS_OK;
}

static Status require_one_choice(const Input *archive, const MemberSearch *search) {
    if (search->rank == RANK_NONE && search->wanted.length)
        return input_refuse(archive, "the archive has no member %s; it holds %s", quote(search->wanted).text,
                            search->ties ? search->names : "no files");
    if (search->rank == RANK_NONE) return input_refuse(archive, "the archive holds no files");
    if (search->ties == 1) return STATUS_OK;
    return input_refuse(archive, "the archive holds %zu files that could be the tensor; set %smember to one of %s",
                        search->ties, input_prefix(archive), search->names);
}

/* Reads a member, and keeps the search so that the members after it can be checked. */
typedef struct MemberInput {
    Input input;
    MemberSearch search;
} MemberInput;

static Status produce_member(Input *input, char *target, size_t capacity, size_t *length) {
    return input_read(input->source, target, capacity, length);
}

static Status finish_search(Input *input) {
    MemberSearch *search = &((MemberInput *)input)->search;
    TRY(search_members(input->source, search, SIZE_MAX));
    return require_one_choice(input, search);
}

/* ---- Opening the layers ---- */

/* A stream cannot rewind, so a member that is known to be the best only at the archive's end needs a second pass. */
typedef struct Unpacking {
    size_t choices[MAX_LAYERS]; /* the member to take at each depth; 0 until known */
    bool must_restart;
    bool has_entered_archive;
    UnpackedFile found;
} Unpacking;

static Status enter_archive(Input **top, ArchiveKind kind, Unpacking *unpacking, size_t *choice) {
    MemberSearch search = {.wanted = unpacking->has_entered_archive ? TEXT("") : (*top)->file->options.member};
    unpacking->found.is_npz = kind == ARCHIVE_TAR && !search.wanted.length && is_tar_of_arrays((*top)->window);
    if (unpacking->found.is_npz) return input_push_archive(top, ARCHIVE_TAR_OF_ARRAYS);
    TRY(input_push_archive(top, kind));
    TRY(search_members(*top, &search, *choice ? *choice : SIZE_MAX));
    if (!*choice && kind == ARCHIVE_ZIP && search.rank == RANK_ARRAY) {
        input_pop(top);
        unpacking->found.is_npz = true;
        return input_push_archive(top, kind);
    }
    TRY(require_one_choice(*top, &search));
    unpacking->must_restart = !*choice && search.rank != RANK_CERTAIN;
    unpacking->has_entered_archive = true;
    unpacking->found.named_format = search.format;
    *choice = search.first_tie;
    TRY(input_push(top, sizeof(MemberInput)));
    ((MemberInput *)*top)->search = search;
    (*top)->produce = produce_member;
    (*top)->finish = finish_search;
    return STATUS_OK;
}

typedef struct Signature {
    size_t offset;
    Text magic;
    bool is_archive;
    int kind; /* an ArchiveKind or a Compression */
} Signature;

static const Signature *find_signature(Text head) {
    static const Signature signatures[] = {
#define MAGIC(literal) {literal, sizeof(literal) - 1}
        {0, MAGIC("\x1F\x8B"), false, COMPRESSION_GZIP},
        {0, MAGIC("BZh"), false, COMPRESSION_BZIP2},
        {0, MAGIC("\xFD\x37zXZ\0"), false, COMPRESSION_XZ},
        {0, MAGIC("\x28\xB5\x2F\xFD"), false, COMPRESSION_ZSTD},
        {1, MAGIC("\x2A\x4D\x18"), false, COMPRESSION_ZSTD}, /* a skippable frame, with which pzstd starts */
        {0, MAGIC("PK\3\4"), true, ARCHIVE_ZIP},
        {0, MAGIC("PK\5\6"), true, ARCHIVE_ZIP},
        {TAR_MAGIC_OFFSET, MAGIC("ustar\0"), true, ARCHIVE_TAR},
        {TAR_MAGIC_OFFSET, MAGIC("ustar  \0"), true, ARCHIVE_TAR},
#undef MAGIC
    };
    for (const Signature *known = signatures; known < signatures + COUNT_OF(signatures); known++)
        if (head.length >= known->offset + known->magic.length &&
            memcmp(head.data + known->offset, known->magic.data, known->magic.length) == 0)
            return known;
    return NULL;
}

static Status open_layers(Input **top, Unpacking *unpacking) {
    for (int depth = 0; !unpacking->must_restart && !unpacking->found.is_npz; depth++) {
        TRY(input_fill(*top, HEAD_LENGTH));
        const Signature *signature = find_signature((*top)->window);
        if (!signature) break;
        if (depth == MAX_LAYERS)
            return input_refuse(*top, "compression and archives are nested more than %d deep", MAX_LAYERS);
        TRY(signature->is_archive ? enter_archive(top, signature->kind, unpacking, &unpacking->choices[depth])
                                  : input_push_compression(top, signature->kind));
    }
    return STATUS_OK;
}

Status unpack(Task *task, const TensorFile *file, Input **top, UnpackedFile *found) {
    Unpacking unpacking = {0};
    *top = NULL;
    do {
        input_close(top);
        unpacking.must_restart = unpacking.has_entered_archive = false;
        unpacking.found.named_format = format_by_suffix(file->file_name);
        TRY(input_open(task, file, top));
        TRY(open_layers(top, &unpacking));
    } while (unpacking.must_restart);
    *found = unpacking.found;
    if (!file->options.member.length || unpacking.has_entered_archive) return STATUS_OK;
    return input_refuse(*top, "%smember is set, but the file is not a tar or zip archive", input_prefix(*top));
}

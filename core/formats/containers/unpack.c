#include "core/formats/containers/unpack.h"

#include "core/formats/containers/archive.h"
#include "core/formats/text/field.h"
#include "core/formats/text/text_header.h"

/* A zip of a tar.gz of .mtx.gz files is four, and a file can be made to unpack to itself. */
enum { MAX_LAYERS = 6, SNIFFED_LENGTH = 4096, TAR_MAGIC_OFFSET = 257 };

static bool has_at(Text text, size_t offset, Text magic) {
    return text.length >= offset + magic.length && memcmp(text.data + offset, magic.data, magic.length) == 0;
}

/* ---- Names ---- */

static bool strip_suffix(Text *name, const char *suffix) {
    size_t length = strlen(suffix);
    if (name->length < length || !field_is_word(text_drop(*name, name->length - length), suffix)) return false;
    name->length -= length;
    return true;
}

Format format_by_suffix(Text name) {
    static const char *const compressions[] = {".gz", ".bz2", ".xz", ".zst"};
    for (size_t index = 0; index < COUNT_OF(compressions); index++) strip_suffix(&name, compressions[index]);
    for (int format = FORMAT_MTX; format < FORMAT_COUNT; format++)
        if (strip_suffix(&name, formats[format].suffix)) return format;
    return strip_suffix(&name, ".mm") ? FORMAT_MTX : FORMAT_UNKNOWN;
}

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

typedef enum Rank { RANK_NONE, RANK_FILE, RANK_ARRAY, RANK_TENSOR, RANK_CERTAIN } Rank;

static Rank rank_member(Text path, Text wanted) {
    if (wanted.length && text_equal(path, without_dot_folder(wanted))) return RANK_CERTAIN;
    if (text_starts_with(base_name(path), ".")) return RANK_NONE; /* as macOS adds beside every file */
    if (wanted.length) return text_equal(base_name(path), wanted) ? RANK_TENSOR : RANK_NONE;
    if (is_named_after_folder(path)) return RANK_CERTAIN;
    Format format = format_by_suffix(path);
    if (format != FORMAT_UNKNOWN && format != FORMAT_JSON) return RANK_TENSOR;
    return strip_suffix(&path, ".npy") ? RANK_ARRAY : RANK_FILE;
}

typedef struct Survey {
    Text wanted;
    size_t member_count;
    Rank rank;              /* the best so far */
    size_t ties, first_tie; /* members of that rank, and the number of the first, from 1 */
    Format format;          /* by that member's name */
    char names[1024];       /* of those members, or of all while none has a rank */
} Survey;

static void note_member(Survey *survey, Text path) {
    Rank rank = rank_member(path, survey->wanted);
    survey->member_count++;
    if (rank < survey->rank) return;
    if (rank > survey->rank)
        *survey = (Survey){survey->wanted, survey->member_count, rank, 0, survey->member_count, format_by_suffix(path)};
    survey->ties++;
    quote_into_list(survey->names, sizeof survey->names, path);
}

/* Stops early at a member that is certain, or at member number `last`. */
static Status survey_members(Input *archive, Survey *survey, size_t last) {
    size_t certain_before = survey->rank == RANK_CERTAIN ? survey->ties : 0;
    while (survey->member_count != last && (survey->rank != RANK_CERTAIN || survey->ties == certain_before)) {
        Text path;
        TRY(archive_next_member(archive, &path));
        if (!path.data) break;
        note_member(survey, without_dot_folder(path));
    }
    return STATUS_OK;
}

static Status require_one_choice(const Input *archive, const Survey *survey) {
    if (survey->rank == RANK_NONE && survey->wanted.length)
        return input_refuse(archive, "the archive has no member %s; it holds %s", quote(survey->wanted).text,
                            survey->ties ? survey->names : "no files");
    if (survey->rank == RANK_NONE) return input_refuse(archive, "the archive holds no files");
    if (survey->ties == 1) return STATUS_OK;
    return input_refuse(archive, "the archive holds %zu files that could be the tensor; set member to one of %s",
                        survey->ties, survey->names);
}

/* Reads a member, and keeps the survey so that it can be completed afterwards. */
typedef struct MemberInput {
    Input input;
    Survey survey;
} MemberInput;

static Status produce_member(Input *input, char *target, size_t capacity, size_t *length) {
    return input_read(input->source, target, capacity, length);
}

static Status finish_survey(Input *input) {
    Survey *survey = &((MemberInput *)input)->survey;
    TRY(survey_members(input->source, survey, SIZE_MAX));
    return require_one_choice(input, survey);
}

/* ---- Peeling ---- */

/* A stream cannot rewind, so a member that is known to be the best only at the archive's end takes a second descent. */
typedef struct Descent {
    size_t choices[MAX_LAYERS]; /* the member to take at each depth; 0 until known */
    bool must_restart;
    bool has_entered_archive;
    bool is_npz;
    Format named_format;
} Descent;

static Status enter_archive(Input **top, ArchiveKind kind, Descent *descent, size_t *choice) {
    Survey survey = {.wanted = descent->has_entered_archive ? TEXT("") : (*top)->file->options.member};
    TRY(input_push_archive(top, kind));
    TRY(survey_members(*top, &survey, *choice ? *choice : SIZE_MAX));
    if (!*choice && kind == ARCHIVE_ZIP && survey.rank == RANK_ARRAY) {
        input_pop(top);
        descent->is_npz = true;
        return STATUS_OK;
    }
    TRY(require_one_choice(*top, &survey));
    descent->must_restart = !*choice && survey.rank != RANK_CERTAIN;
    descent->has_entered_archive = true;
    descent->named_format = survey.format;
    *choice = survey.first_tie;
    TRY(input_push(top, sizeof(MemberInput)));
    ((MemberInput *)*top)->survey = survey;
    (*top)->produce = produce_member;
    (*top)->finish = finish_survey;
    return STATUS_OK;
}

static bool find_archive_kind(Text head, ArchiveKind *kind) {
    static const struct {
        size_t offset;
        Text magic;
        ArchiveKind kind;
    } signatures[] = {
#define SIGNATURE(offset, magic, kind) {offset, {magic, sizeof(magic) - 1}, kind}
        SIGNATURE(0, "BZh", ARCHIVE_BZIP2),
        SIGNATURE(0, "\xFD\x37zXZ\0", ARCHIVE_XZ),
        SIGNATURE(0, "\x28\xB5\x2F\xFD", ARCHIVE_ZSTD),
        SIGNATURE(1, "\x2A\x4D\x18", ARCHIVE_ZSTD), /* a skippable frame, with which pzstd starts */
        SIGNATURE(0, "PK\3\4", ARCHIVE_ZIP),
        SIGNATURE(0, "PK\5\6", ARCHIVE_ZIP),
        SIGNATURE(TAR_MAGIC_OFFSET, "ustar\0", ARCHIVE_TAR),
        SIGNATURE(TAR_MAGIC_OFFSET, "ustar  \0", ARCHIVE_TAR),
#undef SIGNATURE
    };
    for (size_t index = 0; index < COUNT_OF(signatures); index++)
        if (has_at(head, signatures[index].offset, signatures[index].magic)) {
            *kind = signatures[index].kind;
            return true;
        }
    return false;
}

static Status descend(Input **top, Descent *descent) {
    for (int depth = 0; !descent->must_restart && !descent->is_npz; depth++) {
        TRY(input_fill(*top, SNIFFED_LENGTH));
        ArchiveKind kind = ARCHIVE_ZIP;
        bool is_gzip = has_at((*top)->window, 0, TEXT("\x1F\x8B"));
        if (!is_gzip && !find_archive_kind((*top)->window, &kind)) break;
        if (depth == MAX_LAYERS)
            return input_refuse(*top, "compression and archives are nested more than %d deep", MAX_LAYERS);
        if (is_gzip)
            TRY(input_push_gzip(top));
        else if (kind == ARCHIVE_TAR || kind == ARCHIVE_ZIP)
            TRY(enter_archive(top, kind, descent, &descent->choices[depth]));
        else
            TRY(input_push_archive(top, kind));
    }
    return STATUS_OK;
}

/* ---- Recognising what is inside ---- */

static Text first_line(Text *text) {
    while (text->length && ends_field(text->data[0])) *text = text_drop(*text, 1);
    size_t length = 0;
    while (length < text->length && !is_line_end(text->data[length])) length++;
    Text line = {text->data, length};
    *text = text_drop(*text, length);
    return line;
}

/* Its third line starts with a type such as RUA or psa. */
static bool is_harwell_boeing(Text head) {
    first_line(&head);
    size_t card_counts = field_count(first_line(&head));
    Text line = first_line(&head), type = field_next(&line);
    return card_counts >= 4 && type.length == 3 && field_count(line) >= 3 && strchr("RCPIQrcpiq", type.data[0]) &&
           strchr("SUHZRsuhzr", type.data[1]) && strchr("AEae", type.data[2]);
}

/* What the file appears to be, if that is something that we do not read. */
static const char *recognize_foreign(Text head) {
    static const struct {
        const char *start, *description;
    } signatures[] = {
        {"\x89HDF", "an HDF5 file"},
        {"MATLAB ", "a MATLAB .mat file"},
        {"\x93NUMPY", "a dense NumPy .npy array; save it with scipy.sparse.save_npz"},
        {"version https://git-lfs", "a Git LFS pointer; fetch the real file with git lfs pull"},
        {"<", "an HTML page, not the download itself"},
        {"%PDF", "a PDF document"},
        {"7z\xBC\xAF", "a 7-Zip archive"},
    };
    static const char *const toolbox_words[] = {"sptensor", "ktensor", "ttensor", "tensor", "matrix"};
    Text rest = head, line = first_line(&rest);
    for (size_t index = 0; index < COUNT_OF(signatures); index++)
        if (text_starts_with(line, signatures[index].start)) return signatures[index].description;
    if (memchr(head.data, '\0', head.length)) return "UTF-16 or binary data, as it has NUL bytes; save it as UTF-8";
    for (size_t index = 0; index < COUNT_OF(toolbox_words); index++)
        if (field_is_word(text_trim(line), toolbox_words[index]))
            return "in the text format of Tensor Toolbox, which is not FROSTT";
    bool is_commented = text_starts_with(line, "%") || text_starts_with(line, "#");
    return !is_commented && is_harwell_boeing(head) ? "a Harwell-Boeing file; get its Matrix Market form" : NULL;
}

static Format format_by_content(Text head) {
    Text line = first_line(&head);
    if (text_starts_with(line, "{")) return FORMAT_JSON;
    if (text_starts_with(line, "%%")) return FORMAT_MTX;
    for (; text_starts_with(line, "%") || text_starts_with(line, "#"); line = first_line(&head)) {
        if (market_is_banner(line)) return FORMAT_MTX;
        if (frostt_is_marker(line)) return FORMAT_TNS;
    }
    return FORMAT_UNKNOWN;
}

static Status recognize(Input *input, const Descent *descent, Format *format) {
    Format declared = input->file->options.format;
    if (input->file->options.member.length && !descent->has_entered_archive)
        return input_refuse(input, "member is set, but the file is not a tar or zip archive");
    if (descent->is_npz) {
        *format = FORMAT_NPZ;
        if (declared == FORMAT_UNKNOWN || declared == FORMAT_NPZ) return STATUS_OK;
        return input_refuse(input, "the file is a NumPy .npz, but format is %s", formats[declared].name);
    }
    if (has_at(input->window, 0, TEXT("\xEF\xBB\xBF"))) input_consume(input, 3);
    if (input->window.length == 0 && !input->file->options.shape.order) return input_refuse(input, "the file is empty");
    Text head = {input->window.data, MINIMUM(input->window.length, SNIFFED_LENGTH - 3)};
    const char *foreign = recognize_foreign(head);
    if (foreign) return input_refuse(input, "the file appears to be %s", foreign);

    *format = declared == FORMAT_TNS_PLAIN ? FORMAT_TNS : declared;
    if (*format == FORMAT_UNKNOWN) *format = format_by_content(head);
    if (*format == FORMAT_UNKNOWN) *format = descent->named_format;
    if (*format == FORMAT_NPZ) return input_refuse(input, "the file is not a zip of NumPy arrays, as an .npz must be");
    if (*format != FORMAT_UNKNOWN) return STATUS_OK;
    Place place = input_place(input);
    Text line = first_line(&head);
    return task_fail(input->task, STATUS_INVALID, place,
                     "the file starts with %s and no Matrix Market banner, so it could be .mtx or .tns; set format",
                     quote(line).text);
}

Status unpack(Task *task, const TensorFile *file, Input **top, Format *format) {
    Descent descent = {0};
    *top = NULL;
    do {
        input_close(top);
        descent.must_restart = descent.has_entered_archive = false;
        descent.named_format = format_by_suffix(file->file_name);
        TRY(input_open(task, file, top));
        TRY(descend(top, &descent));
    } while (descent.must_restart);
    return recognize(*top, &descent, format);
}

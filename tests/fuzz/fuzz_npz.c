/* The members of an .npz, each a name, a NUL and its bytes, parted by "@@@@". They are zipped here, since a mutated
 * zip would seldom get past its checksums. */
#include <archive.h>
#include <archive_entry.h>

#include "tests/fuzz/tensor_file.h"

#define PARTING "@@@@"

static void add_member(struct archive *zip, Text member) {
    Text name = text_split(&member, '\0');
    char path[32] = "";
    memcpy(path, name.data, MINIMUM(name.length, sizeof path - 1));
    struct archive_entry *entry = archive_entry_new();
    archive_entry_set_pathname(entry, path);
    archive_entry_set_mode(entry, AE_IFREG);
    archive_entry_set_size(entry, (la_int64_t)member.length);
    if (path[0] && archive_write_header(zip, entry) == ARCHIVE_OK) archive_write_data(zip, member.data, member.length);
    archive_entry_free(entry);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    static char bytes[MEBIBYTE];
    size_t length = 0;
    struct archive *zip = archive_write_new();
    archive_write_set_format_zip(zip);
    archive_write_zip_set_compression_store(zip);
    archive_write_open_memory(zip, bytes, sizeof bytes, &length);
    Text rest = {(const char *)data, size};
    for (const char *parting; (parting = memmem(rest.data, rest.length, PARTING, strlen(PARTING)));) {
        add_member(zip, text_between(rest.data, parting));
        rest = text_drop(rest, (size_t)(parting - rest.data) + strlen(PARTING));
    }
    archive_write_free(zip);
    fuzz_tensor_file((Text){bytes, length}, "a.npz");
    return 0;
}

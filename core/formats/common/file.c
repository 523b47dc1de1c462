#include "core/formats/common/file.h"

#include <strings.h>

const FormatInfo formats[FORMAT_COUNT] = {
    [FORMAT_UNKNOWN] = {"unknown", "", "application/octet-stream"},
    [FORMAT_MTX] = {"mtx", ".mtx", "text/plain"},
    [FORMAT_TNS] = {"tns", ".tns", "text/plain"},
    [FORMAT_TNS_PLAIN] = {"tns-plain", ".tns", "text/plain"},
    [FORMAT_NPZ] = {"npz", ".npz", "application/zip"},
    [FORMAT_JSON] = {"json", ".json", "application/json"},
    [FORMAT_CSV] = {"csv", ".csv", "text/csv"},
    [FORMAT_NPY] = {"npy", ".npy", "application/x-npy"},
    [FORMAT_NUMPY] = {"numpy", ".npz", "application/zip"},
};

Format format_from_name(Text name) {
    for (int format = FORMAT_MTX; format < FORMAT_COUNT; format++)
        if (text_is(name, formats[format].name)) return format;
    return FORMAT_UNKNOWN;
}

bool strip_suffix(Text *name, const char *suffix) {
    size_t length = strlen(suffix);
    if (name->length < length || strncasecmp(name->data + name->length - length, suffix, length) != 0) return false;
    name->length -= length;
    return true;
}

static Text without_compression(Text name) {
    static const char *const compressions[] = {".gz", ".bz2", ".xz", ".zst"};
    for (size_t index = 0; index < COUNT_OF(compressions); index++) strip_suffix(&name, compressions[index]);
    return name;
}

Format format_of_output(Text name) {
    name = without_compression(name);
    for (int format = FORMAT_MTX; format < FORMAT_COUNT; format++)
        if (strip_suffix(&name, formats[format].suffix)) return format;
    return strip_suffix(&name, ".mm") ? FORMAT_MTX : FORMAT_UNKNOWN;
}

Format format_by_suffix(Text name) {
    static const char *const tables[] = {".tsv", ".txt", ".el", ".edges"};
    name = without_compression(name);
    for (size_t index = 0; index < COUNT_OF(tables); index++)
        if (strip_suffix(&name, tables[index])) return FORMAT_CSV;
    return format_of_output(name);
}

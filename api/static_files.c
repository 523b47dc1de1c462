/* Files that are part of the program. The Makefile rebuilds this one when any of them changes. */
#include "api/call.h"

/* ROW(symbol, name under api/web/ and /web/, media type) */
#define PAGE_FILES(ROW) ROW(index_html, "index.html", "text/html; charset=utf-8")

#define EMBED(symbol, path)                                                                                            \
    __asm__(".pushsection .rodata\n" #symbol "_begin: .incbin \"" path "\"\n" #symbol "_end:\n.popsection");           \
    extern const char symbol##_begin[] __attribute__((visibility("hidden"))),                                          \
        symbol##_end[] __attribute__((visibility("hidden")));
#define EMBED_PAGE_FILE(symbol, name, media_type) EMBED(symbol, "api/web/" name)
EMBED(openapi_yaml, "openapi.yaml")
PAGE_FILES(EMBED_PAGE_FILE)

typedef struct PageFile {
    const char *name, *media_type, *begin, *end;
} PageFile;
#define PAGE_FILE(symbol, name, media_type) {name, media_type, symbol##_begin, symbol##_end},
static const PageFile page_files[] = {PAGE_FILES(PAGE_FILE)};

#define PAGE_POLICY                                                                                                    \
    "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self' blob:; connect-src 'self'; "              \
    "base-uri 'none'; form-action 'none'; frame-ancestors 'none'"

static Status handle_page(Call *call) {
    const char *name = *call->request->variable ? call->request->variable : "index.html";
    for (const PageFile *file = page_files; file < page_files + COUNT_OF(page_files); file++) {
        if (strcmp(file->name, name) != 0) continue;
        result_add_header(call->result, "Content-Security-Policy", TEXT(PAGE_POLICY));
        result_add_header(call->result, "Cache-Control", TEXT("no-cache"));
        return reply_text(call, file->media_type, text_between(file->begin, file->end));
    }
    return task_fail(call->task, STATUS_NOT_FOUND, NO_PLACE, "the page has no file '%s'", name);
}

const Handler page_handler = {handle_page};

static Status handle_openapi(Call *call) {
    return reply_text(call, "application/yaml", text_between(openapi_yaml_begin, openapi_yaml_end));
}

const Handler openapi_handler = {handle_openapi};

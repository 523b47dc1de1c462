/* Files that are part of the program. The Makefile rebuilds this one when any of them changes. */
#include "api/call.h"

/* ROW(name, extension, path) is served as /web/name.extension. The libraries, and the licences that must go with them,
 * are found in the Makefile's CODEMIRROR, JSDIFF and LICENCES. */
#define OWN(ROW, name, extension) ROW(name, extension, "api/web/" #name "." #extension)
#define PAGE_FILES(ROW)                                                                                                \
    OWN(ROW, browser_names, js)                                                                                        \
    OWN(ROW, code, css)                                                                                                \
    OWN(ROW, curl, js)                                                                                                 \
    OWN(ROW, daemon, js)                                                                                               \
    OWN(ROW, diff_worker, js)                                                                                          \
    OWN(ROW, dom, js)                                                                                                  \
    OWN(ROW, drafts, js)                                                                                               \
    OWN(ROW, editor, js)                                                                                               \
    OWN(ROW, entries, js)                                                                                              \
    OWN(ROW, error_bar, js)                                                                                            \
    OWN(ROW, evaluate, js)                                                                                             \
    OWN(ROW, expression, js)                                                                                           \
    OWN(ROW, format, js)                                                                                               \
    OWN(ROW, http, js)                                                                                                 \
    OWN(ROW, icon, svg)                                                                                                \
    OWN(ROW, index, html)                                                                                              \
    OWN(ROW, ir_examples, js)                                                                                          \
    OWN(ROW, jobs, js)                                                                                                 \
    OWN(ROW, json, js)                                                                                                 \
    OWN(ROW, latest, js)                                                                                               \
    OWN(ROW, link, js)                                                                                                 \
    OWN(ROW, main, js)                                                                                                 \
    OWN(ROW, messages, js)                                                                                             \
    OWN(ROW, mlir, js)                                                                                                 \
    OWN(ROW, multiply, js)                                                                                             \
    OWN(ROW, operand, js)                                                                                              \
    OWN(ROW, optimize, js)                                                                                             \
    OWN(ROW, optimize_form, js)                                                                                        \
    OWN(ROW, page, css)                                                                                                \
    OWN(ROW, pass_diffs, js)                                                                                           \
    OWN(ROW, pass_picker, js)                                                                                          \
    OWN(ROW, plan, js)                                                                                                 \
    OWN(ROW, plan_card, js)                                                                                            \
    OWN(ROW, run_card, js)                                                                                             \
    OWN(ROW, screens, css)                                                                                             \
    OWN(ROW, state, js)                                                                                                \
    OWN(ROW, steps, js)                                                                                                \
    OWN(ROW, store, js)                                                                                                \
    OWN(ROW, tab_storage, js)                                                                                          \
    OWN(ROW, tensor_detail, js)                                                                                        \
    OWN(ROW, tensor_examples, js)                                                                                      \
    OWN(ROW, tensor_view, js)                                                                                          \
    OWN(ROW, tensors, js)                                                                                              \
    OWN(ROW, token, js)                                                                                                \
    OWN(ROW, upload, js)                                                                                               \
    OWN(ROW, wording, js)                                                                                              \
    ROW(codemirror, js, "lib/codemirror.js")                                                                           \
    ROW(codemirror, css, "lib/codemirror.css")                                                                         \
    ROW(codemirror_comment, js, "addon/comment/comment.js")                                                            \
    ROW(codemirror_hint, js, "addon/hint/show-hint.js")                                                                \
    ROW(codemirror_hint, css, "addon/hint/show-hint.css")                                                              \
    ROW(codemirror_placeholder, js, "addon/display/placeholder.js")                                                    \
    ROW(codemirror_matchbrackets, js, "addon/edit/matchbrackets.js")                                                   \
    ROW(codemirror_runmode, js, "addon/runmode/runmode.js")                                                            \
    ROW(codemirror_simple, js, "addon/mode/simple.js")                                                                 \
    ROW(codemirror_licence, txt, "libjs-codemirror/copyright")                                                         \
    ROW(jsdiff, js, "lib/index.mjs")                                                                                   \
    ROW(jsdiff_licence, txt, "node-diff/copyright")

#define MEDIA_TYPE_css "text/css; charset=utf-8"
#define MEDIA_TYPE_html "text/html; charset=utf-8"
#define MEDIA_TYPE_js "text/javascript; charset=utf-8"
#define MEDIA_TYPE_svg "image/svg+xml"
#define MEDIA_TYPE_txt "text/plain; charset=utf-8"

#define EMBED(symbol, path)                                                                                            \
    __asm__(".pushsection .rodata\n" #symbol "_begin: .incbin \"" path "\"\n" #symbol "_end:\n.popsection");           \
    extern const char symbol##_begin[] __attribute__((visibility("hidden"))),                                          \
        symbol##_end[] __attribute__((visibility("hidden")));
#define EMBED_PAGE_FILE(name, extension, path) EMBED(name##_##extension, path)
EMBED(openapi_yaml, "openapi.yaml")
PAGE_FILES(EMBED_PAGE_FILE)

typedef struct PageFile {
    const char *name, *media_type, *begin, *end;
} PageFile;
#define PAGE_FILE(name, extension, path)                                                                               \
    {#name "." #extension, MEDIA_TYPE_##extension, name##_##extension##_begin, name##_##extension##_end},
static const PageFile page_files[] = {PAGE_FILES(PAGE_FILE)};

/* Spy plots are blobs, because an <img> cannot send a token. Trusted types make the browser refuse to parse any string
 * as HTML. */
#define PAGE_POLICY                                                                                                    \
    "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self' blob:; connect-src 'self'; "              \
    "base-uri 'none'; form-action 'none'; frame-ancestors 'none'; require-trusted-types-for 'script'; "                \
    "trusted-types diff-worker"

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

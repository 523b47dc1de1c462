#include "server/toolchains/tool_help.h"

#include <ctype.h>
#include <stdio.h>

/* The first word such as 22.1.8 or 23.0.0git. */
void tool_read_version(Tool *tool, Text printed) {
    Text version = TEXT("unknown");
    for (size_t start = 0, end; start < printed.length; start = end + 1) {
        for (end = start; end < printed.length && isgraph((unsigned char)printed.data[end]);) end++;
        Text word = {printed.data + start, end - start};
        if (!tool_name_is_valid(word) || !isdigit((unsigned char)*word.data) || !memchr(word.data, '.', word.length))
            continue;
        version = word;
        break;
    }
    snprintf(tool->version, sizeof tool->version, "%.*s", TEXT_ARGUMENTS(version));
}

/* "--name=<placeholder>   - Summary". The line ends in a NUL, and so does the name afterwards. */
static ToolOption read_option(char *line) {
    char *name = line + strspn(line, " "), *dash = strstr(name, " - ");
    name += strspn(name, "-");
    size_t length = strcspn(name, "=[ ");
    char *opening = strchr(name, '<'), *closing = opening ? strchr(opening, '>') : NULL;
    ToolOption option = {TOOL_FLAG, {name, length}, TEXT(""), dash ? text_trim(text_from(dash + 3)) : TEXT("")};
    if (closing && (!dash || closing < dash)) option.placeholder = text_between(opening + 1, closing);
    name[length] = '\0';
    return option;
}

/* LLVM indents a flag by 2. After the heading "Passes:", it indents a pass by 6 and that pass's options by 8. */
bool tool_read_options(Tool *tool, Buffer *help) {
    enum { FLAG_INDENT = 2, PASS_INDENT = 6, PASS_OPTION_INDENT = 8 };
    size_t lines = 1;
    for (size_t index = 0; index < help->length; index++) lines += help->data[index] == '\n';
    tool->options = memory_allocate(help->budget, lines, sizeof *tool->options);
    buffer_append_character(help, '\0');
    if (!tool->options || help->failed) return false;
    bool is_among_passes = false;
    for (char *rest = help->data, *line; (line = strsep(&rest, "\n"));) {
        size_t indent = strspn(line, " ");
        is_among_passes |= strcmp(line + indent, "Passes:") == 0;
        if (line[indent] != '-' || indent > PASS_OPTION_INDENT) continue;
        ToolOption option = read_option(line);
        if (!tool_name_is_valid(option.name)) continue;
        is_among_passes &= indent != FLAG_INDENT;
        if (is_among_passes) option.kind = indent == PASS_INDENT ? TOOL_PASS : TOOL_PASS_OPTION;
        tool->options[tool->option_count++] = option;
    }
    if (!tool_find(tool, TOOL_FLAG, TEXT("pass-pipeline"))) tool->option_count = 0;
    return true;
}

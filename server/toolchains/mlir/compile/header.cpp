#include <cctype>
#include <set>

#include "server/toolchains/mlir/compile/interface.h"

/* Every part has a guard of its own, so that the headers of several objects can be included together. */
static std::string guarded(const std::string &name, const std::string &text) {
    std::string guard = name + "_DEFINED";
    for (char &character : guard) character = static_cast<char>(std::toupper(character));
    return "#ifndef " + guard + "\n#define " + guard + "\n" + text + "#endif\n\n";
}

static std::string status_declaration() {
    std::string text = "/* What each function returns. Unless it is 0, no result has been written and nothing is left "
                       "to free. */\nenum sinter_compiled_status {\n    SINTER_COMPILED_OK = 0,\n";
#define DECLARE_FAILURE(name, meaning)                                                                                 \
    text += "    SINTER_COMPILED_" #name " = " + std::to_string(FAILURE_##name) + ", /* " meaning " */\n";
    FAILURES(DECLARE_FAILURE)
    return guarded("sinter_compiled_status", text + "};\n");
}

static std::string struct_name(const Port &port) {
    static const char *const layouts[] = {LOWERED_LAYOUT_NAMES};
    std::string rank = port.layout == LOWERED_DENSE ? std::to_string(port.shape.size()) : "";
    return std::string("sinter_") + layouts[port.layout] + rank + "_" + port.element_name;
}

static std::string struct_declaration(const Port &port) {
    std::string fields, name = struct_name(port);
    if (port.layout == LOWERED_DENSE) {
        if (!port.shape.empty()) fields = "    int64_t sizes[" + std::to_string(port.shape.size()) + "];\n";
        fields += "    " + port.c_type + " *values; /* the last index varies fastest */\n";
    } else if (port.layout == LOWERED_VECTOR) {
        fields = "    int64_t size, entries;\n    int64_t *coordinates; /* of the entries, ascending */\n    " +
                 port.c_type + " *values;\n";
    } else {
        std::string line = port.layout == LOWERED_CSR ? "row" : "column";
        fields = "    int64_t rows, columns, entries;\n    int64_t *positions;   /* where each " + line +
                 "'s entries start, and then `entries` */\n    int64_t *coordinates; /* each entry's " +
                 (port.layout == LOWERED_CSR ? "column" : "row") + ", ascending within its " + line + " */\n    " +
                 port.c_type + " *values;\n";
    }
    return guarded(name, "typedef struct " + name + " {\n" + fields + "} " + name + ";\n");
}

/* A name that C and C++ both take, and that `used` does not have yet. */
static std::string identifier(std::string name, std::set<std::string> &used) {
    static const std::string reserved =
        " I alignas alignof and asm auto bool break case catch char class complex const continue default delete do "
        "double else enum explicit export extern false float for friend goto if inline int long mutable namespace new "
        "not operator or private protected public register restrict return short signed sizeof static struct switch "
        "template this throw true try typedef typename typeof union unsigned using virtual void volatile while xor ";
    for (char &character : name)
        if (!std::isalnum(static_cast<unsigned char>(character))) character = '_';
    if (name.empty() || std::isdigit(name[0])) name = "_" + name;
    while (reserved.find(" " + name + " ") != std::string::npos || !used.insert(name).second) name += "_";
    return name;
}

static std::string string_literal(const std::string &text) {
    std::string literal = "\"";
    for (unsigned char byte : text)
        if (std::isalnum(byte) || byte == '_' || byte == '.')
            literal += static_cast<char>(byte);
        else
            literal += {'\\', static_cast<char>('0' + byte / 64), static_cast<char>('0' + byte / 8 % 8),
                        static_cast<char>('0' + byte % 8)};
    return literal + "\"";
}

static std::string function_declaration(const PublicFunction &function, std::set<std::string> &function_names) {
    std::set<std::string> used;
    std::string parameters, notes;
    auto add = [&](const Port &port, bool is_result) {
        std::string name = identifier(port.name, used);
        bool is_pointer = is_result || port.kind != Port::NUMBER;
        if (!parameters.empty()) parameters += ", ";
        if (is_pointer && !is_result && !port.is_changed) parameters += "const ";
        parameters += (port.is_tensor() ? struct_name(port) : port.c_type) + (is_pointer ? " *" : " ") + name;
        if (port.is_changed)
            notes += "/* Gives `" + name +
                     "` new arrays, to be freed as a result's are. The old ones stay as they were. */\n";
    };
    for (const Port &port : function.arguments) add(port, false);
    for (const Port &port : function.results)
        if (port.changed_argument < 0) add(port, true);
    std::string name = identifier(function.name, function_names);
    return notes + "int " + name + "(" + (parameters.empty() ? "void" : parameters) + ")" +
           (name == function.name ? "" : " __asm__(" + string_literal(function.name) + ")") + ";\n";
}

std::string c_header(const std::vector<PublicFunction> &functions) {
    std::string text = "/* Made by sinterd. Arguments are borrowed. Free each array of a result with free(). */\n"
                       "#pragma once\n\n#include <stdbool.h>\n#include <stdint.h>\n\n" +
                       status_declaration();
    std::set<std::string> structs, names;
    for (const PublicFunction &function : functions)
        for (const std::vector<Port> *ports : {&function.arguments, &function.results})
            for (const Port &port : *ports)
                if (port.is_tensor() && structs.insert(struct_name(port)).second) text += struct_declaration(port);
    text += "#ifdef __cplusplus\nextern \"C\" {\n#endif\n\n";
    for (const PublicFunction &function : functions) text += function_declaration(function, names);
    return text + "\n#ifdef __cplusplus\n}\n#endif\n";
}

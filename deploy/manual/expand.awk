# Fills a manual page from its program's --help, so that each flag is described in one place.
#   .HELP HEADING   the indented lines under the first heading that starts so
#   .COMMANDS       a subsection for each command

function escaped(text) {
    gsub(/\\/, "\\e", text)
    gsub(/-/, "\\-", text)
    gsub(/'/, "\\(aq", text)
    return "\\&" text
}

function print_item(line, is_example) {
    sub(/^ +/, "", line)
    if (is_example)
        printf ".IP\n.EX\n%s\n.EE\n", escaped(line)
    else if (match(line, /  +/))
        printf ".TP\n\\fB%s\\fR\n%s\n", escaped(substr(line, 1, RSTART - 1)), escaped(substr(line, RSTART + RLENGTH))
    else
        printf ".PP\n\\fB%s\\fR\n", escaped(line)
}

function help_of(command) { return "'" program "' " command " --help" }

function print_section(heading,    line, state) {
    while ((help_of("") | getline line) > 0) {
        if (line ~ /^ / && (state == "heading" || state == "items")) {
            state = "items"
            print_item(line, heading == "Examples")
        } else if (state == "items") {
            state = "done"
        } else if (state == "" && index(line, heading) == 1) {
            state = "heading"
        }
    }
    close(help_of(""))
    if (state != "items" && state != "done") {
        print program " --help has no '" heading "'" >"/dev/stderr"
        exit 1
    }
}

function print_command(command,    line, heading) {
    while ((help_of(command) | getline line) > 0) {
        if (line ~ /^[^ ]/) heading = line
        if (line == "" || heading ~ /^Flags of every/ || line == "Flags:") continue
        if (sub(/^Usage: /, "", line))
            printf ".SS %s\n", escaped(line)
        else if (line ~ /^ /)
            print_item(line, heading == "Examples:")
        else
            printf ".PP\n%s\n", escaped(line)
    }
    close(help_of(command))
}

function print_commands(    line, is_inside, count, names, position) {
    while ((help_of("") | getline line) > 0) {
        if (line !~ /^ /) is_inside = line == "Commands:"
        else if (is_inside && match(line, /[a-z]+( [a-z]+)?/)) names[++count] = substr(line, RSTART, RLENGTH)
    }
    close(help_of(""))
    for (position = 1; position <= count; position++) print_command(names[position])
}

$1 == ".HELP" { print_section(substr($0, 7)); next }
$1 == ".COMMANDS" { print_commands(); next }
{ gsub(/@VERSION@/, version); print }

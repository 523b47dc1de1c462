# shellcheck shell=bash
# Completion for sinter, sinter-opt and sinterd. The words come from --help, so they are never out of date.

_sinter_commands() { "$1" --help | sed -nE '/^Commands:/,/^$/s/^  ([a-z]+( [a-z]+)?).*/\1/p'; }

_sinter() {
    local program=$1 current=$2 command=() words=
    if [[ ${program##*/} == sinter ]]; then
        if ((COMP_CWORD == 1)); then
            words=$(_sinter_commands "$program" | cut -d ' ' -f 1 | uniq)
        elif ((COMP_CWORD == 2)); then
            words=$(_sinter_commands "$program" | awk -v group="${COMP_WORDS[1]}" '$1 == group { print $2 }')
        fi
        command=("${COMP_WORDS[@]:1:$((COMP_CWORD > 2 ? 2 : COMP_CWORD - 1))}")
    fi
    [[ $current == -* ]] && words=$("$program" "${command[@]}" --help | sed -nE 's/^  (--[A-Za-z0-9.-]+).*/\1/p')
    mapfile -t COMPREPLY < <(compgen -W "$words" -- "$current")
}

complete -o default -F _sinter sinter sinter-opt sinterd

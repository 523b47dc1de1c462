#compdef sinter sinter-opt sinterd
# The words come from --help, so they are never out of date.

local program=${(Q)words[1]}
local -a command choices

if [[ $service == sinter ]]; then
    command=(${(Q)words[2,CURRENT > 3 ? 3 : CURRENT - 1]})
    choices=(${(f)"$($program --help | sed -nE '/^Commands:/,/^$/s/^  ([a-z]+( [a-z]+)?).*  (.*)/\1:\3/p')"})
    case $CURRENT in
    2) choices=(${(f)"$(print -l $choices | sed -E 's/^([a-z]+) [a-z]+:.*/\1/' | uniq)"}) ;;
    3) choices=(${${(M)choices:#$words[2] *}#* }) ;;
    *) choices=() ;;
    esac
fi

if [[ $PREFIX == -*=* ]]; then
    compset -P '*=' && _files
elif [[ $PREFIX == -* ]]; then
    choices=(${(f)"$($program $command --help | sed -nE 's/^  (--[A-Za-z0-9.-]+)([= ][A-Z:]+)? +(.*)/\1:\3/p')"})
    _describe flag choices
elif (($#choices)); then
    _describe command choices
else
    _files
fi

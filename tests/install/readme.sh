#!/bin/sh
# usage: readme.sh [--run]
#
# The README's code is an excerpt of the examples, and the links of every page lead somewhere. With
# --run, the commands under "Link it" are run against the spinpark that the environment finds.
. "$(dirname "$0")/common.sh"

# On one line and without indentation, so that grep can find a passage.
flatten() {
    tr -s ' \n' '  '
}

code_is_from() { # LANGUAGE EXAMPLE
    passage=$(blocks "$1" <"$root/README.md" | flatten)
    [ -n "$passage" ] || fail "the README has no $1 code"
    flatten <"$root/examples/$2" | grep -Fq -- "$passage" ||
        fail "the README's $1 code is not a passage of examples/$2"
}

links_lead_somewhere() {
    for page in "$root/README.md" "$root"/docs/*.md "$root"/docs/internals/*.md; do
        grep -o '\]([^):#]*[)#]' "$page" | sed 's/^..//; s/.$//' | while read -r target; do
            [ -e "$(dirname "$page")/$target" ] || fail "$page links to $target, which is not there"
        done
    done
    for page in "$root"/docs/*.md "$root"/docs/internals/*.md; do
        grep -Fq "(${page#"$root"/})" "$root/README.md" || fail "the README does not list $page"
    done
}

commands_work() {
    cd "$scratch"
    ln -s "$root/examples" examples
    sed -n '/^## Link it$/,/^## /p' "$root/README.md" | blocks sh | grep -v '^sudo ' >commands
    run sh -ex commands
    printed '^sold 800000 '
}

if [ "${1-}" = --run ]; then
    commands_work
else
    code_is_from c link.c
    links_lead_somewhere
fi

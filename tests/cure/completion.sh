#!/bin/sh
# Usage: completion.sh CASE COMMAND
# shellcheck disable=SC2016 # Bash expands these
# shellcheck source=tests/cure/common.sh
. "$(dirname "$0")/common.sh"
need bash

offers() { # ARGUMENTS CANDIDATES
    expect 0 0 bash -c '. "$0"; COMP_LINE="spinpark $2"; COMP_POINT=${#COMP_LINE}; _spinpark "$1"
        echo "${COMPREPLY[*]}"' "$here/../../tools/command/completion.bash" "$spinpark" "$1"
    printed "^$2\$"
}

test_bash_completes_verbs_options_and_settings() {
    offers 're' 'record report'
    offers '' '.*diff .*run settings top.*'
    offers '--v' '--version'
    offers 'run --m' '--mutex'
    offers 'diff --' '--fail-above= --top= --help'
    offers 'report --t' '--top='
    offers 'report --format=' 'table json folded svg pprof'
    offers 'report a.json --blame=w' 'waiters'
    offers 'run --set SPIN_M' 'SPIN_MIN= SPIN_MAX='
    offers 'run --mutex --set=stuck_af' 'STUCK_AFTER='
    offers 'record -o a.json --set SPINPARK_VE' 'SPINPARK_VERBOSE='
    offers 'run --set VERBOSE=' 'on off'
    offers "top $$" "(.* )?$$( .*)?"
    offers 'run --set VERBOSE=on -- mktem' 'mktemp( mktemp)*'

    # Files are left to Bash, and so are the program's own arguments.
    offers 'diff old' ''
    offers 'record -o ' ''
    offers 'run ./server --m' ''
}

"test_$1"

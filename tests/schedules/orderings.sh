#!/bin/sh
# usage: orderings.sh PATH EXPLORER...
#
# Finds every fence, acquire and release under PATH in the library, and takes each away in turn.
# That must break a rule in one of the explorers' weak scenarios, unless orderings.txt says why not.
set -eu
here=$(cd "$(dirname "$0")" && pwd)
path=$1 && shift

# Prints "FILE:LINE FUNCTION" for each.
orderings() {
    # shellcheck disable=SC2016 # awk's fields
    cd "$here/../.." && find "$path" -name '*.[ch]' -exec awk '
        /^[a-z].*\(/ { name = $0; sub(/\(.*/, "", name); sub(/.*[ *]/, "", name) }
        { sub(/\/\*.*/, "") }
        /^ +[^ *]/ && /[^a-z_](arch_[a-z_]*(fence|acquire|release)|light_fence)\(/ {
            print FILENAME ":" FNR, name
        }' {} +
}

# Prints the first rule that breaks without the ordering. An explorer that has the line names it.
broken_without() { # FILE:LINE EXPLORER...
    line=$1 && shift
    for explorer; do
        grep -qaw -- "$line" "$explorer" || continue
        "$explorer" --weaken="$line" '*/weak-*' | sed -n "s/^FAIL /${explorer##*/} /p" | grep . &&
            return
    done
    return 1
}

found=0 failures=0
while read -r line function; do
    [ -n "$line" ] || continue
    found=$((found + 1))
    reason=$(sed -n "s|^${line%:*}  *$function  *||p" "$here/orderings.txt")
    if [ -n "$reason" ]; then
        echo "--   $line, $function(): $reason"
    elif broken=$(broken_without "$line" "$@"); then
        echo "ok   $line, $function(): $broken"
    else
        echo "FAIL $line, $function(): nothing breaks without it"
        failures=$((failures + 1))
    fi
done <<END
$(orderings)
END
[ $found -gt 0 ] && [ $failures -eq 0 ]

# shellcheck shell=bash
# Completion for spinpark(1). The verbs, options and settings are asked of the command itself.

# Prints the words of the usage lines for VERB, or with no VERB the verbs and the lone options.
_spinpark_usage() { # COMMAND VERB
    "$1" --help 2>/dev/null | awk -v verb="$2" '
        !NF { exit }
        { sub(/^Usage:/, "") }
        $1 == "spinpark" { current = $2 }
        verb == "" && $1 == "spinpark" { print $2; if ($3 == "|") print $4 }
        verb != "" && current == verb { gsub(/[][]|\.\.\./, ""); for (i = 1; i <= NF; i++) print $i }'
}

# Offers the lines of standard input that start with PREFIX. A name that ends in = gets no space.
_spinpark_offer() { # PREFIX
    local candidate
    while IFS= read -r candidate; do
        [[ $candidate == "$1"* ]] && COMPREPLY+=("$candidate")
    done
    [[ ${COMPREPLY[0]-} != *= ]] || compopt -o nospace 2>/dev/null
}

_spinpark_settings() { # COMMAND PREFIX
    if [[ $2 == *=* ]]; then
        local name=${2%%=*}
        _spinpark_offer "${2#*=}" < <("$1" settings 2>/dev/null |
            awk -v name="SPINPARK_${name#SPINPARK_}" '$1 == name {
                print ($2 ~ /^o(n|ff)$/ && $1 != "SPINPARK_REPORT" ? "on\noff" : $2) }')
    else
        _spinpark_offer "${2^^}" < <("$1" settings 2>/dev/null |
            awk -v keep="${2:0:5}" '/^SPINPARK_/ { print (keep == "SPINP" ? $1 : substr($1, 10)) "=" }')
    fi
}

# The position in `words` of the program that run or record is to start, if it has been reached.
_spinpark_program_position() {
    local i
    for ((i = 2; i < ${#words[@]}; i++)); do
        case ${words[i]} in
        --) ((i + 1 < ${#words[@]})) && echo $((i + 1)) && return ;;
        --set | -o | --output | -p | --pid) ((i++)) ;;
        -*) ;;
        *) echo $i && return ;;
        esac
    done
}

# Bash splits COMP_WORDS at each =, and replaces only what follows the last one.
_spinpark() {
    local words command=${1/#\~\//$HOME/}
    read -ra words <<<"${COMP_LINE:0:COMP_POINT}"
    [[ ${COMP_LINE:COMP_POINT-1:1} != [[:space:]] ]] || words+=("")
    local verb=${words[1]} word=${words[-1]} before=${words[-2]} program=
    COMPREPLY=()

    if ((${#words[@]} == 2)); then
        _spinpark_offer "$word" < <(_spinpark_usage "$command" "" | sort -u)
        return
    fi
    [[ $verb != run && $verb != record ]] || program=$(_spinpark_program_position)
    if [[ $program ]]; then
        ((program + 1 < ${#words[@]})) || [[ $word == */* ]] ||
            _spinpark_offer "$word" < <(compgen -c -- "$word")
    elif [[ $before == --set || $word == --set=* ]]; then
        _spinpark_settings "$command" "${word#--set=}"
    elif [[ $word == --*=* ]]; then
        _spinpark_offer "${word#*=}" < <(_spinpark_usage "$command" "$verb" |
            sed -n "s/^${word%%[!a-z-]*}=\(.*|.*\)/\1/p" | tr '|' '\n')
    elif [[ $word == -* ]]; then
        _spinpark_offer "$word" < <(_spinpark_usage "$command" "$verb" |
            sed -n 's/=.*/=/; /^--*[a-z]/p' | sort -u && echo --help)
    elif [[ $verb == top || $verb == why || $before == -p || $before == --pid ]]; then
        _spinpark_offer "$word" < <(cd /proc && compgen -G '[0-9]*')
    fi
    return 0
}

# Where nothing is offered, Bash completes the names of files.
complete -o default -F _spinpark spinpark

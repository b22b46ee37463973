# shellcheck shell=sh
# Messages and progress, for the scripts in this directory.

say() {
    echo "$*" >&2
}

die() {
    say "${0##*/}: $*"
    exit 1
}

cpus() {
    nproc 2>/dev/null || getconf _NPROCESSORS_ONLN
}

# step TITLE LOG COMMAND...: prints a dot every five seconds, and the log's end on failure.
step() {
    step_log=$2 step_start=$(date +%s)
    printf '%s ' "$1" >&2
    shift 2
    (while sleep 5 && kill -0 $$; do printf . >&3; done) 3>&2 >/dev/null 2>&1 &
    step_dots=$! step_status=0
    "$@" >"$step_log" 2>&1 || step_status=$?
    kill $step_dots
    say " $(($(date +%s) - step_start)) s"
    [ $step_status -eq 0 ] && return
    tail -n 20 "$step_log" | cut -c 1-200 >&2
    case $step_log in
    /*) die "that failed; the whole log is $step_log" ;;
    *) die "that failed" ;; # the log goes with the workspace
    esac
}

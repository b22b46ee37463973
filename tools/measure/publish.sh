# shellcheck shell=sh
# For the scripts that put their figures into docs/. They set `build` to a scratch directory.

# Replaces what lies between the page's comments <!-- MARK --> and <!-- end -->.
publish_in() { # PAGE MARK FILE
    awk -v mark="<!-- $2 -->" -v file="$3" '
        $0 == "<!-- end -->" { old = 0 }
        !old { print }
        $0 == mark { old = 1; while ((getline line <file) > 0) print line }
    ' "$1" >"${build:?}/page"
    cp "$build/page" "$1"
}

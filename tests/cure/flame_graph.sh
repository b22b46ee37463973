#!/bin/sh
# Usage: flame_graph.sh CASE COMMAND
# shellcheck disable=SC2016 # jq expands these
# shellcheck source=tests/cure/common.sh
. "$(dirname "$0")/common.sh"

test_a_flame_graph_can_be_explored_in_a_browser() {
    need chromium
    jq '"]]></script><script>window.ran = 1</script><img src=x onerror=\"ran = 1\">&lt: " as $markup |
        .program = $markup | .locks[0].holders = ([
            [600000, "main", "load", "parse", "parse"],
            [299000, "main", "store", $markup],
            [1000, "main", "rare", "a_function_whose_name_is_too_long_to_show_at_first"],
            [100000, "outer::inner::other", "Parser"]
        ] | map({wait_ns: .[0], stack: (.[1:] | reverse | map({function: .}))}))' \
        "$recorded" >report.json
    expect 0 0 "$spinpark" report --format=svg report.json
    ! grep -Eq 'href|url\(|@import' out || wrong "it refers to another file"
    sed '$d' out >graph.svg
    cp "$here/explore.js" .
    echo '<script href="explore.js"/></svg>' >>graph.svg

    # Chromium has no sandbox for root. No name resolves, so it reaches no server.
    set --
    [ "$(id -u)" != 0 ] || set -- --no-sandbox
    attempt env HOME="$work" chromium "$@" --headless --disable-gpu --no-first-run \
        --disable-background-networking --disable-component-update --disable-sync --disable-quic \
        --host-resolver-rules='MAP * ~NOTFOUND' --user-data-dir="$work/browser" \
        --window-size=1300,600 --dump-dom "file://$work/graph.svg"
    printed '<desc>explored</desc>'
}

"test_$1"

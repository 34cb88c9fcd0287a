# shellcheck shell=bash
# The start of a test in shell: it stops at the first failure, and has a folder that is cleared away.
set -euo pipefail
scratch=$(realpath "$(mktemp -d)")
trap 'rm -rf "$scratch"' EXIT

fail() {
    echo "FAILED: $*" >&2
    exit 1
}

# expect_output PART COMMAND...: the command succeeds and prints PART.
expect_output() {
    local output
    output=$("${@:2}" 2>&1) || fail "${*:2}: $output"
    [[ $output == *"$1"* ]] || fail "${*:2} does not print '$1': $output"
}

#!/usr/bin/env bash
# Prints what a tab offers after `ingot WORD...`.
# shellcheck disable=SC1091,SC2034
source "$(dirname "$0")/../../../tools/packaging/completion.bash"
COMP_WORDS=(ingot "$@") COMP_CWORD=$#
_ingot ingot "${COMP_WORDS[-1]}" "${COMP_WORDS[-2]}"
printf '%s\n' "${COMPREPLY[@]}"

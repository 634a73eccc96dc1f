# shellcheck shell=bash
# Completion for `ingot`. Commands, flags and passes come from the compiler's own help.

_ingot_words() {
  local ingot=$1 current=$2 previous=$3 command=${COMP_WORDS[1]}
  if ((COMP_CWORD == 1)); then
    "$ingot" --help | sed -n '/^Subcommands:/,/^$/s/^  \([a-z]*\) .*/\1/p'
    echo --help --version
    return
  fi
  case $previous in
    --target) echo cpu cuda ;;
    --cpu) echo native avx2 avx512 neon ;;
    --data) echo table images text ;;
    --after | --diff | --from | --disable)
      [[ $command != new ]] || return 0
      { "$ingot" ir --list && "$ingot" ir --list --target cuda; } |
        awk -v flag="$previous" 'flag != "--disable" || /\(optional\)/ { print $1 }'
      ;;
    *)
      [[ $current != -* ]] ||
        "$ingot" "$command" --help 2>/dev/null | sed '/^Examples:/,$d' | grep -E '^  -' |
        grep -oE -- '(  |,)--?[A-Za-z][a-z-]*' | tr -d ' ,'
      ;;
  esac
}

_ingot() {
  mapfile -t COMPREPLY < <(compgen -W "$(_ingot_words "$@")" -- "$2" | sort -u)
}

# Where nothing is offered, the shell completes file names.
complete -o default -F _ingot ingot

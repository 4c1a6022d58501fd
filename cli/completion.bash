# Completes commands, flags and their choices from the program's own help.
_unscatter() {
  local program=$1 word=$2 previous=$3 words
  if ((COMP_CWORD == 1)); then
    words=$("$program" --help | awk 'listed { print $1 } /^Subcommands:/ { listed = 1 }')
  elif [[ $word == -* ]]; then
    words=$("$program" "${COMP_WORDS[1]}" --help | grep -oE '^  (-.,)?--[a-z-]+' | grep -oE -- '--.*')
  elif [[ $previous =~ ^--[a-z-]+$ ]]; then
    words=$("$program" "${COMP_WORDS[1]}" --help | sed -n "s/^  $previous [^ ]*{\([^}]*\)}.*/\1/p")
  fi
  mapfile -t COMPREPLY < <(compgen -W "${words//,/ }" -- "$word")
}
complete -o default -F _unscatter unscatter

# Completes commands, flags and their choices from the program's own help.
_unscatter() {
  local word=$2 previous=$3 command=("$1") words
  ((COMP_CWORD > 1)) && command+=("${COMP_WORDS[1]}")
  [[ ${COMP_WORDS[1]} == droplet ]] && ((COMP_CWORD > 2)) && command+=("${COMP_WORDS[2]}")
  if [[ $word == -* ]] && ((COMP_CWORD > 1)); then
    words=$("${command[@]}" --help | grep -oE '^  (-.,)?--[a-z-]+' | grep -oE -- '--.*')
  elif ((COMP_CWORD == ${#command[@]})); then
    words=$("${command[@]}" --help | awk 'listed { print $1 } /^Subcommands:/ { listed = 1 }')
  elif [[ $previous =~ ^--[a-z-]+$ ]]; then
    words=$("${command[@]}" --help | sed -n "s/^  $previous [^ ]*{\([^}]*\)}.*/\1/p")
  fi
  mapfile -t COMPREPLY < <(compgen -W "${words//,/ }" -- "$word")
}
complete -o default -F _unscatter unscatter

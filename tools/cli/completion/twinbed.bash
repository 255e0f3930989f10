# shellcheck shell=bash
_twinbed() {
  mapfile -t COMPREPLY < <("${1/#\~/$HOME}" complete "${COMP_WORDS[@]:1:COMP_CWORD}" 2>/dev/null)
  # As file names, the offers are quoted where they need it.
  if [[ ${COMPREPLY[0]-} == *= ]]; then compopt -o nospace; else compopt -o filenames; fi 2>/dev/null
}
complete -o default -F _twinbed twinbed

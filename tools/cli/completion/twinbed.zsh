#compdef twinbed
_twinbed() {
  local -a offers
  offers=(${(f)"$(${~words[1]} complete "${(@Q)words[2,CURRENT]}" 2>/dev/null)"})
  if [[ $offers[1] == *= ]]; then compadd -S '' -a offers; else compadd -a offers || _files; fi
}
# From a folder of fpath, this file is the function's first call.
if [[ $funcstack[1] == _twinbed ]]; then _twinbed; else compdef _twinbed twinbed; fi

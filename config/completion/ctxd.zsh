#compdef ctxd
# Load it from ~/.zshrc, after compinit, with: eval "$(ctxd completion zsh)"
_ctxd() {
  local line
  local -a choices
  for line in ${(f)"$(command ctxd completion zsh --suggest -- "${(@)words[2,CURRENT]}" 2>/dev/null)"}; do
    choices+=("${${line%%$'\t'*}//:/\\:}${${line#*$'\t'}:+:${line#*$'\t'}}")
  done
  if (( $#choices )); then _describe ctxd choices; else compset -P '--*='; _files; fi
}
# Saved as _ctxd in a folder on $fpath, this file is itself called to complete.
if [[ $funcstack[1] == _ctxd ]]; then _ctxd "$@"; else compdef _ctxd ctxd; fi

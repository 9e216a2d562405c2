# Completion for ctxd. Load it from ~/.bashrc with: eval "$(ctxd completion bash)"
_ctxd() {
  local word value words=()
  # bash splits --after=F01 into three words.
  for word in "${COMP_WORDS[@]:1:COMP_CWORD}"; do
    [[ $word == = ]] || words+=("$word")
  done
  [[ ${COMP_WORDS[COMP_CWORD]} == = ]] && words+=('')
  COMPREPLY=()
  while IFS=$'\t' read -r value _; do
    COMPREPLY+=("$value")
  done < <(command ctxd completion bash --suggest -- "${words[@]}" 2>/dev/null)
}
complete -o default -F _ctxd ctxd

# Save it with: ctxd completion fish > ~/.config/fish/completions/ctxd.fish
function __ctxd_complete
    set -l before (commandline -opc)
    set -l current (commandline -ct)
    set -l choices (command ctxd completion fish --suggest -- $before[2..] "$current" 2>/dev/null)
    if set -q choices[1]
        printf '%s\n' $choices
    else
        __fish_complete_path "$current"
    end
end
complete -c ctxd -f -a '(__ctxd_complete)'

_opwright() {
    local -a before lines found
    local line
    before=("${(@Q)words[2,CURRENT-1]}")
    lines=("${(@f)$(opwright completion zsh "--word=$PREFIX" --after=${^before} 2>/dev/null)}")
    for line in "${(@)lines[2,-1]}"; do
        found+=("${${line%$'\t'}/$'\t'/:}")
    done
    _describe opwright found -M 'm:{a-zA-Z}={A-Za-z}'
    if [[ $lines[1] == files ]]; then
        compset -P '--[^=]#='
        _files
    fi
    (( compstate[nmatches] ))
}
compdef _opwright opwright

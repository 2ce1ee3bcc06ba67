_opwright() {
    local word=${COMP_WORDS[COMP_CWORD]} before=("${COMP_WORDS[@]:1:COMP_CWORD-1}") kind found
    COMPREPLY=()
    {
        read -r kind
        while IFS=$'\t' read -r found _; do COMPREPLY+=("$found"); done
    } < <(opwright completion bash "--word=$word" "${before[@]/#/--after=}" 2>/dev/null | tr -d '\r')
    if [[ $kind != files ]]; then
        # macOS has bash 3, which lacks compopt.
        compopt +o default 2>/dev/null
    elif ((${#COMPREPLY[@]})); then
        # With no words, bash offers files by itself.
        compopt -o filenames 2>/dev/null
        while IFS= read -r found; do COMPREPLY+=("$found"); done < <(compgen -f -- "$word")
    fi
    return 0
}
complete -o default -F _opwright opwright

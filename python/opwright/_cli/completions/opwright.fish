function __opwright_complete
    set -l before (commandline -opc)[2..]
    set -l word "$(commandline -ct)"
    set -l lines (opwright completion fish --word=$word --after=$before 2>/dev/null)
    string join \n -- $lines[2..]
    if test "$lines[1]" = files
        # A command with no completions of its own gets fish's file names.
        complete -C "__opwright_files $word"
    end
end
complete -c opwright -f -a '(__opwright_complete)'

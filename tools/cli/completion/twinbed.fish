function __twinbed_complete
    set -l words (commandline -opc)
    set -l typed (commandline -ct)
    $words[1] complete $words[2..] "$typed" 2>/dev/null; or true
end
complete -c twinbed -k -a '(__twinbed_complete)'

# fish completion for cronwise, made by `cronwise completion fish`.

# Sets the command that the cursor is in, and the arguments that it has so far.
function __cronwise_parse
    set -g __cronwise_command cronwise
    set -g __cronwise_arguments
    set -l option
    set -l dashes
    for word in (commandline -opc)[2..]
        if set -q option[1]
            set option
        else if not set -q dashes[1]; and string match -qr -- '^-.' $word
            test "$word" = --; and set dashes yes
            contains -- "$__cronwise_command:$word" $__cronwise_take_values; and set option $word
        else if contains -- $__cronwise_command $__cronwise_groups
            test "$word" = help; or set __cronwise_command "$__cronwise_command $word"
        else
            set -a __cronwise_arguments $word
        end
    end
end

# Takes a command and, optionally, a test of how many arguments it has, such as `-eq 0`.
function __cronwise_at
    __cronwise_parse
    test "$__cronwise_command" = "$argv[1]"; or return 1
    not set -q argv[2]; or test (count $__cronwise_arguments) $argv[2..3]
end

# Takes a source of values and, for an argument, its position.
function __cronwise_offer -a source position
    set -l token (commandline -ct | string replace -r -- '^--[^=]*=' '')
    switch $source
        case jobs tags resources groups zones
            set -l program (commandline -opc | string replace -r -- '^~/' "$HOME/")[1]
            command -q -- $program; or set program cronwise # It was an alias.
            command -q -- $program; or return
            set -l prefix (string unescape -- "$token")
            command $program __words $source "$prefix" 2>/dev/null
        case folders
            __fish_complete_directories "$token" ''
        case files
            __fish_complete_path "$token"
        case programs
            complete -C "$token"
        case command
            __cronwise_parse
            set -l line (string escape -- $__cronwise_arguments[(math $position + 1)..]) "$token"
            complete -C "$line"
    end
end

complete -c cronwise -f
# TABLES

#compdef cronwise
# zsh completion for cronwise, made by `cronwise completion zsh`.

# Takes a source of values, followed by fixed words.
_cronwise_offer() {
  local source=$1 expl
  local -a found=("${@:2}")
  case $source in
    jobs | tags | resources | groups | zones)
      found+=(${(f)"$($_cronwise_program __words $source "${(Q)PREFIX}" 2>/dev/null)"})
      ;;
    folders) _files -/ ;;
    files) _files ;;
    programs) _command_names -e ;;
  esac
  (($#found)) && _wanted values expl value compadd -M 'm:{a-zA-Z}={A-Za-z}' -a found
  ((compstate[nmatches]))
}

# After the --, the job's program completes its own arguments.
_cronwise_command() {
  local dashes=$words[(ie)--]
  if ((dashes < CURRENT)); then
    shift $dashes words
    ((CURRENT -= dashes))
    _normal
  else
    [[ $PREFIX == [^-]* ]] && _command_names -e
  fi
}

# Takes the group's function and its options. The caller has set `subcommands`.
_cronwise_group() {
  local curcontext=$curcontext state state_descr line
  local -A opt_args
  _arguments -C : "${@:2}" ': :->command' '*:: :->rest' && return
  case $state in
    command) _describe command subcommands ;;
    rest) (($+functions[$1__$words[1]_words])) && $1__$words[1]_words ;;
    *) return 1 ;;
  esac
}

# TABLES
_cronwise() {
  local _cronwise_program=${${(Q)words[1]}/#\~\//$HOME/}
  whence -p -- $_cronwise_program >/dev/null || _cronwise_program=cronwise  # It was an alias.
  _cronwise_words
}

if [[ $zsh_eval_context[-1] == loadautofunc ]]; then
  _cronwise "$@"
else
  compdef _cronwise cronwise
fi

# bash completion for cronwise, made by `cronwise completion bash`.

# Sets `offer` to a source of values followed by fixed words. Fails if nothing goes there.
_cronwise_lookup() {
    case $1:$2 in
# TABLES
    *) offer=none; return 1 ;;
    esac
}

# Sets `words` to the line up to the cursor, joining again what bash split at = : and @.
_cronwise_split() {
    local line=${COMP_LINE:0:COMP_POINT} word index
    for ((index = 0; index <= COMP_CWORD; index++)); do
        if ((index == 0)) || [[ $line == [[:space:]]* ]]; then
            words+=('')
            line=${line#"${line%%[![:space:]]*}"}
        fi
        word=${COMP_WORDS[index]-}
        ((index == COMP_CWORD)) && word=$line
        words[-1]+=$word
        line=${line:${#word}}
    done
}

# Offers $3 for the value $1, of which readline replaces only the end, $2.
_cronwise_add() {
    local kept=$((${#1} - ${#2})) word
    word=${3:kept > 0 ? kept : 0}
    case $quote in
    \') word=${word//\'/\'\\\'\'} ;;
    \") word=${word//\\/\\\\} word=${word//\"/\\\"} word=${word//\$/\\\$} word=${word//\`/\\\`} ;;
    *) [[ $word == *[^[:alnum:]@/._+-]* ]] && printf -v word %q "$word" ;;
    esac
    COMPREPLY+=("$word")
}

_cronwise() {
    local words=() command=cronwise position=0 dashes='' option='' offer word
    _cronwise_split
    for word in "${words[@]:1:${#words[@]}-2}"; do
        if [[ $option ]]; then
            option=
        elif [[ ! $dashes && $word == -- ]]; then
            dashes=yes
        elif [[ ! $dashes && $word == -?* ]]; then
            _cronwise_lookup "$command" "$word" && option=$word
        elif _cronwise_lookup "$command" commands; then
            [[ $word == help ]] || command+=" $word"
        else
            position=$((position + 1))
        fi
    done

    local value=${words[-1]} quote='' tail=${2//\\/}
    if [[ ! $option && ! $dashes && $value == --*=* ]]; then
        option=${value%%=*} value=${value#*=}
    fi
    [[ $value == [\'\"]* ]] && quote=${value:0:1} value=${value:1}
    value=${value//\\/}

    if [[ $option ]]; then
        _cronwise_lookup "$command" "$option"
    elif [[ ! $dashes && $value == -* ]]; then
        _cronwise_lookup "$command" options
    elif ! _cronwise_lookup "$command" commands; then
        if _cronwise_lookup "$command" "$((position - 1))" && [[ $offer == command ]]; then
            offer=files
        elif ! _cronwise_lookup "$command" $position || [[ $offer == command && ! $value ]]; then
            [[ $dashes ]] || _cronwise_lookup "$command" options
        fi
    fi

    local source fixed program=${1/#\~\//$HOME/}
    IFS=' ' read -r source fixed <<<"$offer"
    IFS=' ' read -ra words <<<"$fixed"
    COMPREPLY=()
    for word in "${words[@]}"; do
        [[ $word == "${value,,}"* || $word == "$value"* ]] && _cronwise_add "$value" "$tail" "$word"
    done
    type -P -- "$program" >/dev/null || program=cronwise  # It was an alias.
    case $source in
    jobs | tags | resources | groups | zones)
        while IFS= read -r word; do
            _cronwise_add "$value" "$tail" "$word"
        done < <("$program" __words "$source" "$value" 2>/dev/null)
        ;;
    folders) compopt -o dirnames ;;
    files) compopt -o default ;;
    programs | command)
        compopt -o default
        [[ $value == */* ]] || mapfile -t COMPREPLY < <(compgen -c -- "$value")
        ;;
    esac
    return 0
}

complete -F _cronwise cronwise

# Bash completion for dverg. The build appends _dverg_words, which has these keys:
#   commands                             the commands
#   COMMAND options, COMMAND operands    its options, and the fixed words among its operands
#   COMMAND WORD                         what follows WORD: words, <file>, <folder> or <program>
# shellcheck shell=bash
declare -gA _dverg_words

# _dverg_offer WHAT TYPED
_dverg_offer() {
  case $1 in
    '<file>') compopt -o default ;;
    '<folder>') compopt -o dirnames ;;
    '<program>')
      compopt -o default
      [[ $2 == */* ]] || mapfile -t COMPREPLY < <(compgen -c -- "$2")
      ;;
    *) mapfile -t COMPREPLY < <(compgen -W "$1" -- "$2") ;;
  esac
}

# What follows the command's name.
_dverg_arguments() {
  local command=${COMP_WORDS[1]} typed=$1 before='' operands=0 index word
  for ((index = 2; index <= COMP_CWORD; index++)); do
    word=${COMP_WORDS[index]}
    # Bash makes three words of --name=value.
    if [[ $word == = ]]; then
      before+='='
    elif ((index < COMP_CWORD)); then
      if [[ $before == -- ]]; then
        _dverg_offer '<file>'
        return
      fi
      [[ $word == -* || ${_dverg_words["$command $before"]+set} ]] || ((++operands))
      before=$word
    fi
  done

  if [[ $before == -* && ${_dverg_words["$command $before"]+set} ]]; then
    _dverg_offer "${_dverg_words["$command $before"]}" "$typed"
  elif [[ $typed == -* ]]; then
    _dverg_offer "${_dverg_words["$command options"]-}" "$typed"
  elif ((operands)) && [[ ${_dverg_words["$command operands"]-} ]]; then
    _dverg_offer "${_dverg_words["$command operands"]}" "$typed"
  else
    _dverg_offer '<file>'
  fi
}

_dverg() {
  COMPREPLY=()
  if ((COMP_CWORD == 1)); then
    _dverg_offer "${_dverg_words[commands]} help ${2:+--help --version}" "$2"
  elif [[ ${COMP_WORDS[1]} == help ]]; then
    ((COMP_CWORD > 2)) || _dverg_offer "${_dverg_words[commands]}" "$2"
  else
    _dverg_arguments "$2"
  fi
}

complete -F _dverg dverg

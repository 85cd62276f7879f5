# shellcheck shell=bash
# Bash reads this before every script. Scripts name the toolkit's set-up file by a path of their own machine.
source() {
    case "$1" in
    */set_env.sh | */setenv.bash | */set_env.bash) [ -f "$1" ] || return 0 ;;
    esac
    builtin source "$@"
}

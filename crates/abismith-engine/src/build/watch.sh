# shellcheck shell=bash
# Read before a build's script. A link that failed was a probe if the script goes on to do more than report and stop.
unset BASH_ENV
abismith_forget_links() {
    case $BASH_COMMAND in
        exit* | return* | echo* | printf* | cat\ * | tail\ * | wait* | die* | fail* | fatal* | error* | abort*) ;;
        # While the script's own trap runs, this stays the command that failed.
        "${abismith_command:-}") ;;
        *) [[ ! -s $ABISMITH_LINKS/failed ]] || : >"$ABISMITH_LINKS/failed" ;;
    esac
    abismith_command=$BASH_COMMAND
}
# The last argument keeps the script's own $_, and the redirection keeps this out of `set -x`.
trap '{ abismith_forget_links "$_"; } 2>/dev/null' DEBUG

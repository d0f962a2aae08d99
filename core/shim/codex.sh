# The `codex` command. claude-codex handles `app-server`, the router dispatches the commands that
# run an agent, and the real Codex handles all others.

cc_real=
cc_run_real() {
    [ -n "$cc_real" ] || cc_real=$(cc_find_real_codex "$cc_bin_dir") || cc_fail_without_codex
    export CODEX_SHIM_TRIED="$CODEX_SHIM_TRIED<$$ $cc_real>"
    exec "$cc_real" "$@"
}

cc_require_installation() {
    [ -x "$cc_python" ] && [ -d "$cc_core" ] ||
        cc_fail "$cc_python or $cc_core is gone. Install claude-codex again, and run \
\`claude-codex install\`. CLAUDE_CODEX_ROUTE=codex runs the real Codex until then." 127
}

# Run the command line that the router prints. Its first word is `codex` or `claude-codex`.
cc_run_routed() {
    cc_require_installation
    cc_real=$(cc_find_real_codex "$cc_bin_dir") || [ -z "$CODEX_REAL" ] || cc_fail_without_codex
    cc_line=$(exec "$cc_python" -I -S -Xutf8 -c 'import sys
package = sys.modules["claude_codex"] = type(sys)("claude_codex")
package.__path__ = [sys.argv[1]]
from claude_codex.core.cli.router import print_route
print_route(*sys.argv[2:])' "${cc_core%/*}" "$cc_real" "$@" </dev/null) || exit
    eval "set -- $cc_line"
    cc_program=$1
    shift
    [ "$cc_program" = claude-codex ] || cc_run_real "$@"
    [ -n "$cc_real" ] || [ "$1" != tui ] || cc_fail_without_codex
    [ "$1" != exec ] || cc_run_python codex "$@" # Avoids a second load of runtime.env.
    cc_run_python "$@"
}

# Set cc_command to the first two words that are neither an option nor an option's value.
cc_find_command() {
    cc_command=
    while [ $# -gt 0 ]; do
        case $1 in
        -V | --version) [ -n "$cc_command" ] || { cc_command=version && return; } ;;
        --) return ;;
        -[cmpsaCi] | --config | --enable | --disable | --model | --profile | --sandbox | --cd | \
            --ask-for-approval | --add-dir | --local-provider | --image | --remote | \
            --remote-auth-token-env) [ $# -eq 1 ] || shift ;;
        -*) ;;
        *) [ -z "$cc_command" ] && cc_command=$1 || { cc_command="$cc_command $1" && return; } ;;
        esac
        shift
    done
}

cc_load_runtime_env
cc_is_passthrough && cc_run_real "$@"
cc_find_command "$@"
case $cc_command in
version)
    cc_suffix=${CLAUDE_CODEX_VERSION_SUFFIX-claude-codex}
    cc_version="codex-cli ${CLAUDE_CODEX_COMPAT_VERSION:-$cc_version}${cc_suffix:+ ($cc_suffix)}"
    printf '%s\n' "${CODEX_SHIM_VERSION:-$cc_version}"
    exit
    ;;
"app-server generate-"*) cc_run_real "$@" ;;
app-server | "app-server "*) [ $# -gt 1 ] || [ "$1" = app-server ] || cc_run_routed "$@" ;;
"login status") cc_run_routed "$@" ;;
*)
    case ${cc_command%% *} in
    app | apply | cloud | completion | debug | doctor | exec-server | execpolicy | features | \
        git-credential | help | login | logout | mcp | mcp-server | migrate-nfs-db | \
        migrate-rollouts | plugin | remote-control | responses-api-proxy | sandbox | \
        stdio-to-uds | tcp-tunnel | update)
        # A prompt may start with one of these words, but is not an argument by itself.
        for cc_argument; do [ "$cc_argument" != "${cc_command%% *}" ] || cc_run_real "$@"; done
        ;;
    esac
    cc_run_routed "$@"
    ;;
esac

cc_require_installation
if [ "$*" = "app-server proxy" ]; then
    # The App waits for this at every connection, so skip `site` and the server's imports.
    exec "$cc_python" -I -S -c \
        'import sys; sys.path.append(sys.argv[1]); from transport.proxy import main; sys.exit(main())' \
        "$cc_core" "$@"
fi
# The App restarts the daemon by killing what matches `codex.* app-server.* --listen`.
cc_run_python codex "$@"

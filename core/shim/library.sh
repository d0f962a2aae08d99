# Functions shared by the shim and the `claude-codex` command. Every name starts with `cc_` to avoid
# collisions with the user's variables. The App waits for `codex --version` at every connection, so
# a subprocess is started only where shell builtins are insufficient.

cc_fail() {
    printf 'claude-codex: %s\n' "$1" >&2
    exit "${2:-1}"
}

cc_fail_without_codex() {
    cc_fail "this needs the real Codex, which was not found${CODEX_REAL:+ at $CODEX_REAL}. Install it \
with \`npm install -g @openai/codex\`, or set CODEX_REAL to its path." 127
}

# Fail if another user can modify $cc_file, since it is executed.
cc_check_writers() {
    set --
    [ -O "$cc_file" ] && [ -O "${cc_file%/*}/" ] || set -- ! -user "$(id -u)" ! -user 0 -o
    cc_writable_paths=$(exec find -H "$cc_file" "${cc_file%/*}/" -prune \( "$@" \
        \( -perm -020 -o -perm -002 \) ! \( -type d -perm -1000 \) \) -exec printf ' %s' {} +) ||
        cc_fail "cannot check who may write to $cc_file"
    [ -z "$cc_writable_paths" ] || cc_fail "other users can change $cc_file, so it is refused. \
Make sure that it and its directory are yours, then run: chmod go-w$cc_writable_paths"
}

# Set cc_text to $cc_file without a byte order mark, carriage returns or spaces around `=`.
cc_read_text() {
    [ -r "$cc_file" ] || cc_fail "cannot read $cc_file"
    cc_text= cc_needs_sed=
    while IFS= read -r cc_line || [ -n "$cc_line" ]; do
        case $cc_line in
        [![:alnum:][:blank:]#]* | *[[:cntrl:]]* | *[[:blank:]]=* | *=[[:blank:]]*) cc_needs_sed=1 ;;
        esac
        cc_text="$cc_text$cc_line
"
    done <"$cc_file"
    [ -n "$cc_needs_sed" ] || return 0
    cc_text=$(LC_ALL=C exec sed -E -e "$(printf '1s/^\357\273\277//; s/\r$//; 1s/^[\376\377]+/?/')" \
        -e 's/^([[:blank:]]*(export[[:blank:]]+)?[A-Z_][A-Z0-9_]*)[[:blank:]]+=/\1=/' \
        -e 's/^([[:blank:]]*(export[[:blank:]]+)?[A-Z_][A-Z0-9_]*=)[[:blank:]]+([^[:blank:]#])/\1\3/' \
        "$cc_file") 2>/dev/null || cc_fail "cannot read $cc_file"
    case $cc_text in
    '?'*) cc_fail "$cc_file is in UTF-16: save it as UTF-8" ;;
    *"$(printf '\r')"*) cc_fail "$cc_file has lines that end in CR alone: save it with LF" ;;
    esac
}

# Run runtime.env and export what it sets.
cc_load_runtime_env() {
    cc_file=${CLAUDE_CODEX_RUNTIME_ENV:-$HOME/.claude-codex/runtime.env}
    case $cc_file in /*) ;; *) cc_fail "CLAUDE_CODEX_RUNTIME_ENV: must be an absolute path" ;; esac
    if [ -f "$cc_file" ]; then
        cc_check_writers
        cc_read_text
        # Parse all of it before any of it runs. The shell's own message may quote a secret.
        (eval "set -n
$cc_text") 2>/dev/null || cc_fail "$cc_file is not valid POSIX shell: \`sh -n\` on it shows the line"
        command -v source >/dev/null || eval 'source() { . "$@"; }' # Bash's name for it.
        cc_eval_settings() { eval "$cc_text"; } # A `return` exits only this function.
        set -a
        cc_eval_settings </dev/null >&2 || : # Standard input and output carry the protocol.
        set +aeuf
    fi
    if [ -z "$CLAUDE_CODEX_COMPAT_VERSION" ] && [ -n "$CODEX_SHIM_COMPAT_VERSION" ]; then
        export CLAUDE_CODEX_COMPAT_VERSION="$CODEX_SHIM_COMPAT_VERSION"
    fi
}

# Set cc_word to $1 in lower case and without white space.
cc_normalize() {
    cc_word=$1
    case $1 in *[[:upper:][:space:]]*)
        cc_word=$(printf %s "$1" | tr -d '[:space:]' | tr '[:upper:]' '[:lower:]') ;;
    esac
}

# Succeed if every command is delegated to the real Codex.
cc_is_passthrough() {
    cc_route=$CLAUDE_CODEX_RUNTIME_TYPE
    cc_normalize "$CLAUDE_CODEX_MOCK"
    case $cc_word in 1 | t | true | y | yes | on) cc_route= ;; esac
    cc_normalize "${CLAUDE_CODEX_ROUTE:-$cc_route}"
    [ "$cc_word" = codex ]
}

# Succeed if $1 is an executable other than a shim: this one, a copy, or another adapter's.
cc_is_real() {
    # A version manager's wrapper may re-execute this shim in the same process.
    case $CODEX_SHIM_TRIED in *"<$$ $1>"*) return 1 ;; esac
    [ -f "$1" ] && [ -x "$1" ] && ! [ "$1" -ef "$0" ] &&
        ! head -c 4096 "$1" | LC_ALL=C grep -q CLAUDE_CODEX_
}

# Print the real Codex's path: CODEX_REAL, the backup from `install` in $1, or the next on PATH.
cc_find_real_codex() (
    case $CODEX_REAL in
    */*) cc_configured_path=$CODEX_REAL ;;
    ?*) cc_configured_path=$(command -v "$CODEX_REAL") ;;
    *) cc_configured_path= ;;
    esac
    [ -z "$CODEX_REAL" ] || [ -x "$cc_configured_path" ] || exit 1
    cc_is_real "$cc_configured_path" && printf %s "$cc_configured_path" && exit
    IFS=:
    set -f
    for cc_directory in "$1" $PATH; do
        # A relative entry would run a program from the working directory.
        case $cc_directory in /*) ;; *) continue ;; esac
        for cc_program in "$cc_directory/codex.pre-claude-codex" "$cc_directory/codex"; do
            cc_is_real "$cc_program" && printf %s "$cc_program" && exit
        done
    done
    exit 1
)

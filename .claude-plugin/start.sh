#!/bin/sh
# The plugin's start hook. It runs in every project, so outside a workspace it starts no program.
# It only reads: a folder that the person has just cloned may hold anything.
cd -P "$CLAUDE_PROJECT_DIR" 2>/dev/null || exit 0
root=$PWD
until [ -f "$root/.claude/vaultgate/install.json" ]; do
  [ -n "$root" ] || exit 0
  root=${root%/*}
done

. "$CLAUDE_PLUGIN_ROOT/.claude-plugin/versions.sh"
# field FILE KEY: a plain text value at the top of a JSON file.
field() { sed -n "s/^  \"$2\": \"\([0-9a-z.]*\)\".*/\1/p" "$1"; }
escaped() { printf '%s' "$1" | tr -d '\000-\037' | sed 's/[\\"]/\\&/g'; }
manifest=$root/.claude/vaultgate/install.json
installed=$(field "$manifest" version)
offered=$(field "$CLAUDE_PLUGIN_ROOT/.claude-plugin/plugin.json" version)

# Besides the folder's own settings, the client loads the user's, and the local ones of its repo.
gates_load() {
  [ "$root" = "$PWD" ] || [ "$root/.claude" -ef "${CLAUDE_CONFIG_DIR:-$HOME/.claude}" ] && return
  case $(field "$manifest" scope) in
  user) true ;;
  local) [ "$(git rev-parse --git-common-dir 2>/dev/null)" -ef "$root/.git" ] ;;
  *) false ;;
  esac
}

notice=
if ! grep -qF "\"root\": \"$(escaped "$root")\"" "$manifest"; then
  notice=" The gates do not hold, because the workspace $root was moved or copied. Type /vaultgate:setup to mend them."
elif ! gates_load; then
  notice=" This session has no gates, because it started below the workspace $root. Start Claude Code there, or type /vaultgate:setup --user to have them load in subfolders too."
fi
if is_older "${installed:-0}" "$offered"; then
  notice="$notice This workspace has ${installed:-an older copy}, and the plugin has $offered. Type /vaultgate:setup to upgrade it."
fi
[ -n "$notice" ] || exit 0

text=$(escaped "vaultgate:$notice")
printf '{"systemMessage":"%s","hookSpecificOutput":{"hookEventName":"SessionStart","additionalContext":"%s"}}\n' \
  "$text" "Tell the user, and do not act on it yourself. $text"

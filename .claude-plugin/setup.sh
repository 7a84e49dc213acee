#!/bin/sh
# The hook of a typed /vaultgate:setup: finds a Deno, and runs setup.ts on it.
# Exit 2 stops the command, and shows stderr to the person.
DENO_VERSION=2.9.6

fail() {
  printf 'vaultgate was not set up, and no gate was added. %s\n' "$1" >&2
  exit 2
}

# The client gives these to a plugin's hooks, and not to an agent's shell.
[ -n "$CLAUDE_PLUGIN_ROOT" ] && [ -n "$CLAUDE_PLUGIN_DATA" ] ||
  fail "Only the person can run this, by typing /vaultgate:setup."
cd "$CLAUDE_PLUGIN_ROOT" || fail "The plugin's folder is missing. Install the plugin again."
. ./.claude-plugin/versions.sh
export NO_COLOR=1 DENO_NO_UPDATE_CHECK=1

# Prints the path of the Deno that a command starts, which may be a wrapper.
path_of() { "$@" eval --no-config 'console.log(Deno.execPath())' </dev/null; }

found=$(deno --version 2>/dev/null </dev/null | sed -n '1s/^deno \([0-9.]*\).*/\1/p')
if [ -z "$found" ] || is_older "$found" "$DENO_VERSION" || ! deno=$(path_of deno); then
  log=$CLAUDE_PLUGIN_DATA/npx.log
  deno=$(path_of npx -y --fetch-retries=1 "deno@$DENO_VERSION" 2>"$log") ||
    fail "Cannot fetch Deno $DENO_VERSION from npm: $(head -n 4 "$log")
Install Deno $DENO_VERSION or later, or Node with access to npm. Then type /vaultgate:setup again."
fi

said=$("$deno" task -q setup 2>&1 </dev/null) || fail "$said"
"$deno" run -q --no-prompt -P=run -W --allow-run="$deno",git .claude-plugin/setup.ts || exit 2

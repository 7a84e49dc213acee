#!/usr/bin/env bash
# Installs Deno, and Claude Code for the run action, and then does the action that $1 names.
set -euo pipefail
cd "$(dirname "$0")/../.."

# From here on the secrets are in no program's environment.
secrets="$VAULTGATE_TOKEN"$'\n'"${VAULTGATE_SIGNING_KEY-}"
unset VAULTGATE_TOKEN VAULTGATE_SIGNING_KEY GITHUB_TOKEN GH_TOKEN "${!INPUT_@}"

tools=$(mktemp -d "$RUNNER_TEMP/vaultgate-tools-XXXXXX")
packages=(deno@2.9.6)
[[ $1 == run ]] && packages+=("@anthropic-ai/claude-code@$VAULTGATE_CLIENT")
npm install --prefix "$tools" --ignore-scripts --no-audit --no-fund --loglevel=error "${packages[@]}"
deno=$(find "$tools/node_modules/@deno" -name deno -type f -print -quit)
[[ $1 == run ]] && PATH="$(dirname "$(find "$tools/node_modules" -name claude -type f -print -quit)"):$PATH"

# Nothing that an issue or an agent says may pass for a command to the runner.
echo "::stop-commands::$(od -An -N16 -tx1 /dev/urandom | tr -d ' ')"
# Replacing this shell also takes the secrets out of /proc. `act` gives inputs as variables too.
exec env -u INPUT_SIGNING-KEY "$deno" task -q action "$1" < <(printf '%s\n' "$secrets")

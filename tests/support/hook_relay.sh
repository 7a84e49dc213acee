#!/bin/sh
# hook_relay.sh SERVERS DENO run FLAGS... SCRIPT ROOT: stands in for DENO in a hook's command.
# It passes the call to the hook_server.ts that has the same permissions, and starts that server
# on first use. Whenever a server could behave differently, the script gets a process of its own.
servers=$1
shift
install=${1%/deno}

# Only the shared scripts are served, because a test may change those that a workspace owns.
if [ ! -x "$1" ] || [ -e "$install/hooks" ] || [ "${install%/*}/grants.json" -nt "$servers/created" ]; then
  exec "$@"
fi

for word; do
  case $word in
  -P=*) server=$servers/${word#-P=} ;;
  # This grant is worked out anew for each call, and a server's grants are fixed.
  -W=*) exec "$@" ;;
  esac
  script=$root
  root=$word
done

# Calls that overlap run in separate processes, as they do under the client.
set -C
{ true >"$server.busy"; } 2>/dev/null || exec "$@"
set +C

start_server() {
  remaining=$#
  for word; do
    shift
    if [ "$remaining" -gt 2 ]; then set -- "$@" "$word"; fi
    remaining=$((remaining - 1))
  done
  [ -p "$server.requests" ] || mkfifo "$server.requests" "$server.replies"
  # Opening a pipe both ways never blocks, and keeps it open between calls.
  exec 3<>"$server.requests" 4<>"$server.replies"
  "$@" "${0%/*}/hook_server.ts" "$servers" <&3 >&4 2>"$server.errors" 3<&- 4<&- &
  echo $! >"$server.pid"
}

if ! { read -r pid <"$server.pid" && kill -0 "$pid"; } 2>/dev/null; then start_server "$@"; fi
exec 5<"$server.replies" 6>"$server.requests" 3<&- 4<&-
{
  printf '%s\n%s\n' "$script" "$root"
  cat
  echo
} >&6

# A server that crashes fails the hook, as the script's own process would. It then stays marked busy.
if ! read -r size <&5; then
  cat "$server.errors" >&2
  exit 1
fi
if [ "$size" -gt 0 ]; then head -c "$size" <&5; fi
exec rm "$server.busy"

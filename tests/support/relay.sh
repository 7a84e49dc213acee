# Stands in for Deno in an installed command. It passes the call to a script_server.ts that has the
# same permissions, and starts that server on first use. Whenever a server could behave differently,
# the script gets a process of its own. served_scripts.ts sets $deno, $serve, $slot and $grants.

flags= script= count=0
for word; do
  case $word in
  *.ts) script=$word && break ;;
  -P=*) set=${word#-P=} flags="$flags $word" ;;
  --v8-flags=*) ;;
  *) flags="$flags $word" ;;
  esac
  count=$((count + 1))
done

case $script in
# These start programs that outlive them, handle signals, or change the install.
*/scripts/check*.ts | */plan_run.ts | */plan_fix.ts | */init.ts | */uninstall.ts | */demo.ts | "")
  exec "$deno" "$@"
  ;;
esac

# Only the shared scripts are served, because a test may change those that a workspace owns.
install=${0%/deno}
if [ -z "$SERVE_SCRIPTS" ] || [ -e "$install/hooks" ] || [ "${install%/*}/grants.json" -nt "$0" ]; then
  exec "$deno" "$@"
fi

# Calls that overlap run in separate processes, as they do under the client.
server=$slot-$set-${#flags}
set -C
{ true >"$server.busy"; } 2>/dev/null || exec "$deno" "$@"
set +C

start_server() {
  [ -z "$pid" ] || kill "$pid" 2>/dev/null
  total=$#
  for word; do
    shift
    if [ $((total -= 1)) -ge "$rest" ]; then set -- "$@" "$word"; fi
  done
  rm -f "$server.requests" "$server.replies"
  mkfifo "$server.requests" "$server.replies"
  # Opening a pipe both ways never blocks, and keeps it open between calls.
  exec 3<>"$server.requests" 4<>"$server.replies"
  "$deno" "$@" "$serve" "$server" <&3 >&4 2>>"$server.errors" 3<&- 4<&- &
  printf '%s\n%s\n' $! "$key" >"$server.pid"
}

# Deno fixes a process's permissions, and finds the programs that they name, when it starts.
key="$grants $PATH $flags"
rest=$(($# - count))
pid=
if ! { { read -r pid && IFS= read -r known; } <"$server.pid" && [ "$known" = "$key" ] && kill -0 "$pid"; } 2>/dev/null; then
  start_server "$@"
fi
shift "$count"

: >"$server.errors"
printf '%s\0' "$PWD" "$@" >"$server.words"
env -0 >"$server.variables"
# The launcher runs grant.ts before the command that the input is for.
case $script in */grant.ts) : ;; *) cat ;; esac >"$server.input"
exec 5<"$server.replies" 6>"$server.requests" 3<&- 4<&-
echo >&6

# A server that crashes fails the call, as the script's own process would.
read -r code size <&5 || code=1 size=0
if [ "$size" -gt 0 ]; then head -c "$size" <&5; fi
if [ -s "$server.errors" ]; then cat "$server.errors" >&2; fi
rm "$server.busy"
exit "$code"

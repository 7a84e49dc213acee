// Preloaded into a script, this kills it just before its Nth change to the disk.
let left = Number(Deno.env.get("KILL_AT"));

for (
  const [owner, names] of [
    [Deno, ["mkdirSync", "renameSync", "removeSync", "chmodSync"]],
    [Deno.FsFile.prototype, ["writeSync", "syncDataSync", "syncSync"]],
  ]
) {
  for (const name of names) {
    const original = owner[name];
    owner[name] = function (...args) {
      if (--left === 0) Deno.kill(Deno.pid, "SIGKILL");
      return original.apply(this, args);
    };
  }
}

// Preloaded into a script, this strikes just before its Nth change to the disk: it kills the
// process, or fills the disk from then on. If the script runs to its end, it prints the count.
const [kind, moment] = Deno.env.get("FAULT").split(" ");
let changes = 0;

function strike(name, write) {
  if (++changes < Number(moment)) return;
  if (kind === "kill") Deno.kill(Deno.pid, "SIGKILL");
  if (!/^(write|sync)/.test(name)) return;
  write?.();
  throw new Error("No space left on device (os error 28)");
}

for (
  const [owner, names] of [
    [Deno, ["mkdirSync", "renameSync", "removeSync", "chmodSync", "symlinkSync"]],
    [Deno.FsFile.prototype, ["writeSync", "syncDataSync", "syncSync"]],
  ]
) {
  for (const name of names) {
    const original = owner[name];
    owner[name] = function (...args) {
      strike(
        name,
        name === "writeSync"
          ? () => original.call(this, args[0].subarray(0, args[0].length >> 1))
          : undefined,
      );
      return original.apply(this, args);
    };
  }
}

addEventListener("unload", () => console.error(`\nchanges: ${changes}`));

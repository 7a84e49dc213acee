// Preloaded into a script, this strikes just before its Nth change to the disk: it kills the
// process, or fills the disk from then on. If the script runs to its end, it prints the count.
const [kind, moment] = (Deno.env.get("FAULT") ?? "").split(" ");
let changes = 0;

function strike(name: string, write?: () => void): void {
  if (++changes < Number(moment)) return;
  if (kind === "kill") Deno.kill(Deno.pid, "SIGKILL");
  if (!/^(write|sync)/.test(name)) return;
  write?.();
  throw new Error("No space left on device (os error 28)");
}

const WATCHED: [owner: object, methods: string[]][] = [
  [Deno, ["mkdirSync", "renameSync", "removeSync", "chmodSync", "symlinkSync"]],
  [Deno.FsFile.prototype, ["writeSync", "syncDataSync", "syncSync"]],
];

for (const [owner, names] of WATCHED) {
  const methods = owner as Record<string, (...args: unknown[]) => unknown>;
  for (const name of names) {
    const original = methods[name];
    methods[name] = function (...args) {
      const writeHalf = (): void => {
        const bytes = args[0] as Uint8Array;
        original.call(this, bytes.subarray(0, bytes.length >> 1));
      };
      strike(name, name === "writeSync" ? writeHalf : undefined);
      return original.apply(this, args);
    };
  }
}

addEventListener("unload", () => console.error(`\nchanges: ${changes}`));

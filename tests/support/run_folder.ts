// A folder for what the test files of one run share. They are all in one process, and it goes with that.
import { join } from "@std/path";
import { isFolder } from "../../lib/base/read.ts";
import { SOURCE } from "../../lib/workspace/source.ts";

export const RUN_FOLDER: string = join(SOURCE, `.cache/tests/run-${Deno.pid}`);

if (!isFolder(RUN_FOLDER)) {
  Deno.mkdirSync(RUN_FOLDER, { recursive: true });
  const script = `{ while kill -0 $1; do sleep 2; done; rm -rf "$2"; } >/dev/null 2>&1 &`;
  new Deno.Command("sh", { args: ["-c", script, "sh", String(Deno.pid), RUN_FOLDER] }).outputSync();
}

// Prints the paths for a task's or the launcher's `--allow-*` flag. Only reads.
import { processEnvironment } from "../lib/base/environment.ts";
import { grantPaths } from "../lib/install/grant_paths.ts";

console.log(grantPaths(Deno.args, processEnvironment()));

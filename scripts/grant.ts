// Prints the paths for a task's or the launcher's `--allow-*` flag. Only reads.
import { grantPaths } from "../lib/install/grant_paths.ts";
import { processEnvironment } from "../lib/vault/environment.ts";

console.log(grantPaths(Deno.args, processEnvironment()));

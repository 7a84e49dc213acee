// Rewrites the command tasks in `deno.json` from the table of grants. Writes only that file, and so
// cannot go by way of a temporary one.
import { commandTasks } from "../lib/install/tasks.ts";

const path = new URL("../deno.json", import.meta.url);
const config = JSON.parse(Deno.readTextFileSync(path));
config.tasks = { ...config.tasks, ...commandTasks() };
Deno.writeTextFileSync(path, `${JSON.stringify(config, null, 2)}\n`);

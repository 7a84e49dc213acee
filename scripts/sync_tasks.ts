// Rewrites the permission sets and the command tasks in `deno.json` from the table of grants. It may
// write only that file, and so cannot go by way of a temporary one.
import { compactJson } from "../lib/base/json.ts";
import { COMMAND_SETS } from "../lib/install/grants.ts";
import { commandTasks } from "../lib/install/tasks.ts";

const path = new URL("../deno.json", import.meta.url);
const config = JSON.parse(Deno.readTextFileSync(path));
config.permissions = COMMAND_SETS;
config.tasks = { ...config.tasks, ...commandTasks() };
Deno.writeTextFileSync(path, compactJson(config));

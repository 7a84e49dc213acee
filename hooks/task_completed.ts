// TaskCompleted: no task completes while the work that it stands for is owed. Only reads.
import { hook } from "../lib/claude/hook.ts";
import { gateTask } from "../lib/gates/tasks.ts";

await hook("TaskCompleted", (payload, open) => gateTask(open(), payload));

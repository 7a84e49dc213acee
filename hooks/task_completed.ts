// TaskCompleted: no task completes while the work that it stands for is owed. Only reads.
import { hook } from "../lib/claude/hook.ts";
import { taskCompleted } from "../lib/gates/task_completed.ts";

await hook("TaskCompleted", taskCompleted);

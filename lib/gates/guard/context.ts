import type { Payload } from "../../claude/payload.ts";
import type { ToolCall } from "../../claude/tools.ts";
import type { Session } from "../../workflow/session.ts";
import type { Workspace } from "../../workspace/workspace.ts";

/** An edit tool's call, and the session that makes it. */
export interface Edit {
  workspace: Workspace;
  session: Session;
  payload: Payload;
  call: ToolCall<"edit">;
}

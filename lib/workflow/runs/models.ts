import { warnOnFailure } from "../../base/errors.ts";
import { isString, listOf } from "../../base/json.ts";
import { changeJson, recordReader } from "../../base/json_state.ts";
import type { Workspace } from "../../workspace/workspace.ts";

/** Returns a notice the first time that a model alias resolves to a new model. */
export async function modelNotice(
  { state, env }: Workspace,
  named: string,
): Promise<string | undefined> {
  const model = named.replace(/\[.*/, "");
  const alias = /opus|sonnet|haiku|fable/.exec(model)?.[0];
  if (!alias) return;
  const record = (all: Record<string, string[]>): string | undefined => {
    const seen = all[alias] ?? [];
    if (seen.includes(model)) return;
    all[alias] = [...seen, model];
    if (!seen.length) return;
    return `vaultgate: ${alias} now resolves to ${model}, not ${seen.at(-1)}. The agents' effort ` +
      "settings are worth re-testing; `vaultgate plan:stats` compares the two.";
  };
  const path = `${state}/models.json`;
  const save = (): Promise<string | undefined> =>
    changeJson(path, recordReader(listOf(isString)), record, 2);
  return await warnOnFailure(env, "Cannot record the model.", save);
}

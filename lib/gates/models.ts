import { despiteAsync } from "../vault/failure.ts";
import { formatJson, tryObject } from "../vault/json.ts";
import { withLock } from "../vault/lock.ts";
import { readText } from "../vault/read.ts";
import type { Workspace } from "../vault/workspace.ts";
import { writeFile } from "../vault/write.ts";

/** Says once that an alias has moved to a model that it has not resolved to before. */
export async function modelNotice(
  { state, env }: Workspace,
  named: string,
): Promise<string | undefined> {
  const model = named.replace(/\[.*/, "");
  const alias = /opus|sonnet|haiku|fable/.exec(model)?.[0];
  if (!alias) return;
  return await despiteAsync(env, "Cannot record the model.", () =>
    withLock(state, () => {
      const all = (tryObject(readText(`${state}/models.json`) ?? "") ?? {}) as Record<
        string,
        string[]
      >;
      const seen = all[alias] ?? [];
      if (seen.includes(model)) return;
      writeFile(`${state}/models.json`, formatJson({ ...all, [alias]: [...seen, model] }));
      if (!seen.length) return;
      return `vaultgate: ${alias} now resolves to ${model}, not ${
        seen.at(-1)
      }. The agents' effort settings are worth ` +
        "re-testing; `vaultgate plan:stats` compares the two.";
    }, 2));
}

// The workflows that `init --github` writes. From then on they are the repo's own files.
import { Refusal } from "../../base/errors.ts";
import { asObject, asText } from "../../base/json.ts";
import { entryNames, readText } from "../../base/read.ts";
import { parseFields } from "../../claude/agent_files.ts";
import { SIGNERS_FILE } from "../../evidence/proof/signature.ts";
import { originOf } from "../../git/identity.ts";
import { commitAt } from "../../git/log.ts";
import { findWorkTree, workTreeAt } from "../../git/work_tree.ts";
import { VERIFY_CHECK } from "../../shipping/feedback/api.ts";
import { SOURCE } from "../../workspace/source.ts";
import { fillTemplate } from "../../workspace/template.ts";
import type { Edits } from "./edits.ts";

const FILES = ["vaultgate-verify.yml", "vaultgate-run.yml"];
const PINNED_ACTION = /[\w.-]+\/[\w.-]+(\/\.github\/actions\/(?:verify|run)@)[\da-f]{40}/g;

const NEXT_STEPS = `To finish on GitHub:
  1. Commit the workflows to the default branch, and make the label: gh label create vaultgate
  2. Sign the client in: gh secret set ANTHROPIC_API_KEY (or CLAUDE_CODE_OAUTH_TOKEN)
  3. Give a token, since pushes with GitHub's own start no checks: gh secret set VAULTGATE_TOKEN
     Use a classic token with the scope "repo". A fine-grained one cannot read checks.
  4. Make a key that only CI holds: ssh-keygen -t ed25519 -N "" -f ~/vaultgate-ci
     gh secret set VAULTGATE_SIGNING_KEY < ~/vaultgate-ci
     echo "ci $(cat ~/vaultgate-ci.pub)" >> ${SIGNERS_FILE}
     Commit that list, and delete the key's files.
Jobs keep their plans and reviews on the branch vaultgate-vault, which is as public as the repo.
Whoever can push to it, or to a workflow, can get a signature. Restrict both with rulesets.`;

/** Where the actions are. `given` is as `OWNER/REPO@COMMIT`, and the default is vaultgate's own checkout. */
async function findPin(
  { env }: Edits,
  given?: string,
): Promise<{ project: string; commit: string }> {
  const source = workTreeAt(SOURCE);
  const own = source && /^github\.com\/(.*)/.exec(originOf(source) ?? "")?.[1];
  const pin = given ?? (own && `${own}@${await commitAt("HEAD", { cwd: SOURCE, env })}`);
  const [, project, commit] = /^([\w.-]+\/[\w.-]+)@([\da-f]{40})$/.exec(pin ?? "") ?? [];
  if (commit) return { project, commit };
  throw new Refusal(
    "Cannot tell where vaultgate's actions are. Give --action OWNER/REPO@COMMIT, with vaultgate's " +
      "repo on GitHub and the whole id of a commit. `git ls-remote URL HEAD` prints one.",
  );
}

/** The names by which `workflow_run` knows the repo's other workflows. */
function listWorkflowNames(folder: string): string[] {
  return entryNames(folder).filter((file) => /\.ya?ml$/.test(file) && !FILES.includes(file))
    .map((file) => {
      const line = /^name:.*/m.exec(readText(`${folder}/${file}`) ?? "")?.[0];
      const fields = parseFields(`---\n${line ?? ""}\n---\n`);
      // GitHub reads each as a pattern.
      return asText(asObject(fields).name).replace(/[\\*?+[\]!]/g, "\\$&") ||
        `.github/workflows/${file}`;
    });
}

/** Adds the workflows to each repo. In one that has them, only the actions' commit changes. */
export async function addWorkflows(edits: Edits, repos: string[], action?: string): Promise<void> {
  const { project, commit } = await findPin(edits, action);
  for (const root of new Set(repos.flatMap((path) => findWorkTree(path)?.root ?? []))) {
    const folder = `${root}/.github/workflows`;
    const names = [...listWorkflowNames(folder), VERIFY_CHECK];
    const workflows = `[${names.map((name) => JSON.stringify(name)).join(", ")}]`;
    for (const file of FILES) {
      const repinned = edits.read(`${folder}/${file}`)
        ?.replace(PINNED_ACTION, (_, path) => project + path + commit);
      const fresh = fillTemplate(`workflows/${file}`, { project, commit, workflows });
      edits.set(`${folder}/${file}`, repinned ?? fresh);
    }
  }
  edits.note(NEXT_STEPS);
}

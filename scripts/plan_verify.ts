// Proves that a branch holds only approved changes. Writes a temporary folder, and runs git.
import { command } from "../lib/cli/command.ts";
import { verificationText, verifyBranch } from "../lib/evidence/coverage/verify.ts";
import { tempFolder } from "../lib/install/grant_paths.ts";
import { findWorkspace } from "../lib/workspace/workspace.ts";

await command({
  help: `plan:verify [--base REF] [--repo R]

Exits 0 when every file that this branch's commits change is covered by a receipt, and otherwise 2,
with the list. A squash or a clean rebase keeps coverage. It needs only the clone and the vault,
which VAULTGATE_VAULT may name.

--base REF  What the branch is to be merged into. The default is its trunk
--repo R    The repo's name in the plans, if the clone's name or history does not tell`,
  args: [0, 0],
  flags: { base: "text", repo: "text" },
}, async ({ flags, env }) => {
  const repos = await verifyBranch(findWorkspace(env), tempFolder(env), flags);
  const uncovered = repos.flatMap((each) => each.uncovered);
  return {
    text: repos.map(verificationText).join("\n"),
    json: { verified: !uncovered.length, uncovered, repos },
    code: uncovered.length ? 2 : 0,
  };
});

// Proves that a branch holds only approved changes. Writes a temporary folder, and runs git
// and ssh-keygen.
import { command } from "../lib/cli/command.ts";
import { verificationText, verifyBranch } from "../lib/evidence/proof/verify_branch.ts";
import { tempFolder } from "../lib/install/grant_paths.ts";
import { findWorkspace } from "../lib/workspace/workspace.ts";

await command({
  help: `plan:verify [--base REF] [--repo R] [--branch NAME] [--remote R]

Exits 0 when every file that this branch's commits change is covered by a receipt, and otherwise 2,
with the list. A squash or a clean rebase keeps coverage. It goes by the vault's ledgers. With no
vault, or if the base has .github/vaultgate_signers, it goes by the statement that was pushed.

--base REF     What the branch is to be merged into. The default is its trunk
--repo R       The repo's name in the plans, if the clone's name or history does not tell
--branch NAME  Go by the statement of this branch, which is by default the one checked out
--remote R     Go by the statement on this remote, or at this address`,
  args: [0, 0],
  flags: { base: "text", repo: "text", branch: "text", remote: "text" },
}, async ({ flags, env }) => {
  const repos = await verifyBranch(findWorkspace(env), tempFolder(env), flags);
  const uncovered = repos.flatMap((each) => each.uncovered);
  const unread = repos.flatMap((each) => each.unread);
  return {
    text: repos.map(verificationText).join("\n"),
    json: { verified: !uncovered.length, uncovered, unread, repos },
    code: uncovered.length ? 2 : 0,
  };
});

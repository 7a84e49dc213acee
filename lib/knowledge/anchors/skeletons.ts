// New code maps, contracts and decisions, each anchored at the current commit.
import { dirname } from "@std/path/posix/dirname";
import { needsMarks } from "../../base/environment.ts";
import { Failure, Refusal, unlessMissing } from "../../base/errors.ts";
import { withLock } from "../../base/lock.ts";
import { below, CODEMAP, isWithin, realTarget, vaultPath } from "../../base/paths.ts";
import { maskSecrets } from "../../base/secrets.ts";
import { slugify } from "../../base/slug.ts";
import { oneLine, timestamp } from "../../base/text.ts";
import { createNote } from "../../base/write.ts";
import { mainFolder } from "../../git/identity.ts";
import { formatFields } from "../../markdown/field_lines.ts";
import { protectFromFormatters } from "../../markdown/layout.ts";
import { personOf } from "../../workspace/person.ts";
import { fillTemplate } from "../../workspace/template.ts";
import { type Workspace, writableVault } from "../../workspace/workspace.ts";
import { folderName } from "../records/layout.ts";
import { refreshVaultIndex } from "../records/vault_index.ts";
import { anchorField, currentAnchors } from "./current.ts";
import { Locator } from "./locator.ts";
import { chooseRepo, type GitRepo } from "./repos.ts";

/** Writes under the vault's lock, and lists the result in its index. */
function inVault<T>(workspace: Workspace, action: () => T): Promise<T> {
  return withLock(writableVault(workspace), () => {
    const result = action();
    refreshVaultIndex(workspace);
    return result;
  });
}

async function create(
  workspace: Workspace,
  path: string,
  type: string,
  repos: GitRepo[],
  values: Record<string, string>,
): Promise<string> {
  const homes = repos.map(({ name }) => ({ repo: name }));
  const anchor = anchorField(await currentAnchors(new Locator(workspace), homes));
  const author = await personOf(workspace);
  const fields = formatFields({ created_at: timestamp(workspace.env.now()), type, author, anchor });
  const body = fillTemplate(`notes/${type}.md`, values);
  const text = `${fields}\n${protectFromFormatters(body, type === "codemap" || needsMarks())}`;
  await inVault(workspace, () => createNote(path, text));
  return path;
}

/** A code map goes in the repo, and a decision in the vault. `name` defaults to the caller's repo. */
export function newRepoNote(
  workspace: Workspace,
  type: "codemap" | "decision",
  name: string | undefined,
  subject: string,
): Promise<string> {
  const repo = chooseRepo(workspace, name);
  const title = oneLine(maskSecrets(workspace.env, subject));
  const file = `${slugify(title)}.md`;
  const path = type === "codemap"
    ? realTarget(`${repo.path}/${CODEMAP}/${file}`)
    : vaultPath(workspace.vault, `repos/${folderName(repo.name)}/decisions/${file}`);
  if (type === "codemap" && !isWithin(repo.path, path)) {
    throw new Failure(`Cannot write "${path}": ${CODEMAP} leads out of the repo.`);
  }
  return create(workspace, path, type, [repo], { title });
}

export function newContract(workspace: Workspace, names: string[]): Promise<string> {
  const [user, provider] = names.map((name) => chooseRepo(workspace, name));
  if (user.name === provider.name) throw new Refusal("A contract is between two different repos.");
  const stem = `${folderName(user.name)}--${folderName(provider.name)}`;
  const path = vaultPath(workspace.vault, `contracts/${stem}.md`);
  const values = { user: user.name, provider: provider.name };
  return create(workspace, path, "contract", [user, provider], values);
}

/** Links the vault's `repos/<repo>/codemap` to the repo's own folder. Only a dead link is replaced. */
export function linkCodemap(
  workspace: Workspace,
  name: string | undefined,
): Promise<{ link: string; target: string }> {
  const { root, vault } = workspace;
  const repo = chooseRepo(workspace, name);
  // A worktree is short-lived, so the link goes to the repo's lasting folder.
  const configured = workspace.repos.find((each) => each.name === repo.name);
  const target = `${configured?.path ?? mainFolder(repo.workTree)}/${CODEMAP}`;
  const link = `${vaultPath(vault, `repos/${folderName(repo.name)}`)}/codemap`;
  return inVault(workspace, () => {
    const present = unlessMissing(() => Deno.lstatSync(link));
    const leadsTo = unlessMissing(() => Deno.realPathSync(link));
    if (present && (!present.isSymlink || (leadsTo && leadsTo !== realTarget(target)))) {
      const what = present.isSymlink
        ? `it leads to "${leadsTo}"`
        : "a real folder or file is there";
      throw new Failure(
        `Cannot link "${link}": ${what}. Move its notes to "${target}", remove it, and link again.`,
      );
    }
    for (const folder of [target, dirname(link)]) Deno.mkdirSync(folder, { recursive: true });
    if (leadsTo) return { link, target };
    if (present) Deno.removeSync(link);
    // Inside one workspace the link is relative, so that it survives a move.
    const [from, to] = [dirname(link), target].map((path) => root && below(root, path));
    Deno.symlinkSync(from && to ? "../".repeat(from.split("/").length) + to : target, link);
    return { link, target };
  });
}

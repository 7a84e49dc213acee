// Which host and project a branch's pull request belongs to. The remotes' addresses decide.
import { personsVariables } from "../base/environment.ts";
import { runAsPerson } from "../base/programs.ts";
import { fold } from "../base/text.ts";
import type { Destination } from "../evidence/checkouts/destination.ts";
import { findGitValue, type GitOptions, gitSetting } from "../git/run.ts";

export interface Project {
  kind: "github" | "gitlab" | "other";
  host: string;
  /** As `acme/api`. */
  path: string;
}

/** The project that takes the pull request. */
export interface Forge extends Project {
  /** The work tree, in which the host's programs are run. */
  folder: string;
  /** The owner of the fork that the branch is pushed to, if it is pushed to one. */
  fork?: string;
}

/** The host and the project in a remote's address. A folder has neither. */
export function parseRemoteUrl(
  url: string,
): { host: string; path: string; isSsh: boolean } | undefined {
  const pattern = url.includes("://")
    ? /^(?<scheme>[\w+]+):\/\/(?:[^/]*@)?(?<host>\w[\w.-]*)(?::\d+)?\/(?<path>.+)/
    : /^(?:[^/]*@)?(?<host>\w[\w.-]*):\/?(?<path>.+)/;
  const { scheme = "ssh", host, path } = pattern.exec(url)?.groups ?? {};
  if (!host) return;
  return { host, path: path.replace(/(\.git)?\/?$/, ""), isSsh: scheme.includes("ssh") };
}

/** The host that a name in the person's SSH config stands for. This makes no connection. */
async function resolveSshAlias(alias: string): Promise<string> {
  const { stdout } = await runAsPerson(["ssh", "-G", alias], { seconds: 10 });
  return /^hostname (\S+)$/m.exec(stdout)?.[1] ?? alias;
}

async function kindOf(host: string): Promise<Project["kind"]> {
  if (/\bgitlab/.test(host)) return "gitlab";
  if (/\bgithub|\.ghe\.com$/.test(host)) return "github";
  // A company's GitHub may have any name, and is known only from gh's own settings.
  if (personsVariables().GH_HOST === host) return "github";
  const args = ["gh", "config", "get", "--host", host, "user"];
  const { code, stdout } = await runAsPerson(args, { seconds: 10 });
  return code === 0 && stdout.trim() ? "github" : "other";
}

/** The project of the first address that is on a known host, else of the last. */
async function findProject(urls: (string | undefined)[]): Promise<Project> {
  let project: Project = { kind: "other", host: "", path: "" };
  for (const url of new Set(urls)) {
    const address = url && parseRemoteUrl(url);
    if (!address) continue;
    const name = address.isSsh ? await resolveSshAlias(address.host) : address.host;
    const host = fold(name).replace(/^(ssh|www)\.(?=github\.com$)/, "");
    project = { kind: await kindOf(host), host, path: address.path };
    if (project.kind !== "other") break;
  }
  return project;
}

export async function findForge(
  { remote, baseRemote }: Destination,
  options: GitOptions,
): Promise<Forge> {
  // `insteadOf` may expand a short form, or lead from the real address to a mirror.
  const listUrls = (name: string, ...flags: string[]): Promise<(string | undefined)[]> =>
    Promise.all([
      findGitValue(["remote", "get-url", ...flags, "--", name], options),
      gitSetting(`remote.${name}.url`, options),
    ]);
  const pushed = await findProject(await listUrls(remote!, "--push"));
  const base = await findProject(await listUrls(baseRemote!));
  const isFork = base.host === pushed.host && fold(base.path) !== fold(pushed.path);
  const project = isFork ? { ...base, fork: pushed.path.split("/")[0] } : pushed;
  return { ...project, folder: options.cwd };
}

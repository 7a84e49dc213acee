// The ways in which the hooks fail to load or to write without a word, checked by reading files.
import { Failure } from "../../base/errors.ts";
import { asObject, asText, compactJson, readObject, tryObject } from "../../base/json.ts";
import { absolute, ancestors, isWithin, realTarget } from "../../base/paths.ts";
import { MIB, readText, statOf } from "../../base/read.ts";
import { handlersOf, loadedSettings, managedFiles, settingsFiles } from "../../claude/settings.ts";
import { settingsFault } from "../../claude/settings_schema.ts";
import { findMissingHook, findOffSwitch } from "../../claude/tamper.ts";
import { findWorkTree } from "../../git/work_tree.ts";
import { VERSION } from "../../workspace/source.ts";
import { scriptsHash } from "../setup/copy.ts";
import { TASK_TOOLS } from "../setup/settings_edit.ts";
import { packagesInUse } from "../setup/vendor.ts";
import {
  CURRENT,
  denoConfig,
  ENV_FILE,
  GRANTS_FILE,
  isHookOf,
  launcherOf,
  RUNTIME,
  SCOPE,
  wiring,
  writtenFolders,
} from "../wiring.ts";
import { error, type Finding, ok, REINIT, type Subject, warning } from "./finding.ts";

export async function* checkScripts({ root, data, manifest }: Subject): AsyncIterable<Finding> {
  const install = `${data}/${CURRENT}`;
  const unhashed = [`${CURRENT}/${RUNTIME}`, ENV_FILE, SCOPE].map((name) => `${data}/${name}`);
  const lost = [...unhashed, launcherOf(root)].find((path) => !statOf(path)?.size);
  if (lost) throw new Failure(`"${lost}" is missing or empty. ${REINIT}`);
  if (manifest.scripts !== await scriptsHash(realTarget(install))) {
    const advice = "Run init again from the plugin, a package or a clone.";
    throw new Failure(`The scripts in "${install}" have been altered. ${advice}`);
  }
  const packages = packagesInUse(install);
  yield ok(`vaultgate ${VERSION} and its Deno are in place, and @std is ${packages}.`);
}

/** `home` is the settings file that should hold the hooks. */
function* findHookFaults({ root, data, env, config }: Subject, home: string): Iterable<Finding> {
  const paths = settingsFiles(root, env);
  let copies = 0;
  for (const path of new Set([...Object.values(paths), ...managedFiles()])) {
    const settings = tryObject(readText(path, MIB)?.trim() || "{}");
    const fault = settings ? settingsFault(settings) : "it is not valid JSON";
    if (fault) yield (path === home ? error : warning)(`Claude Code ignores "${path}": ${fault}.`);
    const off = settings?.allowManagedHooksOnly
      ? '"allowManagedHooksOnly" is set'
      : findOffSwitch(settings ?? {});
    if (off) yield error(`No gate holds, because ${off} in "${path}".`);
    copies += handlersOf(settings?.hooks).filter(({ handler }) => isHookOf(root, handler)).length;
  }
  const vault = realTarget(absolute(root, config.vault, env.home));
  const grants = `${data}/${GRANTS_FILE}`;
  if (readText(grants) !== compactJson(denoConfig(vault))) {
    yield error(`The permissions in "${grants}" are altered or out of date. ${REINIT}`);
  }
  const wanted = wiring({ root, data, user: home === paths.user });
  const event = findMissingHook(tryObject(readText(home, MIB) ?? "") ?? {}, wanted);
  if (event) {
    yield error(`The ${event} hook in "${home}" is missing, altered or out of date. ${REINIT}`);
  } else if (copies > handlersOf(wanted).length) {
    yield error(`Some hooks are installed twice. ${REINIT}`);
  }
}

export function* checkHooks(subject: Subject): Iterable<Finding> {
  const { root, env, manifest: { scope } } = subject;
  const paths = settingsFiles(root, env);
  const faults = [...findHookFaults(subject, paths[scope])];
  yield* faults;
  if (!faults.length) {
    const flags = `--bare, --safe-mode, --restricted, or a --setting-sources without "${scope}"`;
    yield ok(`The hooks are in ${paths[scope]}. They do not load under ${flags}.`);
  }
  // The client looks for local settings at the top of the repo that it starts in.
  const isTop = scope === "local" && findWorkTree(env.cwd)?.commonDir === `${root}/.git`;
  if (paths[scope] !== paths.user && !isTop) {
    const here = env.cwd !== root && isWithin(root, env.cwd);
    const advice = "In a subfolder it loads no gates, unless you run init --user.";
    yield (here ? warning : ok)(`Start Claude Code in ${root}. ${advice}`);
  }
  if (!loadedSettings(root, env).some((each) => asObject(each.env)[TASK_TOOLS] === "1")) {
    yield ok(`The task tools are off (${TASK_TOOLS}). No other gate depends on them.`);
  }
}

export function* checkSandbox(workspace: Subject): Iterable<Finding> {
  const { root, env } = workspace;
  const all = loadedSettings(root, env).map((each) => asObject(each.sandbox));
  if (!all.findLast((each) => "enabled" in each)?.enabled) return;
  const allowed = all.flatMap((each) => asObject(each.filesystem).allowWrite ?? [])
    .map((path) => realTarget(absolute(root, asText(path), env.home)));
  const denied = writtenFolders(workspace)
    .filter((folder) => ![root, ...allowed].some((each) => isWithin(each, folder)));
  if (!denied.length) yield ok("Claude Code's sandbox lets commands write the vault.");
  for (const folder of denied) {
    const advice = 'Run init again, or add it to "sandbox.filesystem.allowWrite".';
    yield error(`Claude Code's sandbox stops commands from writing "${folder}". ${advice}`);
  }
}

export function checkTrust({ root, env }: Subject): Finding[] {
  const path = `${env.get("CLAUDE_CONFIG_DIR") ?? env.home ?? ""}/.claude.json`;
  const projects = asObject(readObject(path, 256 * MIB)?.projects);
  if ([...ancestors(root)].some((folder) => asObject(projects[folder]).hasTrustDialogAccepted)) {
    return [ok("Claude Code trusts the workspace.")];
  }
  const advice = "Start it there once and accept, or it ignores the allow rules.";
  return [warning(`Claude Code does not trust the workspace yet. ${advice}`)];
}

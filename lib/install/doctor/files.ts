// The ways in which an install fails without a word, checked by reading its files.
import { join } from "@std/path/posix/join";
import { claudeHome } from "../../base/environment.ts";
import { asObject, asText, compactJson, readObject, tryObject } from "../../base/json.ts";
import { absolute, ancestors, isWithin, realTarget } from "../../base/paths.ts";
import { MIB, readText, statOf } from "../../base/read.ts";
import { isUnedited, parseFields } from "../../claude/agent_files.ts";
import { CRITIC } from "../../claude/agents.ts";
import { handlersOf, loadedSettings, managedFiles, settingsFiles } from "../../claude/settings.ts";
import { settingsFault } from "../../claude/settings_schema.ts";
import { findMissingHook, findOffSwitch } from "../../claude/tamper.ts";
import { findWorkTree } from "../../git/work_tree.ts";
import { ROLES } from "../../workflow/runs/roles.ts";
import { VERSION } from "../../workspace/source.ts";
import { RULES_FILE } from "../../workspace/workspace.ts";
import { COMMANDS, HOOKS, scriptOf } from "../grants.ts";
import { scriptsHash } from "../setup/copy.ts";
import { TASK_TOOLS } from "../setup/settings_edit.ts";
import { packagesInUse } from "../setup/vendor.ts";
import {
  CURRENT,
  DEADLINE,
  denoConfig,
  ENV_FILE,
  GRANTS_FILE,
  IMPORT_MAP,
  isHookOf,
  launcherOf,
  RUNTIME,
  SCOPE,
  wiring,
  WRITABLE,
  writtenFolders,
} from "../wiring.ts";
import { error, type Finding, ok, REINIT, type Subject, warning } from "./finding.ts";

const ALIAS = /^(opus|sonnet|haiku|fable|inherit)$/;

export async function checkScripts({ root, data, manifest }: Subject): Promise<Finding[]> {
  const install = join(data, CURRENT);
  const scripts = [
    ...Object.keys(HOOKS).map((name) => `hooks/${name}.ts`),
    ...Object.keys(COMMANDS).map(scriptOf),
  ];
  const lost = [
    ...[RUNTIME, DEADLINE, WRITABLE, IMPORT_MAP, ...scripts].map((name) => join(install, name)),
    ...[ENV_FILE, SCOPE, GRANTS_FILE].map((name) => join(data, name)),
    launcherOf(root),
  ].find((path) => !statOf(path)?.size);
  if (lost) return [error(`"${lost}" is missing or empty. ${REINIT}`)];
  if (manifest.scripts && manifest.scripts !== await scriptsHash(realTarget(install))) {
    const advice = "Run init again from the plugin, a package or a clone.";
    return [error(`The scripts in "${install}" have been altered. ${advice}`)];
  }
  return [
    ok(`vaultgate ${VERSION} and its Deno are in place, and @std is ${packagesInUse(install)}.`),
  ];
}

export function checkHooks({ root, data, env, config, manifest }: Subject): Finding[] {
  const paths = settingsFiles(root, env);
  const home = paths[manifest.scope];
  const findings: Finding[] = [];
  let copies = 0;
  for (const path of new Set([...Object.values(paths), ...managedFiles()])) {
    const text = readText(path, MIB) ?? "{}";
    const settings = tryObject(text.trim() || "{}");
    const fault = settings ? settingsFault(settings) : "it is not valid JSON";
    if (fault) {
      findings.push((path === home ? error : warning)(`Claude Code ignores "${path}": ${fault}.`));
    }
    const off = settings?.allowManagedHooksOnly
      ? '"allowManagedHooksOnly" is set'
      : findOffSwitch(settings ?? {});
    if (off) findings.push(error(`No gate holds, because ${off} in "${path}".`));
    copies += handlersOf(settings?.hooks).filter(({ handler }) => isHookOf(root, handler)).length;
  }
  const vault = realTarget(absolute(root, config.vault, env.home));
  const target = { root, data, vault, user: home === paths.user };
  const wanted = wiring(target);
  const grants = join(data, GRANTS_FILE);
  if (readText(grants) !== compactJson(denoConfig(target))) {
    findings.push(error(`The permissions in "${grants}" are altered or out of date. ${REINIT}`));
  }
  const event = findMissingHook(tryObject(readText(home, MIB) ?? "") ?? {}, wanted);
  if (event) {
    findings.push(
      error(`The ${event} hook in "${home}" is missing, altered or out of date. ${REINIT}`),
    );
  } else if (copies > handlersOf(wanted).length) {
    findings.push(error(`Some hooks are installed twice. ${REINIT}`));
  }
  if (!findings.length) {
    findings.push(
      ok(
        `The hooks are in ${home}. They do not load under --bare, --safe-mode, --restricted, or a --setting-sources without "${manifest.scope}".`,
      ),
    );
  }
  // The client looks for local settings at the top of the repo that it starts in.
  const isTop = manifest.scope === "local" && findWorkTree(env.cwd)?.commonDir === `${root}/.git`;
  if (home !== paths.user && !isTop) {
    const here = env.cwd !== root && isWithin(root, env.cwd);
    const advice = "In a subfolder it loads no gates, unless you run init --user.";
    findings.push((here ? warning : ok)(`Start Claude Code in ${root}. ${advice}`));
  }
  if (!loadedSettings(root, env).some((each) => asObject(each.env)[TASK_TOOLS] === "1")) {
    findings.push(ok(`The task tools are off (${TASK_TOOLS}). No other gate depends on them.`));
  }
  return findings;
}

function agentFindings(name: string, path: string): Finding[] {
  const fields = parseFields(readText(path) ?? "");
  if (typeof fields === "string") return [error(`Claude Code cannot load "${path}": ${fields}`)];
  const findings: Finding[] = [];
  const model = asText(fields.model) || "inherit";
  if (fields.name !== name) findings.push(error(`"${path}" must have "name: ${name}".`));
  const mayEdit = /\b(Edit|Write)\b/.test(String(fields.tools ?? "Edit")) &&
    !/\bEdit\b/.test(String(fields.disallowedTools));
  if (name === "reviewer" && mayEdit) {
    const problem = `"${path}" has edit tools, so it may not be meant as the gates' reviewer.`;
    findings.push(warning(`${problem} Delete it and run init for the stock one.`));
  }
  if (!ALIAS.test(model)) {
    const advice = "An alias such as opus or sonnet follows new releases.";
    findings.push(warning(`"${path}" pins the model "${model}". ${advice}`));
  }
  if (!/^(low|medium|high|xhigh|max|)$/.test(asText(fields.effort))) {
    findings.push(warning(`"${path}" has the unknown effort "${fields.effort}".`));
  }
  return findings;
}

export function checkAgents({ root, env }: Subject): Finding[] {
  const findings = [...Object.keys(ROLES), CRITIC].flatMap((name) => {
    const folders = [join(root, ".claude"), claudeHome(env)];
    const path = folders.map((folder) => join(folder, `agents/${name}.md`)).find(statOf);
    return path ? agentFindings(name, path) : [error(`The ${name} agent is missing. ${REINIT}`)];
  });
  for (const settings of loadedSettings(root, env)) {
    const variables = Object.keys(asObject(settings.env))
      .filter((name) => /^(CLAUDE_CODE_SUBAGENT_MODEL|ANTHROPIC_DEFAULT_\w+_MODEL)$/.test(name));
    const pins = [.../\d-\d|^claude-/.test(asText(settings.model)) ? ["model"] : [], ...variables];
    findings.push(...pins.map((name) => warning(`Your settings pin a model with "${name}".`)));
  }
  if (!statOf(join(root, RULES_FILE))) {
    const problem = `${RULES_FILE} is missing, so the orchestrator does not know the loop.`;
    findings.push(warning(`${problem} ${REINIT}`));
  }
  const excluded = loadedSettings(root, env).flatMap((each) => each.claudeMdExcludes ?? []);
  if (!excluded.some((pattern) => asText(pattern).endsWith(RULES_FILE))) {
    const problem =
      `${RULES_FILE} is not in "claudeMdExcludes", so subagents take it for their own.`;
    findings.push(warning(`${problem} ${REINIT}`));
  }
  if (findings.length) return findings;
  return [ok("The agents are in place, and name their models by alias.")];
}

export async function checkTemplates({ root, manifest }: Subject): Promise<Finding[]> {
  const findings: Finding[] = [];
  for (const [key, hash] of Object.entries(manifest.templates)) {
    const text = readText(absolute(root, key));
    if (text === undefined || await isUnedited(text, hash)) continue;
    findings.push(
      warning(
        `"${key}" is altered, and upgrades leave it alone. For the stock one, delete it and run init again.`,
      ),
    );
  }
  return findings;
}

export function checkSandbox(workspace: Subject): Finding[] {
  const { root, env } = workspace;
  const all = loadedSettings(root, env).map((each) => asObject(each.sandbox));
  if (!all.findLast((each) => "enabled" in each)?.enabled) return [];
  const allowed = all.flatMap((each) => asObject(each.filesystem).allowWrite ?? [])
    .map((path) => realTarget(absolute(root, asText(path), env.home)));
  const denied = writtenFolders(workspace)
    .filter((folder) => ![root, ...allowed].some((each) => isWithin(each, folder)));
  if (!denied.length) return [ok("Claude Code's sandbox lets commands write the vault.")];
  return denied.map((folder) =>
    error(
      `Claude Code's sandbox stops commands from writing "${folder}". Run init again, or add it to "sandbox.filesystem.allowWrite".`,
    )
  );
}

export function checkTrust({ root, env }: Subject): Finding[] {
  const path = join(env.get("CLAUDE_CONFIG_DIR") ?? env.home ?? "/", ".claude.json");
  const projects = asObject(readObject(path, 256 * MIB)?.projects);
  if ([...ancestors(root)].some((folder) => asObject(projects[folder]).hasTrustDialogAccepted)) {
    return [ok("Claude Code trusts the workspace.")];
  }
  const advice = "Start it there once and accept, or it ignores the allow rules.";
  return [warning(`Claude Code does not trust the workspace yet. ${advice}`)];
}

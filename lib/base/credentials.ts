// The secrets of a CI job. They are held in memory, so no program inherits them.

export interface Credentials {
  /** The forge's address, as `https://github.com`. */
  server: string;
  token: string;
  /** The text of a private SSH key. */
  signingKey?: string;
}

let held: Credentials | undefined;

export function holdCredentials(credentials: Credentials): void {
  held = credentials;
}

export function heldSigningKey(): string | undefined {
  return held?.signingKey;
}

/** The variables that sign `gh` in. */
export function variablesForGh(): Record<string, string> {
  if (!held) return {};
  const { token, server } = held;
  return { GH_HOST: new URL(server).host, GH_TOKEN: token, GH_ENTERPRISE_TOKEN: token };
}

/** The variables for a git command, which sign it in if it talks to a remote. It then runs no hook. */
export function variablesForGit(args: string[]): Record<string, string> {
  const command = args.find((word) => /^[a-z-]+$/.test(word) && !word.startsWith("-")) ?? "";
  if (!held || !["fetch", "push", "ls-remote", "submodule"].includes(command)) return {};
  const header = `Authorization: Basic ${btoa(`x-access-token:${held.token}`)}`;
  const settings = [
    `http.${held.server}/.extraHeader=${header}`,
    `url.${held.server}/.insteadOf=git@${new URL(held.server).host}:`,
    "core.hooksPath=/dev/null",
    "core.fsmonitor=false",
    "credential.helper=",
  ];
  return { GIT_CONFIG_PARAMETERS: settings.map((each) => `'${each}'`).join(" ") };
}

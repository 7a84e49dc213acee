// Decides which account pays for a run. Left to itself, the client prefers any key in its environment.
import { asText, type JsonObject } from "../base/json.ts";

type Variables = Record<string, string>;

export interface Billing {
  /** The environment for the run's clients. */
  variables: Variables;
  /** Which account pays, in words for the person. */
  text: string;
}

function withoutApiKey({ ANTHROPIC_API_KEY: _, ...rest }: Variables): Variables {
  return rest;
}

/** Whether requests go to somebody else's server, which must not be sent the subscription's token. */
function usesGateway(url: string): boolean {
  return Boolean(url) &&
    !["api.anthropic.com", "127.0.0.1", "localhost"].includes(URL.parse(url)?.hostname ?? "");
}

/** `status` is what `claude auth status` says without the key. `prefersKey` is `run.apiKey`, and `url` is the API's address if the settings give one. */
export function chooseBilling(
  variables: Variables,
  status: JsonObject,
  prefersKey: boolean,
  url: string = variables.ANTHROPIC_BASE_URL,
): Billing {
  const { ANTHROPIC_API_KEY: key, CLAUDE_CODE_OAUTH_TOKEN, ANTHROPIC_AUTH_TOKEN } = variables;
  const provider = asText(status.apiProvider) || "firstParty";
  const pays = (account: string): Billing => ({ variables, text: `${account} pays for this run.` });
  if (provider !== "firstParty") return pays(`Your ${provider} account`);
  if (ANTHROPIC_AUTH_TOKEN) return pays("ANTHROPIC_AUTH_TOKEN");
  const isSubscribed = status.authMethod === "claude.ai" ||
    (status.authMethod === "oauth_token" && Boolean(CLAUDE_CODE_OAUTH_TOKEN));
  if (key && (prefersKey || !isSubscribed || usesGateway(url))) {
    return pays("ANTHROPIC_API_KEY");
  }
  if (!isSubscribed) return pays(asText(status.apiKeySource) || "Claude Code's own sign-in");
  const unused = key ? ' ANTHROPIC_API_KEY is not used, unless you set "run.apiKey" to true.' : "";
  return {
    variables: withoutApiKey(variables),
    text: `Your subscription pays for this run.${unused}`,
  };
}

// UserPromptExpansion: acts on /vaultgate-override and /close-out, which only the person can type.
// Writes the vault and session state, and runs git.
import { hook } from "../lib/claude/hook.ts";
import { typedCommand } from "../lib/gates/typed_command.ts";

await hook("UserPromptExpansion", typedCommand);

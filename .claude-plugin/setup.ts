// Runs `init` for a typed /vaultgate:setup. Writes where its arguments point, and runs Deno and git.
import { processEnvironment } from "../lib/base/environment.ts";
import { MIB, readInput } from "../lib/base/read.ts";
import { encodeReply } from "../lib/claude/reply.ts";
import { typedSetup } from "../lib/install/setup/typed_setup.ts";

const reply = await typedSetup(readInput(MIB, "the hook's input"), processEnvironment());
console.log(encodeReply("UserPromptExpansion", reply));

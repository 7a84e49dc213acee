// What the planner's shell may run. It starts in the person's checkout, where their own allow rules
// would let it do more than read.
import { Refusal } from "../../base/errors.ts";

const READERS = /^(cd|pwd|ls|cat|head|tail|wc|grep|rg|find|echo|cut|tr|nl|true|jq)( |$)/;
const GIT =
  /^git( -C \S+| --no-pager)* (log|show|diff|status|ls-files|ls-tree|grep|blame|rev-parse)( |$)/;
const VAULTGATE =
  /^vaultgate (plan[: ](new|revise|status)|memory[: ](search|show|list)|wiki[: ]query)( |$)/;
/** The flags with which a reader writes a file or starts a program. */
const WRITING_FLAG = /^(-(delete|exec|ok|fprint|fls|O)|--(output|pre\b|open-files))/;

/** `words` are the program and its arguments, and `writes` the files that it is redirected to. */
export function refusePlannerCommand(words: string[], writes: string[]): void {
  const line = words.join(" ");
  const isOwn = VAULTGATE.test(line);
  // A check runs outside the permission rules, and the person has not seen this one.
  if (isOwn && words.some((word) => /^--(check|from)(=|$)/.test(word))) {
    throw new Refusal(
      "A planner gives no checks: each repo's own is run. Leave out --check and --from, and name any new tests in DONE WHEN.",
    );
  }
  const reads = (!line || READERS.test(line) || GIT.test(line)) &&
    !words.some((word) => WRITING_FLAG.test(word));
  if ((isOwn || reads) && writes.every((path) => path === "/dev/null")) return;
  throw new Refusal(
    "A planner only reads. Use Read, ls, grep, find, git log, git show or vaultgate memory:search, and then vaultgate plan:new or plan:revise.",
  );
}

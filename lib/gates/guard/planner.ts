// What the planner's shell may run. It starts in the person's checkout, where their own allow rules
// would let it do more than read.
import { Refusal } from "../../base/errors.ts";

const READERS = [
  /^(cd|pwd|ls|tree|cat|head|tail|wc|grep|rg|find|echo|cut|tr|nl|true|jq|sort|file|stat)( |$)/,
  /^uniq( -\w+)*$/,
  /^sed -n [\d,$]+p( [^-]\S*)*$/,
  /^git( -C \S+| --no-pager)* (log|show|diff|status|ls-files|ls-tree|grep|blame|rev-parse)( |$)/,
  /^git( -C \S+)* (branch( -[arv]+| --show-current)*|remote( -v)?)$/,
];

const VAULTGATE =
  /^vaultgate (plan[: ](new|revise|status)|memory[: ](search|show|list)|wiki[: ]query)( |$)/;
/** The flags with which a reader writes a file or starts a program. */
const WRITING_FLAG = /^(-(delete|exec|ok|fprint|fls|O)|--(output|pre\b|open-files))/;

/** `words` are the program and its arguments, and `writes` the files that it is redirected to. */
export function refusePlannerCommand(words: string[], writes: string[]): void {
  const line = words.join(" ");
  const isOwn = VAULTGATE.test(line);
  // A check runs outside the permission rules, and the person has not seen this one.
  if (
    /^vaultgate plan[: ]new /.test(line) && words.some((word) => /^--(check|from)(=|$)/.test(word))
  ) {
    throw new Refusal(
      "A new plan gets no checks from you: each repo's own is run. Leave out --check and --from, and name any new tests in DONE WHEN.",
    );
  }
  const namesOutput = /^(sort|tree)\b.* -(\w*o|-compress)/.test(line) ||
    words.some((word) => WRITING_FLAG.test(word));
  const reads = !line || (READERS.some((each) => each.test(line)) && !namesOutput);
  if ((isOwn || reads) && writes.every((path) => path === "/dev/null")) return;
  throw new Refusal(
    "A planner only reads. Use Read, ls, grep, find, git log, git show or vaultgate memory:search, and then vaultgate plan:new or plan:revise.",
  );
}

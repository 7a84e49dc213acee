// An executor's own commit ships with its message, so that must be as fit to publish as vaultgate's.
import { Refusal } from "../../base/errors.ts";
import { publicMessage } from "../../shipping/public_text.ts";

/** `args` are those of `git commit`, and `documents` the here-documents in its line. */
export function refuseLiveMessage(args: string[], documents: string[]): void {
  const given = args.filter((word, at) =>
    /^(-[a-z]*m|--message)$/.test(args[at - 1]) || /^(-m.|--message=)/s.test(word)
  );
  const isFed = args.some((word) => /\$\(|^(-F|--file)/.test(word));
  if ([...given, ...isFed ? documents : []].every((text) => publicMessage(text) === text)) return;
  throw new Refusal(
    'Cannot commit with that message: it would close an issue, mention somebody or publish a secret. Write "see #12" and no "@", or leave the work uncommitted.',
  );
}

// Points out changes that could make a failing check pass, and says which files a reviewer most needs to see.

const TEST = /(^|[/_.-])(tests?|specs?|__tests__|e2e)([/_.-]|$)|\w(Tests?|Spec)\.\w+$/;
const ASSERTION =
  /\b(assert\w*|expect\w*|should|require\.\w+|t\.(Error|Fatal)\w*|verify|XCTAssert\w*)\b/i;
const TEST_CASE = /\b(it|test|describe)(\.\w+)?\s*\(|\b(def|func|fn) test|@Test\b|#\[test\]/i;
const DISABLES =
  /\.(skip\w*|only|todo|ignore)\b|\b(xit|xtest|xdescribe|fit|fdescribe)\s*[("']|\bxfail\b|@(Ignore|Disabled)\b|\bt\.Skip|\b(skip|ignore|only): true|^\+\s*(\/\/|#)\s*(assert|expect)/i;
/** These switch a test off in any file, since some languages keep tests beside the code. */
const DISABLES_ANYWHERE = /#\[ignore\b|\b(it|test|describe)\.(skip|only)\b/;
const TEST_CONFIG =
  /(^|\/)(\.github\/(workflows|actions)\/|\.(ci|circleci|buildkite|husky)\/|(\.gitlab-ci|\.travis|azure-pipelines|\.?codecov)\.ya?ml$|(Jenkinsfile|tox\.ini|noxfile\.py|conftest\.py|\.coveragerc|\.rspec)$|\.?(jest|vitest|pytest|mocha|karma|playwright|cypress|phpunit|nyc|c8)(rc|\.conf|\.setup|\.ini|\.xml))/i;
/** These hold much else, so only their lines about testing count. */
const PROJECT_FILE =
  /(^|\/)(package\.json|deno\.jsonc?|pyproject\.toml|setup\.cfg|Makefile|[Jj]ustfile|pom\.xml|build\.gradle(\.kts)?)$/;
const ABOUT_TESTING = /test|lint|check|coverage|jest|addopts|filterwarnings|fail.under|\|\| true/i;
const STUB =
  /\b(TODO|FIXME|XXX)\b|\b[Nn]ot (yet )?[Ii]mplemented\b|\bNotImplemented|\b(todo|unimplemented)!/;
const PROSE = /\.(md|mdx|rst|txt)$/i;
const AUTH =
  /auth(?!or\b|ors\b)|login|passw|permission|privilege|credential|secret|\bjwt|csrf|\bacl\b|crypt|security/i;
const MIGRATION = /migrat|\.sql$|(^|\/)schema\.|\b(drop|alter) (table|column)\b/i;

type ChangedFile = { path: string; kind: string; hunks: string[] };

export interface Warning {
  what: string;
  /** The first line of the diff that shows it. */
  line?: string;
}

/** The file's added and removed lines. A line that only moved, or was only indented, is in neither. */
function splitChangedLines({ hunks }: ChangedFile): { added: string[]; removed: string[] } {
  const lines = hunks.flatMap((hunk) => hunk.match(/^[+-].*/gm) ?? []);
  const textOf = (line: string): string => line.slice(1).trim();
  const onlyWith = (sign: string): string[] => {
    const opposite = new Set(lines.filter((line) => line[0] !== sign).map(textOf));
    return lines.filter((line) => line[0] === sign && !opposite.has(textOf(line)));
  };
  return { added: onlyWith("+"), removed: onlyWith("-") };
}

export function findWarnings(file: ChangedFile): Warning[] {
  const { path, kind } = file;
  const isTest = TEST.test(path);
  if (PROSE.test(path)) return [];
  if (isTest && kind === "deleted") return [{ what: "deletes a test file" }];
  const { added, removed } = splitChangedLines(file);
  const changed = [...added, ...removed];
  const first = (lines: string[], pattern: RegExp): string | undefined =>
    lines.find((line) => pattern.test(line));
  const skipped = added.find((line) =>
    DISABLES_ANYWHERE.test(line) || isTest && DISABLES.test(line)
  );
  const setting = PROJECT_FILE.test(path) ? first(changed, ABOUT_TESTING) : undefined;
  const found: Warning[] = [
    { what: "skips a test", line: skipped },
    { what: "removes or changes a test", line: first(removed, isTest ? TEST_CASE : /#\[test\]/) },
    { what: "removes or changes an assertion", line: first(isTest ? removed : [], ASSERTION) },
    {
      what: "changes test or CI configuration",
      line: TEST_CONFIG.test(path) ? changed[0] : setting,
    },
    { what: "exempts a line from the scan for secrets", line: first(added, /gitleaks:allow/) },
    { what: "adds a TODO or a stub", line: first(added, STUB) },
  ];
  return found.filter(({ line }) => line !== undefined);
}

/** A higher rank is shown first when not all fits: source before tests, and the riskiest source first. */
export function rankFile({ path, hunks }: ChangedFile, isUnderContract: boolean): number {
  if (TEST.test(path)) return 0;
  const isAbout = (pattern: RegExp): boolean =>
    pattern.test(path) || hunks.some((hunk) => pattern.test(hunk));
  if (isAbout(AUTH)) return 4;
  if (isAbout(MIGRATION)) return 3;
  return isUnderContract ? 2 : 1;
}

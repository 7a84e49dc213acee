// What the Porter stemmer does not know about English.

export const STOP_WORDS: Set<string> = new Set(
  `a about after again all also am an and any are aren as at be been before being both but by can
  could did didn do does doesn doing don during each for from had has have having he her here hers him
  his how i if in into is isn it its just me might more most my no nor not of on or other our over
  shall she should so some such than that the their them then there these they this those to too us
  very was wasn we were what when where which while who whom whose why will with would you your`
    .split(/\s+/),
);

/** Irregular forms, each after its base. Ones that are also another word, like `left`, are not here. */
const IRREGULAR =
  `become became, begin began begun, break broke broken, bring brought, build built, buy bought,
  catch caught, child children, choose chose chosen, come came, deal dealt, draw drew drawn, drive drove driven,
  eat ate eaten, fall fell fallen, feel felt, find found, fly flew flown, forget forgot forgotten,
  freeze froze frozen, get got gotten, give gave given, go went gone, grow grew grown, hang hung, hear heard,
  hide hid hidden, hold held, index indices, keep kept, know knew known, lead led, lose lost, make made,
  man men, mean meant, meet met, override overrode overridden, overwrite overwrote overwritten, pay paid,
  person people, rebuild rebuilt, rewrite rewrote rewritten, run ran, say said, see saw seen, sell sold,
  send sent, show shown, sing sang sung, sleep slept, speak spoke spoken, spend spent, steal stole stolen,
  stick stuck, take took taken, teach taught, tell told, think thought, throw threw thrown,
  understand understood, wake woke, wear wore worn, win won, woman women, write wrote written`;

/** What engineers write for short, each after the word in full. */
const SHORTENED =
  `application app apps, argument arg args, authentication authn, authorization authz authorisation,
  certificate cert certs, character char chars, column col cols, command cmd, configuration config configs conf,
  database db dbs, dependency dep deps, development dev, directory dir dirs folder folders,
  documentation docs, environment env envs, function func fn, information info, javascript js,
  kubernetes k8s, library lib libs, message msg, number num, package pkg, parameter param params,
  password passwd, postgres postgresql, production prod, regex regexp regexes, repository repo repos,
  string str, synchronize synchronise sync, temporary temp tmp, typescript ts, utility util utils, variable var vars,
  yaml yml`;

export const BASE_FORMS: Map<string, string> = new Map(
  `${IRREGULAR},${SHORTENED}`.split(",").flatMap((group) => {
    const [base, ...forms] = group.trim().split(" ");
    return forms.map((form): [string, string] => [form, base]);
  }),
);

/** What people say to an agent about any work at all. Such words do not tell what a prompt is about. */
export const CHORE_WORDS: Set<string> = new Set(
  `add ahead anything approach branch build carry change changes check code commit continue create
  different done everything explain file files fine finish first fix get give go good great help keep
  let like look looks make merge need new next now ok okay one open plan please pr proceed pull push
  request review right run see show something start step still stop sure take tell test tests thank
  thanks thing things think try undo up update use want way work working works write yes`
    .split(/\s+/),
);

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

export const BASE_FORMS: Map<string, string> = new Map(
  IRREGULAR.split(",").flatMap((group) => {
    const [base, ...forms] = group.trim().split(" ");
    return forms.map((form): [string, string] => [form, base]);
  }),
);

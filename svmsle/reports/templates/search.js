// From what a reader types to patterns that find it in folded text.

// Accents, the vowel points of Arabic and Hebrew, and what cannot be seen. Other scripts' marks are part of the word.
const IGNORED = /[\u0300-\u036f\u0591-\u05bd\u05bf-\u05c7\u0640\u064b-\u065f\u0670\p{Default_Ignorable_Code_Point}]/gu;
const PLAIN_FORMS = { "‘": "'", "’": "'", "ʼ": "'", "“": '"', "”": '"', "„": '"', "«": '"', "»": '"', ς: "σ", ß: "ss" };
const OTHER_FORMS = new RegExp(`[${Object.keys(PLAIN_FORMS).join("")}]`, "g");

// In scripts that have no spaces, a word can begin and end anywhere.
const UNSPACED = ["Han", "Hiragana", "Katakana", "Thai", "Lao", "Khmer", "Myanmar", "Tibetan"];
const IN_WORD = String.raw`(?:(?![${UNSPACED.map((script) => `\\p{scx=${script}}`).join("")}])[\p{L}\p{M}\p{N}])`;
const TOKEN = new RegExp(String.raw`(?<word>(?:${IN_WORD}|\*)+)|\S`, "gu");

export function folded(text) {
  return text.normalize("NFKD").toLowerCase().replace(IGNORED, "").replace(OTHER_FORMS, (form) => PLAIN_FORMS[form]);
}

// Words, and phrases in quotation marks.
function termsOf(query) {
  const terms = Array.from(folded(query).matchAll(/"([^"]*)"?|\S+/g), (found) => (found[1] ?? found[0]).trim());
  return terms.filter(Boolean);
}

export const patternsOf = (query) => termsOf(query).map(patternOf);

// The same query, finding its words inside longer ones too.
export function widened(query) {
  const open = (term) => `*${term}*`.replace(/\*+/g, "*");
  return termsOf(query).map((term) => (/\s/.test(term) ? `"${open(term)}"` : open(term))).join(" ");
}

// A word is found whole, unless a star stands for the rest of it. Only between two words does a space matter.
function patternOf(term) {
  const hasWildcards = /[^*\s]/.test(term);
  const core = hasWildcards ? term.replace(/^\*+|\*+$/g, "") : term;
  const tokens = Array.from(core.matchAll(TOKEN), (found) => ({
    text: found[0],
    isWord: Boolean(found.groups.word) && /[^*]/.test(found[0]),
  }));
  const parts = tokens.map(({ text, isWord }, place) => {
    const gap = place === 0 ? "" : isWord && tokens[place - 1].isWord ? " +" : " *";
    return gap + (isWord ? text.replace(/\*+/g, `${IN_WORD}*`) : text.replace(/[$()*+.?[\\\]^{|}]/g, "\\$&"));
  });
  const before = tokens[0].isWord && !term.startsWith("*") ? `(?<!${IN_WORD})` : "";
  const after = tokens.at(-1).isWord && !term.endsWith("*") ? `(?!${IN_WORD})` : "";
  return new RegExp(before + parts.join("") + after, "u");
}

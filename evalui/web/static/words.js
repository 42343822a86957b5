// The screen's own words, from the catalogues in locales/.
import { Store } from "./storage.js";

const settings = new Store("settings");
const files = new Map();
let words = {};
let numbers, plurals;

export let language = "en";
export let languages = {};

async function load(name) {
  if (!files.has(name)) files.set(name, await (await fetch(new URL(name, import.meta.url))).json());
  return files.get(name);
}

/** Takes up the chosen language, or else the one chosen before, or else the browser's. */
export async function loadWords(chosen) {
  const [offered, english] = await Promise.all([load("languages"), load("locales/en.json")]);
  const browser = navigator.languages.flatMap((tag) => [tag.toLowerCase(), tag.split("-")[0]]);
  const code = [chosen, settings.get("language"), ...browser, "en"].find((code) => Object.hasOwn(offered, code));
  words = { ...english, ...(await load(`locales/${code}.json`)) };
  language = code;
  languages = offered;
  numbers = new Intl.NumberFormat(code);
  plurals = new Intl.PluralRules(code);
  if (chosen) settings.set("language", chosen);
}

/** An entry is a text with {names} in it, or one such text for each plural form of `n`. */
export function say(key, values = {}) {
  let text = words[key];
  if (typeof text === "object") text = text[plurals.select(values.n)] ?? text.other;
  return text?.replace(/\{(\w+)\}/g, (_, name) => (name === "n" ? numbers.format(values.n) : values[name]));
}

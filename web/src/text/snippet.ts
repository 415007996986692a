// Snippets are cut from stored text, so their markup is broken off and only in the way.
import { LAYOUT_TAGS } from "./toHtml";

const MARKDOWN =
  /^--- .*? --- |(?<!\S)(?:#{1,6} |\[!\w+\] |```\w*|\| |> (?=[-[>])|:?-{3,}:? )|`|\*\*|\[\[|\]\]/g;
const LINK = /\[([^[\]]+)\]\([^()\s]*\)/g;
const TAG = /<\/?([a-z]+)(?:\s[^<>]*?|\/)?(?:>|(?=…$))/gi;
const COMMENT = /<!--.*?(?:-->|(?=…?$))|(?<=^…)(?:(?!<!--).)*?-->/g;
const END_OF_TAG = /(?<=^…)[^<>]*">/;

/** A page is shown rendered, so its HTML goes too. In other text, it may be the very subject. */
export function plainSnippet(snippet: string, isPage: boolean) {
  const text = isPage ? withoutHtml(snippet) : snippet;
  return /[^\s…]/.test(text) ? text.replace(MARKDOWN, "").replace(LINK, "$1") : "";
}

function withoutHtml(snippet: string) {
  return snippet
    .replace(COMMENT, " ")
    .replace(END_OF_TAG, "")
    .replace(TAG, (tag, name) => (name === "a" || LAYOUT_TAGS.has(name.toLowerCase()) ? " " : tag));
}

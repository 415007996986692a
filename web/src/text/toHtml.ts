// Stored Markdown as HTML that runs nothing and loads nothing.
import DOMPurify from "dompurify";
import {
  Marked,
  type MarkedToken,
  Renderer,
  type Token,
  type TokenizerAndRendererExtension,
  type Tokens,
} from "marked";
import { anchorId, withBlockIds } from "./anchors";
import { cutAtLines, STRETCH_CHARACTERS, stretchesOf } from "./stretches";

const COMMENT = /<!--[\s\S]*?-->/g;
const TAG_OR_BRACKET = /<(\/?)([a-z]+)(\s[^<>]*|\/)?>|</gi;
const CONTAINER_TAG = /<(\/?)(?:details|div|ol|table|ul)\b/g;
const CELL_SPAN = /\s(?:col|row)span="\d{1,3}"/g;
export const LAYOUT_TAGS = new Set(
  "b br code details div em i kbd li ol p span strong sub summary sup table tbody td th thead tr u ul".split(
    " ",
  ),
);
const SAFE_ADDRESS = /^(?:https?:|mailto:|\/node\/|\/page\?|#)/i;
const CALLOUT = /^<p>\[!([\w-]+)\][+-]?[ \t]*([^\n]*?)(?:\n|(?=<\/p>))/;

// Looking further ahead at every token would take quadratic time on one long paragraph.
const CITATION_REACH = 1000;

const ENTITIES: Record<string, string> = { "&": "&amp;", "<": "&lt;", ">": "&gt;", '"': "&quot;" };
const escaped = (text: string) => text.replace(/[&<>"]/g, (mark) => ENTITIES[mark] ?? mark);

/** Words between angle brackets are text, as in `List<T>`, bar some tags that only format. */
function layoutOnly(html: string) {
  return html
    .replace(COMMENT, "")
    .trim()
    .replace(TAG_OR_BRACKET, (tag, slash, name = "", attributes = "") =>
      LAYOUT_TAGS.has(name.toLowerCase())
        ? `<${slash}${name}${attributes.match(CELL_SPAN)?.join("") ?? ""}>`
        : escaped(tag),
    );
}

function wikilinks(workspace: string): TokenizerAndRendererExtension {
  return {
    name: "wikilink",
    level: "inline",
    tokenizer(source) {
      const found = /^\[\[([^[\]|#\n]+)(#[^[\]|\n]*)?(?:\|([^[\]\n]+))?\]\]/.exec(source);
      return found
        ? { type: "wikilink", raw: found[0], name: found[1], anchor: found[2], label: found[3] }
        : undefined;
    },
    renderer({ name, anchor, label }) {
      const fragment = anchor ? `#${anchorId(anchor)}` : "";
      const address = `/page?${new URLSearchParams({ name, workspace })}${fragment}`;
      return `<a href="${escaped(address)}">${escaped(label ?? name)}</a>`;
    },
  };
}

// Generated pages and recalled text cite nodes by id.
const citations: TokenizerAndRendererExtension = {
  name: "citation",
  level: "inline",
  start: (source) => /\b[epirm]_[0-9a-f]{20}\b/.exec(source.slice(0, CITATION_REACH))?.index,
  tokenizer(source) {
    const raw = /^[epirm]_[0-9a-f]{20}\b/.exec(source)?.[0];
    return raw && !this.lexer.state.inLink ? { type: "citation", raw } : undefined;
  },
  renderer: ({ raw }) => `<a class="citation" href="/node/${raw}">${raw}</a>`,
};

const rawOf = (token: Token) => token.raw;

const inStretches = (parts: string[]) =>
  parts.length > 1
    ? parts.map((part) => `<span class="stretch">${part}</span>`).join("")
    : parts.join("");

function markedFor(workspaceId: string, breaks: boolean) {
  return new Marked({
    breaks,
    extensions: [wikilinks(workspaceId), citations],
    // By default, whatever follows a `<code>` or `<script>` tag would go unescaped.
    tokenizer: {
      tag(source) {
        const raw = this.rules.inline.tag.exec(source)?.[0];
        return raw
          ? { type: "html", raw, text: raw, block: false, inLink: false, inRawBlock: false }
          : undefined;
      },
    },
    renderer: {
      html({ text, block }) {
        const shown = layoutOnly(text);
        return block && shown.startsWith("&lt;") ? `<div class="raw">${shown}</div>` : shown;
      },
      heading({ depth, text, tokens }) {
        const tag = `h${Math.min(depth + 1, 6)}`;
        return `<${tag} id="${anchorId(text)}">${this.parser.parseInline(tokens)}</${tag}>`;
      },
      link({ href, tokens }) {
        const label = this.parser.parseInline(tokens);
        if (!SAFE_ADDRESS.test(href)) return label;
        const outside = /^https?:/i.test(href) ? ' target="_blank" rel="noopener noreferrer"' : "";
        return `<a href="${escaped(href)}"${outside}>${label}</a>`;
      },
      text(token) {
        if ("tokens" in token && token.tokens) return false;
        return withBlockIds(Renderer.prototype.text.call(this, token));
      },
      image: ({ href, text }) => `<span class="attachment">${escaped(text || href)}</span>`,
      checkbox: ({ checked }) => (checked ? "☑ " : "☐ "),
      code: ({ text }) =>
        `<pre tabindex="0"><code>${inStretches(cutAtLines(text).map(escaped))}</code></pre>`,
      paragraph({ raw, tokens }) {
        if (raw.length < STRETCH_CHARACTERS) return false;
        const lines = stretchesOf(tokens, rawOf, ({ type }) => type === "br");
        return `<p>${inStretches(lines.map((part) => this.parser.parseInline(part)))}</p>`;
      },
      blockquote({ tokens }) {
        const body = this.parser
          .parse(tokens)
          .replace(
            CALLOUT,
            (_, kind, title) => `<p><strong class="callout">${title || kind}</strong>`,
          );
        return `<blockquote>${body}</blockquote>`;
      },
    },
  });
}

/** A long list as several, and a long table as several that each have its heading row. */
function piecesOf(token: Token): Token[] {
  const block = token as MarkedToken;
  if (block.raw.length < STRETCH_CHARACTERS) return [block];
  if (block.type === "list") {
    let next = Number(block.start);
    return stretchesOf(block.items, rawOf).map((items) => {
      const start = next;
      next += items.length;
      return { ...block, items, start, raw: items.map(rawOf).join("") };
    });
  }
  if (block.type === "table") {
    const textOf = (cells: Tokens.TableCell[]) => cells.map(({ text }) => `| ${text} `).join("");
    return stretchesOf(block.rows, textOf).map((rows) => ({
      ...block,
      rows,
      raw: textOf(rows.flat()),
    }));
  }
  return [block];
}

/** For each stretch of the text, a function that renders it. */
export function toHtml(markdown: string, workspaceId: string, breaks: boolean) {
  const marked = markedFor(workspaceId, breaks);
  let unclosed = 0;
  function mayEnd({ type, raw }: Token) {
    if (type === "html") {
      for (const [, slash] of raw.matchAll(CONTAINER_TAG)) {
        unclosed = Math.max(0, unclosed + (slash ? -1 : 1));
      }
    }
    return !unclosed;
  }
  return stretchesOf(marked.lexer(markdown).flatMap(piecesOf), rawOf, mayEnd).map(
    (blocks) => () => sanitised(marked.parser(blocks)) ?? blocks.map(rawOf).join(""),
  );
}

function sanitised(html: string) {
  return DOMPurify.sanitize(html.replaceAll("<table>", '<table tabindex="0">'), {
    USE_PROFILES: { html: true },
    FORBID_TAGS: ["img", "style", "form", "input"],
    FORBID_ATTR: ["style"],
    ADD_ATTR: ["target"],
    RETURN_DOM_FRAGMENT: true,
  });
}

// Stored Markdown as HTML that runs nothing and loads nothing.
import DOMPurify from "dompurify";
import { Marked, type TokenizerAndRendererExtension } from "marked";

const COMMENT = /<!--[\s\S]*?-->/g;
const TAG_OR_BRACKET = /<(\/?)([a-z]+)(\s[^<>]*|\/)?>|</gi;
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

/** The id of the heading that an anchor names. The prefix keeps it apart from the app's own ids. */
export function headingId(text: string) {
  const heading = text.split("#").at(-1) ?? "";
  return `h-${(heading.toLowerCase().match(/[\p{L}\p{N}]+/gu) ?? []).join("-")}`;
}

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
      const found = /^\[\[([^[\]|#\n]+)[^[\]|\n]*(?:\|([^[\]\n]+))?\]\]/.exec(source);
      return found
        ? { type: "wikilink", raw: found[0], name: found[1], label: found[2] }
        : undefined;
    },
    renderer({ name, label }) {
      const address = `/page?${new URLSearchParams({ name, workspace })}`;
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

export function toHtml(markdown: string, workspaceId: string, breaks: boolean) {
  const marked = new Marked({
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
        return `<${tag} id="${headingId(text)}">${this.parser.parseInline(tokens)}</${tag}>`;
      },
      link({ href, tokens }) {
        const label = this.parser.parseInline(tokens);
        if (!SAFE_ADDRESS.test(href)) return label;
        const outside = /^https?:/i.test(href) ? ' target="_blank" rel="noopener noreferrer"' : "";
        return `<a href="${escaped(href)}"${outside}>${label}</a>`;
      },
      image: ({ href, text }) => `<span class="attachment">${escaped(text || href)}</span>`,
      checkbox: ({ checked }) => (checked ? "☑ " : "☐ "),
      code: ({ text }) => `<pre tabindex="0"><code>${escaped(text)}</code></pre>`,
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
  const html = marked
    .parse(markdown, { async: false })
    .replaceAll("<table>", '<table tabindex="0">');
  return DOMPurify.sanitize(html, {
    USE_PROFILES: { html: true },
    FORBID_TAGS: ["img", "style", "form", "input"],
    FORBID_ATTR: ["style"],
    ADD_ATTR: ["target"],
    RETURN_DOM_FRAGMENT: true,
  });
}

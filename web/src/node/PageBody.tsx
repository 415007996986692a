import { useMemo } from "react";
import { Link } from "wouter";
import { graphql, type ResultOf } from "../api/graphql";
import type { Span } from "../parts/address";
import { Query } from "../parts/Query";
import { Empty } from "../parts/states";
import { anchorId } from "../text/anchors";
import { slicer } from "../text/codePoints";
import { Markdown } from "../text/Markdown";
import { Quoted } from "../text/Quoted";

export const PAGE_TEXT = graphql(`
  fragment PageText on Page {
    id
    title
    version
    workspace { id }
    content
    bodyStart
    wikilinks { start end target label anchor page { id } }
  }
`);

const REVISION = graphql(`
  query QuotedRevision($id: ID!, $version: Int!) {
    node(id: $id) { __typename ... on Page { revision(version: $version) { content } } }
  }
`);

type Page = ResultOf<typeof PAGE_TEXT>;

export function PageBody({ page, span }: { page: Page; span: Span | null }) {
  const markdown = useMemo(() => withResolvedLinks(page), [page]);

  if (span) {
    const version = span.version ?? page.version;
    return (
      <>
        <p className="meta context">
          The text of version {version}, which was quoted.{" "}
          <Link href={`/node/${page.id}`}>Read the page as it is now</Link>
        </p>
        <Query document={REVISION} variables={{ id: page.id, version }}>
          {({ node }) =>
            node?.__typename === "Page" && (
              <Quoted text={node.revision?.content ?? ""} span={span} />
            )
          }
        </Query>
      </>
    );
  }
  if (!markdown.trim()) return <Empty title="This page has no text yet" />;
  return <Markdown text={markdown} workspaceId={page.workspace.id} />;
}

/** The body, with each link pointing at the page that the server found for it. */
function withResolvedLinks(page: Page) {
  const slice = slicer(page.content);
  let done = page.bodyStart;
  let markdown = "";
  for (const { start, end, target, label, anchor, page: linked } of page.wikilinks) {
    if (start < done) continue;
    const text = (label ?? target.replace(/^#/, "").replaceAll("#", " › ")).replace(
      /[[\]|]/g,
      "\\$&",
    );
    const fragment = anchor ? `#${anchorId(anchor)}` : "";
    markdown += slice(done, start);
    markdown += linked ? `[${text}](/node/${linked.id}${fragment})` : `![${text}]()`;
    done = end;
  }
  markdown += slice(done);
  // The view's own heading already gives the title.
  return markdown.replace(/^\s*# (.*)/, (line, title) => (title.trim() === page.title ? "" : line));
}

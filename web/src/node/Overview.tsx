// A node's own content, with its details and links beside it.
import { Link } from "wouter";
import { graphql, type ResultOf } from "../api/graphql";
import { useQuotedSpan } from "../parts/address";
import { CARD } from "../parts/NodeCard";
import { OpenInGraphiQL } from "../parts/OpenInGraphiQL";
import { Query } from "../parts/Query";
import { sentenceCase } from "../parts/words";
import { Markdown } from "../text/Markdown";
import { Quoted } from "../text/Quoted";
import { Conversation } from "./Conversation";
import { LINK_GROUPS, Links } from "./Links";
import { BELIEF, MemoryBody } from "./MemoryBody";
import { PAGE_TEXT, PageBody } from "./PageBody";

const NODE = graphql(
  `
  query Node($id: ID!) {
    node(id: $id) {
      ...Card
      ...LinkGroups
      ... on Page { ...PageText sourcePath properties tags { name } projects { id name } }
      ... on Memory { ...Belief topic scope project { id name } }
      ... on Insight { body source }
      ... on Entry { content source tags { name } project { id name } run { id title } }
      ... on Run { project { id name } runSummary { summary } }
    }
  }`,
  [CARD, LINK_GROUPS, PAGE_TEXT, BELIEF],
);

type Node = NonNullable<ResultOf<typeof NODE>["node"]>;

export function Overview({ id }: { id: string }) {
  return (
    <Query document={NODE} variables={{ id }}>
      {({ node }) =>
        node && (
          <div className="columns">
            <div>
              <Body node={node} />
            </div>
            <aside aria-label="Details and links">
              <Details node={node} />
              <Links id={id} groups={node} isRun={node.__typename === "Run"} />
              <OpenInGraphiQL document={NODE} variables={{ id }} />
            </aside>
          </div>
        )
      }
    </Query>
  );
}

function Body({ node }: { node: Node }) {
  const span = useQuotedSpan();
  const text = (content: string) =>
    span ? (
      <Quoted text={content} span={span} />
    ) : (
      <Markdown text={content} workspaceId={node.workspace.id} breaks />
    );
  switch (node.__typename) {
    case "Page":
      return <PageBody page={node} span={span} />;
    case "Memory":
      return <MemoryBody memory={node} card={node} />;
    case "Insight":
      return text(node.body);
    case "Run":
      return (
        <>
          {node.runSummary?.summary && (
            <details className="card summary">
              <summary>Summary</summary>
              <p className="verbatim">{node.runSummary.summary}</p>
            </details>
          )}
          <Conversation runId={node.id} />
        </>
      );
    case "Entry":
      if (!node.run) return text(node.content);
      return (
        <>
          <p className="meta context">
            Part of the run <Link href={`/node/${node.run.id}`}>{node.run.title}</Link>
          </p>
          <Conversation runId={node.run.id} around={node.id} span={span} />
        </>
      );
  }
}

function Details({ node }: { node: Node }) {
  const projects = "projects" in node ? node.projects : "project" in node ? [node.project] : [];
  const facts = {
    Topic: "topic" in node && node.topic,
    Scope: "scope" in node && sentenceCase(node.scope),
    Source: "sourcePath" in node ? node.sourcePath : "source" in node && node.source,
    Author: node.author.name,
    Agent: node.agent,
    Id: node.id,
  };
  const properties = "properties" in node ? Object.entries(node.properties as object) : [];
  const tags = "tags" in node ? node.tags : [];
  return (
    <section>
      <h2 className="label">Details</h2>
      <dl className="details">
        {[...Object.entries(facts), ...properties].map(
          ([name, value]) =>
            (value || value === 0) && (
              <div key={name + value}>
                <dt>{name}</dt>
                <dd>{[value].flat().map(asText).join(", ")}</dd>
              </div>
            ),
        )}
      </dl>
      <div className="line">
        {projects.map(
          (project) =>
            project && (
              <Link key={project.id} className="pill" href={`/?project=${project.id}`}>
                {project.name}
              </Link>
            ),
        )}
        {tags.map(({ name }) => (
          <Link key={name} className="pill" href={`/?tag=${encodeURIComponent(name)}`}>
            #{name}
          </Link>
        ))}
      </div>
    </section>
  );
}

const asText = (value: unknown) => (typeof value === "string" ? value : JSON.stringify(value));

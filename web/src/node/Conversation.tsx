// A run's events, read as a conversation.
import type { ReactNode } from "react";
import { Link } from "wouter";
import { graphql, type ResultOf } from "../api/graphql";
import { addressOf, type Span } from "../parts/address";
import { Badges, CARD, speakerOf } from "../parts/NodeCard";
import { Paged } from "../parts/Query";
import { Empty } from "../parts/states";
import { Time } from "../parts/Time";
import { counted, sentenceCase } from "../parts/words";
import { Markdown } from "../text/Markdown";
import { Quoted } from "../text/Quoted";
import { Verbatim } from "../text/Verbatim";
import { Folded } from "./Folded";

const MOST_UNFOLDED = 2;
const PREVIEW_CHARACTERS = 160;

const EVENT = graphql("fragment Event on Entry { ...Card content entryType source }", [CARD]);

const EVENTS = graphql(
  `
  query Conversation($runId: ID!, $around: ID, $first: Int!, $after: String) {
    node(id: $runId) {
      __typename
      ... on Run {
        events(around: $around, first: $first, after: $after, includeHidden: true) {
          nodes { ...Event }
          pageInfo { hasNextPage endCursor }
        }
      }
    }
  }`,
  [EVENT],
);

type Event = ResultOf<typeof EVENT>;

const eventsIn = ({ node }: ResultOf<typeof EVENTS>) =>
  node?.__typename === "Run" ? node.events : undefined;

export function Conversation(props: { runId: string; around?: string; span?: Span | null }) {
  const { runId, around, span = null } = props;
  return (
    <div className="conversation">
      <Paged
        document={EVENTS}
        variables={{ runId, around, first: around ? 9 : 100 }}
        pageInfo={(data) => eventsIn(data)?.pageInfo}
      >
        {(data) => {
          const events = eventsIn(data)?.nodes ?? [];
          if (!events.length) return <Empty title="This run has no events" />;
          const turn = (event: Event) => (
            <Turn key={event.id} event={event} chosen={event.id === around} span={span} />
          );
          return groupsOf(events).map((group) =>
            group.length > MOST_UNFOLDED ? (
              <Work key={group[0]?.id} events={group} around={around}>
                {group.map(turn)}
              </Work>
            ) : (
              group.map(turn)
            ),
          );
        }}
      </Paged>
    </div>
  );
}

const isSpoken = (event?: Event) => event?.role === "USER" || event?.role === "ASSISTANT";

/** Each spoken turn alone, and everything between two of them together. */
function groupsOf(events: Event[]) {
  const groups: Event[][] = [];
  for (const event of events) {
    const last = groups.at(-1);
    if (last && !isSpoken(event) && !isSpoken(last[0])) last.push(event);
    else groups.push([event]);
  }
  return groups;
}

function Work(props: { events: Event[]; around: string | undefined; children: ReactNode }) {
  const { events } = props;
  const tools = new Set(events.flatMap((event) => toolOf(event) ?? []));
  return (
    <div className="turn">
      <Folded
        label={counted(events.length, "step")}
        preview={[...tools].join(", ")}
        startOpen={events.some(({ id }) => id === props.around)}
      >
        {props.children}
      </Folded>
    </div>
  );
}

const toolOf = (event: Event) => (event.entryType === "tool_call" ? event.source : null);

function reveal(turn: HTMLElement | null) {
  if (!turn?.querySelector("mark")) {
    requestAnimationFrame(() => turn?.scrollIntoView({ block: "nearest" }));
  }
}

function Turn({ event, chosen, span }: { event: Event; chosen: boolean; span: Span | null }) {
  const quoted = chosen && span && <Quoted text={event.content} span={span} />;
  const tool = toolOf(event);
  return (
    <div
      className={`turn ${event.role}`}
      aria-current={chosen || undefined}
      ref={chosen ? reveal : undefined}
    >
      {isSpoken(event) ? (
        <>
          <div className="line">
            <b>{speakerOf(event)}</b>
            <Link className="meta" href={addressOf(event.id)}>
              <Time at={event.occurredAt} />
            </Link>
            <Badges node={event} />
          </div>
          {quoted || <Markdown text={event.content} workspaceId={event.workspace.id} breaks />}
        </>
      ) : (
        <Folded
          label={tool ?? sentenceCase(event.role === "SYSTEM" ? event.role : event.entryType)}
          preview={event.content.slice(0, PREVIEW_CHARACTERS).replace(`${tool}\n`, "")}
          badges={<Badges node={event} />}
          startOpen={chosen}
        >
          {quoted || (
            <div className="verbatim">
              <Verbatim text={event.content} />
            </div>
          )}
        </Folded>
      )}
    </div>
  );
}

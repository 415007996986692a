import { useState } from "react";
import { Link, useLocation } from "wouter";
import { ApiError, refresh, send } from "../api/client";
import { graphql } from "../api/graphql";
import { act } from "../parts/Notices";
import { OpenInGraphiQL } from "../parts/OpenInGraphiQL";
import { Query } from "../parts/Query";
import { Empty, Loading } from "../parts/states";
import { Diff } from "../text/Diff";
import { TextArea } from "./TextArea";
import { useDraft } from "./useDraft";

const CURRENT = graphql(`
  query PageToEdit($id: ID!) {
    node(id: $id) { __typename ... on Page { title content version } }
  }
`);

const SAVE = graphql(`
  mutation SavePage($input: PageInput!) { savePage(input: $input) { id version } }
`);

interface Text {
  title: string;
  content: string;
  version: number;
}

export function EditPage({ id }: { id: string }) {
  // An edit starts from the server's text, never from a cached one.
  const [fresh, setFresh] = useState(false);
  return (
    <Query
      document={CURRENT}
      variables={{ id }}
      options={{ dedupingInterval: 0, onSuccess: () => setFresh(true) }}
    >
      {({ node }) => {
        if (node?.__typename !== "Page") return <Empty title="Only a page can be edited" />;
        return fresh ? <Editor id={id} saved={node} /> : <Loading />;
      }}
    </Query>
  );
}

function Editor({ id, saved }: { id: string; saved: Text }) {
  const [, navigate] = useLocation();
  const { draft, change, discard } = useDraft<Text>(id, saved);
  const overtaken = saved.version !== draft.version;
  const input = { id, title: draft.title, content: draft.content, expectedVersion: draft.version };

  const save = (expectedVersion: number) =>
    act(async () => {
      try {
        await send(SAVE, { input: { ...input, expectedVersion } });
      } catch (error) {
        if (error instanceof ApiError && error.code === "CONFLICT") await refresh();
        throw error;
      }
      discard();
      navigate(`/node/${id}`);
      return { text: "Saved." };
    });

  return (
    <form
      className="form editor"
      action={() => save(draft.version)}
      onReset={(event) => event.preventDefault()}
    >
      <label>
        Title
        <input required value={draft.title} onChange={(e) => change({ title: e.target.value })} />
      </label>
      <TextArea initial={draft.content} onChange={(content) => change({ content })} />
      {overtaken && (
        <p className="banner warning" role="alert">
          Version {saved.version} was saved while you were editing. Your text is kept above. Below
          is what saving it would change.
        </p>
      )}
      <div className="actions">
        {overtaken ? (
          <button key="over" type="button" className="primary" onClick={() => save(saved.version)}>
            Save over version {saved.version}
          </button>
        ) : (
          <button type="submit" className="primary">
            Save
          </button>
        )}
        <Link href={`/node/${id}`} className="button" onClick={discard}>
          Discard changes
        </Link>
        <OpenInGraphiQL document={CURRENT} variables={{ id }} />
      </div>
      {overtaken && <Diff before={saved.content} after={draft.content} />}
    </form>
  );
}

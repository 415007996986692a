import { useLocation } from "wouter";
import { send } from "../api/client";
import { graphql } from "../api/graphql";
import { useWritableWorkspaces } from "../api/viewer";
import { act } from "../parts/Notices";
import { OpenInGraphiQL } from "../parts/OpenInGraphiQL";
import { Empty } from "../parts/states";
import { TextArea } from "./TextArea";
import { useDraft } from "./useDraft";

const ADD = graphql("mutation AddEntry($input: EntryInput!) { addEntry(input: $input) { id } }");

export function WriteEntry() {
  const [, navigate] = useLocation();
  const workspaces = useWritableWorkspaces();
  const { draft, change, discard } = useDraft("entry", {
    title: "",
    content: "",
    tags: "",
    to: "",
  });
  const input = {
    title: draft.title.trim() || null,
    content: draft.content,
    tags: draft.tags.split(",").flatMap((tag) => tag.trim() || []),
    workspaceId: (workspaces.find(({ id }) => id === draft.to) ?? workspaces[0])?.id,
  };
  const save = () =>
    act(async () => {
      const { addEntry } = await send(ADD, { input });
      discard();
      navigate(`/node/${addEntry?.id}`);
      return { text: "Saved." };
    });

  if (!workspaces.length) return <Empty title="You are signed in to read only" />;
  return (
    <div className="narrow">
      <title>Write · OceanDB</title>
      <header className="title">
        <h1>Write an entry</h1>
        <p className="lead">
          Your agents can recall it at once. Its text never changes afterwards.
        </p>
      </header>
      <form className="form editor" action={save} onReset={(event) => event.preventDefault()}>
        <TextArea
          required
          placeholder="A decision, a preference, a note. Link to a page with [[its name]]."
          initial={draft.content}
          onChange={(content) => change({ content })}
        />
        <div className="fields">
          <label>
            Title (optional)
            <input value={draft.title} onChange={(e) => change({ title: e.target.value })} />
          </label>
          <label>
            Tags, separated by commas
            <input value={draft.tags} onChange={(e) => change({ tags: e.target.value })} />
          </label>
          <label>
            Workspace
            <select value={input.workspaceId} onChange={(e) => change({ to: e.target.value })}>
              {workspaces.map(({ id, name }) => (
                <option key={id} value={id}>
                  {name}
                </option>
              ))}
            </select>
          </label>
        </div>
        <div className="actions">
          <button type="submit" className="primary">
            Save entry
          </button>
          <OpenInGraphiQL document={ADD} variables={{ input }} />
        </div>
      </form>
    </div>
  );
}

import { Link } from "wouter";

const WAYS_IN = [
  {
    title: "Try the demo",
    text: "A small invented team history, in its own workspace: a fact, a correction and a contradiction.",
    command: "oceandb demo",
  },
  {
    title: "Import what you have",
    text: "A folder of Markdown notes, or the transcripts of Claude Code, Codex or Gemini CLI.",
    command: "oceandb import FOLDER",
  },
  {
    title: "Connect your agents",
    text: "Claude Code, Codex and Gemini CLI each get tools, a briefing and a record of their runs.",
    command: "oceandb connect claude",
  },
];

export function Welcome() {
  return (
    <div className="welcome">
      <h1>Your memory is empty</h1>
      <p>
        Run one of these in a terminal, or <Link href="/write">write the first entry</Link>.
      </p>
      <div>
        {WAYS_IN.map(({ title, text, command }) => (
          <section key={title} className="card">
            <h2>{title}</h2>
            <p>{text}</p>
            <code>{command}</code>
          </section>
        ))}
      </div>
    </div>
  );
}

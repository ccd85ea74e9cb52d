/** Draws conversations. Every word of one goes into a text node. */
const Transcript = {
  /** Lines and characters. What the model wrote gets more room than what it was told. */
  FOLD_AT: { tool: [6, 500], system: [6, 600], user: [20, 1800], assistant: [30, 2400] },

  make: (className, ...children) => Dom.make("div", { className }, ...children),
  tag: (text, tone = "") => Dom.make("span", { className: `tag ${tone}` }, text),

  /** The verdict on a rollout, from the index alone. */
  verdict(rollout) {
    return [
      Dom.make("b", {}, rollout.reward === null ? "No reward" : `Reward ${Words.number(rollout.reward)}`),
      rollout.solved ? Transcript.tag("solved", "good") : Transcript.tag("not solved", "bad"),
      rollout.is_eval && Transcript.tag("eval"),
      rollout.stop_reason && Transcript.tag(rollout.stop_reason),
      rollout.turns && Dom.make("small", {}, Words.counted(rollout.turns, "turn")),
    ];
  },

  scores({ scores }) {
    const entry = ({ name, score, weight }) =>
      Dom.make(
        "div",
        {},
        Dom.make("dt", {}, name),
        Dom.make(
          "dd",
          {},
          score === null ? "not scored" : Words.number(score),
          weight !== null && weight !== 1 && Dom.make("small", {}, ` × ${Words.number(weight)}`),
        ),
      );
    return scores.length && Dom.make("dl", { className: "scores" }, ...scores.map(entry));
  },

  text(text, [lines, characters]) {
    const body = Transcript.make("words", text.trim() || Dom.make("i", { className: "muted" }, "empty"));
    if (text.length <= characters && text.trim().split("\n").length <= lines) return [body];
    const button = Dom.make("button", { className: "link" });
    button.onclick = () => {
      const isFolded = body.classList.toggle("folded");
      button.textContent = isFolded ? `Show all ${Words.whole(text.length)} characters` : "Show less";
      button.ariaExpanded = !isFolded;
    };
    button.onclick();
    return [body, button];
  },

  block({ kind, role, text, label }, previous) {
    if (kind === "note") return Transcript.make("aside", text);
    const known = Object.hasOwn(Transcript.FOLD_AT, role) ? role : "user";
    const isReply = role === "assistant";
    const foldAt = isReply && kind === "text" ? [Infinity, Infinity] : Transcript.FOLD_AT[known];
    const heading = { reasoning: "Reasoning", call: "Calls" }[kind] ?? (role === "tool" && "Result");
    return Transcript.make(
      `block from-${known} is-${kind}`,
      Transcript.make("speaker", !(isReply && previous?.role === role) && role),
      Transcript.make(
        "said",
        heading && Transcript.make("what", heading, label && Dom.make("code", {}, label)),
        ...(kind === "call" && !text ? [] : Transcript.text(text, foldAt)),
      ),
    );
  },

  blocks: (blocks) => blocks.map((block, index) => Transcript.block(block, blocks[index - 1])),

  /** One rollout, less the first `shared` blocks. `stored` is missing where its file had gone. */
  column(rollout, stored, shared, ...heading) {
    const transcript = stored?.transcript;
    const ending = (text) => Transcript.make("aside", text);
    return Dom.make(
      "article",
      { className: "conversation" },
      Dom.make(
        "header",
        {},
        Transcript.make("verdict", ...heading, ...Transcript.verdict(rollout)),
        transcript && Transcript.scores(transcript),
        transcript?.error && Dom.make("p", { className: "banner bad" }, transcript.error),
      ),
      ...Transcript.blocks(transcript?.blocks.slice(shared) ?? []),
      !transcript && ending("Its file had been deleted or overwritten before the site was written"),
      transcript?.blocks.every(({ role }) => !["assistant", "text"].includes(role)) &&
        ending("No reply was logged"),
      stored && Dom.make("footer", {}, stored.source),
    );
  },

  /** How many leading blocks, given to the model, all these transcripts have in common. */
  sharedLength([first, ...others]) {
    const differs = ({ role, text }, index) =>
      role === "assistant" || others.some(({ blocks }) => blocks[index]?.text !== text);
    const length = first.blocks.findIndex(differs);
    return length < 0 ? first.blocks.length : length;
  },

  /** Columns of `{rollout, stored, heading}`, below the prompt that they share. */
  sideBySide(columns) {
    const transcripts = columns.map(({ stored }) => stored?.transcript).filter(Boolean);
    const shared = transcripts.length > 1 ? Transcript.sharedLength(transcripts) : 0;
    const prompt = Transcript.blocks(transcripts[0]?.blocks.slice(0, shared) ?? []);
    const row = Transcript.make(
      "side-by-side",
      ...columns.map(({ rollout, stored, heading }) => Transcript.column(rollout, stored, shared, heading)),
    );
    return [shared && Transcript.make("conversation", ...prompt), row];
  },
};

// The model's files, and the links to their lines.

class Sources {
  /** `stagesOf(file, line)` shows a line's IR, or gives nothing if it has none. */
  constructor(files, stagesOf) {
    this.stagesOf = stagesOf;
    this.files = new Map(files.map(({ name, text }) =>
      [name, { lines: text.trimEnd().split("\n"), rows: [] }]));
    // Links leave out the folder that all files lie in.
    this.folder = /^.*\//s.exec(files[0]?.name)?.[0] ?? "";
    if (!files.every(({ name }) => name.startsWith(this.folder))) this.folder = "";
  }

  /** What `place`, as in `file:line` or `file:line:column`, refers to. */
  find(place) {
    const [, name, line, column] = /^(.*?):(\d+)(?::(\d+))?$/s.exec(place ?? "") ?? [];
    const file = this.files.get(name);
    return { name, file, line: Number(line), column: Number(column), text: file?.lines[line - 1] };
  }

  /** The name or the operator at `place`, whose column counts bytes. */
  wordAt(place) {
    const { text = "", column } = this.find(place);
    const rest = new TextDecoder().decode(new TextEncoder().encode(text).slice(column - 1));
    return /^(\w+|[-+*/%@<>=!]+)/.exec(rest)?.[0] ?? (rest.startsWith("[") ? "[ ]" : "op");
  }

  /** A link that shows the line, or plain text if the page does not have it. */
  to(place) {
    const { name, file, line, text } = this.find(place);
    if (text === undefined) return place;
    const onclick = (event) => {
      event.preventDefault();
      const row = file.rows[line - 1];
      document.querySelector(".code .chosen")?.classList.remove("chosen");
      row.classList.add("chosen");
      row.closest("details").open = true;
      // The browser's Back returns to the link.
      location.hash = "source";
      row.scrollIntoView({ block: "center" });
    };
    return html("a", { href: "#source", title: text.trim(), onclick },
      `${name.slice(this.folder.length)}:${line}`);
  }

  /** A line that has IR opens and closes it, just below. */
  showLine(name, text, line) {
    const stages = this.stagesOf(name, line);
    const row = html("span", {}, `${text}\n`);
    if (!stages) return row;
    const panel = html("div", { class: "stages passes" });
    const onclick = () => {
      const opens = !panel.isConnected;
      row.setAttribute("aria-expanded", opens);
      if (opens) row.after(refill(panel, stages()));
      else panel.remove();
    };
    const onkeydown = (event) => event.key === "Enter" && onclick();
    return fill(row, { role: "button", tabindex: 0, "aria-expanded": "false", onclick, onkeydown }, []);
  }

  show() {
    return [
      note("Click a line to see its IR after each pass. Comments are left out. " +
        "Stars hide credentials, and strings that the program does not use."),
      html("div", { class: "card" }, [...this.files].map(([name, file], number) => {
        file.rows = file.lines.map((text, place) => this.showLine(name, text, place + 1));
        return html("details", { open: number === 0 && "" },
          html("summary", {}, html("b", {}, name)),
          html("pre", { class: "code numbered", tabindex: 0 }, file.rows));
      })),
    ];
  }
}

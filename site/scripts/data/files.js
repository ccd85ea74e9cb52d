/** Loads data files as scripts, the one way that works from file://. */
const Files = {
  isEmbedded: "embedded" in document.body.dataset,

  /** Resolves to undefined if the file cannot be read just now. */
  load(name, version = Date.now()) {
    if (Files.isEmbedded)
      return Promise.resolve(JSON.parse(Dom.get(name)?.textContent ?? "null") ?? undefined);
    return new Promise((resolve) => {
      const script = Dom.make("script", {
        src: `${document.body.dataset.root}${name}?v=${version}`,
        charset: "utf-8",
      });
      const finish = () => {
        clearTimeout(timeout);
        script.remove();
        resolve(script.payload);
      };
      const timeout = setTimeout(finish, 120_000);
      script.onload = script.onerror = finish;
      document.head.append(script);
    });
  },

  /** Every data file is one call of this. */
  receive(payload) {
    document.currentScript.payload = payload;
  },

  floats(base64) {
    const bytes =
      Uint8Array.fromBase64?.(base64) ?? Uint8Array.from(atob(base64), (char) => char.charCodeAt(0));
    return new Float64Array(bytes.buffer, 0, bytes.length / 8);
  },
};

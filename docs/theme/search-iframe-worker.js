// The theme searches in a worker. Its offline plugin fetches no shim of its own if a script's name
// holds "iframe-worker", as this one's does.

// A page that is opened from disk may start no worker, so a hidden frame stands in for one.
class FrameWorker extends EventTarget {
  constructor(url) {
    super();
    const frame = document.createElement("iframe");
    frame.hidden = true;
    frame.srcdoc = "<!doctype html>";
    this.ready = new Promise((resolve) => {
      frame.onload = () => {
        const inside = frame.contentWindow;
        inside.postMessage = (data) => this.dispatchEvent(new MessageEvent("message", { data }));
        const script = inside.document.createElement("script");
        script.src = url;
        script.onload = () => resolve(inside);
        inside.document.head.append(script);
      };
    });
    document.body.append(frame);
  }

  postMessage(data) {
    this.ready.then((inside) => inside.dispatchEvent(new MessageEvent("message", { data })));
  }
}

// To the search engine "-word" means "without this word", but here it is the name of an option.
// It also takes a word for a prefix, and would put the rarer "solve_each" before "solve" itself.
function asked(query) {
  const words = query.replace(/(^|\s)[-.]+/g, "$1").trim();
  return /^\w+$/.test(words) ? `${words} ${words}^1000` : words;
}

window.Worker = class extends (location.protocol === "file:" ? FrameWorker : Worker) {
  postMessage({ type, data }) {
    super.postMessage({ type, data: typeof data === "string" ? asked(data) : data });
  }
};

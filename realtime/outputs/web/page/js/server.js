// The socket to Sideman, which reconnects by itself, and the server's clock.

const RETRY_MS = 500;
const QUIET_MS = 1000; // without an event, before the page asks whether Sideman is still there
const PATIENCE_MS = 3000;
const DRIFT = 1e-4; // more than two crystals differ by
const SMOOTHING_S = 0.03; // lets a file's notes keep their rhythm through any jitter

/** On the local network, every request carries the token of the start-up link. */
export const address = (path) => new URL(path + location.search, location.href);

export class Server {
  #listeners = new Map();
  #socket = null;
  #lag_s = Infinity; // the page's clock less the server's
  #heard_s = 0;
  #delay_s = 0;

  constructor() {
    this.on("status", ({ playing }) => (this.#delay_s = playing ? SMOOTHING_S : 0));
  }

  /** For each event of a type; also "session" and "catch_up" on connecting, and "offline". */
  on(type, listener) {
    this.#listeners.set(type, [...(this.#listeners.get(type) ?? []), listener]);
  }

  send(type, fields = {}) {
    const isOpen = this.#socket?.readyState === WebSocket.OPEN;
    if (isOpen) this.#socket.send(JSON.stringify({ type, ...fields }));
    return isOpen;
  }

  /** When something at a time on the server's clock is heard and shown, on the page's. */
  pageTime(server_s) {
    return server_s + this.#lag_s + this.#delay_s;
  }

  async connect() {
    const session = await askSession();
    if (!session) return this.#retry();
    this.#tell({ type: "session", ...session });
    const url = address("socket");
    url.searchParams.set("catch_up", "");
    this.#lag_s = Infinity;
    this.#socket = new WebSocket(url.href.replace("http", "ws"));
    this.#socket.onclose = () => this.#retry();
    this.#socket.onmessage = ({ data }) => {
      const event = JSON.parse(data);
      this.#measureLag(event.time);
      this.#tell(event);
    };
    this.#watch(this.#socket);
  }

  /** A frozen server, or a lost network, closes no socket. */
  async #watch(socket) {
    while (socket === this.#socket) {
      const heard_s = this.#heard_s;
      const isQuiet = () => socket === this.#socket && heard_s === this.#heard_s;
      await new Promise((resume) => setTimeout(resume, QUIET_MS));
      if (isQuiet() && !(await askSession()) && isQuiet()) this.#retry();
    }
  }

  #retry() {
    if (this.#socket) Object.assign(this.#socket, { onclose: null, onmessage: null }).close();
    this.#socket = null;
    this.#tell({ type: "offline" });
    setTimeout(() => this.connect(), RETRY_MS);
  }

  /** No event arrives before it happens, so the least lag seen is the truest. */
  #measureLag(server_s) {
    const now_s = now();
    this.#lag_s = Math.min(this.#lag_s + DRIFT * (now_s - this.#heard_s), now_s - server_s);
    this.#heard_s = now_s;
  }

  #tell(event) {
    for (const listener of this.#listeners.get(event.type) ?? []) listener(event);
  }
}

/** Null if Sideman does not answer in time. */
const askSession = () =>
  fetch(address("session"), { signal: AbortSignal.timeout(PATIENCE_MS) })
    .then((response) => response.json())
    .catch(() => null);

/** The page's clock, in seconds. */
export const now = () => performance.now() / 1000;

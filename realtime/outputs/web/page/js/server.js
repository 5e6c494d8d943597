// The socket to Sideman, which reconnects by itself, and the server's clock.

const RETRY_MS = 500;
const DRIFT = 1e-4; // more than two crystals differ by

/** On the local network, every request carries the token of the start-up link. */
export const address = (path) => new URL(path + location.search, location.href);

export class Server {
  #listeners = new Map();
  #socket;
  #lag_s = Infinity; // the page's clock less the server's
  #measured_s = 0;

  /** For each event of a type; also "session" on connecting, and "offline". */
  on(type, listener) {
    this.#listeners.set(type, [...(this.#listeners.get(type) ?? []), listener]);
  }

  send(type, fields = {}) {
    const isOpen = this.#socket?.readyState === WebSocket.OPEN;
    if (isOpen) this.#socket.send(JSON.stringify({ type, ...fields }));
    return isOpen;
  }

  /** A time on the server's clock, as seconds on the page's. */
  pageTime(server_s) {
    return server_s + this.#lag_s;
  }

  async connect() {
    try {
      const response = await fetch(address("session"));
      this.#tell({ type: "session", ...(await response.json()) });
    } catch {
      this.#retry();
      return;
    }
    this.#lag_s = Infinity;
    this.#socket = new WebSocket(address("socket").href.replace("http", "ws"));
    this.#socket.onclose = () => this.#retry();
    this.#socket.onmessage = ({ data }) => {
      const event = JSON.parse(data);
      this.#measureLag(event.time);
      this.#tell(event);
    };
  }

  #retry() {
    this.#tell({ type: "offline" });
    setTimeout(() => this.connect(), RETRY_MS);
  }

  /** No event arrives before it happens, so the least lag seen is the truest. */
  #measureLag(server_s) {
    const now_s = now();
    this.#lag_s = Math.min(this.#lag_s + DRIFT * (now_s - this.#measured_s), now_s - server_s);
    this.#measured_s = now_s;
  }

  #tell(event) {
    for (const listener of this.#listeners.get(event.type) ?? []) listener(event);
  }
}

/** The page's clock, in seconds. */
export const now = () => performance.now() / 1000;

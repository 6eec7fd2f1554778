/** What a browser would give the tracker: sockets, which here can be watched and cut, and local storage. */

import { WebSocket } from "ws";

export class Device {
  /** Every frame sent. */
  sent: string[] = [];
  readonly received: string[] = [];
  /** Bytes of the answers to HTTP requests for band hashes. */
  fetchedBytes = 0;
  /** HTTP requests in flight. */
  requests = 0;
  /** New sockets fail. */
  offline = false;
  /** Frames are lost on their way out, and no socket closes. */
  swallowing = false;
  /** So many hellos are spoilt, which the hub takes as it does one that comes late. */
  badHellos = 0;
  private readonly sockets = new Set<WebSocket>();
  private static readonly realFetch = fetch;

  /** From now on, the tracker runs on this device. */
  constructor() {
    const stored = new Map<string, string>();
    Object.assign(globalThis, {
      localStorage: {
        getItem: (key: string) => stored.get(key) ?? null,
        setItem: (key: string, value: string) => stored.set(key, value),
        removeItem: (key: string) => stored.delete(key),
      },
      WebSocket: new Proxy(WebSocket, { construct: (_, [url]: [string]) => this.connect(url) }),
      fetch: (url: string, init?: RequestInit) => this.fetch(url, init),
    });
  }

  cut(): void {
    for (const socket of this.sockets) socket.terminate();
  }

  private connect(url: string): WebSocket {
    const socket = new WebSocket(url);
    const send = socket.send.bind(socket);
    socket.send = (text: unknown) => {
      if (this.swallowing) return;
      this.sent.push(String(text));
      send(String(text).includes('"hello"') && this.badHellos-- > 0 ? "{}" : String(text));
    };
    socket.on("message", (data) => this.received.push(String(data)));
    this.sockets.add(socket.on("error", () => undefined).on("close", () => this.sockets.delete(socket)));
    if (this.offline) queueMicrotask(() => socket.terminate());
    return socket;
  }

  private async fetch(url: string, init?: RequestInit): Promise<Response> {
    this.requests++;
    const response = await Device.realFetch(url, init).finally(() => this.requests--);
    if (url.includes("/bands")) this.fetchedBytes += (await response.clone().arrayBuffer()).byteLength;
    return response;
  }
}

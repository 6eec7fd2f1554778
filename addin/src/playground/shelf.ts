/** The files that this browser has opened, with their edits, by name. Where storage is forbidden or full, calls reject. */

import type { Snapshot } from "./snapshot";

const STORE = "files";

let database: Promise<IDBDatabase> | undefined;

function open(): Promise<IDBDatabase> {
  return new Promise((resolve, reject) => {
    const request = indexedDB.open("gridmate.playground", 1);
    request.onupgradeneeded = () => request.result.createObjectStore(STORE);
    request.onsuccess = () => resolve(request.result);
    request.onerror = () => reject(request.error);
  });
}

async function transact<T>(mode: IDBTransactionMode, ask: (store: IDBObjectStore) => IDBRequest<T>): Promise<T> {
  const transaction = (await (database ??= open())).transaction(STORE, mode);
  const request = ask(transaction.objectStore(STORE));
  // Committing at once lets a save that begins as the page closes still finish.
  transaction.commit();
  return new Promise((resolve, reject) => {
    transaction.oncomplete = () => resolve(request.result);
    transaction.onabort = () => reject(transaction.error);
  });
}

export const shelf = {
  names: async (): Promise<string[]> => (await transact("readonly", (store) => store.getAllKeys())).map(String),
  get: (name: string): Promise<Snapshot | undefined> => transact("readonly", (store) => store.get(name)),
  put: (snapshot: Snapshot): Promise<unknown> =>
    transact("readwrite", (store) => store.put(snapshot, snapshot.data.name)),
  remove: (name: string): Promise<unknown> => transact("readwrite", (store) => store.delete(name)),
};

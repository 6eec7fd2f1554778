// Loaded on demand. Naming the one export lets the bundler drop the rest of the library.
export { createNestablePublicClientApplication } from "@azure/msal-browser";

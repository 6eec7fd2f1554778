export * from "../storage";

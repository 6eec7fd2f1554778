import react from "@vitejs/plugin-react";
import { defineConfig } from "vitest/config";

export default defineConfig({
  plugins: [react()],
  build: {
    target: ["es2022", "safari16.4"],
    // The content security policy refuses scripts and fonts given as data: addresses.
    assetsInlineLimit: 0,
    reportCompressedSize: false,
    chunkSizeWarningLimit: Infinity,
  },
  test: { testTimeout: 60_000, maxWorkers: 2 },
});

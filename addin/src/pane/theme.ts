import {
  type BrandVariants,
  type Theme,
  createDarkTheme,
  createHighContrastTheme,
  createLightTheme,
} from "@fluentui/react-components";
import { useSyncExternalStore } from "react";

const EXCEL_GREEN: BrandVariants = {
  10: "#03160a",
  20: "#052912",
  30: "#08381c",
  40: "#094624",
  50: "#0a5325",
  60: "#0c5f32",
  70: "#0f703b",
  80: "#107c41",
  90: "#218d51",
  100: "#45b174",
  110: "#55be83",
  120: "#60c98d",
  130: "#81d5a5",
  140: "#a0e0bb",
  150: "#caead8",
  160: "#e9f6ee",
};

const THEMES = {
  light: createLightTheme(EXCEL_GREEN),
  // Fluent's own tints are darker than the page, and look like holes in it.
  dark: { ...createDarkTheme(EXCEL_GREEN), colorNeutralBackground3: "#333333", colorBrandBackground2: EXCEL_GREEN[30] },
  contrast: createHighContrastTheme(),
};

const DARK = "(prefers-color-scheme: dark)";
const MORE_CONTRAST = "(prefers-contrast: more)";

function isDark(color: string): boolean {
  const channels = color.match(/[0-9a-f]{2}/gi)?.slice(-3) ?? [];
  return channels.length === 3 && channels.reduce((sum, channel) => sum + parseInt(channel, 16), 0) < 3 * 128;
}

function officeBackground(): string | undefined {
  try {
    return Office.context.officeTheme.bodyBackgroundColor;
  } catch {
    // The playground has no Office, and the getter itself throws in a host that has no themes.
    return undefined;
  }
}

/** Office's own theme wins over the system's. Windows' contrast themes need none of ours: they replace every colour. */
function currentTheme(): Theme {
  const office = officeBackground();
  if (!(office ? isDark(office) : matchMedia(DARK).matches)) return THEMES.light;
  return matchMedia(MORE_CONTRAST).matches ? THEMES.contrast : THEMES.dark;
}

function watchTheme(changed: () => void): () => void {
  const watching = new AbortController();
  for (const query of [DARK, MORE_CONTRAST]) matchMedia(query).addEventListener("change", changed, watching);
  // Excel announces no change of theme, so look again when the user comes back to the pane.
  window.addEventListener("focus", changed, watching);
  return () => watching.abort();
}

export function useHostTheme(): Theme {
  return useSyncExternalStore(watchTheme, currentTheme);
}

export function colorScheme(theme: Theme): "light" | "dark" {
  return theme === THEMES.light ? "light" : "dark";
}

const key = "ambient.theme";

export function applyStoredTheme(): void {
  document.documentElement.style.colorScheme = localStorage.getItem(key) ?? "";
}

/** Switches between light and dark. Back on the system's choice, the console follows the system again. */
export function switchTheme(): void {
  if (localStorage.getItem(key)) localStorage.removeItem(key);
  else localStorage.setItem(key, matchMedia("(prefers-color-scheme: dark)").matches ? "light" : "dark");
  applyStoredTheme();
}

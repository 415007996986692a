/** The key of a one-letter shortcut; null while the person types or answers a question. */
export function shortcutOf(event: KeyboardEvent): string | null {
  const typing = (event.target as Element).closest(
    "input:not([type=checkbox]), textarea, select, dialog",
  );
  return typing || event.ctrlKey || event.metaKey || event.altKey ? null : event.key;
}

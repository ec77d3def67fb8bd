/** Which settings of a group apply, and what else follows from changing one. */

import type { Setting } from "./model";
import { asText, changed, isBlank, type Settings, type Value } from "./values";

export function applies(field: Setting, group: Setting, values: Settings): boolean {
  return Object.entries(field.when).every(([key, wanted]) => {
    const given =
      values[key] ?? (group.fields.find((other) => other.key === key)?.default as Value);
    return wanted.includes("*") ? !isBlank(given) : wanted.includes(asText(given));
  });
}

function suggestedName(field: Setting, group: Setting, values: Settings): string {
  const parts = field.named_after.map((key) => {
    const choices = group.fields.find((other) => other.key === key)?.choices;
    return choices?.find((choice) => choice.value === values[key])?.label ?? asText(values[key]);
  });
  return parts[0] ? parts.filter(Boolean).join(" ") : "";
}

export function edited(group: Setting, values: Settings, changes: Settings): Settings {
  let next = changed(values, changes);
  for (const field of group.fields) {
    if (applies(field, group, values) && !applies(field, group, next)) {
      next = changed(next, { [field.key]: undefined });
    }
  }
  for (const field of group.fields.filter(
    ({ key, named_after }) => named_after.length && !(key in changes),
  )) {
    const name = asText(values[field.key]);
    if (!name || name === suggestedName(field, group, values)) {
      next = changed(next, { [field.key]: suggestedName(field, group, next) || undefined });
    }
  }
  return next;
}

export const without = (keys: string[]): Settings =>
  Object.fromEntries(keys.map((key) => [key, undefined]));

/** The group without the settings that a hand-built part of the form draws. */
export const leavingOut = (group: Setting, keys: string[]): Setting => ({
  ...group,
  fields: group.fields.filter((field) => !keys.includes(field.key)),
});

/** A message that names settings as the form labels them, not as a file spells them. */
export function withLabels(message: string, fields: Setting[]): string {
  // Quoted names and expressions are the user's own words, and are matched only to pass them by.
  return message.replace(/`[^`]*`|"[^"]*"|\b[a-z]+(?:_[a-z]+)+\b/g, (word) => {
    const field = fields.find(({ key }) => word === key || word === `\`${key}\``);
    return field ? `“${field.label}”` : word;
  });
}

export function dollars(amount = 0): string {
  return amount > 0 && amount < 0.005 ? "<$0.01" : amount.toLocaleString("en-US", { style: "currency", currency: "USD" });
}

export function count(amount: number, noun: string): string {
  return `${amount.toLocaleString("en")} ${noun}${amount === 1 ? "" : "s"}`;
}

export function bytes(size: number): string {
  return size.toLocaleString("en", { notation: "compact", style: "unit", unit: "byte", unitDisplay: "narrow" });
}

const relative = new Intl.RelativeTimeFormat("en", { style: "long" });
const units = [["day", 86_400_000], ["hour", 3_600_000], ["minute", 60_000]] as const;

export function fromNow(time: string, now: number): string {
  const ahead = Date.parse(time) - now;
  const unit = units.find(([, length]) => Math.abs(ahead) >= length);
  if (!unit) return ahead > 15_000 ? "within a minute" : "just now";
  return relative.format(Math.round(ahead / unit[1]), unit[0]);
}

export function moment(time: string): string {
  return new Date(time).toLocaleString(undefined, { dateStyle: "medium", timeStyle: "short" });
}

/** Spells out the characters with which a command could look like another: controls, and marks that hide or reorder text. */
export function unmasked(text: string): string {
  return text.replace(/(?![\n\t]|\r\n)[\p{Cc}\p{Cf}]/gu, (mark) => `\\u{${(mark.codePointAt(0) ?? 0).toString(16)}}`);
}

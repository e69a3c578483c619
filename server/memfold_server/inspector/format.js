// Writes numbers and times.

const MOMENT = new Intl.DateTimeFormat("en-GB", { dateStyle: "medium", timeStyle: "short" });
const DAY = new Intl.DateTimeFormat("en-GB", { dateStyle: "long", timeZone: "UTC" });

export const number = (value) => value.toLocaleString("en");

export const counted = (value, noun, plural = `${noun}s`) => `${number(value)} ${value === 1 ? noun : plural}`;

export const moment = (time) => MOMENT.format(new Date(time));

// An event shows its own day and time of day, as the prompt does, whatever the reader's time zone.
export const day = (time) => DAY.format(new Date(time.slice(0, 10)));

export const clock = (time) => `${time.slice(11, 16)} ${time.endsWith("Z") ? "UTC" : time.slice(-6)}`;

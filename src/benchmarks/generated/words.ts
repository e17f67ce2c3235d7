import type { Chance } from './chance.ts';

const FIRST_NAMES = (
  'Ada Amir Bea Bruno Carla Chen Dara Elif Emil Farah Gita Hugo Ines Ivo Jun Kofi ' +
  'Lena Luis Mara Nils Noor Omar Priya Rosa Sami Tomas Uma Vera Wen Yara'
).split(' ');
const STARTS = 'Al Bel Bran Cor Dal El Fen Gar Hal Is Kel Lor Mar Nor Os Pel Quin Ros Sal Tor Ul Ver Wes Yor'.split(
  ' ',
);
const MIDDLES = 'a e i o u an en in or ar el is'.split(' ');
const ENDS = 'by dale ford gate holm ley mont ness rick stead ton vik well wick'.split(' ');

export const MONTHS = 'January February March April May June July August September October November December'.split(
  ' ',
);

/** One of 4,032 made-up names, so that no model knows an answer without looking. */
export function madeUpName(chance: Chance): string {
  return chance.pick(STARTS) + chance.pick(MIDDLES) + chance.pick(ENDS);
}

export function companyName(chance: Chance): string {
  return `${madeUpName(chance)} & ${madeUpName(chance)}`;
}

/** Many share a surname, so that a careless search finds the wrong one. */
export function peopleNames(chance: Chance, count: number): string[] {
  const surnames = chance.distinct(Math.ceil(count / 2), () => madeUpName(chance));
  return chance.distinct(count, () => `${chance.pick(FIRST_NAMES)} ${chance.pick(surnames)}`);
}

export const DAY_MS = 86_400_000;

/** The date that many days after 1 January 2021, as YYYY-MM-DD. */
export function dateOf(day: number): string {
  return new Date(Date.UTC(2021, 0, 1) + day * DAY_MS).toISOString().slice(0, 10);
}

export function twoDigits(value: number): string {
  return String(value).padStart(2, '0');
}

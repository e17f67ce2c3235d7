import { type Chance, times } from '../chance.ts';
import { type MakeRoutine, routine } from './routine.ts';

const WORDS = 'a an red Red tea Tea map fox old oak river stone 42 lantern window notebook'.split(' ');

function wordsOf(chance: Chance, between = [' ']): string {
  return times(chance.between(1, 10), () => chance.pick(WORDS) + chance.pick(between))
    .join('')
    .trimEnd();
}

const slug: MakeRoutine = (chance) => {
  const [joiner, longest] = [chance.pick(['-', '_', '.']), chance.between(12, 24)];
  return routine({
    source: `
import re


def slug(title):
    """The title's runs of letters and digits, in lower case, joined by "${joiner}". The result is cut to ${longest}
    characters, and a "${joiner}" that is then at its end is dropped."""
    words = re.findall("[a-z0-9]+", title.lower())
    return "${joiner}".join(words)[:${longest}].rstrip("${joiner}")
`,
    draw: (): [string] => [wordsOf(chance, [' ', ', ', '! ', ' - '])],
    compute: (title) =>
      title
        .toLowerCase()
        .match(/[a-z0-9]+/g)!
        .join(joiner)
        .slice(0, longest)
        .replace(/[-_.]$/, ''),
    bugs: [
      ['[a-z0-9]+', '[a-z]+', ['Route 66']],
      [`[:${longest}].rstrip("${joiner}")`, `.rstrip("${joiner}")[:${longest}]`, [`${'o'.repeat(longest - 1)} my`]],
      ['title.lower()', 'title', ['Old Oak']],
    ],
  });
};

const commonWords: MakeRoutine = (chance) => {
  const shortest = chance.between(2, 4);
  return routine({
    source: `
from collections import Counter


def common_words(text, count):
    """Up to count of the most frequent words of at least ${shortest} characters, in lower case, the most frequent
    first. Words are separated by spaces, and letter case does not count. Ties go in sorted order."""
    seen = Counter(word for word in text.lower().split() if len(word) >= ${shortest})
    return sorted(seen, key=lambda word: (-seen[word], word))[:count]
`,
    draw: (): [string, number] => [`${wordsOf(chance)} ${wordsOf(chance)}`, chance.between(1, 4)],
    compute(text, count) {
      const seen = Map.groupBy(
        text
          .toLowerCase()
          .split(' ')
          .filter(({ length }) => length >= shortest)
          .sort(),
        (word) => word,
      );
      return [...seen.keys()].sort((left, right) => seen.get(right)!.length - seen.get(left)!.length).slice(0, count);
    },
    bugs: [
      ['(-seen[word], word)', '-seen[word]', ['stone river', 2]],
      [`>= ${shortest}`, `> ${shortest}`, ['mint'.slice(0, shortest), 1]],
      ['text.lower()', 'text', ['Stone stone river', 1]],
    ],
  });
};

const wrap: MakeRoutine = (chance) => {
  const width = chance.between(10, 18);
  return routine({
    source: `
def wrap(text):
    """The words of the text as a list of lines of at most ${width} characters, each as full as can be, with one space
    between words. No word is longer than a line, and any number of spaces may separate them."""
    lines = []
    for word in text.split():
        if lines and len(lines[-1]) + 1 + len(word) <= ${width}:
            lines[-1] += " " + word
        else:
            lines.append(word)
    return lines
`,
    draw: (): [string] => [wordsOf(chance, [' ', ' ', '  '])],
    compute: (text) => [...text.replace(/ +/g, ' ').match(new RegExp(`\\S.{0,${width - 1}}(?= |$)`, 'g'))!],
    bugs: [
      ['+ 1 + len(word)', '+ len(word)', [`${'o'.repeat(width - 3)} tea`]],
      [`<= ${width}`, `< ${width}`, [`${'o'.repeat(width - 4)} tea`]],
      ['text.split()', 'text.split(" ")', ['red  fox']],
    ],
  });
};

const newestVersion: MakeRoutine = (chance) => {
  const mark = chance.pick(['-beta', '-rc', '-dev']);
  const numbered = (version: string): number => version.split('.').reduce((sum, part) => 100 * sum + Number(part), 0);
  return routine({
    source: `
def newest_version(versions):
    """The highest of versions such as "2.10.1", compared number by number. Those that end in "${mark}" are
    passed over. Gives "" if none is left."""
    released = [version for version in versions if not version.endswith("${mark}")]
    return max(released, key=lambda version: [int(part) for part in version.split(".")], default="")
`,
    draw: (): [string[]] => [
      times(
        chance.between(1, 5),
        () => `${chance.between(1, 2)}.${chance.between(8, 11)}.${chance.between(0, 12)}${chance.oneIn(4) ? mark : ''}`,
      ),
    ],
    compute: (versions) =>
      versions
        .filter((version) => !version.endsWith(mark))
        .sort((left, right) => numbered(right) - numbered(left))[0] ?? '',
    bugs: [
      ['int(part) for', 'part for', [['1.9.0', '1.10.0']]],
      ['version.split(".")]', 'version.split(".")[:2]]', [['3.1.2', '3.1.7']]],
      ['default=""', 'default=versions[0]', [[`4.0.0${mark}`]]],
    ],
  });
};

const pagesToPrint: MakeRoutine = (chance) => {
  const [comma, dash] = [chance.pick([',', ';']), chance.pick(['-', '..', ':'])];
  return routine({
    source: `
def pages_to_print(text):
    """The page numbers in a text such as "7${comma}2${dash}4", sorted and without repeats. A range includes both its
    ends, and may be written backwards."""
    pages = set()
    for part in text.split("${comma}"):
        ends = [int(end) for end in part.split("${dash}")]
        pages.update(range(min(ends), max(ends) + 1))
    return sorted(pages)
`,
    draw: (): [string] => [
      times(chance.between(1, 3), () => times(chance.between(1, 2), () => chance.between(1, 14)).join(dash)).join(
        comma,
      ),
    ],
    compute(text) {
      const ranges = text.split(comma).map((part) => part.split(dash).map(Number));
      return times(20, (page) => page).filter((page) =>
        ranges.some((ends) => Math.min(...ends) <= page && page <= Math.max(...ends)),
      );
    },
    bugs: [
      ['min(ends), max(ends)', 'ends[0], ends[-1]', [`6${dash}4`]],
      ['max(ends) + 1', 'max(ends)', [`2${dash}5`]],
      ['sorted(pages)', 'sorted(pages, key=str)', [`9${comma}11`]],
    ],
  });
};

const tidyPath: MakeRoutine = (chance) => {
  const slash = chance.pick(['/', ':', '|']);
  const path = (...parts: string[]): [string] => [parts.join(slash)];
  return routine({
    source: `
def tidy_path(path):
    """Tidies a path whose parts are separated by "${slash}". Empty parts and "." are dropped, and ".." drops the
    part before it, if there is one. The result starts with one "${slash}", and only the root also ends with it."""
    kept = []
    for part in path.split("${slash}"):
        if part == "..":
            kept = kept[:-1]
        elif part not in ("", "."):
            kept.append(part)
    return "${slash}" + "${slash}".join(kept)
`,
    draw: () => path(...times(chance.between(1, 7), () => chance.pick(['', '.', '..', '.git', 'docs', 'src', 'old']))),
    compute(given) {
      const parts = given.split(slash).filter((part) => part !== '' && part !== '.');
      return (
        slash +
        parts.reduce<string[]>((kept, part) => (part === '..' ? kept.slice(0, -1) : [...kept, part]), []).join(slash)
      );
    },
    bugs: [
      ['kept = kept[:-1]', 'kept.pop()', path('..', 'docs')],
      ['part not in ("", ".")', 'part and not part.startswith(".")', path('src', '.git')],
      ['kept[:-1]', 'kept[1:]', path('docs', 'old', '..')],
    ],
  });
};

const squeeze: MakeRoutine = (chance) => {
  const shortest = chance.between(2, 4);
  return routine({
    source: `
from itertools import groupby


def squeeze(text):
    """Writes each run of ${shortest} or more of the same letter as its length and then the letter, so that "aaaaab"
    becomes "5ab". Shorter runs stay as they are, and "a" and "A" are different letters."""
    parts = []
    for letter, run in groupby(text):
        length = len(list(run))
        parts.append(f"{length}{letter}" if length >= ${shortest} else letter * length)
    return "".join(parts)
`,
    draw: (): [string] => [
      times(chance.between(0, 5), () => chance.pick(['a', 'A', 'b', 'c']).repeat(chance.between(1, 5))).join(''),
    ],
    compute: (text) =>
      text.replace(/(.)\1*/g, (run, letter: string) => (run.length < shortest ? run : run.length + letter)),
    bugs: [
      [`length >= ${shortest}`, `length > ${shortest}`, ['b'.repeat(shortest)]],
      ['groupby(text)', 'groupby(sorted(text))', ['cac']],
      ['groupby(text)', 'groupby(text, str.lower)', ['aaaAAA']],
    ],
  });
};

export const TEXT_ROUTINES = [slug, commonWords, wrap, newestVersion, pagesToPrint, tidyPath, squeeze];

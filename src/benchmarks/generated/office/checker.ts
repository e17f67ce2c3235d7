/** What a task's files must be in the end. */
export interface Expected {
  /** CSV files, with their headers. */
  tables?: Record<string, string[][]>;
  texts?: Record<string, string>;
  json?: Record<string, unknown>;
  /** Folders that may hold no file but those in `texts`. */
  folders?: string[];
}

/** Compares the workspace with expected.json. It runs none of the agent's code, and prints no expected value. */
export const CHECKER = String.raw`import csv, io, json, os, re, sys
from decimal import Decimal
from pathlib import Path

expected = json.loads(Path(os.environ["CHECKS"], "expected.json").read_text())
texts = expected.get("texts", {})


def read(name):
    try:
        return Path(name).read_text(encoding="utf-8-sig")
    except (OSError, UnicodeError):
        sys.exit(f"{name} is missing or is not text")


def same_cell(found, wanted):
    if re.fullmatch(r"-?\d+\.\d+", wanted) and re.fullmatch(r"-?\d+(\.\d+)?", found):
        return Decimal(found) == Decimal(wanted)
    return found == wanted


for name, rows in expected.get("tables", {}).items():
    found = [row for row in csv.reader(io.StringIO(read(name))) if row]
    for number, (row, wanted) in enumerate(zip(found, rows), 1):
        if len(row) != len(wanted) or not all(map(same_cell, row, wanted)):
            sys.exit(f"row {number} of {name} is wrong")
    if len(found) != len(rows):
        sys.exit(f"{name} has too {'many' if len(found) > len(rows) else 'few'} rows")

for name, wanted in expected.get("json", {}).items():
    try:
        if json.loads(read(name)) != wanted:
            sys.exit(f"{name} holds other values")
    except ValueError:
        sys.exit(f"{name} is not JSON")

for folder in expected.get("folders", []):
    for path in sorted(Path(folder).rglob("*")):
        if not path.is_dir() and str(path) not in texts:
            sys.exit(f"{path} should not be there")
    if not all(os.path.isfile(name) for name in texts if name.startswith(folder + "/")):
        sys.exit(f"a file is missing from {folder}/")

for name, wanted in texts.items():
    if read(name).rstrip() != wanted.rstrip():
        sys.exit(f"the text of {name} is wrong")
`;

import type { JSX } from 'preact';
import { useLayoutEffect, useRef } from 'preact/hooks';
import type { SampleKey, SamplePage } from '../../../core/types/samples.ts';
import { formatCount } from '../../format-count.ts';
import { KindBadges } from '../badges.tsx';
import { urlWith } from '../use-query.ts';
import { Verbatim } from '../verbatim.tsx';
import { isSameSample, PAGE_SIZE, paramsOf } from './params.ts';

interface Props {
  page: SamplePage & { offset: number };
  open: SampleKey | undefined;
  nameOf: (key: SampleKey) => string;
  onOpen: (key: SampleKey) => void;
  /** Pages are counted from 1. */
  onTurn: (page: number) => void;
}

const STEPS: Record<string, number | undefined> = { ArrowDown: 1, ArrowUp: -1 };

export function SampleList({ page: { rows, total, offset }, open, nameOf, onOpen, onTurn }: Props): JSX.Element {
  const list = useRef<HTMLDivElement>(null);
  /** The row to go on to, once an arrow key has turned the page. */
  const arrival = useRef<number | undefined>(undefined);
  const current = rows.findIndex((row) => isSameSample(row, open));
  const number = offset / PAGE_SIZE + 1;
  const lastPage = Math.ceil(total / PAGE_SIZE);
  const rowAt = (index: number): HTMLElement | undefined => list.current!.children[index] as HTMLElement | undefined;

  function goTo(index: number): void {
    onOpen(rows[index]!);
    rowAt(index)!.focus();
  }

  useLayoutEffect(() => {
    list.current!.scrollTop = Math.max(0, (rowAt(current)?.offsetTop ?? 0) - list.current!.clientHeight / 3);
    if (arrival.current !== undefined && rows[arrival.current]) goTo(arrival.current);
    arrival.current = undefined;
  }, [offset, rows[0]?.taskId]);

  function move(event: KeyboardEvent, from: number): void {
    const step = STEPS[event.key];
    if (!step) return;
    event.preventDefault();
    if (rows[from + step]) return goTo(from + step);
    if (number + step < 1 || number + step > lastPage) return;
    arrival.current = step > 0 ? 0 : PAGE_SIZE - 1;
    onTurn(number + step);
  }

  function click(event: MouseEvent, index: number): void {
    if (event.ctrlKey || event.metaKey || event.shiftKey) return; // these open the link in a new tab or window
    event.preventDefault();
    goTo(index);
  }

  const range = `${formatCount(offset + 1)}–${formatCount(offset + rows.length)} of ${formatCount(total)}`;
  return (
    <div class="index">
      <div id="list" ref={list} role="group" aria-label="Samples. The arrow keys move between them">
        {rows.map((row, index) => (
          <a
            class="row"
            href={urlWith(paramsOf(row))}
            aria-current={index === current}
            tabindex={index === Math.max(0, current) ? 0 : -1}
            onClick={(event) => click(event, index)}
            onKeyDown={(event) => move(event, index)}
          >
            <span class="row-head">
              <b>
                <Verbatim text={nameOf(row)} />
              </b>
              <KindBadges kinds={row.kinds} />
            </span>
            <span class="muted">
              <Verbatim text={row.question.toWellFormed()} />
            </span>
          </a>
        ))}
      </div>
      <div class="pager">
        <button id="previous" disabled={offset === 0} onClick={() => onTurn(Math.min(number - 1, lastPage))}>
          Previous
        </button>
        <span id="position" class="muted" aria-live="polite">
          {rows.length > 0 ? range : `${formatCount(total)} samples`}
        </span>
        <button id="next" disabled={number >= lastPage} onClick={() => onTurn(number + 1)}>
          Next
        </button>
      </div>
    </div>
  );
}

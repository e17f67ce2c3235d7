import type { JSX } from 'preact';
import type { SampleKind, SamplePage } from '../../../core/types/samples.ts';
import { formatCount } from '../../format-count.ts';
import { KINDS } from '../badges.tsx';
import { type Params, queryOf } from './params.ts';

/** The values that a run's samples have. */
export type Facets = Record<'benchmark' | 'subject' | 'level', string[]>;

interface Props {
  params: Params;
  onChange: (changes: Params) => void;
}

/** Offered even when there are none, which is worth knowing. */
const USUAL_KINDS: SampleKind[] = ['right', 'wrong', 'truncated', 'no-answer'];

const FACET_LABELS = { benchmark: 'Benchmark', subject: 'Subject', level: 'Level' };

function Facet({
  name,
  values,
  params,
  onChange,
}: Props & { name: keyof Facets; values: string[] }): JSX.Element | null {
  const chosen = params[name] ?? '';
  if (values.length < 2 && !chosen) return null;
  const offered = [...new Set([...values, chosen])].filter(Boolean);
  return (
    <select
      id={name}
      aria-label={FACET_LABELS[name]}
      value={chosen}
      onChange={({ currentTarget }) => onChange({ [name]: currentTarget.value })}
    >
      <option value="">All {name}s</option>
      {offered.map((value) => (
        <option value={value}>{value}</option>
      ))}
    </select>
  );
}

export function SearchBox({ params, onChange }: Props): JSX.Element {
  return (
    <input
      id="search"
      type="search"
      aria-label="Search"
      placeholder="Search questions, replies, answers and ids"
      value={params.search ?? ''}
      onInput={({ currentTarget }) => onChange({ search: currentTarget.value })}
    />
  );
}

export function Filters({ facets, ...props }: Props & { facets: Facets }): JSX.Element {
  const { params, onChange } = props;
  return (
    <div class="controls" role="search">
      <SearchBox params={params} onChange={onChange} />
      <input
        id="task"
        type="text"
        aria-label="Task id"
        placeholder="Task id"
        autocapitalize="off"
        value={params.task ?? ''}
        onInput={({ currentTarget }) => onChange({ task: currentTarget.value })}
      />
      {(['benchmark', 'subject', 'level'] as const).map((name) => (
        <Facet name={name} values={facets[name]} {...props} />
      ))}
    </div>
  );
}

export function KindChips({ counts, params, onChange }: Props & Pick<SamplePage, 'counts'>): JSX.Element {
  const { kind: chosen, cause } = queryOf(params);
  const kinds = (Object.keys(KINDS) as SampleKind[]).filter(
    (kind) => USUAL_KINDS.includes(kind) || counts.kinds[kind] || kind === chosen,
  );
  return (
    <div class="controls" role="group" aria-label="Kind of sample">
      {[undefined, ...kinds].map((kind) => (
        <button
          key={kind}
          class="chip"
          aria-pressed={kind === chosen && (kind !== undefined || !cause)}
          onClick={() => onChange({ kind, cause: '' })}
        >
          {kind ? KINDS[kind].label : 'All'}{' '}
          <span class="count">{formatCount(kind ? (counts.kinds[kind] ?? 0) : counts.all)}</span>
        </button>
      ))}
    </div>
  );
}

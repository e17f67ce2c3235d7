import type { EndpointReference } from '../core/endpoints.ts';
import type { ProcessEnv } from '../core/process-env.ts';
import type { SettingTable } from '../core/setting.ts';
import type { RunSummary } from '../core/types/results.ts';
import type { Filter } from '../engine/results/samples.ts';
import type { Manifest } from '../engine/runs/manifest.ts';
import type { EvaluateInput, Label } from '../engine/settings/input.ts';
import type { CurvePoint } from '../reports/curves.ts';
import type { Page, PageContext } from '../reports/pages/page.ts';
import type { Run } from '../store/runs.ts';
import type { Store } from '../store/store.ts';

export type ModelInput = Pick<EvaluateInput, 'model' | 'endpoint' | 'baseUrl'>;

export type JobInput = Pick<EvaluateInput, 'runId' | 'model'>;

export type Plan<Data = unknown> = Pick<Run<Data>, 'settings' | 'limits' | 'jobData'>;

export interface PlanContext<Data = unknown> {
  store: Store;
  env: ProcessEnv;
  /** The run that the input continues. */
  stored: Run<Data> | undefined;
}

/** `Data` is what its runs store beside their settings, and `Summary` is the JSON of its command. */
export interface Job<Input extends JobInput = JobInput, Data = unknown, Summary extends RunSummary = RunSummary> {
  /** The type of its workflow. */
  name: string;
  /** For messages, as in "a co-evolution". */
  noun: string;
  command: { name: string; description: string; examples: string[] };
  /** Its flags, which are also its workflow's input. */
  settings: SettingTable;
  parseInput(given: unknown, label?: Label): Input;
  /** What a new run is named after. Undefined for an input that can only continue a run. */
  subject(input: Input): string | undefined;
  /** Where a new run calls its model, so that an endpoint with only one model needs no `--model`. */
  modelChoice(input: Input, env: ProcessEnv): ModelInput | undefined;
  /** Refuses an input that contradicts the stored run. It changes no run. */
  plan(input: Input, context: PlanContext<Data>): Promise<Plan<Data>>;
  /** Creates what a new run has besides itself. */
  afterCreate?(store: Store, run: Run<Data>): Promise<void>;
  /** Applies to a stored run what a new start may change, other than its limits. */
  amend?(store: Store, stored: Run<Data>, plan: Plan<Data>, input: Input): Promise<void>;
  /** Endpoints that its child runs call and that its settings do not name. */
  otherEndpoints?(run: Run<Data>): EndpointReference[];
  /** The child runs that its id stands for, in a command that takes evaluations. */
  cells?(store: Store, run: Run<Data>): Promise<Run[]>;
  summarize(store: Store, run: Run<Data>): Promise<Summary>;
  /** The summary without what workflow history may not hold. */
  forHistory?(summary: Summary): Summary;
  /** The job's own settings that Temporal's web UI shows, over those of an evaluation. Never a prompt. */
  settingsForHistory?(run: Run<Data>): Record<string, unknown>;
  views: Views<Data, Summary>;
}

export interface Viewed<Data = unknown, Summary = RunSummary> {
  store: Store;
  home: string;
  run: Run<Data>;
  summary: Summary;
}

export interface Shown {
  json: object;
  text: string;
}

export interface Promoted {
  results: RunSummary;
  /** Is given `results` again, once they are sanitized. */
  markdown(results: RunSummary, manifest: Manifest, note: string | null): string;
}

/** Every command loads these, so a view imports what is heavy only when it is called. */
export interface Views<Data, Summary> {
  text(summary: Summary): string;
  dryRun(plan: Plan<Data>, context: PlanContext<Data>): Promise<Shown> | Shown;
  /** For `status`, if there is more to show than the summary. */
  details?(viewed: Viewed<Data, Summary>): Promise<Shown>;
  /** The job's own fields of the manifest. */
  manifest?(run: Run<Data>): object;
  /** The child run that stands for this one in `compare`. */
  scoredRunId?(summary: Summary): string | undefined;
  page(viewed: Viewed<Data, Summary>, context: PageContext): Promise<Page>;
  /** Of a job that trains: what each step recorded, and the folder of the weights that stand for the run. */
  curves?(store: Store, run: Run<Data>): Promise<CurvePoint[]>;
  checkpoint?(summary: Summary): string | null | undefined;
  /** For `export`. */
  rows(store: Store, run: Run<Data>, only?: Filter): AsyncIterable<object>;
  promoted(viewed: Viewed<Data, Summary>): Promise<Promoted>;
  /** Writes out what a completed run made. `field` names its path in the JSON. */
  writeProduct?(viewed: Viewed<Data, Summary>): Promise<{ field: string; label: string; path: string } | undefined>;
}

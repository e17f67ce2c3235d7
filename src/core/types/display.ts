/** What Temporal's web UI shows of a run besides its summary. It goes into history, so it holds no prompt or secret. */
export interface RunDisplay {
  /** The run's page in the viewer. */
  viewer?: string;
  /** The viewer's comparison with the baseline, if that is a stored run. */
  comparison?: string;
  settings: Record<string, unknown>;
}

/** The input of a workflow whose run is in the store already. */
export interface StoredRunInput {
  /** Only for people to read: the run's settings come from the store. */
  forDisplay?: RunDisplay;
  deadline?: string;
}

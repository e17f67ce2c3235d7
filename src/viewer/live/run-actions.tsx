import type { ComponentChildren, JSX, TargetedSubmitEvent } from 'preact';
import { livePaths } from './paths.ts';
import type { ActionName, RunProgress } from './types.ts';

export interface Acting {
  run: RunProgress;
  send: (path: string, fields: URLSearchParams) => void;
}

const LABELS: Record<ActionName, string> = {
  pause: 'Pause',
  resume: 'Resume',
  retry: 'Retry what is missing',
  cancel: 'Cancel the run',
};

/** With a script it is sent in the background, so that the page stays as the reader has it. */
export function ActionForm(props: Acting & { name: ActionName; children: ComponentChildren }): JSX.Element {
  const path = livePaths.action(props.run.id, props.name);
  const submit = (event: TargetedSubmitEvent<HTMLFormElement>): void => {
    event.preventDefault();
    if (event.submitter?.ariaDisabled === 'true') return;
    const fields = [...new FormData(event.currentTarget)] as [string, string][];
    props.send(path, new URLSearchParams(fields));
    event.currentTarget.closest<HTMLElement>('[popover]')?.hidePopover();
  };
  return (
    <form method="post" action={path} onSubmit={submit}>
      {props.children}
    </form>
  );
}

function Cancel(acting: Acting): JSX.Element {
  return (
    <>
      <button type="button" popovertarget="cancel">
        Cancel…
      </button>
      <div id="cancel" popover="auto" role="alertdialog" aria-labelledby="cancel-title" class="card confirm">
        <h3 id="cancel-title">Cancel this run?</h3>
        <p>Its calls in flight are dropped, and may still be billed. What is saved is kept, and it can be resumed.</p>
        <ActionForm {...acting} name="cancel">
          <button type="button" popovertarget="cancel" popovertargetaction="hide" autofocus>
            Keep it
          </button>
          <button class="danger">{LABELS.cancel}</button>
        </ActionForm>
      </div>
    </>
  );
}

function Needs({ needs }: Pick<RunProgress, 'needs'>): JSX.Element | null {
  if (needs === null) return null;
  return needs === 'budget' ? (
    <label>
      New budget in dollars <input type="text" name="budgetUsd" inputmode="decimal" size={6} />
    </label>
  ) : (
    <label>
      <input type="checkbox" name="acceptModelChange" /> Accept the other model
    </label>
  );
}

/** One button both pauses and resumes, so that it keeps the focus. */
export function RunActions(acting: Acting): JSX.Element {
  const { actions, needs, action } = acting.run;
  const main = actions.find((name) => name !== 'cancel');
  const isBusy = action?.name === main && action?.error === undefined;
  return (
    <div class="run-actions">
      {main && (
        <ActionForm {...acting} name={main}>
          <Needs needs={needs} />
          <button class={main === 'pause' ? undefined : 'primary'} aria-disabled={isBusy}>
            {LABELS[main]}
          </button>
        </ActionForm>
      )}
      {main !== 'pause' && actions.includes('pause') && (
        <ActionForm {...acting} name="pause">
          <button title="Under agent0 up it would go on by itself">Keep it paused</button>
        </ActionForm>
      )}
      {actions.includes('cancel') && <Cancel {...acting} />}
    </div>
  );
}

// Divides a recipe's tasks into three sets.
import { questionKey } from '../../agents/few-shot.ts';
import { asPlainText, messagesInTokens } from '../../agents/token-prompt.ts';
import { importTasks } from '../../benchmarks/common/import.ts';
import { BadInput } from '../../core/errors.ts';
import { LOCAL_PREFIX, localName } from '../../core/local-name.ts';
import type { ProcessEnv } from '../../core/process-env.ts';
import type { BenchmarkSettings, RunSettings } from '../../core/types/settings.ts';
import type { Task } from '../../core/types/task.ts';
import type { EvaluateInput } from '../../engine/settings/input.ts';
import { keyOfTask, keysOfEarlierTurns } from '../../engine/settings/task-identity.ts';
import { readTrainedTasks } from '../../engine/settings/trained-tasks.ts';
import { estimateTokens } from '../../models/tokens.ts';
import type { Store } from '../../store/store.ts';
import { largerNumberTasks } from './larger-number.ts';
import { quotesOneOf, userTextOf } from './method/quotes.ts';
import { defaultSizes, filterTasks, splitTasks, withoutCopies, withoutQuotes } from './method/split.ts';
import { OF_TASKS, type Recipe } from './recipe.ts';
import { isScored, readEvenWithoutGolds, readSource, type Source } from './source.ts';
import type { TaskSets } from './stored.ts';
import { readTrajectories, runsPrograms } from './trajectories.ts';

const TASKS_MEASURED = 101;

type Division = Record<'training' | 'validation' | 'heldOut', Task[]> & { duplicates: number };

export async function storedAs(store: Store, like: BenchmarkSettings, tasks: Task[]): Promise<BenchmarkSettings> {
  const { hash } = await importTasks(store, like.name, tasks);
  const totalTasks = Math.max(like.totalTasks, tasks.length);
  return { ...like, dataset: hash, tasks: tasks.length, totalTasks, caveats: [], doNothing: undefined };
}

/** Whether the model gets a task's answer as an example, in a longer conversation, or from the checkpoint's training. */
async function seenIn(sources: Source[], model: string): Promise<(task: Task) => boolean> {
  const examples = new Set(sources.flatMap(({ benchmark }) => benchmark.fewShot?.examples.map(({ key }) => key) ?? []));
  const earlierTurns = sources.flatMap(({ tasks }) =>
    tasks.filter(({ messages }) => messages).flatMap(keysOfEarlierTurns),
  );
  const keys = new Set([...(await readTrainedTasks(model)), ...earlierTurns]);
  return (task) => keys.has(keyOfTask(task)) || examples.has(questionKey(task));
}

async function divide(recipe: Recipe, own: Source, measured: Source, taught: Task[] | undefined): Promise<Division> {
  const distinct = await withoutCopies(measured.tasks);
  const isSeen = await seenIn([...new Set([own, measured])], localName(own.settings.model)!);

  async function dealt(trainsOnRest: boolean): Promise<Division> {
    // Tasks that are only for measuring have none left over to replace one that the model has seen.
    const available = trainsOnRest ? distinct.length : (await filterTasks(distinct, (task) => !isSeen(task))).length;
    const usual = isScored(measured.benchmark)
      ? defaultSizes(available, { trainsOnRest })
      : { validation: 0, heldOut: 0 };
    const { validation = usual.validation, heldOut = usual.heldOut } = recipe.tasks;
    const { rest, ...split } = splitTasks(distinct, { validation, heldOut }, isSeen);
    const measuring = [...split.validation, ...split.heldOut];
    const isEnough = split.validation.length === validation && split.heldOut.length === heldOut;
    if (!isEnough || (trainsOnRest && !taught && rest.length === 0)) {
      const seen = distinct.filter(isSeen).length;
      throw new BadInput(
        `${measured.benchmark.name} has ${distinct.length} distinct tasks${seen > 0 ? `, and the model sees the answers of ${seen} elsewhere` : ''}: ` +
          `too few for ${validation} validation and ${heldOut} held-out tasks${trainsOnRest ? ' and one to train on' : ''}. Add tasks, or lower --validation and --held-out.`,
      );
    }
    const offered = taught ?? (own === measured ? rest : own.tasks);
    // In a trajectory even a short question may be anywhere inside a prompt.
    const quotes = taught && quotesOneOf(measuring.map(userTextOf), 0);
    const training = quotes
      ? await filterTasks(offered, (task) => !quotes(userTextOf(task)))
      : await withoutQuotes(own === measured ? rest : await withoutCopies(offered, distinct), measuring, distinct);
    const duplicates = measured.tasks.length - distinct.length + offered.length - training.length;
    return { ...split, training, duplicates };
  }

  const division = await dealt(own === measured && !taught);
  // A teacher that ran on these very tasks needs most of them left to train on.
  return taught && division.training.length * 2 < taught.length ? dealt(true) : division;
}

/** The median, as one task that is too long only goes without a reward. */
function usualPromptTokens({ settings, benchmark, tasks }: Source): number {
  const lengths = tasks
    .slice(0, TASKS_MEASURED)
    .map((task) => asPlainText(messagesInTokens(settings, { benchmark, task, turns: [] })).length);
  return estimateTokens(lengths.toSorted((left, right) => left - right)[lengths.length >> 1]!);
}

/** The settings are those of the held-out evaluation, or of the training tasks if nothing can be scored. */
export async function planTasks(
  store: Store,
  recipe: Recipe,
  env: ProcessEnv,
): Promise<{ settings: RunSettings; sets: TaskSets }> {
  const { generated, validation, heldOut, ...named } = recipe.tasks;
  const model = LOCAL_PREFIX + (localName(recipe.model!) ?? recipe.model);
  const input: EvaluateInput = { maxTokens: recipe.maxTokens, ...named, model, temperature: 0, repeats: 1 };
  if (generated) input.dataset = (await importTasks(store, generated, largerNumberTasks())).hash;
  const own = await readEvenWithoutGolds(store, input, env);
  const common = Object.fromEntries(Object.entries(input).filter(([key]) => !(key in OF_TASKS)));
  const measured = recipe.evaluation ? await readSource(store, { ...common, ...recipe.evaluation }, env) : own;
  if (measured.settings.tool?.instruction !== own.settings.tool?.instruction)
    throw new BadInput('The tasks and the evaluation must both have a workspace, or neither.');

  const { name, source, caveats } = own.benchmark;
  const measures = isScored(measured.benchmark);
  if (!measures && (validation ?? heldOut ?? recipe.trajectories))
    throw new BadInput(`${name} has no golds to measure with. Name tasks that do under "evaluation".`);
  if (!measures && input.judge)
    throw new BadInput(`${name} has no golds for the judge to compare with. Give a --rubric, or leave out --judge.`);

  const taught = recipe.trajectories ? await readTrajectories(recipe.trajectories, own) : undefined;
  // A model that learns to write programs must be able to run them when it is measured.
  if (!own.settings.tool && !named.agent && taught?.tasks.some(runsPrograms))
    return planTasks(store, { ...recipe, tasks: { ...recipe.tasks, agent: 'python' } }, env);
  const division = await divide(recipe, own, measured, taught?.tasks);
  if (division.training.length === 0)
    throw new BadInput('All that there is to train on is among the tasks that measure the gain.');
  const sets: TaskSets = {
    training: await storedAs(store, own.benchmark, division.training),
    validation: measures ? await storedAs(store, measured.benchmark, division.validation) : null,
    heldOut: measures ? await storedAs(store, measured.benchmark, division.heldOut) : null,
    duplicates: division.duplicates,
    promptTokens: usualPromptTokens(own),
  };
  const published = `The model is trained on ${name}'s own tasks, so its score on the whole of ${name} will mean nothing.`;
  const ofTraining = taught?.caveats ?? (source ? [...caveats, published] : caveats);
  const all = [...new Set([...measured.benchmark.caveats, ...ofTraining])];
  return {
    settings: { ...measured.settings, benchmarks: [{ ...(sets.heldOut ?? sets.training), caveats: all }] },
    sets,
  };
}

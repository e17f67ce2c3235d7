import { expect, it } from 'vitest';
import { describeModelChange } from './served-model.ts';

const served = (model, fingerprint = null) => ({ model, fingerprint, provider: null, root: null });

it('sees another model, or another fingerprint where there was only one', () => {
  expect(describeModelChange([served('a-2024')], null, served('a-2025'))).toBe('model was a-2024, now a-2025');
  expect(describeModelChange([served('a', 'x'), served('a', 'x')], null, served('a', 'y'))).toBe(
    'fingerprint was x, now y',
  );
});

it('takes neither silence nor one more of many fingerprints for a change', () => {
  expect(describeModelChange([served('a', 'x')], 'step-1', served(null))).toBeNull();
  expect(describeModelChange([served('a', 'x'), served('a', 'y')], null, served('a', 'z'))).toBeNull();
});

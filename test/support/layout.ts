// What makes a page unreadable, measured in a real browser.
import type { Page } from 'playwright-core';
import { expect } from 'vitest';

export const PHONE = { viewport: { width: 390, height: 844 } };

/** The labels of the plots that are shown, each with the height in pixels at which its font is drawn. */
export function plotLabels(page: Page) {
  return page.locator('svg text').evaluateAll((all: SVGTextElement[]) =>
    all
      .filter((label) => label.checkVisibility() && label.textContent)
      .map((label) => ({
        text: label.textContent,
        size: parseFloat(getComputedStyle(label).fontSize) * label.getScreenCTM()!.a,
      })),
  );
}

/** The page does not scroll sideways, and no plot has tiny or nonsensical labels. */
export async function expectLegible(page: Page) {
  expect(await page.evaluate(() => document.documentElement.scrollWidth - innerWidth)).toBeLessThanOrEqual(0);
  const labels = await plotLabels(page);
  expect(labels.filter(({ text, size }) => size < 10 || /\.\d*0{3}(?!\d)|NaN|undefined/.test(text))).toEqual([]);
}

import { chromium } from 'playwright-core';
import { findProgram } from '../../dist/native/programs.js';

export const chromiumPath = ['chromium', 'chromium-browser', 'google-chrome']
  .map((name) => findProgram(name))
  .find(Boolean);

/** A browser for file:// pages, which resolves no name. */
export function launchChromium() {
  const args = ['--disable-background-networking', '--host-resolver-rules=MAP * ~NOTFOUND'];
  return chromium.launch({ executablePath: chromiumPath, args });
}

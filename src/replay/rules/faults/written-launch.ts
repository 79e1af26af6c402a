/** Where a launch that torch.compile has inlined stands in the source. */
import type { Frame } from '../../../symbols/frame.js';
import { isGenerated } from '../../../symbols/origin.js';
import type { Call } from '../../../trace/call.js';
import { launchLine } from '../../../trace/properties.js';
import { processRefOf } from '../../describe.js';
import type { Site } from '../../report-types.js';
import type { Checker } from '../rule.js';

export function writtenLaunch({ process }: Checker, { kernel, site }: Call): Frame | undefined {
  const place = kernel && launchLine(process, kernel.name);
  const isInlined = place && process.site(site).python.some(({ file }) => isGenerated(file));
  return isInlined ? { function: null, ...place, module: null, offset: null } : undefined;
}

export function writtenLaunchSite(checker: Checker, call: Call | undefined): Site[] {
  const location = call && writtenLaunch(checker, call);
  const label = 'torch.compile took that launch from here';
  return location ? [{ label, process: processRefOf(checker.process), location, stack: [location] }] : [];
}

import { obtain } from '../base/collections.js';
import { limits } from './limits.js';
import type { ModuleInfo, NativeFrame, PythonFrame, SiteInfo, SourceFrame, ThreadStacks } from './process.js';
import { decode, type Messages, unsigned } from './schema.js';

const NO_SITE: SiteInfo = { native: [], python: [] };

/**
 * One process's stacks. They are most of its definitions and few are ever asked for, so they stay encoded until then.
 * One that turns out malformed is empty: no call is lost by that.
 */
export class Sites {
  readonly sites = new Map<number, Messages['Site']>();
  readonly modules = new Map<number, ModuleInfo>();
  readonly pythonCodes = new Map<number, Messages['PythonCode']>();
  readonly nativeStacks = new Map<number, Uint8Array>();
  readonly pythonStacks = new Map<number, Uint8Array>();
  readonly symbols = new Map<number, Uint8Array>();

  private readonly resolved = new Map<number, SiteInfo>();
  private readonly native = new Map<number, readonly NativeFrame[]>();
  private readonly python = new Map<number, readonly PythonFrame[]>();
  private readonly nativeFrames = new Map<string, NativeFrame>();
  private readonly pythonFrames = new Map<string, PythonFrame>();
  private symbolsByFrame: Map<string, Uint8Array> | undefined;

  get(id: number): SiteInfo {
    const site = this.sites.get(id);
    if (!site) return NO_SITE;
    return obtain(this.resolved, id, () => ({
      ...this.stacksOf(site.nativeStack, site.pythonStack),
      ...(site.callerNativeStack + site.callerPythonStack > 0 && {
        caller: this.stacksOf(site.callerNativeStack, site.callerPythonStack),
      }),
      ...(site.node && { node: site.node }),
    }));
  }

  private stacksOf(native: number, python: number): ThreadStacks {
    return {
      native: obtain(this.native, native, () => this.nativeStack(native)),
      python: obtain(this.python, python, () => this.pythonStack(python)),
    };
  }

  private nativeStack(id: number): NativeFrame[] {
    const bytes = this.nativeStacks.get(id);
    const stack = bytes && decode('NativeStack', bytes);
    if (!stack) return [];
    return stack.offsets.slice(0, limits.stackFrames).map((wireOffset, index) => {
      const module = this.modules.get(stack.modules[index] ?? 0);
      const offset = unsigned(wireOffset);
      const key = `${module?.id ?? 0} ${offset}`;
      return obtain(this.nativeFrames, key, () => ({ module, offset, source: this.sourceOf(key) }));
    });
  }

  private pythonStack(id: number): PythonFrame[] {
    const bytes = this.pythonStacks.get(id);
    const stack = bytes && decode('PythonStack', bytes);
    if (!stack) return [];
    return stack.codes.slice(0, limits.stackFrames).flatMap((codeId, index) => {
      const code = this.pythonCodes.get(codeId);
      if (!code) return [];
      const line = stack.lines[index] ?? 0;
      const key = `${line}\0${code.function}\0${code.file}`;
      return obtain(this.pythonFrames, key, () => ({ function: code.function, file: code.file, line }));
    });
  }

  private sourceOf(frameKey: string): SourceFrame[] | undefined {
    this.symbolsByFrame ??= this.indexSymbols();
    const bytes = this.symbolsByFrame.get(frameKey);
    const symbol = bytes && decode('Symbol', bytes);
    return symbol?.source.slice(0, limits.inlinedFrames).map((frame) => ({
      function: frame.function || undefined,
      file: frame.file || undefined,
      line: frame.line || undefined,
    }));
  }

  private indexSymbols(): Map<string, Uint8Array> {
    const index = new Map<string, Uint8Array>();
    for (const bytes of this.symbols.values()) {
      const symbol = decode('Symbol', bytes);
      if (symbol) index.set(`${symbol.module} ${unsigned(symbol.offset)}`, bytes);
    }
    return index;
  }
}

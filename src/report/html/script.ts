/** Puts the page's compiled modules into the page: an import map gives each one a `data:` address. */
import { readFileSync } from 'node:fs';

const DIST = new URL('../../', import.meta.url);
const ENTRY = new URL('page/main.js', import.meta.url);
const relativeImport = /^(import .* from )['"](\.[^'"]+)['"];$/gm;

export interface PageScript {
  readonly importMap: string;
  /** A module that starts the rest. */
  readonly entry: string;
}

export function pageScript(): PageScript {
  const imports: Record<string, string> = {};
  const include = (module: URL): string => {
    const name = `cutrace/${module.href.slice(DIST.href.length)}`;
    if (name in imports) return name;
    imports[name] = '';
    // Nothing is relative to a data: address, so modules name each other as the map does.
    const code = readFileSync(module, 'utf8').replace(
      relativeImport,
      (_, head: string, path: string) => `${head}'${include(new URL(path, module))}';`,
    );
    imports[name] = `data:text/javascript;charset=utf-8;base64,${Buffer.from(code).toString('base64')}`;
    return name;
  };
  const entry = `import '${include(ENTRY)}';`;
  return { importMap: JSON.stringify({ imports }), entry };
}

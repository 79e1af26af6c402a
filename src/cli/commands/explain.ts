import { Subcommand } from '../subcommand.js';
import { print } from '../terminal.js';

export const explainCommand = new Subcommand({
  name: 'explain',
  summary: "print a rule's page, or list the rules",
  examples: ['cutrace explain double-free', 'cutrace explain'],
})
  .argument('[rule]', "the rule's id")
  .action(async (id: string | undefined) => {
    const { rules } = await import('../../replay/rules/index.js');
    const { explainLines, ruleListLines } = await import('../../report/rule-pages.js');
    print(id === undefined ? ruleListLines(rules) : explainLines(id, rules));
  });

/** What the recorder can see besides CUDA's calls. `record --without` turns each off. In the order of log/options.h. */
export const sources = ['marks', 'samples', 'blocks', 'nccl', 'crashes'] as const;

export type Source = (typeof sources)[number];

/** What each source shows. */
export const sourceSubjects: Readonly<Record<Source, string>> = {
  marks: 'how far each stream got',
  samples: 'where Python threads are outside CUDA',
  blocks: "the allocator's blocks",
  nccl: "NCCL's calls",
  crashes: 'crashes on the host',
};

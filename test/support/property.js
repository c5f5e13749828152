import fc from 'fast-check';

fc.configureGlobal({ seed: 2510_22102, numRuns: 300 });

export { fc };

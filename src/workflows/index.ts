export { evaluate } from './evaluate.ts';
export { shard } from './shard.ts';

/** What the bot keeps about one open game. */
export class Game {
  /** The rules, and the hand as dealt. */
  start;
  /** Everything that has happened, the current turn's events included. */
  events = [];
  /** From 0 up to 1. Seeded afresh for each turn, so that a restart in mid-game changes no choice. */
  random;
  /** The strategy's own notes. */
  memory = {};

  constructor(start) {
    this.start = start;
  }

  observe(turn) {
    this.events.push(...turn.events);
    this.random = seededRandom(mix(mix(this.start.seed) + this.events.length));
  }
}

/** SplitMix with 32 bits, because Math.random takes no seed. */
function seededRandom(state) {
  return () => {
    state = (state + 0x9e3779b9) | 0;
    return mix(state) / 2 ** 32;
  };
}

function mix(bits) {
  bits = Math.imul(bits ^ (bits >>> 16), 0x85ebca6b);
  bits = Math.imul(bits ^ (bits >>> 13), 0xc2b2ae35);
  return (bits ^ (bits >>> 16)) >>> 0;
}

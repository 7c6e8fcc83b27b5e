//! What the bot keeps about one open game.

use fastrand::Rng;

use crate::pb::{Event, Start, Turn};
use crate::strategy::Memory;

pub struct Game {
    /// The rules, and the hand as dealt.
    pub start: Start,
    /// Everything that has happened, the current turn's events included.
    pub events: Vec<Event>,
    /// Seeded afresh for each turn, so that a restart in mid-game changes no choice.
    pub random: Rng,
    #[allow(dead_code)]
    pub memory: Memory,
}

impl Game {
    pub fn new(start: Start) -> Self {
        Self {
            start,
            events: Vec::new(),
            random: Rng::with_seed(0),
            memory: Memory::default(),
        }
    }

    pub fn observe(&mut self, turn: &Turn) {
        self.events.extend_from_slice(&turn.events);
        let seed = u64::from(self.start.seed) << 32 | self.events.len() as u64;
        self.random.seed(seed);
    }
}

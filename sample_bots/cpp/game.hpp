// What the bot keeps about one open game.
#pragma once

#include <cstdint>
#include <random>
#include <vector>

#include "messages.hpp"

struct Game {
    // The rules, and the hand as dealt.
    Start start;
    // Everything that has happened, the current turn's events included.
    std::vector<Event> events;
    // Seeded afresh for each turn, so that a restart in mid-game changes no choice.
    std::mt19937_64 random;

    void observe(const Turn& turn) {
        if (turn.start) start = *turn.start;
        events.insert(events.end(), turn.events.begin(), turn.events.end());
        random.seed(std::uint64_t(start.seed) << 32 | events.size());
    }
};

// Cards, moves and positions in readable form. A card is rank * 4 + suit, and 0 is "no card".
#pragma once

#include <cctype>
#include <string>
#include <vector>

#include "messages.hpp"

// From 2 to 14: jack 11, queen 12, king 13, ace 14.
inline int rank(Card card) { return card / 4; }

// 0 clubs, 1 diamonds, 2 hearts, 3 spades.
inline int suit(Card card) { return card % 4; }

// Such as "TH" for the ten of hearts, or "--" for no card.
inline std::string text(Card card) {
    if (card == 0) return "--";
    return {"23456789TJQKA"[rank(card) - 2], "CDHS"[suit(card)]};
}

// Such as "6S TH AC".
inline std::string text(const std::vector<Card>& cards) {
    std::string names;
    for (Card card : cards) names += (names.empty() ? "" : " ") + text(card);
    return names;
}

// Such as "lead 6D 6S", or "cover 6S 9S" with the target first.
inline std::string text(const Move& move) {
    std::string words(KIND_NAMES[int(move.kind)].substr(sizeof "KIND_" - 1));
    for (char& letter : words) letter = char(std::tolower(letter));
    if (move.target != 0) words += " " + text(move.target);
    return move.cards.empty() ? words : words + " " + text(move.cards);
}

// The position, on a few lines.
inline std::string text(const Turn& turn) {
    std::string legal;
    for (const Move& move : turn.legal) legal += (legal.empty() ? "" : ", ") + text(move);
    return "seat " + std::to_string(turn.seat) + ", trump " + text(turn.trump_card) +
           ", stock " + std::to_string(turn.stock_size) +
           "\nhand:    " + text(turn.hand) +
           "\nattacks: " + text(turn.attacks) +
           "\ncovers:  " + text(turn.covers) +
           "\nlegal:   " + legal;
}

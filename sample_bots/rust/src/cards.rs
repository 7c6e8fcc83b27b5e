//! Cards, moves and positions in readable form. A card is rank * 4 + suit, and 0 is "no card".

use crate::pb::{Move, Turn};

/// From 2 to 14: jack 11, queen 12, king 13, ace 14.
pub fn rank(card: u32) -> u32 {
    card / 4
}

/// 0 clubs, 1 diamonds, 2 hearts, 3 spades.
pub fn suit(card: u32) -> u32 {
    card % 4
}

/// Such as `TH` for the ten of hearts, or `--` for no card.
pub fn card_text(card: u32) -> String {
    if card == 0 {
        return "--".into();
    }
    let rank = b"23456789TJQKA"[rank(card) as usize - 2] as char;
    let suit = b"CDHS"[suit(card) as usize] as char;
    format!("{rank}{suit}")
}

/// Such as `6S TH AC`.
pub fn cards_text(cards: &[u32]) -> String {
    let names: Vec<_> = cards.iter().copied().map(card_text).collect();
    names.join(" ")
}

/// Such as `lead 6D 6S`, or `cover 6S 9S` with the target first.
pub fn move_text(play: &Move) -> String {
    let mut words = vec![format!("{:?}", play.kind()).to_lowercase()];
    if play.target != 0 {
        words.push(card_text(play.target));
    }
    words.extend(play.cards.iter().copied().map(card_text));
    words.join(" ")
}

/// The position, on a few lines.
pub fn turn_text(turn: &Turn) -> String {
    let legal: Vec<_> = turn.legal.iter().map(move_text).collect();
    format!(
        "seat {}, trump {}, stock {}\nhand:    {}\nattacks: {}\ncovers:  {}\nlegal:   {}",
        turn.seat,
        card_text(turn.trump_card),
        turn.stock_size,
        cards_text(&turn.hand),
        cards_text(&turn.attacks),
        cards_text(&turn.covers),
        legal.join(", "),
    )
}

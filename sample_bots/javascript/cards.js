// Cards, moves and positions in readable form. A card is rank * 4 + suit, and 0 is "no card".

/** From 2 to 14: jack 11, queen 12, king 13, ace 14. */
export const rank = (card) => Math.floor(card / 4);

/** 0 clubs, 1 diamonds, 2 hearts, 3 spades. */
export const suit = (card) => card % 4;

/** Such as "TH" for the ten of hearts, or "--" for no card. */
export const cardText = (card) => (card ? "23456789TJQKA"[rank(card) - 2] + "CDHS"[suit(card)] : "--");

/** Such as "6S TH AC". */
export const cardsText = (cards) => cards.map(cardText).join(" ");

/** Such as "lead 6D 6S", or "cover 6S 9S" with the target first. */
export function moveText(move) {
  const kind = String(move.kind).replace("KIND_", "").toLowerCase();
  const cards = move.target ? [move.target, ...move.cards] : move.cards;
  return [kind, ...cards.map(cardText)].join(" ");
}

/** The position, on a few lines. */
export function turnText(turn) {
  return [
    `seat ${turn.seat}, trump ${cardText(turn.trumpCard)}, stock ${turn.stockSize}`,
    `hand:    ${cardsText(turn.hand)}`,
    `attacks: ${cardsText(turn.attacks)}`,
    `covers:  ${cardsText(turn.covers)}`,
    `legal:   ${turn.legal.map(moveText).join(", ")}`,
  ].join("\n");
}

// Cards, moves and positions in readable form. A card is rank * 4 + suit, and 0 is "no card".

package main

import (
	"fmt"
	"strings"

	"bot/pb"
)

// rank runs from 2 to 14: jack 11, queen 12, king 13, ace 14.
func rank(card uint32) uint32 { return card / 4 }

// suit is 0 clubs, 1 diamonds, 2 hearts, 3 spades.
func suit(card uint32) uint32 { return card % 4 }

// cardText is such as "TH" for the ten of hearts, or "--" for no card.
func cardText(card uint32) string {
	if card == 0 {
		return "--"
	}
	return string([]byte{"23456789TJQKA"[rank(card)-2], "CDHS"[suit(card)]})
}

// cardsText is such as "6S TH AC".
func cardsText(cards []uint32) string {
	var names []string
	for _, card := range cards {
		names = append(names, cardText(card))
	}
	return strings.Join(names, " ")
}

// moveText is such as "lead 6D 6S", or "cover 6S 9S" with the target first.
func moveText(move *pb.Move) string {
	text := strings.ToLower(strings.TrimPrefix(move.Kind.String(), "KIND_"))
	if move.Target != 0 {
		text += " " + cardText(move.Target)
	}
	return strings.TrimSpace(text + " " + cardsText(move.Cards))
}

// turnText is the position, on a few lines.
func turnText(turn *pb.Turn) string {
	var legal []string
	for _, move := range turn.Legal {
		legal = append(legal, moveText(move))
	}
	return fmt.Sprintf("seat %d, trump %s, stock %d\nhand:    %s\nattacks: %s\ncovers:  %s\nlegal:   %s",
		turn.Seat, cardText(turn.TrumpCard), turn.StockSize,
		cardsText(turn.Hand), cardsText(turn.Attacks), cardsText(turn.Covers), strings.Join(legal, ", "))
}

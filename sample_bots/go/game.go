package main

import (
	"math/rand/v2"

	"bot/pb"
)

// Game is what the bot keeps about one open game.
type Game struct {
	// The rules, and the hand as dealt.
	Start *pb.Start
	// Everything that has happened, the current turn's events included.
	Events []*pb.Event
	// Seeded afresh for each turn, so that a restart in mid-game changes no choice.
	Random *rand.Rand
	Memory Memory
}

func (game *Game) observe(turn *pb.Turn) {
	game.Events = append(game.Events, turn.Events...)
	game.Random = rand.New(rand.NewPCG(uint64(game.Start.Seed), uint64(len(game.Events))))
}

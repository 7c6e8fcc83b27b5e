import arena.v1.Bot.Event;
import arena.v1.Bot.Start;
import arena.v1.Bot.Turn;
import java.util.ArrayList;
import java.util.List;
import java.util.SplittableRandom;

/** What the bot keeps about one open game. */
final class Game {
    /** The rules, and the hand as dealt. */
    final Start start;
    /** Everything that has happened, the current turn's events included. */
    final List<Event> events = new ArrayList<>();
    /** Seeded afresh for each turn, so that a restart in mid-game changes no choice. */
    SplittableRandom random;

    final Strategy.Memory memory = new Strategy.Memory();

    Game(Start start) {
        this.start = start;
    }

    void observe(Turn turn) {
        events.addAll(turn.getEventsList());
        random = new SplittableRandom((long) start.getSeed() << 32 | events.size());
    }
}

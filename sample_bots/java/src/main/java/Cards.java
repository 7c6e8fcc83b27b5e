import static java.util.stream.Collectors.joining;

import arena.v1.Bot.Move;
import arena.v1.Bot.Turn;
import java.util.List;
import java.util.Locale;

/** Cards, moves and positions in readable form. A card is rank * 4 + suit, and 0 is "no card". */
final class Cards {
    /** From 2 to 14: jack 11, queen 12, king 13, ace 14. */
    static int rank(int card) {
        return card / 4;
    }

    /** 0 clubs, 1 diamonds, 2 hearts, 3 spades. */
    static int suit(int card) {
        return card % 4;
    }

    /** Such as "TH" for the ten of hearts, or "--" for no card. */
    static String text(int card) {
        return card == 0 ? "--" : "" + "23456789TJQKA".charAt(rank(card) - 2) + "CDHS".charAt(suit(card));
    }

    /** Such as "6S TH AC". */
    static String text(List<Integer> cards) {
        return cards.stream().map(Cards::text).collect(joining(" "));
    }

    /** Such as "lead 6D 6S", or "cover 6S 9S" with the target first. */
    static String text(Move move) {
        String kind = move.getKind().name().replace("KIND_", "").toLowerCase(Locale.ROOT);
        String target = move.getTarget() == 0 ? "" : " " + text(move.getTarget());
        return (kind + target + " " + text(move.getCardsList())).strip();
    }

    /** The position, on a few lines. */
    static String text(Turn turn) {
        return "seat " + turn.getSeat() + ", trump " + text(turn.getTrumpCard()) + ", stock " + turn.getStockSize()
                + "\nhand:    " + text(turn.getHandList())
                + "\nattacks: " + text(turn.getAttacksList())
                + "\ncovers:  " + text(turn.getCoversList())
                + "\nlegal:   " + turn.getLegalList().stream().map(Cards::text).collect(joining(", "));
    }
}

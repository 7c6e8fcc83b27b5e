"""Takes one submission from the queue to its verdict."""

import threading
from dataclasses import dataclass

from arena.contest.submissions import Submission
from arena.contest.workshop import Workshop
from arena.tournament.checkup import Checkup, Exercise, Step
from arena.tournament.evidence import fix_for
from arena.tournament.pools.pool import Pool
from arena.tournament.progress import Watcher

CHECK_GAMES = 10
_LATER = "The server failed to check this version, and will try again. If that lasts, tell the organiser."
_OWN_FIXES = {
    "ModuleNotFoundError": "Use the packages that the Submit page lists, or bring the module along.",
    "limits.memory": "Use less memory.",
}
"""By symptom, where the advice of `arena check` is for one who owns the machine."""


@dataclass
class Examiner:
    workshop: Workshop
    pool: Pool
    watcher: Watcher
    stop: threading.Event

    def examine(self, submission: Submission) -> None:
        """If it is stopped, or the machine fails, the submission is in the queue again."""
        submissions = self.workshop.contest.submissions
        try:
            steps = self._steps(submission)
        except Exception:
            submissions.move(submission, "queued", _LATER)
            raise
        finally:
            self.pool.forget(submission.bot)
        if self.stop.is_set():
            submissions.move(submission, "queued")
        elif steps[-1].verdict == "failed":
            submissions.move(submission, "rejected", self._log(steps))
            self.workshop.discard(submission)
            self.watcher.notice(f"{submission.bot} is rejected: {steps[-1].summary}")
        else:
            submissions.move(submission, "accepted", self._log(steps))
            self.watcher.notice(f"{submission.bot} is accepted.")

    def _steps(self, submission: Submission) -> list[Step]:
        workshop, contest = self.workshop, self.workshop.contest
        contest.submissions.move(submission, "building")
        # An attempt that was cut off may have left half a build.
        workshop.discard(submission)
        player = workshop.player(submission, submission.bot)
        steps = [Step("warning", "bot.toml", remark) for remark in workshop.remarks(submission)]
        # Only the contest's own rules count: a bot need not cope with others.
        terms = contest.settings.terms
        exercises = [
            Exercise("Against greedy", "greedy", terms.rules, CHECK_GAMES),
            Exercise("Restart in mid-game", "greedy", terms.rules, 2, restart=True),
        ]
        for step in Checkup(player, terms, self.pool, self.stop, exercises=exercises).steps():
            steps.append(step)
            if step.verdict != "failed":
                contest.submissions.move(submission, "checking", self._log(steps))
        return steps

    def _log(self, steps: list[Step]) -> str:
        log = "\n".join(map(str, steps))
        for symptom, fix in _OWN_FIXES.items():
            log = log.replace(f"Fix: {fix_for(symptom)}", f"Fix: {fix}")
        return self.workshop.contest.without_paths(log)

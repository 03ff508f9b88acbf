"""Every speed figure: `python -m benchmarks.speed [PART...]`. All parts take about 12 minutes."""

import sys

from benchmarks import bad_responses, speed_commands, speed_scoring

PARTS = {
    "scoring": speed_scoring.against_the_usual_way,
    "growth": speed_scoring.growth,
    "overhead": speed_commands.scoring_overhead,
    "leaderboard": speed_commands.leaderboard,
    "start": speed_commands.start_up,
    "hostile": bad_responses.report,
}

if __name__ == "__main__":
    chosen = sys.argv[1:] or list(PARTS)
    if unknown := set(chosen) - set(PARTS):
        sys.exit(f"Unknown: {', '.join(unknown)}. The parts are {', '.join(PARTS)}.")
    for name in chosen:
        print(f"\n== {name}", flush=True)
        PARTS[name]()

"""Every speed figure: `python -m benchmarks.speed [PART...]`. All parts take about 20 minutes."""

import pkgutil
import subprocess
import sys

PARTS = {
    "scoring": "speed_scoring:against_the_usual_way",
    "english": "speed_scoring:english_against_generation",
    "growth": "speed_scoring:growth",
    "overhead": "speed_commands:scoring_overhead",
    "start": "speed_commands:start_up",
    "hostile": "bad_responses:report",
}

if __name__ == "__main__":
    chosen = sys.argv[1:] or list(PARTS)
    if unknown := set(chosen) - set(PARTS):
        sys.exit(f"Unknown: {', '.join(unknown)}. The parts are {', '.join(PARTS)}.")
    if len(chosen) == 1:
        print(f"\n== {chosen[0]}", flush=True)
        pkgutil.resolve_name(f"benchmarks.{PARTS[chosen[0]]}")()
    else:
        # A process each: a child inherits its parent's peak memory, which would hide its own.
        for name in chosen:
            subprocess.run([sys.executable, "-m", "benchmarks.speed", name], check=True)

"""Events, benchmark definitions, rules and verdicts. No I/O."""

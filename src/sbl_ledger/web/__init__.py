"""The viewer and the report. They show what `results` and `audit` find, and record nothing of their own."""

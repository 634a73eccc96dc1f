"""Writes a table with each kind of column that `ingot new` tells apart."""

import csv
import random
from datetime import date, timedelta

draw = random.Random(0)
words = [
    "the",
    "parcel",
    "came",
    "late",
    "but",
    "staff",
    "were",
    "kind",
    "and",
    "we",
    "may",
    "order",
    "again",
]
with open("our {data}.csv", "w", newline="") as file:
    rows = csv.writer(file)
    names = ["CustomerId", "row", "email", "age", 'plan "{x}"', "joined", "agent", "remark"]
    rows.writerow(["", *names, "country", "bill", "Left"])
    for row in range(900):
        age, plan = draw.randrange(18, 80), draw.choice(["basic", "plus", "pro"])
        joined, agent = date(2020, 1, 1) + timedelta(draw.randrange(999)), draw.choice("ab ")
        left = (age > 50) + (plan == "pro") + (joined.weekday() > 3) + (agent == " ") > 1
        rows.writerow(
            [
                *(row, draw.randrange(10**8), row + 1, f"u{row}@example.com"),
                *("unknown" if row % 90 == 0 else age, plan, f"{joined:%m/%d/%Y}", agent),
                " ".join(draw.sample(words, 5)),
                *("NO", f"${30 * age + 900 * (plan == 'pro'):,.2f}", "yes" if left else "no"),
            ]
        )

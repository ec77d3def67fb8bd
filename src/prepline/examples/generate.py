"""The examples' data: made-up accounts, contacts and opportunities, the same on every machine."""

import csv
import io
from collections.abc import Callable, Mapping
from datetime import date, timedelta
from itertools import product
from random import Random
from typing import Any
from unicodedata import normalize

Row = dict[str, Any]
ACCOUNTS, CONTACTS, OPPORTUNITIES = 400, 3_000, 6_000
FIRST_DAY, DAYS = date(2023, 7, 1), 1_280
OPEN_FROM = date(2026, 10, 1)  # a deal that closes later is still being worked on

NOTE = """\
Everything in this folder was generated for Prepline's examples.
The companies, people and amounts are made up, and every address is at example.com.
Delete a file and run `prepline demo` to get it back.
"""


def _words(text: str) -> list[str]:
    return [word.strip() for word in text.split(",")]


NAME_STARTS = _words("Alder, Amber, Birch, Cedar, Copper, Elm, Fern, Heron, Iron, Lark, Maple, Oak")
NAME_ENDS = _words("brook, crest, field, gate, haven, mere, ridge, vale")
INDUSTRIES = {
    "Energy": "Power",
    "Finance": "Capital",
    "Healthcare": "Health",
    "Manufacturing": "Works",
    "Retail": "Stores",
    "Technology": "Systems",
    "Transport": "Freight",
}
CITIES = {
    ("Chicago", "United States", "Americas"): 5,
    ("Austin", "United States", "Americas"): 4,
    ("Toronto", "Canada", "Americas"): 2,
    ("São Paulo", "Brazil", "Americas"): 1,
    ("London", "United Kingdom", "Europe"): 3,
    ("Munich", "Germany", "Europe"): 3,
    ("Zürich", "Switzerland", "Europe"): 1,
    ("Singapore", "Singapore", "Asia Pacific"): 2,
    ("Osaka", "Japan", "Asia Pacific"): 1,
    ("Sydney", "Australia", "Asia Pacific"): 2,
}
FIRST_NAMES = _words("""Aisha, Amara, Ana, Arjun, Ben, Carlos, Chloé, Daniel, Elena, Emma, Fatima,
    Felix, Grace, Hana, Hugo, Ingrid, Isaac, José, Kenji, Lars, Leila, Liam, Lucia, Marcus, Maya,
    Mei, Nadia, Noah, Olivia, Omar, Priya, Ravi, Rosa, Samuel, Sofia, Tomás, Wei, Yusuf, Zoë""")
LAST_NAMES = _words("""Adeyemi, Andersen, Baker, Becker, Chen, Clarke, Costa, Dubois, Evans,
    Fischer, García, Gupta, Haddad, Hughes, Ito, Jensen, Khan, Kim, Kowalski, Lefèvre, Martin,
    Mendes, Moreau, Müller, Murphy, Nguyen, Novak, O'Brien, Okafor, Patel, Reyes, Rossi, Sato,
    Silva, Singh, Tanaka, Turner, Walsh, Wong, Young""")
TITLES = {
    "Engineering": _words("Software Engineer, Data Engineer, Engineering Manager"),
    "Finance": _words("Financial Analyst, Accountant, Controller, Finance Director"),
    "Legal": _words("Counsel, Contracts Manager"),
    "Marketing": _words("Campaign Manager, Content Lead, Marketing Director"),
    "Operations": _words("Buyer, Operations Manager, Supply Planner"),
    "Sales": _words("Account Executive, Sales Manager, Sales Director"),
}
TYPICAL_PRICES = {"Analytics": 42_000, "Platform": 75_000, "Support": 15_000, "Training": 6_000}
OPEN_STAGES = {"Prospecting": 4, "Qualification": 3, "Proposal": 2, "Negotiation": 1}
CLOSED_STAGES = {"Closed Won": 3, "Closed Lost": 2}


def _weighted(random: Random, weights: Mapping[Any, int]) -> Any:
    return random.choices(list(weights), list(weights.values()))[0]


def _handle(text: str) -> str:
    return "".join(filter(str.isalpha, normalize("NFKD", text.lower())))


def accounts() -> list[Row]:
    random = Random(1)
    names = random.sample(list(product(NAME_STARTS, NAME_ENDS, INDUSTRIES)), ACCOUNTS)
    rows = []
    for number, (start, end, industry) in enumerate(names, 1):
        name = f"{start}{end} {INDUSTRIES[industry]}"
        city, country, region = _weighted(random, CITIES)
        employees = 10 + int(random.lognormvariate(6.3, 1.4))
        rows.append(
            {
                "Id": f"ACC-{number:04}",
                "Name": name,
                "Industry": industry,
                "Employees": employees,
                "AnnualRevenue": employees * random.randint(90, 420) * 1000,
                "City": city,
                "Country": country,
                "Region": region,
                "Website": f"https://{_handle(name)}.example.com",
            }
        )
    return rows


def _accounts_by_size(random: Random, count: int) -> list[Row]:
    """Large companies have more contacts and more deals."""
    companies = accounts()
    return random.choices(companies, [row["Employees"] ** 0.4 for row in companies], k=count)


def contacts() -> list[Row]:
    random = Random(2)
    rows = []
    for number, account in enumerate(_accounts_by_size(random, CONTACTS), 1):
        first, last = random.choice(FIRST_NAMES), random.choice(LAST_NAMES)
        department = random.choice(list(TITLES))
        email = f"{_handle(first)}.{_handle(last)}{number}@example.com"
        rows.append(
            {
                "Id": f"CON-{number:05}",
                "FirstName": first,
                "LastName": last,
                "Title": random.choice(TITLES[department]),
                # Real exports have gaps.
                "Department": department if random.random() > 0.03 else None,
                "Email": email if random.random() > 0.04 else None,
                "AccountId": account["Id"] if random.random() > 0.01 else None,
                "CreatedDate": FIRST_DAY + timedelta(random.randrange(DAYS)),
            }
        )
    return rows


def opportunities() -> list[Row]:
    random = Random(3)
    rows = []
    for number, account in enumerate(_accounts_by_size(random, OPPORTUNITIES), 1):
        sold = random.choice(list(TYPICAL_PRICES))
        size = (account["Employees"] / 1000) ** 0.25 * random.lognormvariate(0, 0.6)
        whole, cents = round(TYPICAL_PRICES[sold] * size), random.choice((0, 0, 50, 95))
        closes = FIRST_DAY + timedelta(int(DAYS * random.random() ** 0.85))  # business grows
        rows.append(
            {
                "Id": f"OPP-{number:05}",
                "Name": f"{account['Name']}: {sold}",
                "AccountId": account["Id"],
                "Product": sold,
                "Stage": _weighted(random, OPEN_STAGES if closes >= OPEN_FROM else CLOSED_STAGES),
                "Amount": f"{whole}.{cents:02}",
                "CloseDate": closes,
            }
        )
    return rows


def _as_csv(rows: list[Row]) -> str:
    text = io.StringIO()
    writer = csv.DictWriter(text, list(rows[0]), lineterminator="\n")
    writer.writeheader()
    writer.writerows(rows)
    return text.getvalue()


FILES: dict[str, Callable[[], str]] = {
    "README.md": lambda: NOTE,
    "accounts.csv": lambda: _as_csv(accounts()),
    "contacts.csv": lambda: _as_csv(contacts()),
    "opportunities.csv": lambda: _as_csv(opportunities()),
}

"""Draft ten tables and print 30 texts of each to read: python benchmarks/draft_tables.py DATA_FOLDER [TABLE...]"""

import csv
import os
import random
import sys
import tempfile
from datetime import date, timedelta
from pathlib import Path

from beamwright import Generator
from beamwright.records import read_rows

REAL = ("airports", "cars", "football", "penguins", "seattle-weather")
ROWS, SHOWN, EMPTY_SHARE = 200, 30, 0.03
rng = random.Random(0)


def name(*endings):
    start = rng.choice(["Al", "Bel", "Cor", "Dun", "Es", "Fen", "Gar", "Hol", "Kel", "Mar", "Nor", "Ost"])
    return (
        start + rng.choice(["a", "e", "i", "o"]) + rng.choice(["ton", "mere", "vik", "ra", "by"]) + rng.choice(endings)
    )


def day(number):
    return (date(2021, 1, 4) + timedelta(number)).isoformat()


def wine(number):
    return {
        "Wine": name(" Reserve", " Estate", " Old Vine"),
        "Winery": name(" Cellars", " Vineyards"),
        "Grape Variety": rng.choice(["Merlot", "Riesling", "Syrah", "Albariño"]),
        "Region": rng.choice(["Douro", "Mosel", "Barossa", "Rioja"]),
        "Vintage": rng.randint(2005, 2022),
        "ABV (%)": rng.randint(110, 150) / 10,
        "Points": rng.randint(80, 98),
        "Price ($)": rng.randint(800, 9000) / 100,
        "Oak aged": rng.choice(["Yes", "No"]),
    }


def admission(number):
    return {
        "patient_id": f"P{4000 + number}",
        "age": rng.randint(18, 95),
        "gender": rng.choice(["Female", "Male"]),
        "diagnosis": rng.choice(["pneumonia", "appendicitis", "sepsis", "hip fracture"]),
        "ward": rng.choice(["Cardiology", "Surgical", "Respiratory"]),
        "admission_date": day(rng.randint(0, 900)),
        "length_of_stay_days": rng.randint(1, 20),
        "systolic_bp": rng.randint(95, 180),
        "num_medications": rng.randint(0, 9),
        "diabetic": rng.randint(0, 1),
        "readmitted": rng.randint(0, 1),
    }


def share_price(number):
    low = rng.randint(4000, 9000)
    prices = {"Open": rng.randint(0, 300), "High": 300, "Low": 0, "Close": rng.randint(0, 300)}
    return {
        "Date": day(number // 4),
        "Ticker": ["NVK", "ALTR", "KSL", "HRW"][number % 4],
        **{column: (low + above) / 100 for column, above in prices.items()},
        "Volume": rng.randint(90_000, 4_000_000),
    }


def bridge(number):
    return {
        "structureNo": 70_000 + 13 * number,
        "bridgeName": name(" Bridge", " Viaduct"),
        "river": name(""),
        "county": rng.choice(["Devon", "Fife", "Powys", "Kent"]),
        "designer": name(" & Partners", " Engineering"),
        "material": rng.choice(["Steel", "Concrete", "Stone", "Cast iron"]),
        "yearBuilt": rng.randint(1820, 2020),
        "lengthM": rng.randint(20, 1400),
        "spans": rng.randint(1, 12),
        "dailyTraffic": rng.randint(300, 90_000),
        "hasToll": rng.choice(["true", "false"]),
    }


def job(number):
    return {
        "job_title": rng.choice(["Data Engineer", "Nurse", "Electrician", "Accountant", "Chef"]),
        "company": name(" Ltd", " Group"),
        "location": rng.choice(["Leeds", "Cardiff", "Glasgow"]),
        "employment_type": rng.choice(["full-time", "part-time", "contract"]),
        "min_salary_gbp": rng.randint(22, 40) * 1000,
        "max_salary_gbp": rng.randint(41, 90) * 1000,
        "applicants": rng.randint(0, 140),
        "date_posted": day(rng.randint(0, 900)),
        "visa_sponsorship": rng.choice(["Y", "N"]),
        "url": f"https://example.org/jobs/{number}",
    }


INVENTED = {"cellar": wine, "hospital": admission, "market": share_price, "bridges": bridge, "jobs": job}


def write_table(path, make_row):
    """A few cells after the first two columns are empty."""
    rows = [make_row(number) for number in range(ROWS)]
    with path.open("w", encoding="utf-8", newline="") as file:
        writer = csv.writer(file)
        writer.writerow(rows[0])
        for row in rows:
            writer.writerow(
                "" if at > 1 and rng.random() < EMPTY_SHARE else cell for at, cell in enumerate(row.values())
            )


def show(table, book):
    arguments = [sys.executable, "-m", "beamwright", "draft", str(table), "-o", str(book)]
    _, status, used = os.wait4(os.posix_spawn(sys.executable, arguments, os.environ), 0)
    assert status == 0
    results = Generator.load(book).generate(list(read_rows(table)))
    covered = sum(result.faithful for result in results)
    cost = f"{used.ru_utime + used.ru_stime:.0f} CPU seconds, {used.ru_maxrss / 1e6:.1f} GB"
    print(f"## {table.stem}: {covered} of {len(results)} rows covered; {cost}")
    print(*(result.text for result in random.Random(0).sample(results, SHOWN)), sep="\n", flush=True)


def main(data, chosen):
    with tempfile.TemporaryDirectory() as scratch:
        tables = [data / "tables" / f"{stem}.csv" for stem in REAL]
        for stem, make_row in INVENTED.items():
            tables.append(Path(scratch, f"{stem}.csv"))
            write_table(tables[-1], make_row)
        for table in tables:
            if table.stem in chosen or not chosen:
                show(table, Path(scratch, f"{table.stem}.toml"))


if __name__ == "__main__":
    main(Path(sys.argv[1]), sys.argv[2:])

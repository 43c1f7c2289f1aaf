"""Invented tables for truth.py. Each makes rows and true texts, and knows what every phrase of its texts claims.

`claims` maps a pattern to a test of the row and the pattern's groups. `shown` has a pattern, or a function of the row,
for each column that is not simply written out.
"""

# ruff: noqa: RUF012
import datetime
import re


def made_up(generator, syllables="bar cor dal fen gar hol kel lun mar nor pel ral sil tor ven wil"):
    return "".join(generator.sample(syllables.split(), 3)).capitalize()


def number(text):
    return float(text.replace(",", ""))


def listed(items, word="and"):
    return f"{', '.join(items[:-1])} {word} {items[-1]}" if len(items) > 1 else items[0]


def a(noun):
    return f"{'an' if noun[0].lower() in 'aeiou' else 'a'} {noun}"


class Table:
    shown = {}
    by_header = ()  # columns whose own texts never start 'The <column> is'
    invention = "It has won several awards."

    @property
    def name(self):
        return type(self).__name__.lower()

    def says(self, column, row, text):
        shown = self.shown.get(column, lambda row: re.escape(str(row[column])))
        return re.search(shown if isinstance(shown, str) else shown(row), text, re.IGNORECASE)


class Stocks(Table):
    """Two numbers compared, thousands separators, and a private column that follows the comparison."""

    spoken = by_header = ("company", "open", "close", "volume")
    shown = {
        "open": lambda row: f"{row['open']:.2f}",
        "close": lambda row: f"{row['close']:.2f}",
        "volume": lambda row: f"{row['volume']:,}",
    }
    claims = {
        r"rose|climbed|\bup\b": lambda row: row["close"] > row["open"],
        r"fell|slipped|\bdown\b": lambda row: row["close"] < row["open"],
        r"unchanged|flat": lambda row: row["close"] == row["open"],
        r"(?:from|opened at) \$([\d.]+\d)": lambda row, price: number(price) == row["open"],
        r"(?:to|closed at|closing at) \$([\d.]+\d)": lambda row, price: number(price) == row["close"],
        r"([\d,]+) shares|volume was ([\d,]+\d)": lambda row, *said: number(said[0] or said[1]) == row["volume"],
        r"\b(buy|sell|hold)\b|[Ss]ignal": lambda row, _: False,
    }

    def row(self, generator):
        start = generator.randint(500, 20000) / 100
        end = start if generator.random() < 0.12 else round(start * generator.uniform(0.9, 1.1), 2)
        signal = "buy" if end > start else "sell" if end < start else "hold"
        volume = generator.randint(1000, 900_000)
        return {"company": made_up(generator), "open": start, "close": end, "volume": volume, "signal": signal}

    def text(self, row, generator):
        name, start, end = row["company"], f"${row['open']:.2f}", f"${row['close']:.2f}"
        if row["close"] == row["open"]:
            first = f"{name} opened at {start} and closed at {end}, unchanged."
        else:
            verb, way = (["rose", "climbed"], "up") if row["close"] > row["open"] else (["fell", "slipped"], "down")
            first = generator.choice(
                [
                    f"{name} {generator.choice(verb)} from {start} to {end}.",
                    f"{name} closed at {end}, {way} from {start}.",
                ]
            )
        volume = f"{row['volume']:,}"
        return f"{first} {generator.choice([f'{volume} shares changed hands.', f'Trading volume was {volume}.'])}"


class Hotels(Table):
    """Yes and no, a number said only by bands, a list with articles, and plurals."""

    spoken = ("name", "town", "rooms", "score", "pets", "facilities")
    by_header = ("town", "rooms", "facilities")
    facilities = ("pool", "gym", "sauna", "orangery", "bar", "indoor court", "library")
    shown = {
        "score": "love|excellent|decent|mixed",
        "pets": "pets|dog",
        "facilities": lambda row: "".join(f"(?=.*{one})" for one in row["facilities"]),
    }
    claims = {
        r"love it|excellent": lambda row: row["score"] >= 8,
        r"decent": lambda row: 5 <= row["score"] < 8,
        r"mixed": lambda row: row["score"] < 5,
        r"[Pp]ets are welcome|bring your dog": lambda row: row["pets"],
        r"not allowed|[Nn]o pets": lambda row: not row["pets"],
        r"(\d+) room(s?)": lambda row, count, plural: int(count) == row["rooms"] and bool(plural) == (count != "1"),
        rf"\b(an?) ({'|'.join(facilities)})": lambda row, article, one: (
            one in row["facilities"] and a(one).split()[0] == article
        ),
        r"\bin ([A-Z]\w+)": lambda row, town: town == row["town"],
    }

    def row(self, generator):
        return {
            "name": f"{made_up(generator)} Lodge",
            "town": made_up(generator),
            "rooms": generator.choice([1, *range(1, 12)]),
            "score": generator.randint(2, 10),
            "pets": generator.random() < 0.5,
            "facilities": generator.sample(self.facilities, generator.randint(1, 4)),
        }

    def text(self, row, generator):
        rooms = f"{row['rooms']} room{'s' * (row['rooms'] != 1)}"
        score = ["Guests love it.", "Reviews are excellent."] if row["score"] >= 8 else ["Reviews are decent."]
        pets = (
            ["Pets are welcome.", "You can bring your dog."] if row["pets"] else ["Pets are not allowed.", "No pets."]
        )
        choices = (
            [
                f"{row['name']} in {row['town']} has {rooms}.",
                f"{row['name']} is a hotel in {row['town']} with {rooms}.",
            ],
            [f"It {verb} {listed([*map(a, row['facilities'])])}." for verb in ("offers", "has")],
            score if row["score"] >= 5 else ["Reviews are mixed."],
            pets,
        )
        return " ".join(map(generator.choice, choices))


class Parcels(Table):
    """Small numbers of one unit, which are often equal, in long sentences."""

    spoken = by_header = ("code", "length", "width", "height", "weight", "fragile")
    shown = {"fragile": lambda row: "fragile|with care" if row["fragile"] == "Y" else ""}
    claims = {
        r"(\d+) cm long": lambda row, size: int(size) == row["length"],
        r"(\d+) cm wide": lambda row, size: int(size) == row["width"],
        r"(\d+) cm high": lambda row, size: int(size) == row["height"],
        r"(length|width|height|weight) (?:of|is) (\d+)": lambda row, column, size: int(size) == row[column],
        r"(\d+) kg": lambda row, weight: int(weight) == row["weight"],
        r"fragile|with care": lambda row: row["fragile"] == "Y",
    }

    def row(self, generator):
        sizes = {column: generator.randint(5, 25) for column in ("length", "width", "height", "weight")}
        return {"code": f"PX{generator.randint(1000, 9999)}", **sizes, "fragile": generator.choice("YNN")}

    def text(self, row, generator):
        code, length, width, height, weight, fragile = row.values()
        sizes = generator.choice(
            [
                f"Parcel {code} is {length} cm long, {width} cm wide and {height} cm high. It weighs {weight} kg.",
                f"Parcel {code} has a length of {length} cm, a width of {width} cm and a height of {height} cm, and weighs {weight} kg.",
                f"Parcel {code} weighs {weight} kg. It is {height} cm high, {length} cm long and {width} cm wide.",
            ]
        )
        return sizes + (generator.choice([" It is fragile.", " Handle it with care."]) if fragile == "Y" else "")


class Wohnungen(Table):
    """German: a decimal comma, dates, and ja and nein."""

    spoken = ("objekt", "stadt", "fläche", "miete", "balkon", "frei_ab")
    months = "Januar Februar März April Mai Juni Juli August September Oktober November Dezember".split()  # noqa: SIM905
    invention = "Die Küche ist neu."
    shown = {
        "fläche": lambda row: str(row["fläche"]).replace(".", ","),
        "miete": lambda row: f"{row['miete']:,}".replace(",", r"\."),
        "balkon": "Balkon",
        "frei_ab": lambda row: Wohnungen.day(row),
    }
    claims = {
        r"([\d,]+) m²": lambda row, area: float(area.replace(",", ".")) == row["fläche"],
        r"([\d.]+) €": lambda row, rent: int(rent.replace(".", "")) == row["miete"],
        r"\beinen Balkon|Ein Balkon gehört": lambda row: row["balkon"] == "ja",
        r"keinen Balkon": lambda row: row["balkon"] == "nein",
        r"\bin ([A-Z]\w+)": lambda row, town: town == row["stadt"],
        r"\d+\. \w+ 20\d\d": lambda row: "frei_ab" in row,
    }

    @classmethod
    def day(cls, row):
        day = datetime.date.fromisoformat(row["frei_ab"])
        return f"{day.day}. {cls.months[day.month - 1]} {day.year}"

    def row(self, generator):
        return {
            "objekt": f"{made_up(generator)}hof",
            "stadt": generator.choice(["Köln", "Bonn", "Ulm", "Jena", "Trier", "Essen", made_up(generator)]),
            "fläche": generator.randint(25, 140) + generator.randint(1, 9) / 10,
            "miete": generator.randint(40, 240) * 10,
            "balkon": generator.choice(["ja", "nein"]),
            "frei_ab": str(datetime.date(2026, 1, 1) + datetime.timedelta(generator.randint(0, 700))),
        }

    def text(self, row, generator):
        area, rent = self.shown["fläche"](row), f"{row['miete']:,}".replace(",", ".")
        choices = (
            [
                f"Die Wohnung {row['objekt']} liegt in {row['stadt']} und hat {area} m².",
                f"Die Wohnung {row['objekt']} in {row['stadt']} bietet {area} m².",
            ],
            [f"Die Miete beträgt {rent} €.", f"Sie kostet {rent} € im Monat."],
            ["Sie hat einen Balkon.", "Ein Balkon gehört dazu."]
            if row["balkon"] == "ja"
            else ["Sie hat keinen Balkon."],
            [f"Sie ist ab dem {self.day(row)} frei."],
        )
        return " ".join(map(generator.choice, choices))


class Partidos(Table):
    """Spanish: the winner comes first, and some matches are drawn."""

    spoken = ("local", "visitante", "estadio", "público")
    invention = "Hubo dos expulsados."
    shown = {"público": lambda row: f"{row['público']:,}".replace(",", r"\.")}
    claims = {
        r"(\w+) (?:venció|ganó)": lambda row, team: Partidos.lead(row, team) > 0,
        r"(?:venció|ganó) al? ([A-Z]\w+)": lambda row, team: Partidos.lead(row, team) < 0,
        r"empataron": lambda row: row["goles_local"] == row["goles_visitante"],
        r"(\d)-(\d)": lambda row, *goals: (
            sorted(map(int, goals)) == sorted([row["goles_local"], row["goles_visitante"]])
        ),
        r"estadio (\w+)": lambda row, name: name == row["estadio"],
    }

    @staticmethod
    def lead(row, team):
        sign = 1 if team == row.get("local") else -1 if team == row.get("visitante") else 0
        return sign * (row["goles_local"] - row["goles_visitante"])

    def row(self, generator):
        teams = {"local": made_up(generator) + "a", "visitante": made_up(generator) + "o"}
        goals = {column: generator.randint(0, 4) for column in ("goles_local", "goles_visitante")}
        return {**teams, **goals, "estadio": made_up(generator), "público": generator.randint(2000, 60000)}

    def text(self, row, generator):
        (top, first), (low, second) = sorted(
            [(row["goles_local"], row["local"]), (row["goles_visitante"], row["visitante"])], key=lambda one: -one[0]
        )
        verb = generator.choice(["venció", "ganó"])
        result = (
            f"{first} {verb} a {second} por {top}-{low}" if top > low else f"{first} y {second} empataron {top}-{low}"
        )
        crowd = f"{row['público']:,}".replace(",", ".")
        return f"{result} en el estadio {row['estadio']}. Asistieron {crowd} personas."


class Mise(Table):
    """Japanese: no spaces, and a column that is paraphrased."""

    spoken = ("店名", "駅", "席数", "予算", "喫煙")
    invention = "人気のお店です。"
    stations = ("渋谷", "新宿", "上野", "品川", "池袋", "目黒", "中野")
    shown = {"予算": lambda row: f"{row['予算']:,}", "喫煙": "禁煙|喫煙|たばこ"}
    claims = {
        f"({'|'.join(stations)})": lambda row, station: station == row["駅"],
        r"(\d+)席": lambda row, seats: int(seats) == row["席数"],
        r"([\d,]+)円": lambda row, price: number(price) == row["予算"],
        r"禁煙|吸えません": lambda row: row["喫煙"] == "不可",
        r"喫煙できます": lambda row: row["喫煙"] == "可",
    }

    def row(self, generator):
        name = "".join(generator.sample("山川花月竹松梅風雪鳥海星", 3)) + generator.choice("亭屋庵")
        seats, price = generator.randint(8, 90), generator.randint(8, 90) * 100
        smoking = generator.choice(["可", "不可"])
        return {"店名": name, "駅": generator.choice(self.stations), "席数": seats, "予算": price, "喫煙": smoking}

    def text(self, row, generator):
        name, station, seats, price, smoking = row.values()
        choices = (
            [f"{name}は{station}駅の近くにあります。", f"{name}は{station}駅から歩けるお店です。"],
            [f"{seats}席あり、予算は{price:,}円です。", f"席数は{seats}席です。予算は{price:,}円ほどです。"],
            ["店内で喫煙できます。"] if smoking == "可" else ["全席禁煙です。", "たばこは吸えません。"],
        )
        return "".join(map(generator.choice, choices))


class Furniture(Table):
    """A catalogue, whose texts say much that no column holds."""

    spoken = by_header = ("colour", "material", "item")
    items = ("chair", "table", "armchair", "desk", "bench", "ottoman", "shelf", "stool", "wardrobe", "bed", "sofa", "cabinet", "dresser")  # fmt: skip
    colours = ("black", "white", "grey", "ivory", "green", "blue", "red", "brown", "olive", "pink", "teal", "beige", "gold")  # fmt: skip
    extras = ("folding", "antique", "hand-carved", "compact", "stackable", "rustic", "slim", "padded")
    parts = ("drawers", "castors", "brass feet", "cushions", "hinges", "glass doors", "curved legs", "cable holes")
    cares = ("wipe with a dry cloth", "assembly required", "keep out of sunlight", "ships in two boxes")
    claims = {
        "(?i)" + "|".join(extras + parts + cares): lambda row: False,
        rf"(?i)\b({'|'.join(colours)})\b": lambda row, colour: colour.lower() == row["colour"],
        rf"(?i)\b({'|'.join(items)})\b": lambda row, item: item.lower() == row["item"],
        r"(?i)\b(oak|pine|steel|rattan)\b": lambda row, material: material.lower() == row["material"],
    }

    def row(self, generator):
        material = generator.choice(["oak", "pine", "steel", "rattan"])
        return {"colour": generator.choice(self.colours), "material": material, "item": generator.choice(self.items)}

    def text(self, row, generator):
        usual = self.items.index(row["item"])  # An item's extras go with it, but are not true of every one.
        extra = generator.choice(["", f"{self.extras[usual % 8]} ", f"{generator.choice(self.extras)} "])
        parts = {self.parts[usual % 8], *generator.sample(self.parts, generator.randint(0, 2))}
        parts = [f"{generator.choice(['two', 'four', 'solid', 'removable'])} {part}" for part in sorted(parts)]
        care = f", {generator.choice(self.cares)}" * (generator.random() < 0.5)
        return f"{row['colour'].capitalize()} {extra}{row['material']} {row['item']}, has {listed(parts)}{care}."


class Dirot(Table):
    """Hebrew: prefixes are joined to values."""

    spoken = ("שם", "עיר", "חדרים", "חניה")
    invention = "הנוף נהדר."
    towns = ("חיפה", "אילת", "תל אביב", "נתניה", "אשדוד", "טבריה", "רמת גן", "עכו")
    shown = {"חניה": "חניה"}
    claims = {
        f"({'|'.join(towns)})": lambda row, town: town == row["עיר"],
        r"(\d+) חדרים": lambda row, rooms: int(rooms) == row["חדרים"],
        r"יש חניה": lambda row: row["חניה"] == "כן",
        r"אין חניה": lambda row: row["חניה"] == "לא",
    }

    def row(self, generator):
        name, rooms = made_up(generator, "גל דן רום טל נור שיר בר זיו"), generator.randint(10, 200)
        return {"שם": name, "עיר": generator.choice(self.towns), "חדרים": rooms, "חניה": generator.choice(["כן", "לא"])}

    def text(self, row, generator):
        name, town, rooms, parking = row.values()
        first = generator.choice(
            [f"מלון {name} נמצא ב{town}. יש בו {rooms} חדרים.", f"מלון {name} ב{town} מציע {rooms} חדרים."]
        )
        return f"{first} {'יש' if parking == 'כן' else 'אין'} חניה במקום."


class Trains(Table):
    """French: times that are compared, elision, and oui and non."""

    spoken = ("train", "départ", "arrivée", "prix", "wifi")
    invention = "Le repas est offert."
    towns = ("Arles", "Lyon", "Évreux", "Nantes", "Orléans", "Dijon", "Amiens", "Metz", "Albi", "Brest")
    shown = {"prix": lambda row: f"{row['prix']:.2f}".replace(".", ","), "wifi": "wifi"}
    claims = {
        rf"(de |d')({'|'.join(towns)})": lambda row, of, town: (
            town == row["départ"] and (of == "d'") == (town[0] in "AÉO")
        ),
        rf"(?:à|pour) ({'|'.join(towns)})": lambda row, town: town == row["arrivée"],
        r"retard": lambda row: row["réel"] > row["prévu"],
        r"avance": lambda row: row["réel"] < row["prévu"],
        r"à l'heure": lambda row: row["réel"] == row["prévu"],
        r"(?:au lieu de|comme prévu à) (\d\d:\d\d)": lambda row, time: time == row["prévu"],
        r"([\d,]+) €": lambda row, price: float(price.replace(",", ".")) == row["prix"],
        r"wifi est disponible|a le wifi": lambda row: row["wifi"] == "oui",
        r"pas de wifi": lambda row: row["wifi"] == "non",
    }

    def row(self, generator):
        start, end = generator.sample(self.towns, 2)
        due = generator.randint(400, 1300)
        times = (due, due + generator.choice([0, -generator.randint(1, 9), generator.randint(1, 50)]))
        due, real = (f"{minutes // 60:02}:{minutes % 60:02}" for minutes in times)
        price, wifi = generator.randint(150, 1200) / 10, generator.choice(["oui", "non"])
        return {
            "train": f"TGV{generator.randint(100, 999)}",
            "départ": start,
            "arrivée": end,
            "prévu": due,
            "réel": real,
            "prix": price,
            "wifi": wifi,
        }

    def text(self, row, generator):
        train, start, end, due, real, _, wifi = row.values()
        origin, price = f"d'{start}" if start[0] in "AÉO" else f"de {start}", self.shown["prix"](row)
        way = "en retard" if real > due else "en avance"
        choices = (
            [f"Le train {train} va {origin} à {end}.", f"Le train {train} part {origin} pour {end}."],
            [
                f"Il arrive {way}, à {real} au lieu de {due}."
                if real != due
                else f"Il arrive à l'heure, à {real} comme prévu à {due}."
            ],
            [f"Le billet coûte {price} €.", f"Comptez {price} € la place."],
            ["Le wifi est disponible.", "Il a le wifi."] if wifi == "oui" else ["Il n'y a pas de wifi."],
        )
        return " ".join(map(generator.choice, choices))


class Runners(Table):
    """Ordinals, pronouns, possessives, and words for the bands of a number that is also said."""

    spoken = ("runner", "club", "place", "minutes", "gender")
    by_header = ("club", "place", "minutes")
    shown = {"gender": ""}
    claims = {
        r"\b([Hh]e|[Hh]is)\b": lambda row, _: row["gender"] == "M",
        r"\b([Ss]he|[Hh]er)\b": lambda row, _: row["gender"] == "F",
        r"(\d+)(st|nd|rd|th)": lambda row, place, suffix: place + suffix == Runners.ordinal(row["place"]),
        r"(\d+) minutes": lambda row, minutes: int(minutes) == row["minutes"],
        r"swift": lambda row: row["minutes"] < 45,
        r"leisurely": lambda row: row["minutes"] >= 70,
        r"(\w+ Harriers)": lambda row, club: club == row["club"],
        r"s's": lambda row: False,
    }

    @staticmethod
    def ordinal(place):
        return f"{place}{'th' if 10 < place % 100 < 14 else {1: 'st', 2: 'nd', 3: 'rd'}.get(place % 10, 'th')}"

    def row(self, generator):
        runner, club = (
            f"{made_up(generator)} {made_up(generator)}{generator.choice(['', 's'])}",
            f"{made_up(generator)} Harriers",
        )
        place, minutes = generator.randint(1, 125), generator.randrange(30, 90, 5)
        return {"runner": runner, "club": club, "place": place, "minutes": minutes, "gender": generator.choice("MF")}

    def text(self, row, generator):
        runner, club, place, minutes, gender = row.values()
        he, his = ("He", "His") if gender == "M" else ("She", "Her")
        pace = "a swift " if minutes < 45 else "a leisurely " if minutes >= 70 else ""
        owner = runner + ("'" if runner.endswith("s") else "'s")
        return generator.choice(
            [
                f"{runner} of {club} finished {self.ordinal(place)}. {his} time was {pace}{minutes} minutes.",
                f"{runner} came {self.ordinal(place)} for {club}. {he} took {pace}{minutes} minutes.",
                f"{owner} time was {pace}{minutes} minutes. {he} finished {self.ordinal(place)} for {club}.",
            ]
        )


class Hosu(Table):
    """Korean: particles that go by a value's last sound, and a column said only by bands."""

    spoken = ("이름", "지역", "가격", "평점")
    invention = "경치가 아름답습니다."
    regions = ("서울", "부산", "여수", "경주", "속초", "대전", "춘천")
    shown = {"가격": lambda row: f"{row['가격']:,}", "평점": "평가|후기"}
    claims = {
        f"({'|'.join(regions)})": lambda row, region: region == row["지역"],
        r"([\d,]+)원": lambda row, price: number(price) == row["가격"],
        r"좋습니다|훌륭합니다": lambda row: row["평점"] >= 4,
        r"보통입니다": lambda row: 2.5 <= row["평점"] < 4,
        r"나쁩니다": lambda row: row["평점"] < 2.5,
        r"^(\w{3}[관재])([은는])": lambda row, name, particle: name + particle == Hosu.topic(row["이름"]),
    }

    @staticmethod
    def topic(name):
        return name + ("은" if (ord(name[-1]) - 0xAC00) % 28 else "는")

    def row(self, generator):
        name = "".join(generator.sample("하늘솔달별강숲빛온새", 3)) + generator.choice("관재")
        price, score = generator.randint(30, 300) * 1000, generator.randint(2, 10) / 2
        return {"이름": name, "지역": generator.choice(self.regions), "가격": price, "평점": score}

    def text(self, row, generator):
        name, region, price, score = row.values()
        good = ["평가가 좋습니다.", "후기가 훌륭합니다."]
        choices = (
            [f"{self.topic(name)} {region}에 있습니다.", f"{self.topic(name)} {region}에 있는 숙소입니다."],
            [f"가격은 {price:,}원입니다.", f"하룻밤에 {price:,}원입니다."],
            good if score >= 4 else ["평가는 보통입니다."] if score >= 2.5 else ["평가가 나쁩니다."],
        )
        return " ".join(map(generator.choice, choices))


class Plants(Table):
    """Signs, a continuous number said only by bands, and several paraphrased columns in one sentence."""

    spoken = ("plant", "light", "edible", "hardiness", "height", "price")
    by_header = ("hardiness", "price")
    lights = {"S": "full sun", "P": "dappled light", "D": "deep shade"}
    shown = {
        "light": "sun|dappled|shade",
        "edible": "eat|poisonous",
        "height": "dwarf|tall",
        "price": lambda row: f"{row['price']:.2f}",
    }
    claims = {
        "(full sun|dappled light|deep shade)": lambda row, light: light == Plants.lights[row["light"]],
        r"safe to eat": lambda row: row["edible"],
        r"poisonous": lambda row: not row["edible"],
        r"(-?\d+)°C": lambda row, degrees: int(degrees) == row["hardiness"],
        r"dwarf": lambda row: row["height"] < 60,
        r"tall": lambda row: row["height"] >= 60,
        r"€([\d.]+\d)": lambda row, price: number(price) == row["price"],
    }

    def row(self, generator):
        return {
            "plant": f"{made_up(generator)}ia",
            "light": generator.choice("SPD"),
            "edible": generator.random() < 0.5,
            "hardiness": generator.randint(-25, 8),
            "height": generator.randint(100, 1500) / 10,
            "price": generator.randint(200, 4000) / 100,
            "supplier": generator.choice(["North", "South"]),
        }

    def text(self, row, generator):
        size, light = "dwarf" if row["height"] < 60 else "tall", self.lights[row["light"]]
        eaten, cold = "is safe to eat" if row["edible"] else "is poisonous", f"{row['hardiness']}°C"
        first = generator.choice(
            [
                f"{row['plant']} is a {size} plant that likes {light} and {eaten}. It survives down to {cold}.",
                f"{row['plant']} is {size}, grows in {light} and {eaten}. It is hardy to {cold}.",
            ]
        )
        return f"{first} {generator.choice(['A pot costs', 'Yours for'])} €{row['price']:.2f}."


TABLES = {table.name: table for table in (kind() for kind in Table.__subclasses__())}

"""Claim a travel expense: five programs, from a receipt to a cover note."""

from PIL import Image, ImageDraw, ImageFont

from desktop import Desktop
from takes import Facts, Step, Take, Task

RATES = {"GBP": "1.15", "CHF": "1.05", "USD": "0.92", "DKK": "0.13"}


def euros(facts: Facts) -> str:
    return f"{float(facts['paid']) * float(RATES[facts['currency']]):.2f}"


def paper(size: tuple[int, int], colour: str, font: str, text: str) -> Image.Image:
    sheet = Image.new("RGB", size, colour)
    ImageDraw.Draw(sheet).text((40, 30), text, "black", ImageFont.truetype(font, 34), spacing=26)
    return sheet


def prepare(desktop: Desktop, facts: Facts) -> None:
    lines = (
        "RECEIPT\n{city} City Taxi\n----------------\nAirport - Centre\n\n"
        "TOTAL {currency} {paid}\n\nThank you!"
    )
    table = Image.new("RGB", (1000, 600), "#6b4226")
    receipt = paper((440, 520), "white", "DejaVuSansMono.ttf", lines.format_map(facts)).convert("RGBA")
    receipt = receipt.rotate(int(facts["tilt"]), Image.Resampling.BICUBIC, expand=True)
    table.paste(receipt, (260, 20), receipt)
    table.save(desktop.home / "receipt.png")
    form = "EXPENSE CLAIM FORM\n\nAmount in euros: ____________\n\nSignature: __________________"
    paper((900, 480), "#ffdfe8", "DejaVuSerif-Bold.ttf", form).save(desktop.home / "claim.pdf", resolution=96)
    rows = "".join(f"<tr><td>1 {code}<td>{rate} EUR" for code, rate in RATES.items())
    desktop.write(
        "rates.html",
        "<title>Exchange rates</title><body style='background:#0b5d3b;color:white;font:36px sans-serif'>"
        "<center><h2>Exchange rates</h2>"
        f"<table border=1 cellpadding=10 width=70% style='font-size:36px'>{rows}</table></center>",
    )
    desktop.write(".xournal/config", "[tools]\ndefault_font=Sans\ndefault_font_size=32\npen_color=blue\n")
    desktop.write(
        ".config/glib-2.0/settings/keyfile",
        "[org/xfce/mousepad/preferences/view]\nuse-default-monospace-font=false\n"
        "font-name='DejaVu Serif 28'\ncolor-scheme='oblivion'\nword-wrap=true\n",
    )
    desktop.write("cover-note.txt", "")


def read_receipt(desktop: Desktop, facts: Facts) -> None:
    desktop.open("receipt", "gpicview", "receipt.png")
    for point in ((560, 150), (360, 420), (660, 420)):
        desktop.move(*point, frames=4)
        desktop.hold(0.4)


def look_up_rate(desktop: Desktop, facts: Facts) -> None:
    desktop.open("Exchange rates", "netsurf-gtk", (desktop.home / "rates.html").as_uri())
    y = 262 + 72 * list(RATES).index(facts["currency"])
    desktop.move(300, y, frames=5)
    desktop.hold(0.6)
    desktop.move(720, y, frames=5)


def convert(desktop: Desktop, facts: Facts) -> None:
    desktop.move(512, 130)
    desktop.open("galculator", "galculator")
    # One key at a time: galculator drops a digit that repeats while its button is still down.
    names = {".": "period", "*": "asterisk"}
    desktop.press(*(names.get(key, key) for key in f"{facts['paid']}*{RATES[facts['currency']]}"), "Return")


def sign(desktop: Desktop, facts: Facts) -> None:
    desktop.open("Xournal", "xournal", "claim.pdf")
    desktop.click(121, 120)
    desktop.click(460, 268)
    desktop.type(euros(facts), per_frame=1)
    desktop.click(18, 120)
    desktop.drag(
        *((330 + 26 * n, 440 - (17 * n * int(facts["tilt"])) % 23 - 40 * (n % 2)) for n in range(11))
    )


def write_note(desktop: Desktop, facts: Facts) -> None:
    desktop.open("Mousepad", "mousepad", "--disable-server", "cover-note.txt")
    desktop.type(
        f"Dear Accounts,\n\nPlease refund {euros(facts)} euros for my taxi in {facts['city']}.\n\nThank you!",
        4,
    )
    desktop.press("ctrl+s")


RECEIPT = Step(
    "Read the receipt",
    read_receipt,
    (
        "Open the photo of the receipt and find the total. This taxi ride cost forty pounds.",
        "Now, what did I pay? The scanned receipt says sixty francs, at the bottom.",
        "We start with the taxi receipt. Make sure the total and the currency are readable.",
        "Here's a picture of the bill from the driver. The total is three hundred kroner.",
    ),
)
RATE = Step(
    "Look up the exchange rate",
    look_up_rate,
    (
        "Next, go to the table of exchange rates in the browser, and find the row for pounds.",
        "I first check today's rate for Swiss francs on the company's web page.",
        "What is a dollar worth? The exchange rate page says ninety-two cents.",
        "Look up the Danish krone in the list of rates. Use this page, not your bank's.",
    ),
)
CONVERT = Step(
    "Convert the amount to euros",
    convert,
    (
        "On the calculator, multiply the total by the rate. That makes forty-six euros.",
        "A little arithmetic turns the francs into euros. It comes to sixty-three.",
        "We work out the amount in euros with the calculator, fare times rate.",
        "Convert it by multiplying the two numbers. The result is what you get back.",
    ),
)
SIGN = Step(
    "Fill in and sign the claim form",
    sign,
    (
        "Put that amount on the claim form, then take the pen and sign on the line.",
        "Last, I complete the pink form and scribble my signature underneath.",
        "The expense form needs two things from us, the sum and a signature.",
        "Fill in the form and sign it. Without a signature it gets sent back.",
    ),
)
NOTE = Step(
    "Write the cover note",
    write_note,
    (
        "Finish with a short note to Accounts, saying what the trip was and how much you're owed.",
        "In the text editor I write a few lines to Accounts, asking for the refund.",
        "We type a polite cover letter to go with it, and save that.",
        "Add a message for the accounts team that explains the expense. That's all.",
    ),
)

TASK = Task(
    "claim a travel expense",
    prepare,
    (
        Take(
            "expense-london",
            (RECEIPT, RATE, CONVERT, SIGN, NOTE),
            {"city": "London", "currency": "GBP", "paid": "40.00", "tilt": "3"},
            "This is how you claim a travel expense.",
            narrated=True,
        ),
        Take(
            "expense-zurich",
            (RATE, RECEIPT, CONVERT, NOTE, SIGN),
            {"city": "Zurich", "currency": "CHF", "paid": "60.00", "tilt": "-4"},
            "I'm just back from Zurich.",
        ),
        Take(
            "expense-boston",
            (RECEIPT, RATE, CONVERT, NOTE, SIGN),
            {"city": "Boston", "currency": "USD", "paid": "55.00", "tilt": "6"},
            "Let's get our taxi money back.",
        ),
        Take(
            "expense-aarhus",
            (RATE, RECEIPT, CONVERT, SIGN, NOTE),
            {"city": "Aarhus", "currency": "DKK", "paid": "300.00", "tilt": "-2"},
            "A claim for a trip to Denmark.",
        ),
    ),
)

"""Make a sales chart: six steps inside one program, Gnumeric."""

from desktop import Desktop
from takes import Action, Facts, Step, Take, Task


def prepare(desktop: Desktop, facts: Facts) -> None:
    desktop.write("Reports/README.txt", "One workbook for each shop.\n")


def button(x: int, y: int) -> Action:
    def click(desktop: Desktop, facts: Facts) -> None:
        desktop.click(x, y)
        desktop.settle(quiet_seconds=1)
        desktop.hold(0.4)

    return click


def dialog(desktop: Desktop, title: str, *keys: str) -> None:
    """Selects the table and opens a dialog on it."""
    desktop.xdotool("key", "Escape", "ctrl+Home", "shift+Right", "ctrl+shift+Down")
    desktop.settle()
    desktop.press(*keys)
    desktop.expect(title)


def enter(desktop: Desktop, facts: Facts) -> None:
    desktop.open("Gnumeric", "gnumeric", "--no-splash")
    desktop.click(735, 79, times=3)
    desktop.type("250\n")
    rows = ["Product Sales", *facts["sales"].split(", ")]
    desktop.type("".join(row.replace(" ", "\t") + "\n" for row in rows))


def sort(desktop: Desktop, facts: Facts) -> None:
    dialog(desktop, "^Sort", "alt+d", "s")
    for point in ((298, 350), (725, 446), (496, 350)):
        desktop.click(*point)


def currency(desktop: Desktop, facts: Facts) -> None:
    dialog(desktop, "Format Cells", "ctrl+1")
    desktop.click(212, 229)
    desktop.click(620, 228)
    desktop.click(470, 43)


def chart(desktop: Desktop, facts: Facts) -> None:
    dialog(desktop, "Chart Type", "alt+i", "h")
    desktop.click(75, 200)
    desktop.hold(0.6)
    desktop.click(55, 367)


def place_chart(desktop: Desktop, facts: Facts) -> None:
    button(966, 630)(desktop, facts)
    desktop.drag((585, 285), (750, 420), (960, 560))
    desktop.settle(quiet_seconds=1)
    desktop.hold(1.2)


def landscape(desktop: Desktop, facts: Facts) -> None:
    dialog(desktop, "Page Setup", "alt+f", "u")
    desktop.click(359, 516)
    desktop.click(359, 448)


def save(desktop: Desktop, facts: Facts) -> None:
    dialog(desktop, "Save the current", "ctrl+s")
    desktop.type(f"{facts['shop']}-sales", per_frame=1)


ENTER = Step(
    "Enter the sales figures",
    enter,
    (
        "Type the products in the first column, and what each one sold in the second.",
        "I begin with an empty spreadsheet and key in this month's numbers.",
        "We fill in the table first. A heading, then one row for each product.",
        "The sales figures go into a blank sheet, name on the left, amount on the right.",
    ),
)
SORT = Step(
    "Sort the rows",
    sort,
    (
        "From the Data menu, sort by sales, so the best seller comes out on top.",
        "Then I put the rows in order, from largest to smallest.",
        "Let's rank the products. In the sort dialog we keep only the sales column.",
        "Sorting comes next, descending, with the biggest number first.",
    ),
    button(725, 572),
)
CURRENCY = Step(
    "Format the amounts as currency",
    currency,
    (
        "These are amounts of money. Open Format Cells and choose Currency.",
        "Control one brings up the number formats. I want dollars here.",
        "Plain numbers look odd here, so we give them a currency format.",
        "Change the cell format, to show the values as money with a dollar sign.",
    ),
    button(830, 575),
)
CHART = Step(
    "Insert a pie chart",
    chart,
    (
        "Now insert a chart. Pick the pie, and drag it out beside the table.",
        "For the graph I could use columns, but a pie shows the shares better.",
        "Here comes the picture. We choose a pie chart and drop it on the sheet.",
        "Add the chart from the Insert menu. Each product gets a slice of the pie.",
    ),
    place_chart,
)
LANDSCAPE = Step(
    "Set the page to landscape",
    landscape,
    (
        "In Page Setup, switch the paper to landscape, so that it all prints on one sheet.",
        "For printing, I turn the page sideways and centre it.",
        "The printout should be wide, so we change the orientation to landscape.",
        "Set up the page now. Landscape instead of portrait, centred horizontally.",
    ),
    button(820, 634),
)
SAVE = Step(
    "Save the workbook",
    save,
    (
        "Finally, give the workbook a name and save it.",
        "All that's left is saving the file, under the name of the shop.",
        "We don't want to lose this. Control S, type a file name, and done.",
        "Store the spreadsheet in your home folder, and you're finished.",
    ),
    button(965, 612),
)

TASK = Task(
    "make a sales chart",
    prepare,
    (
        Take(
            "chart-bakery",
            (ENTER, SORT, CURRENCY, CHART, LANDSCAPE, SAVE),
            {"shop": "bakery", "sales": "Bread 420, Cakes 610, Pies 180, Rolls 250"},
            "Let's make a sales chart.",
            narrated=True,
        ),
        Take(
            "chart-cafe",
            (ENTER, CURRENCY, SORT, LANDSCAPE, CHART, SAVE),
            {"shop": "cafe", "sales": "Tea 230, Coffee 940, Juice 310, Soup 150"},
            "The cafe needs its monthly chart.",
        ),
        Take(
            "chart-florist",
            (ENTER, CURRENCY, SORT, CHART, LANDSCAPE, SAVE),
            {"shop": "florist", "sales": "Tulips 340, Lilies 120, Roses 780, Ferns 90"},
            "Which flowers sold best?",
        ),
        Take(
            "chart-grocer",
            (ENTER, LANDSCAPE, SORT, CURRENCY, CHART, SAVE),
            {"shop": "grocer", "sales": "Pears 160, Apples 530, Melons 270, Figs 410"},
            "One more report, for the grocer.",
        ),
    ),
)

"""Spots tools in a text, for documents and videos that come with no list of them."""

import re

_TOOLS = re.compile(
    r"\b(dutch oven|slow cooker|pressure cooker|instant pot|air fryer|food processor|rolling pin|"
    r"(baking|cookie) (sheet|dish|tray)|(cutting|chopping) board|parchment paper|paper towel|plastic wrap|"
    r"(sauce|frying )?pan|(stock)?pot|skillet|wok|griddle|ramekin|dish|bowl|tray|rack|jar|mug|kettle|oven|microwave|"
    r"blender|mixer|grinder|grater|peeler|mortar|colander|strainer|sieve|funnel|thermometer|scale|foil|"
    r"knife|knives|fork|spoon|ladle|spatula|tongs|(?<=\ba )whisk|masher|skewer|toothpick|scissors|shears|cutter|"
    r"(?<!^)brush|sponge|cloth|towel|rag|bucket|glove|goggles|hammer|mallet|screwdriver|wrench|spanner|ratchet|"
    r"socket|(allen|hex) key|pliers|tweezers|(?<!^)drill|saw|chisel|sander|sandpaper|clamp|vi[sc]e|jack|ladder|"
    r"tape measure|ruler|caliper|spirit level|soldering iron|heat gun|multimeter|needle|pump)(e?s)?\b",
    re.IGNORECASE,
)


def tools_in(text: str) -> list[str]:
    return list(dict.fromkeys(match[0].lower() for match in _TOOLS.finditer(text)))
